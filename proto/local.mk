liballot_a_SOURCES += \
	proto/access.c proto/access.h \
	proto/address.c proto/address.h \
	proto/message.c proto/message.h \
	proto/network.c proto/network.h \
	proto/peer.c proto/peer.h \
	proto/tls/authority.c proto/tls/authority.h \
	proto/tls/call.c proto/tls/call.h proto/tls/callset.h \
	proto/tls/channel.c proto/tls/channel.h \
	proto/tls/client.c proto/tls/client.h \
	proto/tls/credentials.c proto/tls/credentials.h \
	proto/tls/dialer.c proto/tls/dialer.h \
	proto/tls/link.c proto/tls/link.h \
	proto/tls/pem.c proto/tls/pem.h \
	proto/tls/route.c proto/tls/route.h \
	proto/verbs.h

liballot_a_SOURCES += config/knobs_daemon.c

allot_SOURCES += \
	cli/advertise.c \
	cli/backup.c \
	cli/cert.c \
	cli/connect.c cli/connect.h \
	cli/control.c \
	cli/init.c

dist_man_MANS += \
	man/allot-advertise.1 \
	man/allot-backup.1 \
	man/allot-cert.1 \
	man/allot-init.1 \
	man/allot-pause.1 \
	man/allot-reconfig.1 \
	man/allotd.8
EXTRA_DIST += docs/operating.md docs/protocol.md docs/security.md
