liballot_a_SOURCES += \
	collector/collector.c collector/collector.h \
	collector/entries.h \
	collector/expiry.c collector/expiry.h \
	collector/query.c collector/query.h
