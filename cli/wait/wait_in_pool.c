/* wait_in_pool.c - asks the queue until the jobs have left it, and then the history how. */
#include "cli/common/diagnostics.h"
#include "cli/jobs/queue_query.h"
#include "cli/wait/waiting.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

struct pool_watch {
    struct waiting *waiting;
    char *job; /* or cluster */
    bool is_queued;
    struct job_id last_held;
};

static int take_queued(void *context, const struct ad *job, struct allot_err *err)
{
    struct pool_watch *watch = context;

    (void)err;
    watch->is_queued = true;
    if (ad_int(job, ATTR_JOB_STATUS, 0) == JOB_HELD &&
        job_id_compare(job_id_in(job), watch->last_held) != 0) {
        watch->last_held = job_id_in(job);
        command_warn("job " JOB_ID_FORMAT " is held: %s", JOB_ID_ARGS(watch->last_held),
                     ad_text(job, ATTR_HOLD_REASON));
    }
    return 0;
}

static int take_ended(void *context, const struct ad *job, struct allot_err *err)
{
    struct pool_watch *watch = context;

    (void)err;
    waiting_count_end(watch->waiting, job_id_in(job), job_result_of(job));
    return 0;
}

static int ask(struct pool_watch *watch, const char *verb, int64_t limit, ad_receiver *receive,
               struct allot_err *err)
{
    const struct manager_connection *connection = &watch->waiting->connection;
    struct ad_builder *fields = ad_begin(connection->store);

    ad_set_string(fields, ATTR_JOB, watch->job);
    ad_set_int(fields, ATTR_LIMIT, limit);
    ad_set_string(fields, ATTR_PROJECTION, "ClusterId ProcId HoldReason " JOB_RESULT_READS);
    return client_call_ads(connection->client, verb, (struct payload){ .fields = fields }, receive,
                           watch, err);
}

/* Jobs outlast a restart of allotd, and so does a wait that has once been answered. */
static int look_in_queue(struct pool_watch *watch, bool is_first, struct allot_err *err)
{
    struct manager_connection *connection = &watch->waiting->connection;
    bool was_connected = connection->client != NULL;

    watch->is_queued = false;
    if ((was_connected || connection_open(connection, err) == 0) &&
        ask(watch, VERB_JOB_QUERY, 1, take_queued, err) == 0)
        return 0;
    if (is_first)
        return -1;
    if (was_connected)
        command_warn("%s; will keep trying", err->text);
    client_close(connection->client);
    connection->client = NULL;
    watch->is_queued = true;
    return 0;
}

static enum wait_end wait_for(struct pool_watch *watch, bool is_first, struct allot_err *err)
{
    size_t ended_before = watch->waiting->ended;

    if (look_in_queue(watch, is_first, err) < 0)
        return WAIT_FAILED;
    while (watch->is_queued) {
        if (!waiting_pause(watch->waiting))
            return WAIT_TIME_IS_UP;
        look_in_queue(watch, false, err);
    }
    if (ask(watch, VERB_JOB_HISTORY, 0, take_ended, err) < 0)
        return WAIT_FAILED;
    if (watch->waiting->ended == ended_before)
        return err_set(err, "there is no job %s in the queue or the history", watch->job);
    return WAIT_ALL_ENDED;
}

enum wait_end wait_in_pool(struct waiting *waiting, struct allot_err *err)
{
    enum wait_end end = WAIT_ALL_ENDED;

    for (size_t i = 0; end == WAIT_ALL_ENDED && i < waiting->wanted.count; i++) {
        struct pool_watch watch = { waiting, .job = job_id_text(waiting->wanted.items[i]) };

        end = wait_for(&watch, i == 0, err);
        free(watch.job);
    }
    return end;
}
