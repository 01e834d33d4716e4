#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "base/worker.h"

enum {
    RUNS_PER_THREAD = 16 /* so that one which has no core to itself holds up the others little */
};

struct shared_loop {
    parallel_step *step;
    void *context;
    size_t count;
    size_t run_length;
    atomic_size_t next_item;
    atomic_size_t next_thread;
};

static void take_runs(struct shared_loop *loop, size_t thread)
{
    for (size_t first;
         (first = atomic_fetch_add(&loop->next_item, loop->run_length)) < loop->count;)
        loop->step(loop->context, thread, first, MIN(first + loop->run_length, loop->count));
}

static void *help(void *argument)
{
    struct shared_loop *loop = argument;

    take_runs(loop, atomic_fetch_add(&loop->next_thread, 1));
    return NULL;
}

void parallel_for(size_t count, size_t threads, parallel_step *step, void *context)
{
    struct shared_loop loop = { step, context, count, count, 0, 1 };
    pthread_t helpers[PARALLEL_THREADS_MAX];
    size_t started = 0;

    if (threads > 1)
        loop.run_length = count / (threads * RUNS_PER_THREAD) + 1;
    /* The others do the part of a thread that cannot be started. */
    while (started + 1 < threads && thread_start(&helpers[started], help, &loop))
        started++;
    take_runs(&loop, 0);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

size_t parallel_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}
