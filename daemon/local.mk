liballot_a_SOURCES += \
	daemon/process.c daemon/process.h \
	daemon/worker.c daemon/worker.h

bin_PROGRAMS += allotd
allotd_SOURCES = \
	daemon/allotd.c \
	daemon/audit.c \
	daemon/collection.c daemon/collection.h daemon/collection_calls.h \
	daemon/collection_query.c \
	daemon/collection_update.c \
	daemon/connections.c daemon/connections.h \
	daemon/control_service.c \
	daemon/listener.c daemon/listener.h \
	daemon/projection.c daemon/projection.h \
	daemon/server.c daemon/server.h \
	daemon/services.c daemon/services.h
