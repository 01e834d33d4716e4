/* idle_listing.c - the idle jobs of the last cycle as a table, one row a cluster. */
#include "allotd/http/site.h"
#include "allotd/services/job_service.h"
#include "base/clock.h"
#include "pool/attr_names.h"

/* What a filter names, if it reads as [QUEUE#]CLUSTER[.PROC]. */
struct sought_job {
    struct span queue; /* empty for any */
    struct job_id id;
};

static bool parse_sought_job(const char *text, struct sought_job *sought)
{
    const char *mark = strrchr(text, '#');

    sought->queue = (struct span){ text, mark != NULL ? (size_t)(mark - text) : 0 };
    return job_id_parse(mark != NULL ? mark + 1 : text, &sought->id);
}

bool names_a_job(const char *text)
{
    return parse_sought_job(text, &(struct sought_job){ 0 });
}

uint64_t count_idle_jobs(const struct decision *decision)
{
    uint64_t count = 0;

    vec_foreach (outcome, &decision->outcomes)
        count += outcome->count - outcome->matched;
    return count;
}

static const char *submitter_of(const struct site *site, const struct outcome *outcome)
{
    return outcome->submitter != NO_SUBMITTER
               ? site_decision(site)->submitters.items[outcome->submitter].name
               : "";
}

/* A schedd does not tell. With accounting_group_user, the submitter's name is not the owner's. */
static const char *owner_of(const struct site *site, const struct request_outcome *request)
{
    const struct queue *queue = jobs_queue(server_service(site->server, &job_service));
    const struct job *job = request->outcome->queue == 0 ? queue_find(queue, request->first) : NULL;

    return job != NULL ? ad_text(job->ad, ATTR_OWNER) : "";
}

/*
 * Cuts the request down to the job, if one alone is sought. Of a schedd's request only the first id
 * is known.
 */
static bool has_sought_job(struct request_outcome *request, const struct sought_job *sought)
{
    const char *queue = request->outcome->queue_name;

    if (sought->queue.len > 0 && (queue == NULL || !span_equals_folded(sought->queue, queue)))
        return false;
    if (sought->id.proc == ALL_PROCS)
        return request->first.cluster == sought->id.cluster;
    if (!job_run_has(request->first, queue == NULL ? request->count : 1, sought->id))
        return false;
    request->first = sought->id;
    request->count = 1;
    return true;
}

/* Without their matched jobs. */
static request_outcomevec sought_requests(const struct site *site, const char *filter)
{
    request_outcomevec requests = decision_list_requests(site_decision(site), ALL_CLUSTERS);
    struct sought_job sought;
    bool is_job = parse_sought_job(filter, &sought);
    size_t kept = 0;

    vec_foreach (request, &requests) {
        struct request_outcome idle = { request->outcome,
                                        { request->first.cluster,
                                          request->first.proc + (int)request->matched },
                                        .count = request->count - request->matched };

        if (idle.count > 0 && ((is_job && has_sought_job(&idle, &sought)) ||
                               strcasestr(submitter_of(site, idle.outcome), filter) != NULL ||
                               strcasestr(owner_of(site, &idle), filter) != NULL))
            requests.items[kept++] = idle;
    }
    requests.count = kept;
    return requests;
}

static bool share_a_row(const struct request_outcome *one, const struct request_outcome *other)
{
    return one->first.cluster == other->first.cluster &&
           one->outcome->queue == other->outcome->queue &&
           one->outcome->submitter == other->outcome->submitter;
}

/* Each kind of reason once, with the figures of its first job. Returns the number of jobs. */
static int64_t print_reasons(struct buf *out, const struct request_outcome *requests, size_t count)
{
    const struct reason *reasons[REASON_KIND_COUNT];
    int64_t jobs[REASON_KIND_COUNT] = { 0 }, total = 0;
    size_t kinds = 0;

    for (size_t i = 0; i < count; i++) {
        const struct reason *reason = requests[i].outcome->reason;

        if (jobs[reason->kind] == 0)
            reasons[kinds++] = reason;
        jobs[reason->kind] += requests[i].count;
        total += requests[i].count;
    }
    for (size_t i = 0; i < kinds; i++) {
        if (kinds > 1)
            buf_printf(out, "%s%lld of them: ", i > 0 ? "; " : "",
                       (long long)jobs[reasons[i]->kind]);
        reason_print(out, reasons[i]);
    }
    return total;
}

static void add_row(struct table *table, const struct site *site,
                    const struct request_outcome *requests, size_t count)
{
    const struct outcome *outcome = requests[0].outcome;
    struct start_estimate start = manager_start_estimate(site->manager, outcome, requests[0].first);
    char *name = outcome_job_name(outcome, requests[0].first);
    struct buf text = { 0 };

    table_text(table, name);
    table_int(table, print_reasons(&text, requests, count));
    table_text(table, submitter_of(site, outcome));
    table_text(table, buf_text(&text));
    buf_truncate(&text, 0);
    start_estimate_print(&text, &start, clock_epoch());
    table_text(table, buf_text(&text));
    buf_free(&text);
    free(name);
}

struct table *list_idle_jobs(const struct site *site, struct listing_range *range)
{
    static const struct column columns[] = {
        { "First job", "job", .link = WHY_JOB,
          .meaning =
              "Of a cluster; for a schedd, of jobs that are alike, when it last listed them." },
        { "Jobs", "count", .type = COLUMN_NUMBER },
        { "Submitter", "submitter", .link = WHY_SUBMITTER },
        { "Waiting because", "reason", .type = COLUMN_TEXT },
        { "First expected start", "expected_start", .type = COLUMN_TEXT },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));
    request_outcomevec requests = sought_requests(site, range->containing);

    range->is_unknown = !site_has_decided(site);
    for (size_t first = 0, end = 0; first < requests.count; first = end) {
        while (end < requests.count && share_a_row(&requests.items[first], &requests.items[end]))
            end++;
        if (listing_takes_row(range))
            add_row(table, site, &requests.items[first], end - first);
    }
    vec_free(&requests);
    return table;
}
