allotd_SOURCES += \
	daemon/job_service.h \
	daemon/jobs/account.c daemon/jobs/account.h \
	daemon/jobs/changes.c \
	daemon/jobs/delivery.c daemon/jobs/delivery.h \
	daemon/jobs/fetch.c \
	daemon/jobs/idle_reason.c \
	daemon/jobs/jobs.h \
	daemon/jobs/leases.c daemon/jobs/leases.h \
	daemon/jobs/offers.c daemon/jobs/offers.h \
	daemon/jobs/periodic.c daemon/jobs/periodic.h \
	daemon/jobs/queries.c \
	daemon/jobs/reports.c \
	daemon/jobs/reunion.c \
	daemon/jobs/selection.c daemon/jobs/selection.h \
	daemon/jobs/service.c \
	daemon/jobs/submits.c \
	daemon/jobs/sweep.c daemon/jobs/sweep.h
