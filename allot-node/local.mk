bin_PROGRAMS += bin/allot-node
bin_allot_node_SOURCES = \
	allot-node/agent.c allot-node/agent.h \
	allot-node/calls.c \
	allot-node/cron.c allot-node/cron.h \
	allot-node/ending.c \
	allot-node/events.h \
	allot-node/input.c \
	allot-node/job.c \
	allot-node/main.c \
	allot-node/output.c \
	allot-node/run.c allot-node/run.h \
	allot-node/session.c
