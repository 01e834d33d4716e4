liballot_a_SOURCES += \
	config/knobs_queue.c \
	pool/transfer.h \
	proto/job_verbs.h \
	queue/claim.c queue/claim.h \
	queue/cluster.c \
	queue/events.c queue/events.h \
	queue/history.c queue/history.h \
	queue/internal.h \
	queue/job.h \
	queue/job_files.c queue/job_files.h \
	queue/lifecycle.c queue/lifecycle.h \
	queue/log_entries.c queue/log_entries.h \
	queue/output.c queue/output.h \
	queue/queue.c queue/queue.h \
	queue/requests.c \
	queue/rules.c queue/rules.h \
	queue/schema.c \
	queue/spool.c queue/spool.h \
	queue/storage.c \
	queue/submission.c queue/submission.h \
	queue/verdicts.c

allot_SOURCES += \
	cli/fetch.c \
	cli/history.c \
	cli/jobs/batches.c cli/jobs/batches.h \
	cli/jobs/query.c cli/jobs/query.h \
	cli/jobs/upload.c cli/jobs/upload.h \
	cli/jobs/views.c cli/jobs/views.h \
	cli/q.c \
	cli/rm.c \
	cli/submit.c

dist_man_MANS += \
	man/allot-fetch.1 \
	man/allot-history.1 \
	man/allot-hold.1 \
	man/allot-q.1 \
	man/allot-release.1 \
	man/allot-rm.1 \
	man/allot-submit.1
EXTRA_DIST += docs/jobs.md docs/protocol-jobs.md
