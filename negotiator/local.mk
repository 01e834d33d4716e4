liballot_a_SOURCES += \
	negotiator/allocation.c negotiator/allocation.h \
	negotiator/attributes.c negotiator/attributes.h \
	negotiator/bid.c negotiator/bid.h \
	negotiator/claim_reuse.c negotiator/claim_reuse.h \
	negotiator/cycle.c negotiator/cycle.h \
	negotiator/defrag.c negotiator/defrag.h \
	negotiator/demand.c negotiator/demand.h \
	negotiator/figures.c negotiator/figures.h \
	negotiator/head_start.c negotiator/head_start.h \
	negotiator/hold.c negotiator/hold.h \
	negotiator/job_kind.c negotiator/job_kind.h \
	negotiator/limits.c negotiator/limits.h \
	negotiator/order.c negotiator/order.h \
	negotiator/pie.c negotiator/pie.h \
	negotiator/pledge.c negotiator/pledge.h \
	negotiator/policy.c negotiator/policy.h \
	negotiator/preempt.c negotiator/preempt.h \
	negotiator/quota.c negotiator/quota.h \
	negotiator/readiness.c negotiator/readiness.h \
	negotiator/rounds.c negotiator/rounds.h \
	negotiator/rules.h \
	negotiator/state.h \
	negotiator/surplus_switch.c negotiator/surplus_switch.h \
	negotiator/tree.c negotiator/tree.h \
	negotiator/turn.c negotiator/turn.h \
	negotiator/unused.c negotiator/unused.h \
	negotiator/usage.c negotiator/usage.h \
	negotiator/verdict.c negotiator/verdict.h \
	negotiator/water.c negotiator/water.h \
	negotiator/weight.h \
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
	negotiator/why/answer.c negotiator/why/answer.h \
	negotiator/why/group.c \
	negotiator/why/job.c \
	negotiator/why/machine.c \
	negotiator/why/why.h
