liballot_a_SOURCES += \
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
