/* explain_machine.c - why a machine's free cores are unused. */
#include <inttypes.h>

#include "base/heap.h"
#include "base/utc.h"
#include "negotiator/explain/answer.h"
#include "negotiator/explain/unused_cores.h"
#include "negotiator/match/availability.h"
#include "negotiator/shares/reservation.h"
#include "negotiator/shares/slot_search.h"
#include "pool/attr_names.h"

enum {
    AUTOCLUSTERS_TRIED = 2000, /* of waiting job, against each free slot */
    OBSTACLES_SHOWN = 5,
    SLOTS_EXAMINED = 8, /* of one machine */
};

struct obstacle {
    uint64_t jobs;
    struct job_id example;
};

typedef VEC(const struct slot_facts *) slotvec;

static int compare_names(const void *a, const void *b)
{
    return strverscmp((*(const struct slot_facts *const *)a)->name,
                      (*(const struct slot_facts *const *)b)->name);
}

static const char *machine_of(const struct slot_facts *slot)
{
    const char *machine = ad_string(slot->ad, ATTR_MACHINE), *at = strchr(slot->name, '@');

    if (machine != NULL)
        return machine;
    return at != NULL ? at + 1 : "";
}

/* A slot's own name finds only that slot. */
static slotvec slots_named(const struct match_index *index, const char *name,
                           bool (*is_named)(const char *whole, const char *name))
{
    slotvec slots = { 0 };

    for (slot_id id = 0; name[0] != '\0' && id < match_index_id_count(index); id++) {
        const struct slot_facts *slot = match_index_slot(index, id);

        if (slot != NULL && (is_named(slot->name, name) || is_named(machine_of(slot), name)))
            vec_push(&slots, slot);
    }
    vec_sort(&slots, compare_names);
    return slots;
}

static bool is_whole_name(const char *whole, const char *name)
{
    return strcasecmp(whole, name) == 0;
}

static bool is_short_name(const char *whole, const char *name)
{
    return text_starts_folded(whole, name) && whole[strlen(name)] == '.';
}

/* False if the slots are all of one machine. */
static bool explain_rivals(struct answer *answer, const slotvec *slots)
{
    const char *first = machine_of(slots->items[0]);

    vec_foreach (slot, slots) {
        if (is_whole_name(first, machine_of(*slot)))
            continue;
        conclude(answer, "Several machines have that name. Ask about one, such as %s or %s.", first,
                 machine_of(*slot));
        json_object_set_new(answer->json, "status", json_string("ambiguous"));
        return true;
    }
    return false;
}

static bool explain_disconnection(struct answer *answer, const struct ad *slot)
{
    int64_t since = ad_int(slot, ATTR_DISCONNECTED_SINCE, 0);

    if (!ad_bool(slot, ATTR_DISCONNECTED, false))
        return false;
    conclude(answer, "It has been disconnected from allotd since %s, and gets no jobs.",
             utc_text(since).text);
    json_object_update_new(
        answer->json, json_pack("{ss sI}", "status", "disconnected", "since", (json_int_t)since));
    return true;
}

static void explain_drain(struct answer *answer, const struct slot_facts *slot, size_t jobs)
{
    const char *reason = ad_text(slot->ad, ATTR_DRAIN_REASON);

    if (jobs > 0)
        conclude(answer, "It is draining, with %zu job%s left.", jobs, jobs == 1 ? "" : "s");
    else
        conclude(answer, "It is drained: no job is left.");
    if (reason[0] != '\0')
        conclude(answer, "The reason given for the drain: %s.", reason);
    json_object_update_new(
        answer->json, json_pack("{ss so sI}", "status", jobs > 0 ? "draining" : "drained",
                                "drain_reason", json_text(reason), "jobs_left", (json_int_t)jobs));
}

static void explain_refusal(struct answer *answer, const struct slot_facts *slot, const char *who)
{
    bool is_owned = strcasecmp(ad_text(slot->ad, ATTR_STATE), "Owner") == 0;
    struct buf clause = { 0 };

    slot_refusal_print(&clause, answer->cycle->index, slot->id);
    conclude(answer, "%s %srefuses all jobs, by its %s", who,
             is_owned ? "is in Owner state, and " : "", buf_text(&clause));
    json_object_set_new(answer->json, "refusing_clause", json_text(buf_text(&clause)));
    buf_free(&clause);
}

