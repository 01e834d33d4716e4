/* explain_job.c - why a job is idle: the cycle's own reason, its figures, and the slots clause by
 * clause.
 */
#include "negotiator/explain/answer.h"
#include "negotiator/explain/free_room.h"
#include "negotiator/explain/remedy.h"
#include "negotiator/shares/slot_search.h"
#include "pool/attr_names.h"
#include "pool/start_estimate.h"

enum {
    CLAUSES_SHOWN = 12,
    ROOMY_SLOTS_EXAMINED = 500,
    FREE_ROOM_LOOKS_MAX = 1000000,
};

/* What a name such as 12, 12.3 or SCHEDD#12.3 stands for. */
struct sought {
    struct span queue_name; /* empty for any queue */
    struct job_id id;
    struct request_outcome found; /* its `outcome` is NULL if there is none */
    const struct outcome *rival;  /* in another queue */
    bool is_exact;                /* else `found` is only of the same cluster */
};

static bool has_idle_jobs(const struct request_outcome *request)
{
    return request->matched < request->count;
}

static void consider(struct sought *sought, const struct request_outcome *request)
{
    const struct outcome *found = sought->found.outcome;
    /* A schedd names only the first of its jobs that are alike. */
    bool is_exact =
        job_run_has(request->first, request->outcome->queue != 0 ? 1 : request->count, sought->id);

    if (!is_exact && sought->id.proc != ALL_PROCS)
        return;
    if (found != NULL && found->queue != request->outcome->queue) {
        sought->rival = request->outcome;
    } else if (!sought->is_exact && (is_exact || found == NULL || !has_idle_jobs(&sought->found))) {
        sought->found = *request;
        sought->is_exact = is_exact;
    }
}

static struct sought seek(const struct decision *decision, const char *subject)
{
    const char *mark = strrchr(subject, '#');
    struct sought sought = { .queue_name = { subject,
                                             mark != NULL ? (size_t)(mark - subject) : 0 } };
    request_outcomevec requests;

    if (!job_id_parse(mark != NULL ? mark + 1 : subject, &sought.id))
        return sought;
    requests = decision_list_requests(decision, sought.id.cluster);
    vec_foreach (request, &requests) {
        const char *queue_name = request->outcome->queue_name;

        if (mark == NULL ||
            span_equals_folded(sought.queue_name, queue_name != NULL ? queue_name : ""))
            consider(&sought, request);
    }
    vec_free(&requests);
    return sought;
}

static void explain_rivals(struct answer *answer, const char *subject, const struct sought *sought)
{
    const char *one = sought->found.outcome->queue_name, *other = sought->rival->queue_name;

    say_heading(answer, "job", subject);
    conclude(answer, "Several queues have such a job. Ask about %s#%s or %s#%s.", one ? one : "",
             subject, other ? other : "", subject);
    json_object_set_new(answer->json, "status", json_string("ambiguous"));
}

static bool explain_match(struct answer *answer, uint32_t queue, struct job_id id)
{
    vec_foreach (match, &answer->cycle->decision->matches) {
        if (match->queue != queue || job_id_compare(match->job, id) != 0)
            continue;
        conclude(answer, "It is matched to %s%s.", match->slot_name,
                 match->victim_count > 0 ? ", once the jobs that it preempts have left" : "");
        json_object_update_new(answer->json, json_pack("{ss so}", "status", "matched", "slot",
                                                       json_text(match->slot_name)));
        return true;
    }
    return false;
}

/* Those resources of which it asks for more than any slot has, or any that otherwise suits it. */
static void print_lacking_resources(struct buf *out, const struct match_analysis *slots)
{
    struct map resources = { .ignore_case = true };

    vec_foreach (clause, &slots->clauses) {
        if (clause->resource != NULL &&
            (clause->rejects == slots->slots || clause->suggestion != NULL))
            map_entry(&resources, clause->resource);
    }
    map_foreach (resource, &resources)
        buf_printf(out, "%s%s%s", resource == resources.first ? ", because of the " : " and ",
                   resource->key, resource == resources.last ? " that it asks for" : "");
    map_free(&resources, NULL);
}

