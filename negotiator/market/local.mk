liballot_a_SOURCES += \
	base/numbering.c base/numbering.h \
	config/knobs_matching.c \
	negotiator/market/analysis.c negotiator/market/analysis.h \
	negotiator/market/book.c negotiator/market/book.h \
	negotiator/market/choice.c negotiator/market/choice.h \
	negotiator/market/clause.c negotiator/market/clause.h \
	negotiator/market/dealings.c \
	negotiator/market/eviction.c negotiator/market/eviction.h \
	negotiator/market/examiner.c negotiator/market/examiner.h \
	negotiator/market/future.c negotiator/market/future.h \
	negotiator/market/index.c negotiator/market/index.h \
	negotiator/market/lens.c negotiator/market/lens.h \
	negotiator/market/listing.c \
	negotiator/market/market.h \
	negotiator/market/merge.c negotiator/market/merge.h \
	negotiator/market/mismatch.c \
	negotiator/market/ordering.c negotiator/market/ordering.h \
	negotiator/market/policy.c negotiator/market/policy.h \
	negotiator/market/portion.c \
	negotiator/market/ranking.c negotiator/market/ranking.h \
	negotiator/market/search.c \
	negotiator/market/slot.h \
	negotiator/market/stall.c negotiator/market/stall.h \
	negotiator/market/survey.c negotiator/market/survey.h \
	negotiator/market/verdicts.c negotiator/market/verdicts.h \
	pool/name_set.c pool/name_set.h \
	pool/resources.c pool/resources.h \
	pool/shape.c pool/shape.h

allot_SOURCES += \
	cli/match.c \
	cli/match_files.c cli/match_files.h

dist_man_MANS += man/allot-match.1
