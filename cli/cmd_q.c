/* cmd_q.c - `allot q`: the jobs in the queue, as condor_q shows them. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "cli/jobs/batches.h"
#include "cli/jobs/job_views.h"
#include "cli/jobs/queue_query.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "pool/job_id.h"
#include "proto/job_verbs.h"

enum {
    OPTION_ALL_USERS = 1,
    OPTION_BATCH,
    OPTION_NO_BATCH,
    OPTION_RUN,
    OPTION_IDLE,
    OPTION_EXPECTED,
    OPTION_HOLD,
    OPTION_TOTALS,
    OPTION_WIDE,
};

static const struct option_spec own_options[] = {
    { OPTION_ALL_USERS, "allusers all", NULL, "Everybody's jobs, and not only yours.", false },
    { OPTION_BATCH, "batch", NULL, "One row a cluster or batch name. This is the default.", false },
    { OPTION_NO_BATCH, "nobatch", NULL, "One row a job.", false },
    { OPTION_RUN, "run", NULL, "Running jobs, and where they run.", false },
    { OPTION_IDLE, "idle", NULL, "Idle jobs, and why they wait.", false },
    { OPTION_EXPECTED, "expected", NULL, "Idle jobs, and when they are likely to start.", false },
    { OPTION_HOLD, "hold held", NULL, "Held jobs, and why they are held.", false },
    { OPTION_TOTALS, "totals", NULL, "Only the totals.", false },
    { OPTION_WIDE, "wide", NULL, "Cut no line short, as is always the case.", true },
    { 0 },
};

struct q {
    struct queue_query query;
    bool all_users;
    bool by_job;
    bool only_totals;
    enum job_view view;
    struct job_batches batches;
    int64_t counts[JOB_HELD + 1];
};

static void show_only(struct q *q, enum job_view view, const char *constraint)
{
    q->by_job = true;
    q->view = view;
    listing_require(q->query.listing, constraint);
}

static void read_options(struct q *q, int argc, char **argv)
{
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot q [OPTION]... [JOB | CLUSTER | OWNER]...",
                               .own = own_options,
                               .shared = queue_query_options };

    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_ALL_USERS)
            q->all_users = true;
        else if (id == OPTION_BATCH || id == OPTION_NO_BATCH)
            q->by_job = id == OPTION_NO_BATCH;
        else if (id == OPTION_RUN)
            show_only(q, VIEW_RUNNING, "JobStatus == 2");
        else if (id == OPTION_IDLE)
            show_only(q, VIEW_QUEUED, "JobStatus == 1");
        else if (id == OPTION_EXPECTED)
            show_only(q, VIEW_STARTS, "JobStatus == 1");
        else if (id == OPTION_HOLD)
            show_only(q, VIEW_HELD, "JobStatus == 5");
        else if (id == OPTION_TOTALS)
            q->only_totals = true;
        else if (id != OPTION_WIDE)
            queue_query_option(&q->query, id, &options);
    }
}

static int take_job(void *context, const struct ad *job, struct allot_err *err)
{
    struct q *q = context;
    int64_t status = ad_int(job, ATTR_JOB_STATUS, 0);

    if (status >= JOB_IDLE && status <= JOB_HELD)
        q->counts[status]++;
    if (listing_has_format(q->query.listing) || (q->by_job && !q->only_totals))
        return listing_receive(q->query.listing, job, err);
    if (!q->only_totals)
        job_batches_add(&q->batches, job);
    return 0;
}

static void print_totals(const char *of, const int64_t counts[JOB_HELD + 1])
{
    printf("Total for %s: %" PRId64 " jobs; 0 completed, %" PRId64 " removed, %" PRId64
           " idle, %" PRId64 " running, %" PRId64 " held, 0 suspended\n",
           of, counts[JOB_IDLE] + counts[JOB_RUNNING] + counts[JOB_REMOVED] + counts[JOB_HELD],
           counts[JOB_REMOVED], counts[JOB_IDLE], counts[JOB_RUNNING], counts[JOB_HELD]);
}

static void print_view(struct q *q)
{
    struct listing *listing = q->query.listing;
    const struct ad *reply = q->query.reply;
    const char *name = ad_string(reply, ATTR_NAME);
    const char *job = q->query.last_job;
    const int64_t all[JOB_HELD + 1] = {
        [JOB_IDLE] = ad_int(reply, ATTR_TOTAL_IDLE_JOBS, 0),
        [JOB_RUNNING] = ad_int(reply, ATTR_TOTAL_RUNNING_JOBS, 0),
        [JOB_REMOVED] = ad_int(reply, ATTR_TOTAL_REMOVED_JOBS, 0),
        [JOB_HELD] = ad_int(reply, ATTR_TOTAL_HELD_JOBS, 0),
    };
    time_t now = (time_t)clock_epoch();
    char date[sizeof("12/31/1999 23:59:59")];

    strftime(date, sizeof(date), "%m/%d/%Y %T", localtime(&now));
    printf("\n-- Schedd: %s @ %s\n", name != NULL ? name : "", date);
    if (q->by_job && !q->only_totals)
        job_view_print(q->view, listing_ads(listing), now);
    else if (!q->only_totals)
        job_batches_print(&q->batches, listing_constraint(listing) == NULL &&
                                           listing_limit(listing) == 0 &&
                                           (job == NULL || strchr(job, '.') == NULL));
    putchar('\n');
    print_totals("query", q->counts);
    print_totals("all users", all);
}

static int ask(struct q *q, struct allot_err *err)
{
    struct manager_connection *connection = &q->query.connection;
    const char *reads = q->by_job ? JOB_VIEW_READS : BATCH_VIEW_READS;
    const struct ad *greeting;
    struct ad_builder *fields;
    const char *role;

    if (connection_open(connection, err) < 0)
        return -1;
    greeting = client_greeting(connection->client);
    role = ad_string(greeting, ATTR_ROLE);
    fields = ad_begin(connection->store);
    if (!q->all_users && q->query.operand_count == 0 && role != NULL && strcmp(role, "user") == 0)
        ad_set_string(fields, ATTR_OWNER, ad_string(greeting, ATTR_NAME));
    return queue_query_run(&q->query, VERB_JOB_QUERY, fields,
                           q->only_totals ? ATTR_JOB_STATUS : reads, take_job, q, err);
}

int command_q(int argc, char **argv)
{
    struct q q = { .view = VIEW_QUEUED };
    int status = EXIT_SUCCESS;
    struct allot_err err;

    queue_query_init(&q.query);
    read_options(&q, argc, argv);
    if (ask(&q, &err) < 0)
        status = command_fail(&err);
    else if (listing_has_format(q.query.listing))
        listing_print(q.query.listing);
    else
        print_view(&q);
    job_batches_free(&q.batches);
    queue_query_free(&q.query);
    return status;
}
