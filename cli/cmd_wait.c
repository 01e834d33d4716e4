/* cmd_wait.c - `allot wait`: returns when jobs have ended, with a status that says how. */
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/jobs/queue_query.h"
#include "cli/subcommands.h"
#include "cli/wait/waiting.h"

enum {
    OPTION_WAIT = 1
};

enum {
    EXIT_TIME_IS_UP = 3
};

static const struct option_spec own_options[] = {
    { OPTION_WAIT, "wait", "SECONDS", "Give up after this long, with exit status 3.", false },
    { 0 },
};

/* Returns the log, or NULL. */
static const char *read_options(struct waiting *waiting, int argc, char **argv)
{
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot wait [OPTION]... [LOG] [JOB | CLUSTER]...",
                               .own = own_options,
                               .shared = shared };
    const char *log = NULL;
    struct job_id job;

    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_WAIT)
            waiting->deadline = clock_steady() + options_real(&options, 0, INT32_MAX);
        else if (id != OPTION_OPERAND)
            connection_option(&waiting->connection, id, &options);
        else if (operand_is_job(&options) && job_id_parse(options.value, &job))
            vec_push(&waiting->wanted, job);
        else if (log == NULL)
            log = options.value;
        else
            options_fail(&options, "name only one log");
    }
    if (log == NULL && waiting->wanted.count == 0)
        options_fail(&options, "name a log, a job or a cluster");
    return log;
}

static int conclude(const struct waiting *waiting, enum wait_end end, struct allot_err *err)
{
    if (end == WAIT_TIME_IS_UP) {
        err_set(err, "the time is up, and not all jobs have ended");
        command_fail(err);
        return EXIT_TIME_IS_UP;
    }
    if (end == WAIT_FAILED)
        return command_fail(err);
    if (waiting->failed > 0) {
        err_set(err, "%zu of %zu jobs failed, such as %s", waiting->failed, waiting->ended,
                buf_text(&waiting->first_failure));
        return command_fail(err);
    }
    puts("All jobs done.");
    return EXIT_SUCCESS;
}

int command_wait(int argc, char **argv)
{
    struct waiting waiting = { .deadline = INFINITY };
    const char *log = read_options(&waiting, argc, argv);
    struct allot_err err;
    enum wait_end end =
        log != NULL ? wait_in_log(&waiting, log, &err) : wait_in_pool(&waiting, &err);
    int status = conclude(&waiting, end, &err);

    vec_free(&waiting.wanted);
    buf_free(&waiting.first_failure);
    connection_close(&waiting.connection);
    return status;
}
