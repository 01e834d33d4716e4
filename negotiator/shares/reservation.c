#include "negotiator/shares/reservation.h"

#include "base/heap.h"
#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"

/* How many pairs of an autocluster and a slot one cycle may look at. Those most owed come first. */
enum {
    LOOKS_MAX = 200000
};

struct reservations {
    VEC(uint32_t) by_slot; /* 1 more than the index in the decision's; 0 if there is none */
    VEC(const struct slot_facts *) candidates; /* partitionable, with free cores, by name */
    bool has_candidates;
    VEC(struct heap *) places; /* by autocluster id: the candidates, the soonest ready first */
    VEC(uint32_t) ranked;      /* the ids that have places */
    const struct timetable **timetables; /* by slot, read when first needed */
    size_t looks;
};

struct readiness {
    double wait_s; /* a guess, unless `at` is known */
    int64_t at;    /* 0 unless enough of the jobs say when they will end */
};

/* Matters only where some slots know their jobs' run times and others do not. */
#define TYPICAL_RUN_S (6 * 3600.0)

struct job_ending {
    int64_t at;
    double frees[STANDARD_RESOURCES];
};

/* The ends that a slot's jobs announce, the earliest first. */
struct timetable {
    size_t count;
    struct job_ending endings[];
};

static int compare_endings(const void *a, const void *b)
{
    return COMPARE(((const struct job_ending *)a)->at, ((const struct job_ending *)b)->at);
}

static struct timetable *read_timetable(struct cycle *cycle, slot_id slot)
{
    struct slot_list children = match_index_children(cycle->index, slot);
    struct timetable *table =
        arena_alloc(cycle->scratch, 1, sizeof(*table) + children.count * sizeof(struct job_ending));

    for (size_t i = 0; i < children.count; i++) {
        struct ad_view child = { .ad = match_index_slot(cycle->index, children.ids[i])->ad };
        struct job_ending *ending = &table->endings[table->count];

        if (!value_to_int(eval_key(cycle->ev, cycle->keys[KEY_EXPECTED_END_TIME], &child, NULL),
                          &ending->at) ||
            ending->at <= 0)
            continue;
        for (size_t r = 0; r < STANDARD_RESOURCES; r++)
            value_to_real(eval_key(cycle->ev, cycle->keys[KEY_CPUS + r], &child, NULL),
                          &ending->frees[r]);
        table->count++;
    }
    qsort(table->endings, table->count, sizeof(struct job_ending), compare_endings);
    return table;
}

static const struct timetable *timetable_of(struct cycle *cycle, slot_id slot)
{
    if (cycle->reservations->timetables == NULL)
        cycle->reservations->timetables =
            arena_alloc(cycle->scratch, match_index_id_count(cycle->index),
                        sizeof(*cycle->reservations->timetables));
    if (cycle->reservations->timetables[slot] == NULL)
        cycle->reservations->timetables[slot] = read_timetable(cycle, slot);
    return cycle->reservations->timetables[slot];
}

/* The part of the scarcest resource that is still missing. */
static double missing_part(const struct amounts *need, const struct amounts *free_now)
{
    double part = 0;

    for (size_t r = 0; r < STANDARD_RESOURCES; r++) {
        if (need->of[r] > free_now->of[r])
            part = fmax(part, 1 - free_now->of[r] / need->of[r]);
    }
    return part;
}

static int64_t announced_time(const struct timetable *table, const struct amounts *need,
                              struct amounts free_then)
{
    for (size_t i = 0; i < table->count; i++) {
        for (size_t r = 0; r < STANDARD_RESOURCES; r++)
            free_then.of[r] += table->endings[i].frees[r];
        if (missing_part(need, &free_then) == 0)
            return table->endings[i].at;
    }
    return 0;
}

static struct readiness readiness_of(struct cycle *cycle, slot_id slot, const struct amounts *need)
{
    struct amounts free_now = match_index_free(cycle->index, slot);
    int64_t at = cycle->usage->timed_slots > 0
                     ? announced_time(timetable_of(cycle, slot), need, free_now)
                     : 0;

    if (at != 0)
        return (struct readiness){ fmax(0, (double)at - (double)cycle->input->now), at };

    /* Jobs end at random, so the wait grows with what is missing, and shrinks with their number. */
    double jobs = (double)match_index_children(cycle->index, slot).count;
    double missing_cores = missing_part(need, &free_now) * need->of[RESOURCE_CPUS];