static void explain_reason(struct answer *answer, const struct reason *reason,
                           const struct match_analysis *slots)
{
    struct buf text = { 0 };

    reason_print(&text, reason);
    if (reason->kind == REASON_NO_MATCH)
        print_lacking_resources(&text, slots);
    conclude(answer, reason->is_never ? "It is idle, and %s." : "It is idle: %s.", buf_text(&text));
    if (reason->kind == REASON_AWAITING_ROOM)
        conclude(answer, "%.10g of %.10g cores are free there%s.", reason->used, reason->needed,
                 reason->used < reason->needed ? "" : ", but memory or another resource is short");
    explain_remedy(answer, reason, slots);
    json_object_update_new(answer->json,
                           json_pack("{ss so}", "status", "idle", "reason", reason_json(reason)));
    buf_free(&text);
}

static void explain_start(struct answer *answer, const struct outcome *outcome, struct job_id job)
{
    const struct cycle *cycle = answer->cycle;
    struct start_estimate start =
        start_estimate(cycle->decision, cycle->input->run_times, outcome, job);
    struct buf text = { 0 };

    start_estimate_print(&text, &start, cycle->decision->now);
    conclude(answer, "Its expected start is %s.", buf_text(&text));
    json_object_set_new(answer->json, "expected_start",
                        start.no_basis != NULL
                            ? json_null()
                            : json_pack("{sI sI}", "earliest", (json_int_t)start.earliest, "latest",
                                        (json_int_t)start.latest));
    buf_free(&text);
}

static void show_standing(struct answer *answer, const struct autocluster *autocluster)
{
    const struct submitter *submitter = autocluster->needs.submitter;
    const struct group *group = submitter->group;
    double gpus = ad_real(autocluster->sample.job, ATTR_REQUEST_GPUS, 0);

    say_gap(answer);
    say(answer, "Requests   %.10g cores, %.10g MB of memory, %.10g KB of disk",
        autocluster->needs.requests[RESOURCE_CPUS], autocluster->needs.requests[RESOURCE_MEMORY],
        autocluster->needs.requests[RESOURCE_DISK]);
    if (gpus > 0)
        say(answer, "           %.10g GPU%s", gpus, gpus == 1 ? "" : "s");
    say(answer, "Submitter  %s: priority %.10g, share %.10g, in use %.10g", submitter->name,
        tidy(submitter->priority), tidy(submitter->share), tidy(submitter->used.weight));
    if (group->parent != NULL)
        say(answer, "Group      %s: pledge %.10g, allocated %.10g, in use %.10g", group->node->name,
            tidy(group->pledge.subtree), tidy(group->owed.subtree), tidy(group->used.subtree));
    json_object_update_new(answer->json,
                           json_pack("{so so}", "submitter", json_text(submitter->name), "group",
                                     json_text(group->node->name)));
}

static void show_clauses(struct answer *answer, const struct match_analysis *analysis)
{
    json_t *clauses = json_array();

    say(answer, "Slots      %zu in all; %zu would take it if they were free, and %zu can now",
        analysis->slots, analysis->accepting, analysis->available);
    if (analysis->clauses.count > 0) {
        say_gap(answer);
        say(answer, "Rules out  Alone  Clause");
    }
    for (size_t i = 0; i < analysis->clauses.count && i < CLAUSES_SHOWN; i++) {
        const struct clause_finding *clause = &analysis->clauses.items[i];
        char *text = clause_text(clause);

        say(answer, "%9zu %6zu  %s", clause->rejects, clause->rejects_alone, text);
        if (clause->suggestion != NULL)
            say(answer, "%16s  -> %s", "", clause->suggestion);
        json_array_append_new(clauses, json_pack("{so sI sI so}", "clause", json_text(text),
                                                 "rejects", (json_int_t)clause->rejects,
                                                 "rejects_alone", (json_int_t)clause->rejects_alone,
                                                 "suggestion", json_text(clause->suggestion)));
        free(text);
    }
    if (analysis->clauses.count > CLAUSES_SHOWN)
        say(answer, "%16s  and %zu more", "", analysis->clauses.count - CLAUSES_SHOWN);
    json_object_update_new(answer->json,
                           json_pack("{sI sI sI so}", "slots", (json_int_t)analysis->slots,
                                     "accepting", (json_int_t)analysis->accepting, "available",
                                     (json_int_t)analysis->available, "clauses", clauses));
}

static void count_refusal(struct map *refusals, const struct clause_finding *clause)
{
    char *text = clause_text(clause);
    struct map_entry *entry = map_entry(refusals, text);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(size_t));
    ++*(size_t *)entry->value;
    free(text);
}

