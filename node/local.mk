liballot_a_SOURCES += \
	node/affinity.c \
	node/attrs.c node/attrs.h \
	node/background.c \
	node/claim.c \
	node/devices.c \
	node/drain.c \
	node/dump.c \
	node/evict.c \
	node/layout.c node/layout.h \
	node/lifetime.c \
	node/machine_ad.c \
	node/model.h \
	node/node.c node/node.h \
	node/oversubscribe.c \
	node/pinning.c node/pinning.h \
	node/settings.c node/settings.h \
	node/slot.c \
	node/slot_ad.c \
	node/slot_policy.c \
	node/slot_view.c \
	node/unused.c \
	node/usage.c \
	node/linux/account.c node/linux/account.h \
	node/linux/cgroup.c node/linux/cgroup.h \
	node/linux/cpus.c node/linux/cpus.h \
	node/linux/host.c node/linux/host.h \
	node/linux/inventory.c \
	node/linux/job_command.c node/linux/job_command.h \
	node/linux/launch.c node/linux/launch.h \
	node/linux/meter.c node/linux/meter.h \
	node/linux/procs.c node/linux/procs.h \
	node/linux/scratch.c node/linux/scratch.h \
	node/linux/shepherd.c node/linux/shepherd.h \
	node/linux/sysfile.c node/linux/sysfile.h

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

liballot_a_SOURCES += config/knobs_node.c proto/drain_verbs.h
allot_SOURCES += cli/drain.c
dist_man_MANS += man/allot-drain.1 man/allot-node.8
