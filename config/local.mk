liballot_a_SOURCES += \
	config/condition.c config/condition.h \
	config/config.c config/config.h \
	config/defaults.c \
	config/host.c \
	config/inspect.h \
	config/knob.c config/knob.h \
	config/load.c \
	config/macro.c config/macro.h \
	config/macro_functions.c config/macro_functions.h \
	config/macro_paths.c \
	config/private.h \
	config/quoting.c config/quoting.h \
	config/script.c config/script.h \
	config/settings.c config/settings.h \
	config/source.c config/source.h \
	config/template.c config/template.h \
	config/templates.h \
	config/templates_feature.c \
	config/templates_policy.c \
	config/templates_pool.c \
	config/values.c

# The sections of the knob table.
liballot_a_SOURCES += config/knobs_general.c

# While sections are weak symbols, this pulls those that exist out of the archive.
AM_LDFLAGS += `echo $(liballot_a_SOURCES) | grep -o 'knobs_[a-z]*' | sed 's/^/-Wl,-u,/'`

allot_SOURCES += \
	cli/config.c \
	cli/lint/checks.h \
	cli/lint/foreign.c cli/lint/foreign.h \
	cli/lint/groups.c \
	cli/lint/htcondor.c \
	cli/lint/lint.c cli/lint/lint.h \
	cli/lint/names.c \
	cli/lint/print.c \
	cli/lint/shapes.c \
	cli/lint/undefined.c \
	cli/lint/values.c

dist_man_MANS += man/allot-config.1 man/allot-submit.5 man/allot.conf.5

bashcompletiondir = $(datadir)/bash-completion/completions
bashcompletion_DATA = completions/allot
CLEANFILES += completions/allot

# Bash looks a command's completion up by the command's name.
completions/allot: etc/allot.bash
	$(MKDIR_P) completions && cp $(srcdir)/etc/allot.bash $@
