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
	node/machine.c \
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
