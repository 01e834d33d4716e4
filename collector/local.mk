liballot_a_SOURCES += \
	collector/ad_types.c collector/ad_types.h \
	collector/collector.c collector/collector.h \
	collector/expiry.c collector/expiry.h \
	collector/machine_index.c collector/machine_index.h \
	collector/projection.c collector/projection.h \
	collector/query.c collector/query.h \
	collector/collector_ad.c collector/collector_ad.h
