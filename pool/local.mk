liballot_a_SOURCES += \
	pool/job_id.c pool/job_id.h \
	pool/private.c pool/private.h \
	pool/snapshot.c pool/snapshot.h
