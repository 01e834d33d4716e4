#include "negotiator/explain/offline_matches.h"

#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/slot_search.h"
#include "pool/attr_names.h"

enum {
    LOOKS_MAX = 200000 /* pairs of an autocluster and an offline slot, in one cycle */
};

struct offline_slot {
    const struct slot_facts *facts;
    double machines_left; /* of those that it stands for; a fraction once jobs have a part of one */
};

typedef VEC(struct offline_slot) offline_slotvec;

static int compare_slots(const void *a, const void *b)
{
    return strverscmp(((const struct offline_slot *)a)->facts->name,
                      ((const struct offline_slot *)b)->facts->name);
}

static offline_slotvec list_slots(const struct match_index *index)
{
    struct slot_list offline = match_index_offline_slots(index);
    offline_slotvec slots = { 0 };

    for (size_t i = 0; i < offline.count; i++) {
        const struct slot_facts *facts = match_index_slot(index, offline.ids[i]);
        bool is_endless = ad_bool(facts->ad, ATTR_WANT_AD_REVALUATE, false);

        vec_push(&slots, (struct offline_slot){ facts, is_endless ? INFINITY
                                                                  : offline_machines(facts->ad) });
    }
    vec_sort(&slots, compare_slots);
    return slots;
}

static bool waits_for_slots(enum reason_kind reason)
{
    return reason == REASON_POOL_FULL || reason == REASON_FRAGMENTED ||
           reason == REASON_ROOM_UNFIT || reason == REASON_PRIORITY || reason == REASON_QUOTA ||
           reason == REASON_ROOM_RESERVED || reason == REASON_AWAITING_ROOM ||
           reason == REASON_BACK_OFF;
}

/* How many of its idle jobs would start, however many slots there were. */
static double jobs_allowed(const struct autocluster *autocluster)
{
    const struct submitter *submitter = autocluster->needs.submitter;
    double room = submitter_ceiling_room(submitter), jobs = (double)autocluster->idle_jobs;

    if (!submitter->group->node->autoregroup)
        room = fmin(room, quota_hard_bound(submitter->group).room);
    if (autocluster->weight > 0)
        jobs = fmin(jobs, (room + WEIGHT_SLACK) / autocluster->weight);
    for (size_t i = 0; i < autocluster->needs.limits.count; i++) {
        const struct limit_use *use = &autocluster->needs.limits.items[i];

        jobs =
            fmin(jobs, (use->limit->cap - use->limit->running - use->limit->matched) / use->weight);
    }
    return floor(jobs);
}

static void record_match(struct cycle *cycle, struct autocluster *autocluster,
                         const struct slot_facts *slot)
{
    const struct request *sample = &autocluster->sample;

    vec_push(&cycle->decision->offline_matches,
             (struct offline_match){
                 .slot = slot->id,
                 .slot_name = cycle_keep_text(cycle, slot->name),
                 .schedd_address =
                     cycle_keep_text(cycle, ad_text(sample->submitter, ATTR_SCHEDD_IP_ADDR)),
                 .autocluster = ad_int(sample->job, ATTR_AUTO_CLUSTER_ID, -1),
                 .idle_jobs = autocluster->idle_jobs,
             });
    if (autocluster->reason->kind != REASON_OFFLINE)
        autocluster_blame(cycle, autocluster,
                          (struct reason){ .kind = REASON_OFFLINE, .subject = slot->name });
}

/* Returns how many slots it has looked at. */
static size_t fill_slots(struct cycle *cycle, struct autocluster *autocluster,
                         offline_slotvec *slots)
{
    double jobs = jobs_allowed(autocluster);
    struct slot_search search;
    size_t at = 0;

    slot_search_init(&search, cycle, autocluster, false);
    for (; jobs > 0 && at < slots->count; at++) {
        struct offline_slot *slot = &slots->items[at];
        double per_machine =
            slot->machines_left > 0
                ? match_index_capacity(cycle->index, &search.query, slot->facts->id)
                : 0;
        double placed = per_machine > 0
                            ? fmin(jobs, floor(per_machine * slot->machines_left + WEIGHT_SLACK))
                            : 0;

        if (placed == 0)
            continue;
        jobs -= placed;
        slot->machines_left -= placed / per_machine;
        record_match(cycle, autocluster, slot->facts);
    }
    return at;
}

static int compare_matches(const void *a, const void *b)
{
    const struct offline_match *one = a, *other = b;
    int order = strverscmp(one->slot_name, other->slot_name);

    if (order == 0)
        order = strcmp(one->schedd_address, other->schedd_address);
    if (order == 0)
        order = COMPARE(one->autocluster, other->autocluster);
    return order != 0 ? order : COMPARE(one->idle_jobs, other->idle_jobs);
}

void offline_matches_find(struct cycle *cycle)
{
    offline_slotvec slots = { 0 };
    size_t looks = 0;

    if (match_index_offline_slots(cycle->index).count == 0)
        return;
    for (size_t i = 0; i < cycle->autocluster_count && looks < LOOKS_MAX; i++) {
        struct autocluster *autocluster = cycle->autoclusters[i];

        if (autocluster->idle_jobs == 0 || !waits_for_slots(autocluster->reason->kind))
            continue;
        if (slots.count == 0)
            slots = list_slots(cycle->index);
        looks += fill_slots(cycle, autocluster, &slots);
    }
    vec_sort(&cycle->decision->offline_matches, compare_matches);
    vec_free(&slots);
}
