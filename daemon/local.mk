# What both daemons use.
liballot_a_SOURCES += \
	daemon/process.c daemon/process.h \
	daemon/worker.c daemon/worker.h

bin_PROGRAMS += allotd
allotd_SOURCES = \
	daemon/allotd.c \
	daemon/audit.c \
	daemon/backup_service.c \
	daemon/books.h \
	daemon/collection.c daemon/collection.h \
	daemon/collection_calls.h \
	daemon/collection_query.c \
	daemon/collection_update.c \
	daemon/connections.c daemon/connections.h \
	daemon/control_service.c \
	daemon/cycle_log.c daemon/cycle_log.h \
	daemon/drain_service.c \
	daemon/held_room_service.c \
	daemon/job_service.h \
	daemon/ledger_calls.c \
	daemon/ledger_service.c daemon/ledger_service.h \
	daemon/listener.c daemon/listener.h \
	daemon/lobby.c daemon/lobby.h \
	daemon/negotiation.c daemon/negotiation.h \
	daemon/negotiator_ad.c daemon/negotiator_ad.h \
	daemon/offers.c daemon/offers.h \
	daemon/projection.c daemon/projection.h \
	daemon/roll_call.c daemon/roll_call.h \
	daemon/round.c daemon/round.h \
	daemon/server.c daemon/server.h \
	daemon/services.c daemon/services.h \
	daemon/why_service.c daemon/why_service.h \
	daemon/htcondor/claims.c daemon/htcondor/claims.h \
	daemon/htcondor/commands.c \
	daemon/htcondor/drain.c daemon/htcondor/drain.h \
	daemon/htcondor/forward.c daemon/htcondor/forward.h \
	daemon/htcondor/grant.c daemon/htcondor/grant.h \
	daemon/htcondor/htcondor.h \
	daemon/htcondor/lookup.c daemon/htcondor/lookup.h \
	daemon/htcondor/presence.c daemon/htcondor/presence.h \
	daemon/htcondor/priorities.c daemon/htcondor/priorities.h \
	daemon/htcondor/queries.c daemon/htcondor/queries.h \
	daemon/htcondor/schedds.c daemon/htcondor/schedds.h \
	daemon/htcondor/service.c \
	daemon/htcondor/session_store.c daemon/htcondor/session_store.h \
	daemon/htcondor/shadow.c daemon/htcondor/shadow.h \
	daemon/htcondor/shadow_report.c daemon/htcondor/shadow_report.h \
	daemon/htcondor/survey.c daemon/htcondor/survey.h \
	daemon/htcondor/talk.c daemon/htcondor/talk.h \
	daemon/htcondor/updates.c daemon/htcondor/updates.h \
	daemon/htcondor/visits.c daemon/htcondor/visits.h \
	daemon/http/api.c \
	daemon/http/census.c daemon/http/census.h \
	daemon/http/dashboard.c \
	daemon/http/endpoint.c daemon/http/endpoint.h \
	daemon/http/listings.c \
	daemon/http/metrics.c \
	daemon/http/service.c \
	daemon/http/site.h \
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

bin_PROGRAMS += allot-node
allot_node_SOURCES = \
	daemon/agent/agent.c daemon/agent/agent.h \
	daemon/agent/calls.c \
	daemon/agent/cron.c daemon/agent/cron.h \
	daemon/agent/ending.c \
	daemon/agent/events.h \
	daemon/agent/input.c \
	daemon/agent/job.c \
	daemon/agent/main.c \
	daemon/agent/output.c \
	daemon/agent/run.c daemon/agent/run.h \
	daemon/agent/session.c
