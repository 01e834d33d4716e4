liballot_a_SOURCES += \
	config/knobs_htcondor.c \
	proto/shadow_verbs.h \
	proto/cedar/acceptor.c proto/cedar/acceptor.h \
	proto/cedar/commands.h \
	proto/cedar/connection.c proto/cedar/connection.h \
	proto/cedar/crypto.c proto/cedar/crypto.h \
	proto/cedar/initiator.c proto/cedar/initiator.h \
	proto/cedar/keyring.c \
	proto/cedar/method.c proto/cedar/method.h \
	proto/cedar/method_ssl.c \
	proto/cedar/method_token.c proto/cedar/method_token.h \
	proto/cedar/seal.c proto/cedar/seal.h \
	proto/cedar/security.c proto/cedar/security.h \
	proto/cedar/session.c proto/cedar/session.h \
	proto/cedar/sinful.c proto/cedar/sinful.h \
	proto/cedar/ssl_trust.c proto/cedar/ssl_trust.h \
	proto/cedar/token.c proto/cedar/token.h \
	proto/cedar/wire.c proto/cedar/wire.h \
	proto/cedar/wire_ad.c proto/cedar/wire_ad.h
