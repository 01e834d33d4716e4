/* job.c - why a job is idle: the cycle's own reason, its figures, and the slots clause by clause.
 */
#include "negotiator/bid.h"
#include "negotiator/why/answer.h"

enum {
    CLAUSES_SHOWN = 12,
    ROOMY_SLOTS_EXAMINED = 500,
};

static const char *const remedies[REASON_KIND_COUNT] = {
    [REASON_BAD_JOB] = "It cannot start as it is. Remove it, and submit it again mended.",
    [REASON_CONSTRAINT] = "It takes no part in matching while that knob leaves it out.",
    [REASON_PAUSED] = "`allot resume` starts matching again.",
    [REASON_NO_SLOTS] = "Start a node, or see whether NEGOTIATOR_SLOT_CONSTRAINT hides them all.",
    [REASON_PROTOCOL] =
        "Allot's queue runs jobs only on allot-node, and a schedd only on condor_startd.",
    [REASON_NO_MATCH] =
        "Waiting will not help: change the job, or the slots, as the clauses below show.",
    [REASON_POOL_FULL] = "It starts when a job ends on one of them.",
    [REASON_FRAGMENTED] =
        "Small jobs may keep it so for ever. NEGOTIATOR_HOLD_ROOM gathers room for wide ones.",
    [REASON_ROOM_UNFIT] = "It starts when more comes free on one of them.",
    [REASON_PRIORITY] =
        "It starts when the submitter's use falls below its share, or the others are served.",
    [REASON_QUOTA] =
        "It starts when the group's use falls, or the group gets surplus or a larger quota.",
    [REASON_SURPLUS_CLOSED] = "The surplus opens again when no group with wider jobs has demand.",
    [REASON_CEILING] = "`allot userprio -setceiling` changes the ceiling.",
    [REASON_CONCURRENCY_LIMIT] =
        "It starts when a job under that limit ends, or its _LIMIT knob is raised.",
    [REASON_ROOM_HELD] =
        "A job that states a run time which ends before that room is ready may use it.",
    [REASON_AWAITING_ROOM] = "It starts when enough of that slot's jobs have ended.",
};

/* A cluster stands for its first idle job. A schedd's request names only the first of its jobs. */
static const struct outcome *find_outcome(const struct decision *decision, struct job_id *id)
{
    const struct outcome *of_cluster = NULL;

    vec_foreach (outcome, &decision->outcomes) {
        if (outcome->first.cluster != id->cluster)
            continue;
        if (id->proc >= outcome->first.proc &&
            (uint32_t)(id->proc - outcome->first.proc) < outcome->count)
            return outcome;
        if ((id->proc == ALL_PROCS || outcome->queue != 0) &&
            (of_cluster == NULL || of_cluster->reason == NULL))
            of_cluster = outcome;
    }
    if (of_cluster != NULL && id->proc == ALL_PROCS)
        id->proc = of_cluster->first.proc +
                   (of_cluster->reason != NULL ? (int32_t)of_cluster->matched : 0);
    return of_cluster;
}

static bool explain_match(struct answer *answer, size_t request, struct job_id id)
{
    vec_foreach (match, &answer->cycle->decision->matches) {
        if (match->request != request || job_id_compare(match->job, id) != 0)
            continue;
        conclude(answer, "It is matched to %s%s.", match->slot_name,
                 match->victim_count > 0 ? ", once the jobs that it preempts have left" : "");
        json_object_update_new(answer->json, json_pack("{ss so}", "status", "matched", "slot",
                                                       json_text(match->slot_name)));
        return true;
    }
    return false;
}

static void explain_reason(struct answer *answer, const struct reason *reason)
{
    struct buf text = { 0 };

    reason_print(&text, reason);
    conclude(answer, "It is idle: %s.", buf_text(&text));
    if (reason->kind == REASON_AWAITING_ROOM)
        conclude(answer, "The room is on %s.", reason->subject);
    conclude(answer, "%s", remedies[reason->kind]);
    json_object_update_new(answer->json,
                           json_pack("{ss so}", "status", "idle", "reason", reason_json(reason)));
    buf_free(&text);
}

static void show_standing(struct answer *answer, const struct job_kind *kind)
{
    const struct submitter *submitter = kind->submitter;
    const struct group *group = submitter->group;

    say_gap(answer);
    say(answer, "Requests   %.10g cores, %.10g MB of memory, %.10g KB of disk",
        kind->requests[RESOURCE_CPUS], kind->requests[RESOURCE_MEMORY],
        kind->requests[RESOURCE_DISK]);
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
static void show_unfit_room(struct answer *answer, const struct bidder *bidder)
{
    struct market *market = answer->cycle->market;
    struct slot_list open = market_open_slots(market);
    struct map refusals = { 0 };
    size_t examined = 0, shown = 0;

    for (size_t i = 0; i < open.count && examined < ROOMY_SLOTS_EXAMINED; i++) {
        struct match_analysis analysis;

        if (market_free(market, open.ids[i]).of[RESOURCE_CPUS] <
            bidder->kind->requests[RESOURCE_CPUS])
            continue;
        analysis = market_analyse_slot(market, &bidder->bid, open.ids[i]);
        if (analysis.clauses.count > 0)
            count_refusal(&refusals, &analysis.clauses.items[0]);
        match_analysis_free(&analysis);
        examined++;
    }
    say_gap(answer);
    map_foreach (refusal, &refusals) {
        if (shown++ < CLAUSES_SHOWN)
            conclude(answer, "Of %zu slots with enough free cores, %zu fail %s", examined,
                     *(size_t *)refusal->value, refusal->key);
    }
    map_free(&refusals, free);
}

static void show_slots(struct answer *answer, struct job_kind *kind)
{
    struct match_analysis analysis;
    struct bidder bidder;

    bidder_init(&bidder, answer->cycle, kind, false);
    analysis = market_analyse(answer->cycle->market, &bidder.bid);
    show_clauses(answer, &analysis);
    match_analysis_free(&analysis);
    if (kind->reason->kind == REASON_ROOM_UNFIT)
        show_unfit_room(answer, &bidder);
}

bool explain_job(struct answer *answer, const char *subject)
{
    const struct decision *decision = answer->cycle->decision;
    const struct outcome *outcome;
    struct job_kind *kind;
    struct job_id id;
    size_t request;
    char *name;

    if (!job_id_parse(subject, &id) || (outcome = find_outcome(decision, &id)) == NULL)
        return false;
    request = (size_t)(outcome - decision->outcomes.items);
    kind = answer->cycle->kind_of_request[request];
    name = xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(id));
    say_heading(answer, "job", name);
    free(name);
    if (explain_match(answer, request, id))
        return true;
    if (outcome->reason == NULL) {
        conclude(answer, "All the jobs of its kind were matched.");
        return true;
    }
    explain_reason(answer, outcome->reason);
    if (kind->submitter != NULL && outcome->reason->kind != REASON_BAD_JOB) {
        show_standing(answer, kind);
        show_slots(answer, kind);
    }
    return true;
}
