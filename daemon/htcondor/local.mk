allotd_SOURCES += \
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
	daemon/htcondor/visits.c daemon/htcondor/visits.h

allot_SOURCES += cli/shadow.c
