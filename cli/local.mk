allot_SOURCES += \
	cli/commands.h \
	cli/main.c \
	cli/options.c cli/options.h
