/* parallel.h - one loop, shared among threads that last no longer than it does. */
#ifndef ALLOT_BASE_PARALLEL_H
#define ALLOT_BASE_PARALLEL_H

#include <stddef.h>

enum {
    PARALLEL_THREADS_MAX = 64
};

/* Does the items from `first` up to `end`. Threads are numbered from 0, which is the caller's. */
typedef void parallel_step(void *context, size_t thread, size_t first, size_t end);

/* Returns when all `count` items are done. Which thread gets which is left to chance. */
void parallel_for(size_t count, size_t threads, parallel_step *step, void *context);
/* The cores that this process may use. */
size_t parallel_cores(void);

#endif