/* What is wrong with the slots that have enough free cores right now. */
static void show_unfit_room(struct answer *answer, const struct slot_search *search)
{
    struct match_index *index = answer->cycle->index;
    struct slot_list open = match_index_open_slots(index);
    struct map refusals = { 0 };
    size_t examined = 0, shown = 0;

    for (size_t i = 0; i < open.count && examined < ROOMY_SLOTS_EXAMINED; i++) {
        struct match_analysis analysis;

        if (match_index_free_cores(index, open.ids[i]) <
            search->autocluster->needs.requests[RESOURCE_CPUS])
            continue;
        analysis = match_index_analyse_slot(index, &search->query, open.ids[i]);
        if (analysis.clauses.count > 0)
            count_refusal(&refusals, &analysis.clauses.items[0]);
        match_analysis_free(&analysis);
        examined++;
    }
    say_gap(answer);
    map_foreach (refusal, &refusals) {
        if (shown++ < CLAUSES_SHOWN)
            conclude(answer, "Of %s%zu slots with enough free cores, %zu fail %s",
                     examined == ROOMY_SLOTS_EXAMINED ? "the first " : "", examined,
                     *(size_t *)refusal->value, refusal->key);
    }
    map_free(&refusals, free);
}

/* The cycle shares few looks among all jobs, and so may have left open what this one lacks. */
static struct reason exact_reason(const struct slot_search *search)
{
    struct free_room room = { .looks_left = FREE_ROOM_LOOKS_MAX };
    struct reason reason = *search->autocluster->reason;

    if (reason.kind == REASON_ROOM_UNFIT)
        reason = free_room_reason(&room, search);
    free_room_free(&room);
    return reason;
}

static void explain_idle_jobs(struct answer *answer, const struct outcome *outcome,
                              struct job_id job)
{
    struct autocluster *autocluster =
        answer->cycle->autoclusters[outcome - answer->cycle->decision->outcomes.items];
    struct match_analysis slots = { 0 };
    struct slot_search search;
    struct reason reason;

    if (outcome->reason == NULL) {
        conclude(answer, "All the jobs of its kind were matched.");
        return;
    }
    if (autocluster->needs.submitter == NULL || outcome->reason->kind == REASON_BAD_JOB) {
        explain_reason(answer, outcome->reason, &slots);
        explain_start(answer, outcome, job);
        return;
    }
    slot_search_init(&search, answer->cycle, autocluster, false);
    slots = match_index_analyse(answer->cycle->index, &search.query);
    reason = exact_reason(&search);
    explain_reason(answer, &reason, &slots);
    explain_start(answer, outcome, job);
    explain_sorting_cost(answer, autocluster);
    show_standing(answer, autocluster);
    if (work_account_is_overdrawn(autocluster->needs.work))
        say(answer, "Its expressions cost too much to be tried on each slot now.");
    else
        show_clauses(answer, &slots);
    match_analysis_free(&slots);
    if (reason.kind == REASON_ROOM_UNFIT)
        show_unfit_room(answer, &search);
}

bool explain_job_like(struct answer *answer, const char *subject, const char *listed_as)
{
    const struct outcome *outcome = seek(answer->cycle->decision, listed_as).found.outcome;
    const char *mark = strrchr(subject, '#');
    struct job_id id = { 0 };

    if (outcome == NULL)
        return false;
    say_heading(answer, "job", subject);
    job_id_parse(mark != NULL ? mark + 1 : subject, &id);
    explain_idle_jobs(answer, outcome, id);
    return true;
}

bool explain_job(struct answer *answer, const char *subject)
{
    const struct decision *decision = answer->cycle->decision;
    struct sought sought = seek(decision, subject);
    const struct outcome *outcome = sought.found.outcome;
    struct job_id id = sought.id;
    char *name;

    if (outcome == NULL)
        return false;
    if (sought.rival != NULL) {
        explain_rivals(answer, subject, &sought);
        return true;
    }
    if (!sought.is_exact)
        id.proc = sought.found.first.proc +
                  (has_idle_jobs(&sought.found) ? (int32_t)sought.found.matched : 0);
    name = outcome_job_name(outcome, id);
    say_heading(answer, "job", name);
    free(name);
    if (!explain_match(answer, outcome->queue, id))
        explain_idle_jobs(answer, outcome, id);
    return true;
}
