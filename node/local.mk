liballot_a_SOURCES += \
	node/affinity.c \
	node/background.c \
	node/claim_lifecycle.c \
	node/devices.c \
	node/drain.c \
	node/evict.c \
	node/hashed_attrs.c node/hashed_attrs.h \
	node/lifetime.c \
	node/machine.c \
	node/machine_ad.c \
	node/match_macros.c node/match_macros.h \
	node/model.h \
	node/node.c node/node.h \
	node/node_settings.c node/node_settings.h \
	node/oversubscribe.c \
	node/pinning.c node/pinning.h \
	node/slot.c \
	node/slot_ad.c \
	node/slot_dump.c \
	node/slot_layout.c node/slot_layout.h \
	node/slot_policy.c \
	node/unused.c \
	node/usage.c \
	node/linux/cgroup.c node/linux/cgroup.h \
	node/linux/cpu_features.c node/linux/cpu_features.h \
	node/linux/cpus.c node/linux/cpus.h \
	node/linux/host.c node/linux/host.h \
	node/linux/inventory.c \
	node/linux/job_account.c node/linux/job_account.h \
	node/linux/job_command.c node/linux/job_command.h \
	node/linux/launch.c node/linux/launch.h \
	node/linux/meter.c node/linux/meter.h \
	node/linux/procs.c node/linux/procs.h \
	node/linux/scratch.c node/linux/scratch.h \
	node/linux/shepherd.c node/linux/shepherd.h \
	node/linux/slot_users.c node/linux/slot_users.h \
	node/linux/sysfile.c node/linux/sysfile.h
