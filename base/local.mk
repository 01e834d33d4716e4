liballot_a_SOURCES += \
	base/alloc.c base/alloc.h \
	base/arena.c base/arena.h \
	base/buf.c base/buf.h \
	base/clock.h \
	base/clock_step.h \
	base/decimal.c base/decimal.h \
	base/err.c base/err.h \
	base/file.c base/file.h \
	base/hash.c base/hash.h \
	base/hashset.c base/hashset.h \
	base/heap.c base/heap.h \
	base/local_account.c base/local_account.h \
	base/log.c base/log.h \
	base/map.c base/map.h \
	base/mapfile.c base/mapfile.h \
	base/numbering.c base/numbering.h \
	base/pace.c base/pace.h \
	base/parallel.c base/parallel.h \
	base/pattern.c base/pattern.h \
	base/prefetch.h \
	base/process.c base/process.h \
	base/rng.h \
	base/spelling.c base/spelling.h \
	base/text.c base/text.h \
	base/utc.h \
	base/vec.c base/vec.h \
	base/worker.c base/worker.h
