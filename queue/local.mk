liballot_a_SOURCES += proto/job_verbs.h
EXTRA_DIST += docs/protocol-jobs.md
