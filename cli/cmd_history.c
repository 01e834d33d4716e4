/*
 * cmd_history.c - `allot history`: the jobs that have left the queue, as condor_history shows them.
 */
#include <unistd.h>

#include "base/clock.h"
#include "cli/jobs/job_views.h"
#include "cli/jobs/queue_query.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

enum {
    OPTION_FORWARDS = 1,
    OPTION_BACKWARDS,
    OPTION_MATCH,
    OPTION_WIDE,
    OPTION_RESULTS,
    OPTION_FAILED,
};

static const struct option_spec own_options[] = {
    { OPTION_FORWARDS, "forwards", NULL, "Oldest first.", false },
    { OPTION_BACKWARDS, "backwards", NULL, "Newest first. This is the default.", false },
    { OPTION_RESULTS, "results", NULL, "Show how each job ended, and where it ran.", false },
    { OPTION_FAILED, "failed", NULL, "The same, for only the jobs that failed or were removed.",
      false },
    { OPTION_MATCH, "match", "N", "The same as -limit.", false },
    { OPTION_WIDE, "wide", NULL, "Cut no line short, as is always the case.", true },
    { 0 },
};

static int limit_option(void)
{
    const struct option_spec *spec = listing_options;

    while (strcmp(spec->names, "limit") != 0)
        spec++;
    return spec->id;
}

static int ask(struct queue_query *query, bool forwards, struct allot_err *err)
{
    struct ad_builder *fields;

    if (connection_open(&query->connection, err) < 0)
        return -1;
    fields = ad_begin(query->connection.store);
    ad_set_bool(fields, ATTR_FORWARDS, forwards);
    return queue_query_run(query, VERB_JOB_HISTORY, fields, JOB_VIEW_READS, listing_receive,
                           query->listing, err);
}

/* condor_history's columns show a job that failed as completed. Scripts are spared the hint. */
static void print_view(enum job_view view, const advec *jobs)
{
    size_t failed = 0;

    job_view_print(view, jobs, clock_epoch());
    vec_foreach (job, jobs) {
        struct job_result result = job_result_of(*job);

        failed += result.kind != RESULT_REMOVED && job_result_is_failure(result);
    }
    if (view == VIEW_ENDED && failed > 0 && isatty(STDOUT_FILENO))
        command_warn("%zu of the completed jobs failed; -failed shows how", failed);
}

int command_history(int argc, char **argv)
{
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot history [OPTION]... [JOB | CLUSTER | OWNER]...",
                               .own = own_options,
                               .shared = queue_query_options };
    int status = EXIT_SUCCESS;
    struct queue_query query;
    enum job_view view = VIEW_ENDED;
    bool forwards = false;
    struct allot_err err;

    queue_query_init(&query);
    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_FAILED)
            listing_require(query.listing, JOB_HAS_FAILED);
        if (id == OPTION_FAILED || id == OPTION_RESULTS)
            view = VIEW_RESULTS;
        else if (id == OPTION_FORWARDS || id == OPTION_BACKWARDS)
            forwards = id == OPTION_FORWARDS;
        else if (id != OPTION_WIDE)
            queue_query_option(&query, id == OPTION_MATCH ? limit_option() : id, &options);
    }
    if (ask(&query, forwards, &err) < 0)
        status = command_fail(&err);
    else if (listing_has_format(query.listing))
        listing_print(query.listing);
    else
        print_view(view, listing_ads(query.listing));
    queue_query_free(&query);
    return status;
}
