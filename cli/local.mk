allot_SOURCES += \
	cli/ad_sort.c cli/ad_sort.h \
	cli/commands.h \
	cli/eval.c \
	cli/listing.c cli/listing.h \
	cli/main.c \
	cli/options.c cli/options.h
