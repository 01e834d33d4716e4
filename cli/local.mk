allot_SOURCES += \
	cli/commands.h \
	cli/eval.c \
	cli/main.c \
	cli/options.c cli/options.h