    return (struct readiness){ .wait_s = TYPICAL_RUN_S * missing_cores / (jobs + 1) };
}

struct reservations *reservations_create(void)
{
    return xcalloc(1, sizeof(struct reservations));
}

void reservations_destroy(struct reservations *reservations)
{
    if (reservations == NULL)
        return;
    vec_free(&reservations->by_slot);
    vec_free(&reservations->candidates);
    vec_free(&reservations->places);
    vec_free(&reservations->ranked);
    free(reservations);
}

void reservations_settle(struct cycle *cycle, struct reservation_list earlier)
{
    struct map by_name = { 0 };

    for (size_t i = 0; i < earlier.count; i++)
        map_put(&by_name, earlier.items[i].slot_name, (void *)&earlier.items[i]);
    vec_foreach (reservation, &cycle->decision->reservations) {
        const struct reservation *before = map_get(&by_name, reservation->slot_name);

        reservation->since = before != NULL ? before->since : cycle->input->now;
        reservation->idle_cores = fmin(match_index_free_cores(cycle->index, reservation->slot),
                                       reservation->needed_cores);
    }
    map_free(&by_name, NULL);
}

void reservations_end_cycle(struct cycle *cycle)
{
    struct reservations *reservations = cycle->reservations;

    if (reservations == NULL)
        return;
    vec_foreach (reservation, &cycle->decision->reservations)
        reservations->by_slot.items[reservation->slot] = 0;
    vec_foreach (id, &reservations->ranked) {
        heap_free(reservations->places.items[*id]);
        reservations->places.items[*id] = NULL;
    }
    reservations->ranked.count = 0;
    reservations->candidates.count = 0;
    reservations->has_candidates = false;
    reservations->timetables = NULL;
    reservations->looks = 0;
}

const struct reservation *reservation_on(const struct cycle *cycle, slot_id slot)
{
    const struct reservations *reservations = cycle->reservations;

    if (reservations == NULL || slot >= reservations->by_slot.capacity ||
        reservations->by_slot.items[slot] == 0)
        return NULL;
    return &cycle->decision->reservations.items[reservations->by_slot.items[slot] - 1];
}

static int compare_slot_names(const void *a, const void *b)
{
    return strcmp((*(const struct slot_facts *const *)a)->name,
                  (*(const struct slot_facts *const *)b)->name);
}

/* A slot with no free core needs no reservation yet: nothing can start there. */
static void list_candidates(struct cycle *cycle)
{
    struct reservations *reservations = cycle->reservations;
    struct slot_list open = match_index_open_slots(cycle->index);

    for (size_t i = 0; i < open.count; i++) {
        const struct slot_facts *slot = match_index_slot(cycle->index, open.ids[i]);

        if (slot->kind == SLOT_PARTITIONABLE && !slot->is_draining &&
            match_index_free_cores(cycle->index, slot->id) > 0)
            vec_push(&reservations->candidates, slot);
    }
    vec_sort(&reservations->candidates, compare_slot_names);
    vec_reserve(&reservations->by_slot, match_index_id_count(cycle->index));
    reservations->has_candidates = true;
}

static bool can_be_reserved(const struct cycle *cycle, slot_id slot)
{
    return reservation_on(cycle, slot) == NULL && match_index_free_cores(cycle->index, slot) > 0;
}

/* Orders the candidates for these jobs, and drops those that have since been filled or reserved. */
static struct heap *rank_places(const struct slot_search *search)
{
    struct cycle *cycle = search->cycle;
    struct reservations *reservations = cycle->reservations;
    struct heap *places = NULL;
    size_t kept = 0;

    vec_foreach (slot, &reservations->candidates) {
        if (!can_be_reserved(cycle, (*slot)->id))
            continue;
        reservations->candidates.items[kept++] = *slot;
        if (match_index_known_to_refuse(cycle->index, &search->query, (*slot)->id))
            continue;

        struct amounts need = { 0 };

        memcpy(need.of, search->autocluster->needs.requests,
               sizeof(search->autocluster->needs.requests));
        if (places == NULL)
            places = arena_alloc(cycle->scratch, 1, sizeof(*places));
        heap_push(places, readiness_of(cycle, (*slot)->id, &need).wait_s, (void *)*slot);
    }
    reservations->candidates.count = kept;
    reservations->looks += kept;
    return places;
}

