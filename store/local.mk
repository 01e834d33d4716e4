liballot_a_SOURCES += \
	store/checksums.c store/checksums.h \
	store/store.c store/store.h \
	store/writer.c store/writer.h
