liballot_a_SOURCES += \
	daemon/process.c daemon/process.h \
	daemon/worker.c daemon/worker.h

bin_PROGRAMS += allotd
allotd_SOURCES = \
	daemon/allotd.c \
	daemon/audit.c \
	daemon/backup_service.c \
	daemon/collection.c daemon/collection.h daemon/collection_calls.h \
	daemon/collection_query.c \
	daemon/collection_update.c \
	daemon/connections.c daemon/connections.h \
	daemon/control_service.c \
	daemon/cycle_log.c daemon/cycle_log.h \
	daemon/listener.c daemon/listener.h \
	daemon/lobby.c daemon/lobby.h \
	daemon/negotiation.c daemon/negotiation.h \
	daemon/negotiator_ad.c daemon/negotiator_ad.h \
	daemon/offers.c daemon/offers.h \
	daemon/projection.c daemon/projection.h \
	daemon/roll_call.c daemon/roll_call.h \
	daemon/round.c daemon/round.h \
	daemon/server.c daemon/server.h \
	daemon/services.c daemon/services.h

allotd_SOURCES += \
	daemon/books.h \
	daemon/drain_service.c \
	daemon/held_room_service.c \
	daemon/ledger_calls.c \
	daemon/ledger_service.c daemon/ledger_service.h

include daemon/jobs/local.mk
include daemon/htcondor/local.mk
