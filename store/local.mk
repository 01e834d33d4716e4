liballot_a_SOURCES += \
	store/batch.c store/batch.h \
	store/checksums.c store/checksums.h \
	store/journal.c store/journal.h \
	store/store.c store/store.h \
	store/words.h \
	store/writer.c store/writer.h
