liballot_a_SOURCES += \
	collector/ad_types.c collector/ad_types.h \
	collector/collector.c collector/collector.h \
	collector/entries.h \
	collector/expiry.c collector/expiry.h \
	collector/query.c collector/query.h