/* What holds for the machine, whether or not it has free cores. */
static void explain_state(struct answer *answer, const slotvec *slots)
{
    struct match_index *index = answer->cycle->index;
    const struct slot_facts *draining = NULL;
    size_t jobs = 0, whole = 0;
    slotvec refusing = { 0 };

    if (explain_disconnection(answer, slots->items[0]->ad))
        return;
    vec_foreach (each, slots) {
        const struct slot_facts *slot = *each;
        enum availability availability = slot_availability(index, slot->id);

        /* Asked about by its own name, a partitionable slot is here without its jobs. */
        jobs += slots->count == 1 && slot->kind == SLOT_PARTITIONABLE
                    ? match_index_children(index, slot->id).count
                    : slot->holder != NULL;
        whole += slot->kind != SLOT_DYNAMIC;
        if (availability == SLOT_DRAINING && draining == NULL)
            draining = slot;
        if (availability == SLOT_REFUSING && slot->kind != SLOT_DYNAMIC && slot->fault == NULL)
            vec_push(&refusing, slot);
    }
    if (draining != NULL) {
        explain_drain(answer, draining, jobs);
    } else if (whole > 0 && refusing.count == whole) {
        explain_refusal(answer, refusing.items[0], "It");
        json_object_set_new(answer->json, "status", json_string("refusing"));
    } else {
        for (size_t i = 0; i < refusing.count && i < SLOTS_EXAMINED; i++)
            explain_refusal(answer, refusing.items[i], refusing.items[i]->name);
    }
    vec_free(&refusing);
}

/* What keeps these jobs off the slot: a clause, or else the job's own reason. */
static char *obstacle_for(struct cycle *cycle, struct autocluster *autocluster, slot_id slot)
{
    struct match_analysis analysis = { 0 };
    struct buf reason = { 0 };
    struct slot_search search;
    char *text;

    if (autocluster->needs.submitter != NULL && autocluster->reason->kind != REASON_BAD_JOB &&
        autocluster->reason->kind != REASON_COSTLY) {
        slot_search_init(&search, cycle, autocluster, false);
        analysis = match_index_analyse_slot(cycle->index, &search.query, slot);
    }
    if (analysis.clauses.count == 0)
        reason_print(&reason, autocluster->reason);
    text = analysis.clauses.count > 0 ? clause_text(&analysis.clauses.items[0]) : buf_take(&reason);
    match_analysis_free(&analysis);
    return text;
}

static json_t *show_obstacles(struct answer *answer, slot_id slot)
{
    struct map obstacles = { 0 };
    struct heap commonest = { 0 };
    json_t *json = json_array();
    struct map_entry *entry;
    uint64_t idle_jobs = 0, shown_jobs = 0;
    size_t tried = 0;

    for (size_t i = 0; i < answer->cycle->autocluster_count; i++) {
        struct autocluster *autocluster = answer->cycle->autoclusters[i];
        char *text;

        idle_jobs += autocluster->idle_jobs;
        if (autocluster->idle_jobs == 0 || tried++ >= AUTOCLUSTERS_TRIED)
            continue;
        text = obstacle_for(answer->cycle, autocluster, slot);
        entry = map_entry(&obstacles, text);
        if (entry->value == NULL)
            entry->value =
                xmemdup(&(struct obstacle){ 0, autocluster->first_idle }, sizeof(struct obstacle));
        ((struct obstacle *)entry->value)->jobs += autocluster->idle_jobs;
        free(text);
    }
    map_foreach (each, &obstacles)
        heap_push(&commonest, -(double)((struct obstacle *)each->value)->jobs, each);
    while (json_array_size(json) < OBSTACLES_SHOWN && (entry = heap_pop(&commonest)) != NULL) {
        const struct obstacle *obstacle = entry->value;
        bool is_whole = tried <= AUTOCLUSTERS_TRIED;

        say(answer, "%s%*" PRIu64 " idle, as in cluster %d: %s", is_whole ? "" : "at least ",
            is_whole ? 9 : 0, obstacle->jobs, obstacle->example.cluster, entry->key);
        json_array_append_new(json,
                              json_pack("{sI sb so}", "jobs", (json_int_t)obstacle->jobs,
                                        "at_least", !is_whole, "obstacle", json_text(entry->key)));
        shown_jobs += obstacle->jobs;
    }
    if (shown_jobs < idle_jobs)
        say(answer, "%9" PRIu64 " more, of %" PRIu64 " idle in all", idle_jobs - shown_jobs,
            idle_jobs);
    heap_free(&commonest);
    map_free(&obstacles, free);
    return json;
}

