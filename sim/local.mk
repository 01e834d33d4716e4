liballot_a_SOURCES += \
	sim/backlog.c sim/backlog.h \
	sim/comparison.h \
	sim/fleet.c sim/fleet.h \
	sim/html.c \
	sim/inventory.c sim/inventory.h \
	sim/json.c \
	sim/result.c sim/result.h \
	sim/scenario.c sim/scenario.h \
	sim/sim.c sim/sim.h \
	sim/streams.c \
	sim/swf.c sim/swf.h \
	sim/tables.c \
	sim/trace.c \
	sim/work.c sim/work.h
