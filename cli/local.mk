bin_PROGRAMS += bin/allot
bin_allot_SOURCES = \
	cli/ad_sort.c cli/ad_sort.h \
	cli/advertise.c \
	cli/backup.c \
	cli/cert.c \
	cli/commands.h \
	cli/config.c \
	cli/connect.c cli/connect.h \
	cli/control.c \
	cli/drain.c \
	cli/eval.c \
	cli/fetch.c \
	cli/history.c \
	cli/init.c \
	cli/listing.c cli/listing.h \
	cli/main.c \
	cli/match.c \
	cli/match_files.c cli/match_files.h \
	cli/options.c cli/options.h \
	cli/q.c \
	cli/rm.c \
	cli/shadow.c \
	cli/sim.c \
	cli/status.c \
	cli/submit.c \
	cli/usage.c \
	cli/userprio.c \
	cli/why.c \
	cli/jobs/batches.c cli/jobs/batches.h \
	cli/jobs/query.c cli/jobs/query.h \
	cli/jobs/upload.c cli/jobs/upload.h \
	cli/jobs/views.c cli/jobs/views.h \
	cli/lint/checks.h \
	cli/lint/foreign.c cli/lint/foreign.h \
	cli/lint/groups.c \
	cli/lint/htcondor.c \
	cli/lint/lint.c cli/lint/lint.h \
	cli/lint/names.c \
	cli/lint/print.c \
	cli/lint/shapes.c \
	cli/lint/undefined.c \
	cli/lint/values.c \
	cli/status/compact.c cli/status/compact.h \
	cli/status/totals.c cli/status/totals.h \
	cli/status/views.c cli/status/views.h \
	cli/userprio/dump.c cli/userprio/dump.h \
	cli/userprio/priorities.c cli/userprio/priorities.h
