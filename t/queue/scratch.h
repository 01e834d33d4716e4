/* scratch.h - a folder of its own for each unit test, as cmocka's state. */
#ifndef ALLOT_T_QUEUE_SCRATCH_H
#define ALLOT_T_QUEUE_SCRATCH_H

#include "t/lib/unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

/* Makes writes past this size fail, as on a full disk. */
static inline void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

static inline int enter_scratch(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *path = xasprintf("%s/allot-test.XXXXXX", parent != NULL ? parent : "/tmp");

    *state = path;
    return mkdtemp(path) != NULL ? chdir(path) : -1;
}

static inline int leave_scratch(void **state)
{
    int rc = chdir("/") | dir_remove(*state, NULL);

    limit_file_size(RLIM_INFINITY);
    free(*state);
    return rc;
}

#endif
