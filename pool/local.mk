liballot_a_SOURCES += \
	pool/accounts.c pool/accounts.h \
	pool/ad_type_names.h \
	pool/attr_names.h \
	pool/autocluster.c pool/autocluster.h \
	pool/cycle_input.h \
	pool/decision.c pool/decision.h \
	pool/device.c pool/device.h \
	pool/hold_code.h \
	pool/job_id.c pool/job_id.h \
	pool/name_set.c pool/name_set.h \
	pool/origin.c pool/origin.h \
	pool/permission.h \
	pool/private.c pool/private.h \
	pool/reason.c pool/reason.h \
	pool/reconciler.c pool/reconciler.h \
	pool/request.c pool/request.h \
	pool/request_map.c pool/request_map.h \
	pool/request_table.c pool/request_table.h \
	pool/resources.c pool/resources.h \
	pool/rollup.c pool/rollup.h \
	pool/run_times.c pool/run_times.h \
	pool/snapshot.c pool/snapshot.h \
	pool/start_estimate.c pool/start_estimate.h \
	pool/transfer.h \
	pool/unpublished.c pool/unpublished.h
