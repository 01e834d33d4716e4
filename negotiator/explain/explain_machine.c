/* explain_machine.c - why a machine's free cores are unused. */
#include <inttypes.h>

#include "base/heap.h"
#include "negotiator/explain/answer.h"
#include "negotiator/explain/unused_cores.h"
#include "negotiator/shares/reservation.h"
#include "negotiator/shares/slot_search.h"
#include "pool/attr_names.h"

enum {
    AUTOCLUSTERS_TRIED = 200, /* of waiting job, against each free slot */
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

/* A slot's own name finds only that slot. */
static slotvec slots_named(const struct match_index *index, const char *name)
{
    slotvec slots = { 0 };

    for (slot_id id = 0; id < match_index_id_count(index); id++) {
        const struct slot_facts *slot = match_index_slot(index, id);
        const char *machine = slot != NULL ? ad_string(slot->ad, ATTR_MACHINE) : NULL;
        const char *at = slot != NULL && machine == NULL ? strchr(slot->name, '@') : NULL;

        if (slot != NULL &&
            (strcasecmp(slot->name, name) == 0 || strcasecmp(machine != NULL ? machine
                                                             : at != NULL    ? at + 1
                                                                             : "",
                                                             name) == 0))
            vec_push(&slots, slot);
    }
    vec_sort(&slots, compare_names);
    return slots;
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
    size_t tried = 0;

    for (size_t i = 0; i < answer->cycle->autocluster_count; i++) {
        struct autocluster *autocluster = answer->cycle->autoclusters[i];
        char *text;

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

        say(answer, "%9" PRIu64 " idle, as in cluster %d: %s", obstacle->jobs,
            obstacle->example.cluster, entry->key);
        json_array_append_new(json, json_pack("{sI so}", "jobs", (json_int_t)obstacle->jobs,
                                              "obstacle", json_text(entry->key)));
    }
    heap_free(&commonest);
    map_free(&obstacles, free);
    return json;
}

static void show_particulars(struct answer *answer, const struct slot_facts *slot,
                             enum unused_kind cause)
{
    const struct reservation *reservation = reservation_on(answer->cycle, slot->id);
    const char *drain_reason = ad_string(slot->ad, ATTR_DRAIN_REASON);

    if (slot->fault != NULL)
        conclude(answer, "The slot is set aside: %s.", slot->fault);
    if (ad_bool(slot->ad, ATTR_DISCONNECTED, false))
        conclude(answer, "Its node is not connected to allotd.");
    if (cause == UNUSED_DRAINING && drain_reason != NULL)
        conclude(answer, "The reason given for the drain: %s.", drain_reason);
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

    say_gap(answer);
    conclude(answer, "%s has %.10g free cores, with %.10g MB of memory and %.10g KB of disk: %s.",
             slot->name, free_now->of[RESOURCE_CPUS], free_now->of[RESOURCE_MEMORY],
             free_now->of[RESOURCE_DISK], unused_label(cause));
    show_particulars(answer, slot, cause);
    return json_pack("{so sf ss so}", "name", json_text(slot->name), "free_cores",
                     free_now->of[RESOURCE_CPUS], "reason", unused_name(cause), "obstacles",
                     in_depth ? show_obstacles(answer, slot->id) : json_array());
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

bool explain_machine(struct answer *answer, const char *subject)
{
    slotvec slots = slots_named(answer->cycle->index, subject);
    double cores = 0, unused = 0, claimed_idle = 0;
    json_t *free_slots;

    if (slots.count == 0 || subject[0] == '\0') {
        vec_free(&slots);
        return false;
    }
    say_heading(answer, "machine", subject);
    free_slots = json_array();
    vec_foreach (slot, &slots) {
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
    show_gpus(answer, &slots);
    vec_free(&slots);
    return true;
}
