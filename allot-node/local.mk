bin_PROGRAMS += bin/allot-node
bin_allot_node_SOURCES = \
	allot-node/agent.c allot-node/agent.h \
	allot-node/agent_events.h \
	allot-node/calls.c \
	allot-node/cron.c allot-node/cron.h \
	allot-node/end_record.c \
	allot-node/ending.c \
	allot-node/fault_pause.c \
	allot-node/input_transfer.c \
	allot-node/job_process.c \
	allot-node/lease.c \
	allot-node/main.c \
	allot-node/node_updates.c \
	allot-node/output_transfer.c \
	allot-node/run.c allot-node/run.h
