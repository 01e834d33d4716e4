liballot_a_SOURCES += \
	queue/claim.c queue/claim.h \
	queue/cluster.c \
	queue/internal.h \
	queue/job.h \
	queue/job_edit.c queue/job_edit.h \
	queue/job_files.c queue/job_files.h \
	queue/job_history.c queue/job_history.h \
	queue/leases.c queue/leases.h \
	queue/lifecycle.c queue/lifecycle.h \
	queue/log_entries.c queue/log_entries.h \
	queue/machine_attrs.c queue/machine_attrs.h \
	queue/output_files.c queue/output_files.h \
	queue/packs.c queue/packs.h \
	queue/queue.c queue/queue.h \
	queue/requests.c \
	queue/rules.c queue/rules.h \
	queue/schema.c \
	queue/spool.c queue/spool.h \
	queue/spool_migration.c \
	queue/storage.c \
	queue/submission.c queue/submission.h \
	queue/user_log.c queue/user_log.h \
	queue/verdicts.c
