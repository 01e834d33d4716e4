/* job_queries.c - `allot q` and `allot history`, answered a part at a time as fast as they are
 * read. */
#include "allotd/services/job_service.h"
#include "allotd/services/jobs/selection.h"
#include "allotd/services/jobs/sweep.h"
#include "base/clock.h"
#include "collector/projection.h"
#include "pool/attr_names.h"
#include "queue/job_history.h"

#define PART_S 0.002

struct job_listing {
    struct jobs *jobs;
    struct call *call;
    struct selection selection;
    struct projection *projection;
    int64_t left; /* of the Limit */
    struct job_id next;
    struct history_cursor cursor;
    advec ended;         /* read from the history, */
    size_t judged;       /* and how many of those have been tried */
    struct buf large_ad; /* the next from the history, if it needs: */
    struct preparse *preparse;
};

/* After a failure, the call has been ended. */
static struct job_listing *begin_reading(struct jobs *jobs, struct call *call)
{
    const struct ad *fields = call_fields(call);
    int64_t limit = ad_int(fields, ATTR_LIMIT, 0);
    struct selection selection;
    struct job_listing *query;

    if (!selection_read(&selection, call))
        return NULL;
    query = xmalloc(sizeof(*query));
    *query = (struct job_listing){
        .jobs = jobs,
        .call = call,
        .selection = selection,
        .projection = projection_create(ad_string(fields, ATTR_PROJECTION)),
        .left = limit > 0 ? limit : INT64_MAX,
        .next = selection.range,
        .cursor = { .only = selection.range,
                    .oldest_first = ad_bool(fields, ATTR_FORWARDS, false),
                    .reads_whole = true },
    };
    server_counters(jobs->server)->queries++;
    return query;
}

static void forget_large_ad(struct job_listing *query)
{
    preparse_end(query->preparse, &query->large_ad);
    query->preparse = NULL;
    buf_free(&query->large_ad);
}

static void end_reading(void *state)
{
    struct job_listing *query = state;

    projection_destroy(query->projection);
    selection_free(&query->selection);
    advec_free(&query->ended);
    forget_large_ad(query);
    ad_release(query->cursor.cluster);
    free(query);
}

static void add_if_selected(struct job_listing *query, const struct ad *job, struct buf *body)
{
    const struct ad *view = query->left > 0 ? selection_view(&query->selection, job) : NULL;

    if (view == NULL)
        return;
    body_add_ad(body, view, projection_select(query->projection, view));
    query->left--;
    ad_release(view);
}

/* The caller releases it. */
static const struct ad *with_idle_reason(const struct jobs *jobs, const struct job *job)
{
    struct buf reason = { 0 };
    struct ad_builder *builder;

    if (job->status == JOB_IDLE)
        jobs_idle_reason(jobs, job, &reason);
    if (reason.len == 0)
        return ad_keep(job->ad);
    builder = ad_begin_copy(job->ad);
    ad_set_string(builder, ATTR_IDLE_REASON, buf_text(&reason));
    jobs_add_expected_start(jobs, job, builder);
    buf_free(&reason);
    return ad_finish(builder);
}

static struct ad_builder *totals(const struct jobs *jobs)
{
    struct ad_builder *fields = ad_begin(server_store(jobs->server));

    ad_set_string(fields, ATTR_NAME, queue_rules(jobs->queue)->queue_name);
    ad_set_int(fields, ATTR_TOTAL_IDLE_JOBS, (int64_t)queue_count(jobs->queue, JOB_IDLE));
    ad_set_int(fields, ATTR_TOTAL_RUNNING_JOBS, (int64_t)queue_count(jobs->queue, JOB_RUNNING));
    ad_set_int(fields, ATTR_TOTAL_HELD_JOBS, (int64_t)queue_count(jobs->queue, JOB_HELD));
    ad_set_int(fields, ATTR_TOTAL_REMOVED_JOBS, (int64_t)queue_count(jobs->queue, JOB_REMOVED));
    return fields;
}

static int next_queued(void *state, struct buf *body, struct ad_builder **fields,
                       struct allot_err *err)
{
    struct job_listing *query = state;
    const struct jobs *jobs = query->jobs;
    double deadline = clock_steady() + PART_S;

    (void)err;
    while (body->len < MESSAGE_PART_BYTES && clock_steady() < deadline) {
        const struct job *job = seek_within(jobs->queue, query->selection.range, query->next);
        const struct ad *ad;

        if (job == NULL || query->left == 0) {
            *fields = totals(jobs);
            return 0;
        }
        query->next = job_id_after(job->id);
        ad = with_idle_reason(jobs, job);
        add_if_selected(query, ad, body);
        ad_release(ad);
    }
    return 1;
}

void handle_job_query(void *self, struct call *call)
{
    static const struct stream stream = { next_queued, end_reading };
    struct job_listing *query = begin_reading(self, call);

    if (query != NULL)
        call_stream(call, &stream, query);
}

static void on_preparsed(void *query)
{
    call_resume(((struct job_listing *)query)->call);
}

static int read_ended(struct job_listing *query, struct allot_err *err)
{
    struct preparse_input input = { 0 };
    int rc;

    advec_free(&query->ended);
    query->judged = 0;
    query->cursor.preparsed = body_of(&query->large_ad);
    preparse_lend(query->preparse, true);
    rc = job_history_read(query->jobs->queue, &query->cursor, &query->ended, err);
    preparse_lend(query->preparse, false);
    forget_large_ad(query);
    query->large_ad = query->cursor.large;
    query->cursor.large = (struct buf){ 0 };
    preparse_input_add_ads(&input, body_of(&query->large_ad));
    query->preparse = preparse_start(server_preparser(query->jobs->server), input,
                                     link_sender(call_link(query->call)), on_preparsed, query);
    if (query->preparse != NULL)
        call_pause(query->call);
    return rc;
}

static int next_ended(void *state, struct buf *body, struct ad_builder **fields,
                      struct allot_err *err)
{
    struct job_listing *query = state;
    double deadline = clock_steady() + PART_S;

    (void)fields;
    if (query->judged == query->ended.count && read_ended(query, err) < 0)
        return -1;
    while (query->judged < query->ended.count) {
        add_if_selected(query, query->ended.items[query->judged++], body);
        if (clock_steady() >= deadline)
            break;
    }
    return (query->ended.count > 0 || query->large_ad.len > 0) && query->left > 0;
}

const struct ad *jobs_find_ended(struct jobs *jobs, struct job_id id)
{
    struct history_cursor cursor = { .only = id };
    const struct ad *job = NULL;
    advec ended = { 0 };

    if (id.cluster > 0 && job_history_read(jobs->queue, &cursor, &ended, NULL) == 0 &&
        ended.count > 0)
        job = ad_keep(ended.items[0]);
    advec_free(&ended);
    return job;
}

/* A history that lags behind a failing disk is better than none. */
static void stream_history(void *context, const char *failure)
{
    static const struct stream stream = { next_ended, end_reading };
    struct job_listing *query = context;

    (void)failure;
    call_stream(query->call, &stream, query);
}

/* It waits for the disk, so that it has every job that was seen to leave the queue. */
void handle_job_history(void *self, struct call *call)
{
    struct job_listing *query = begin_reading(self, call);

    if (query != NULL)
        queue_commit(query->jobs->queue, stream_history, query);
}
