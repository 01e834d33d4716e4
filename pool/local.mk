liballot_a_SOURCES += \
	pool/job_id.c pool/job_id.h \
	pool/private.c pool/private.h \
	pool/snapshot.c pool/snapshot.h

liballot_a_SOURCES += \
	pool/accounts.c pool/accounts.h \
	pool/decision.c pool/decision.h \
	pool/reason.c pool/reason.h \
	pool/request.c pool/request.h
