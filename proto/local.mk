liballot_a_SOURCES += \
	proto/access.c proto/access.h \
	proto/access_list.c proto/access_list.h \
	proto/address.c proto/address.h \
	proto/drain_verbs.h \
	proto/etcd/etcd.c proto/etcd/etcd.h \
	proto/etcd/etcd_log.c proto/etcd/etcd_log.h \
	proto/etcd/etcd_settings.c proto/etcd/etcd_settings.h \
	proto/etcd/failover.c proto/etcd/failover.h \
	proto/etcd/gateway.c proto/etcd/gateway.h \
	proto/etcd/lead.c proto/etcd/lead.h \
	proto/etcd/replica.c proto/etcd/replica.h \
	proto/etcd/roster.c proto/etcd/roster.h \
	proto/etcd/seed.c proto/etcd/seed.h \
	proto/interfaces.c proto/interfaces.h \
	proto/job_verbs.h \
	proto/ledger_verbs.h \
	proto/level_knob.c proto/level_knob.h \
	proto/message.c proto/message.h \
	proto/network.c proto/network.h \
	proto/peer.c proto/peer.h \
	proto/preparser.c proto/preparser.h \
	proto/shadow_verbs.h \
	proto/verbs.h \
	proto/why_verb.h \
	proto/cedar/acceptor.c proto/cedar/acceptor.h \
	proto/cedar/blowfish.c proto/cedar/blowfish.h \
	proto/cedar/auth_method.c proto/cedar/auth_method.h \
	proto/cedar/certificate_map.c proto/cedar/certificate_map.h \
	proto/cedar/commands.h \
	proto/cedar/connection.c proto/cedar/connection.h \
	proto/cedar/connector.c proto/cedar/connector.h \
	proto/cedar/crypto.c proto/cedar/crypto.h \
	proto/cedar/datagram.c proto/cedar/datagram.h \
	proto/cedar/host_certificate.c proto/cedar/host_certificate.h \
	proto/cedar/host_knobs.c proto/cedar/host_knobs.h \
	proto/cedar/initiator.c proto/cedar/initiator.h \
	proto/cedar/keyring.c \
	proto/cedar/method.c proto/cedar/method.h \
	proto/cedar/method_fs.c \
	proto/cedar/method_passwd.c \
	proto/cedar/method_ssl.c \
	proto/cedar/own_address.c proto/cedar/own_address.h \
	proto/cedar/seal.c proto/cedar/seal.h \
	proto/cedar/sec_policy.c proto/cedar/sec_policy.h \
	proto/cedar/security.c proto/cedar/security.h \
	proto/cedar/session.c proto/cedar/session.h \
	proto/cedar/sinful.c proto/cedar/sinful.h \
	proto/cedar/ssl_trust.c proto/cedar/ssl_trust.h \
	proto/cedar/token.c proto/cedar/token.h \
	proto/cedar/wire.c proto/cedar/wire.h \
	proto/cedar/wire_ad.c proto/cedar/wire_ad.h \
	proto/tls/authority.c proto/tls/authority.h \
	proto/tls/call.c proto/tls/call.h \
	proto/tls/callset.h \
	proto/tls/channel.c proto/tls/channel.h \
	proto/tls/client.c proto/tls/client.h \
	proto/tls/credentials.c proto/tls/credentials.h \
	proto/tls/dialer.c proto/tls/dialer.h \
	proto/tls/https_context.c proto/tls/https_context.h \
	proto/tls/link.c proto/tls/link.h \
	proto/tls/manager_choice.c proto/tls/manager_choice.h \
	proto/tls/pem.c proto/tls/pem.h \
	proto/tls/route.c proto/tls/route.h \
	proto/tls/x509.c proto/tls/x509.h
