allot_SOURCES += \
	cli/ad_sort.c cli/ad_sort.h \
	cli/commands.h \
	cli/eval.c \
	cli/listing.c cli/listing.h \
	cli/main.c \
	cli/options.c cli/options.h

allot_SOURCES += \
	cli/status.c \
	cli/status/compact.c cli/status/compact.h \
	cli/status/totals.c cli/status/totals.h \
	cli/status/views.c cli/status/views.h \
	cli/usage.c \
	cli/userprio.c \
	cli/userprio/dump.c cli/userprio/dump.h \
	cli/userprio/priorities.c cli/userprio/priorities.h \
	proto/ledger_verbs.h