/* NULL if there are none, or the cycle has looked enough. */
static struct heap *places_for(const struct slot_search *search)
{
    struct reservations *reservations = search->cycle->reservations;
    uint32_t id = search->autocluster->id;

    if (!reservations->has_candidates)
        list_candidates(search->cycle);
    vec_reserve(&reservations->places, (size_t)id + 1);
    if (reservations->places.items[id] == NULL && reservations->looks < LOOKS_MAX &&
        (reservations->places.items[id] = rank_places(search)) != NULL)
        vec_push(&reservations->ranked, id);
    return reservations->places.items[id];
}

static bool find_place(struct slot_search *search, struct placement *placement)
{
    struct cycle *cycle = search->cycle;
    struct heap *places = places_for(search);
    const struct slot_facts *slot;

    search->query.max_weight = INFINITY;
    while (places != NULL && (slot = heap_pop(places)) != NULL) {
        if (!can_be_reserved(cycle, slot->id) ||
            !match_index_would_accept(cycle->index, &search->query, slot->id, placement))
            continue;

        /* If nothing is missing, it is not for want of room that the slot refuses. */
        struct amounts free_now = match_index_free(cycle->index, slot->id);

        if (!amounts_fit(&placement->taken, &free_now) &&
            slot_search_within_limits(search, placement))
            return true;
    }
    return false;
}

static bool submitter_is_owed(const struct submitter *submitter, double weight)
{
    return share_fits(weight, submitter->share - submitter_load(submitter));
}

static bool is_owed(const struct submitter *submitter, double weight)
{
    const struct group *group = submitter->group;

    if (!weight_fits(weight, submitter_ceiling_room(submitter)))
        return false;
    return submitter_is_owed(submitter, weight) ||
           (weight_fits(weight, group->owed.own - group_own_load(group)) &&
            weight_fits(weight, quota_hard_bound(group).room));
}

static void record_reservation(struct cycle *cycle, struct autocluster *autocluster,
                               const struct placement *placement)
{
    const struct submitter *submitter = autocluster->needs.submitter;
    const char *slot_name = match_index_slot(cycle->index, placement->slot)->name;
    struct reservation reservation = {
        .slot = placement->slot,
        .slot_name = cycle_keep_text(cycle, slot_name),
        .submitter = submitter->reported_name,
        .group = submitter->group->reported_name,
        .queue = autocluster->sample.queue,
        .job = autocluster->next.job,
        .idle_cores = match_index_free_cores(cycle->index, placement->slot),
        .needed_cores = placement->taken.of[RESOURCE_CPUS],
        .ready_at = readiness_of(cycle, placement->slot, &placement->taken).at,
    };

    vec_push(&cycle->decision->reservations, reservation);
    cycle->reservations->by_slot.items[reservation.slot] =
        (uint32_t)cycle->decision->reservations.count;
    if (autocluster->reason == NULL)
        autocluster_blame(
            cycle, autocluster,
            (struct reason){ .kind = REASON_AWAITING_ROOM,
                             .subject = slot_name,
                             .used = fmin(reservation.idle_cores, reservation.needed_cores),
                             .needed = reservation.needed_cores });
}

/*
 * The group's hard quota has less room than the job needs, so a slot would be of no use yet. Narrow
 * jobs of the same group would fill that room again each time, so it is the quota's that is
 * reserved.
 */
static bool reserve_quota(struct autocluster *autocluster)
{
    struct submitter *submitter = autocluster->needs.submitter;

    if (!submitter_is_owed(submitter, autocluster->weight) ||
        quota_hard_bound(submitter->group).room <= WEIGHT_SLACK)
        return false;
    usage_charge_reservation(submitter, autocluster->weight);
    return true;
}

bool reserve_room(struct slot_search *search)
{
    struct autocluster *autocluster = search->autocluster;
    struct placement placement;

    if (!is_owed(autocluster->needs.submitter, autocluster->weight))
        return false;
    if ((autocluster->ways & WAY_IDLE) ||
        !weight_fits(autocluster->weight,
                     quota_hard_bound(autocluster->needs.submitter->group).room))
        return reserve_quota(autocluster);
    if (!find_place(search, &placement))
        return false;
    record_reservation(search->cycle, autocluster, &placement);
    match_index_reserve(search->cycle->index, placement.slot, &placement.taken);
    usage_charge_reservation(autocluster->needs.submitter, placement.weight);
    limits_charge(autocluster->needs.limits);
    return true;
}
