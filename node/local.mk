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
	node/unused.c
