liballot_a_SOURCES += \
	store/store.c store/store.h \
	store/writer.c store/writer.h