static void show_particulars(struct answer *answer, const struct slot_facts *slot)
{
    const struct reservation *reservation = reservation_on(answer->cycle, slot->id);

    if (slot->fault != NULL) {
        char *fault = slot_fault_text(slot);

        conclude(answer, "The slot is set aside: %s.", fault);
        free(fault);
    }
    if (reservation != NULL)
        conclude(answer,
                 "They are held for job " JOB_ID_FORMAT " of %s, which needs %.10g, for %" PRId64
                 " s so far.",
                 JOB_ID_ARGS(reservation->job), reservation->submitter, reservation->needed_cores,
                 answer->cycle->decision->now - reservation->since);
}

static json_t *explain_free_slot(struct answer *answer, const struct slot_facts *slot,
                                 const struct amounts *free_now, bool in_depth)
{
    enum unused_kind cause = unused_cause(answer->cycle, slot);
    /* Else the jobs are not to blame. */
    bool is_available = slot_availability(answer->cycle->index, slot->id) == SLOT_AVAILABLE;

    say_gap(answer);
    conclude(answer, "%s has %.10g free cores, with %.10g MB of memory and %.10g KB of disk: %s.",
             slot->name, free_now->of[RESOURCE_CPUS], free_now->of[RESOURCE_MEMORY],
             free_now->of[RESOURCE_DISK], unused_label(cause));
    show_particulars(answer, slot);
    return json_pack("{so sf ss so}", "name", json_text(slot->name), "free_cores",
                     free_now->of[RESOURCE_CPUS], "reason", unused_name(cause), "obstacles",
                     in_depth && is_available ? show_obstacles(answer, slot->id) : json_array());
}

static void show_gpus(struct answer *answer, const slotvec *slots)
{
    const struct match_index *index = answer->cycle->index;
    double gpus = 0, unused = 0;

    vec_foreach (slot, slots) {
        struct amounts free_now = match_index_free(index, (*slot)->id);
        const char *offline = ad_text((*slot)->ad, ATTR_OFFLINE_GPUS);

        gpus += ad_real((*slot)->ad, ATTR_GPUS, 0);
        unused += match_index_gpus_in(index, (*slot)->id, &free_now);
        if (offline[0] != '\0' && (*slot)->kind != SLOT_DYNAMIC)
            conclude(answer, "%s has GPUs offline: %s.", (*slot)->name, offline);
    }
    if (gpus > 0) {
        conclude(answer, "Of its %.10g GPUs, %.10g are free.", gpus, unused);
        json_object_update_new(answer->json,
                               json_pack("{sf sf}", "gpus", gpus, "free_gpus", unused));
    }
}

static void explain_cores(struct answer *answer, const slotvec *slots)
{
    double cores = 0, unused = 0, claimed_idle = 0;
    json_t *free_slots = json_array();

    vec_foreach (slot, slots) {
        struct amounts free_now = match_index_free(answer->cycle->index, (*slot)->id);
        const char *activity = ad_string((*slot)->ad, ATTR_ACTIVITY);

        cores += (*slot)->cores;
        if ((*slot)->holder != NULL) {
            claimed_idle +=
                activity != NULL && strcasecmp(activity, "Idle") == 0 ? (*slot)->cores : 0;
        } else if (free_now.of[RESOURCE_CPUS] > 0 || (*slot)->fault != NULL) {
            unused += free_now.of[RESOURCE_CPUS];
            json_array_append_new(free_slots,
                                  explain_free_slot(answer, *slot, &free_now,
                                                    json_array_size(free_slots) < SLOTS_EXAMINED));
        }
    }
    say_gap(answer);
    conclude(answer, "Of its %.10g cores, %.10g are free and %.10g are claimed but idle.", cores,
             unused, claimed_idle);
    json_object_update_new(answer->json,
                           json_pack("{sf sf sf so}", "cores", cores, "free_cores", unused,
                                     "claimed_idle_cores", claimed_idle, "free_slots", free_slots));
}

bool explain_machine(struct answer *answer, const char *subject)
{
    slotvec slots = slots_named(answer->cycle->index, subject, is_whole_name);
    bool is_short = slots.count == 0;

    if (is_short)
        slots = slots_named(answer->cycle->index, subject, is_short_name);
    if (slots.count == 0)
        return false;
    say_heading(answer, "machine", subject);
    if (!is_short || !explain_rivals(answer, &slots)) {
        explain_state(answer, &slots);
        explain_cores(answer, &slots);
        show_gpus(answer, &slots);
    }
    vec_free(&slots);
    return true;
}
