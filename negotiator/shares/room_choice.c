#include "negotiator/shares/room_choice.h"

#include "base/heap.h"
#include "negotiator/shares/reservation.h"
#include "negotiator/shares/room_wait.h"
#include "negotiator/shares/slot_forecast.h"

/* Bounds on the work of one cycle. Those most owed come first. */
enum {
    LOOKS_MAX = 200000, /* pairs of an autocluster and a slot */
    COMPARISONS_MAX = 512,
    SHORTLIST = 24, /* slots with free cores for one job, and full slots for all */
};

/* What a core that the job waits for costs, where an idle one costs 1. */
#define WAITING_COST 0.3
/* Forecasts are rough, and a move gives up what has been gathered. */
#define STAYING_DISCOUNT 0.5
/* Costs below this many seconds of the job's cores hardly differ. */
#define NEGLIGIBLE_S 600.0

typedef VEC(const struct slot_facts *) slot_factsvec;

struct room_chooser {
    slot_factsvec open; /* partitionable, with free cores, by name */
    bool has_open;
    slot_factsvec full; /* a shortlist */
    bool has_full;
    VEC(struct heap *) places; /* by autocluster id: the open slots, the soonest ready first */
    VEC(uint32_t) ranked;      /* the ids that have places */
    size_t looks;
    size_t comparisons;
};

struct room_chooser *room_chooser_create(void)
{
    return xcalloc(1, sizeof(struct room_chooser));
}

void room_chooser_destroy(struct room_chooser *chooser)
{
    vec_free(&chooser->open);
    vec_free(&chooser->full);
    vec_free(&chooser->places);
    vec_free(&chooser->ranked);
    free(chooser);
}

void room_chooser_end_cycle(struct room_chooser *chooser)
{
    vec_foreach (id, &chooser->ranked) {
        heap_free(chooser->places.items[*id]);
        chooser->places.items[*id] = NULL;
    }
    chooser->ranked.count = chooser->open.count = chooser->full.count = 0;
    chooser->has_open = chooser->has_full = false;
    chooser->looks = chooser->comparisons = 0;
}

static int compare_slot_names(const void *a, const void *b)
{
    return strcmp((*(const struct slot_facts *const *)a)->name,
                  (*(const struct slot_facts *const *)b)->name);
}

static void list_open(struct room_chooser *chooser, const struct match_index *index)
{
    struct slot_list open = match_index_open_slots(index);

    for (size_t i = 0; i < open.count; i++) {
        const struct slot_facts *slot = match_index_slot(index, open.ids[i]);

        if (slot->kind == SLOT_PARTITIONABLE && !slot->is_draining &&
            match_index_free_cores(index, slot->id) > 0)
            vec_push(&chooser->open, slot);
    }
    vec_sort(&chooser->open, compare_slot_names);
    chooser->has_open = true;
}

static bool has_fewer_jobs(const struct match_index *index, const struct slot_facts *slot,
                           const struct slot_facts *other)
{
    size_t jobs = match_index_children(index, slot->id).count;
    size_t others = match_index_children(index, other->id).count;

    return jobs != others ? jobs < others : strcmp(slot->name, other->name) < 0;
}

/* A full slot of many narrow jobs will soon have a free core, and be considered then. */
static void list_full(struct room_chooser *chooser, const struct match_index *index)
{
    struct slot_list all = match_index_partitionable_slots(index);
    slot_factsvec *full = &chooser->full;

    for (size_t i = 0; i < all.count; i++) {
        const struct slot_facts *slot = match_index_slot(index, all.ids[i]);
        size_t at = full->count;

        if (slot->is_draining || match_index_free_cores(index, slot->id) > 0)
            continue;
        vec_push(full, slot);
        for (; at > 0 && has_fewer_jobs(index, slot, full->items[at - 1]); at--)
            full->items[at] = full->items[at - 1];
        full->items[at] = slot;
        full->count -= full->count > SHORTLIST;
    }
    chooser->has_full = true;
}

static bool is_still_open(const struct cycle *cycle, slot_id slot)
{
    return reservation_on(cycle, slot) == NULL && match_index_free_cores(cycle->index, slot) > 0;
}

/*
 * A slot that has what the job requests may still lack a device, or what a consumption policy adds.
 * One slot is asked what the job would take, and its answer in `sample` stands for all.
 */
static bool has_nothing_to_gather(const struct slot_search *search, slot_id slot,
                                  struct placement *sample)
{
    struct amounts free_now = match_index_free(search->cycle->index, slot);

    if (sample->slot == NO_SLOT &&
        !match_index_would_accept(search->cycle->index, &search->query, slot, sample))
        return true;
    return amounts_fit(&sample->taken, &free_now);
}

/* Orders the open slots for these jobs, and drops those that have since been filled or reserved. */
static struct heap *rank_places(struct room_chooser *chooser, const struct slot_search *search)
{
    struct cycle *cycle = search->cycle;
    struct heap *places = NULL;
    struct placement sample = { .slot = NO_SLOT };
    size_t kept = 0;

    vec_foreach (each, &chooser->open) {
        slot_id slot = (*each)->id;

        if (!is_still_open(cycle, slot))
            continue;
        chooser->open.items[kept++] = *each;
        if (match_index_known_to_refuse(cycle->index, &search->query, slot))
            continue;

        double wait_s = rough_wait_s(cycle, slot, search->autocluster->needs.requests);

        if (wait_s <= 0 && has_nothing_to_gather(search, slot, &sample))
            continue;
        if (places == NULL)
            places = arena_alloc(cycle->scratch, 1, sizeof(*places));
        heap_push(places, wait_s, (void *)*each);
    }
    chooser->open.count = kept;
    chooser->looks += kept;
    return places;
}

/* NULL if there are none, or the cycle has looked enough. */
static struct heap *places_for(struct room_chooser *chooser, const struct slot_search *search)
{
    uint32_t id = search->autocluster->id;

    if (!chooser->has_open)
        list_open(chooser, search->cycle->index);
    vec_reserve(&chooser->places, (size_t)id + 1);
    if (chooser->places.items[id] == NULL && chooser->looks < LOOKS_MAX &&
        (chooser->places.items[id] = rank_places(chooser, search)) != NULL)
        vec_push(&chooser->ranked, id);
    return chooser->places.items[id];
}

/* If nothing is missing, it is not for want of room that the slot refuses. */
static bool lacks_only_room(struct slot_search *search, slot_id slot, struct placement *placement)
{
    struct amounts free_now = match_index_free(search->cycle->index, slot);

    search->query.max_weight = INFINITY;
    return reservation_on(search->cycle, slot) == NULL &&
           match_index_would_accept(search->cycle->index, &search->query, slot, placement) &&
           !amounts_fit(&placement->taken, &free_now) &&
           slot_search_within_limits(search, placement);
}

/* The candidates for one job so far. */
struct comparison {
    struct room_chooser *chooser;
    struct slot_search *search;
    struct room_choice *best;
    const char *last_slot; /* that was reserved for the job, or NULL */
    double least_cost;
    bool has_any;
};

static bool may_compare(const struct comparison *comparison, slot_id slot)
{
    return comparison->chooser->comparisons < COMPARISONS_MAX &&
           forecast_is_within(comparison->search->cycle->forecasts, slot, JOBS_READ_FREELY);
}

/* The means are geometric: a reservation can move on from a bad future, so those count less. */
static void compare(struct comparison *comparison, const struct placement *placement)
{
    struct cycle *cycle = comparison->search->cycle;
    struct amounts free_now = match_index_free(cycle->index, placement->slot);
    struct room_outlook outlook =
        forecast_room(forecast_of(cycle->forecasts, placement->slot), &placement->taken, &free_now);
    double cores = placement->taken.of[RESOURCE_CPUS], wait_s = 1, idle_core_s = 1, cost;

    for (size_t i = 0; i < FUTURES; i++) {
        wait_s *= outlook.wait_s[i] + NEGLIGIBLE_S;
        idle_core_s *= outlook.idle_core_s[i] + NEGLIGIBLE_S * cores;
    }
    idle_core_s = pow(idle_core_s, 1.0 / FUTURES) - NEGLIGIBLE_S * cores;
    cost = idle_core_s + WAITING_COST * cores * pow(wait_s, 1.0 / FUTURES);
    if (comparison->last_slot != NULL &&
        strcmp(comparison->last_slot, match_index_slot(cycle->index, placement->slot)->name) == 0)
        cost *= STAYING_DISCOUNT;
    if (!comparison->has_any || cost < comparison->least_cost) {
        *comparison->best = (struct room_choice){ *placement, idle_core_s };
        comparison->least_cost = cost;
    }
    comparison->has_any = true;
    comparison->chooser->comparisons++;
}

static void take_on_a_guess(struct comparison *comparison, const struct placement *placement,
                            double wait_s)
{
    double needed = placement->taken.of[RESOURCE_CPUS];
    double idle = match_index_free_cores(comparison->search->cycle->index, placement->slot);

    *comparison->best =
        (struct room_choice){ *placement, wait_s * (fmin(idle, needed) + needed) / 2 };
    comparison->least_cost = comparison->best->idle_core_s + WAITING_COST * needed * wait_s;
    comparison->has_any = true;
}

/* Those that would take the job go back among its places, for the next job of its kind. */
static void compare_open(struct comparison *comparison, bool by_forecast)
{
    struct slot_search *search = comparison->search;
    struct heap *places = places_for(comparison->chooser, search);
    struct heap_entry seen[SHORTLIST];
    size_t count = 0;

    while (places != NULL && heap_lowest(places) != NULL && count < SHORTLIST) {
        struct heap_entry entry = *heap_lowest(places);
        slot_id slot = ((const struct slot_facts *)entry.item)->id;
        bool compares = by_forecast && may_compare(comparison, slot);
        struct placement placement;

        if (!compares && comparison->has_any)
            break;
        heap_pop(places);
        if (!is_still_open(search->cycle, slot) || !lacks_only_room(search, slot, &placement))
            continue;
        seen[count++] = entry;
        if (compares)
            compare(comparison, &placement);
        else
            take_on_a_guess(comparison, &placement, entry.key);
    }
    for (size_t i = 0; i < count; i++)
        heap_push(places, seen[i].key, seen[i].item);
}

static void compare_full(struct comparison *comparison)
{
    struct room_chooser *chooser = comparison->chooser;
    struct placement placement;

    if (!chooser->has_full)
        list_full(chooser, comparison->search->cycle->index);
    vec_foreach (slot, &chooser->full) {
        if (!may_compare(comparison, (*slot)->id))
            continue;
        if (lacks_only_room(comparison->search, (*slot)->id, &placement))
            compare(comparison, &placement);
        else
            chooser->comparisons++;
    }
}

bool room_choose(struct room_chooser *chooser, struct slot_search *search, enum room_scope scope,
                 struct room_choice *choice)
{
    const struct room_wait *wait = room_wait_of(search->cycle, search->autocluster);
    struct comparison comparison = { chooser, search, choice,
                                     .last_slot = wait != NULL ? wait->slot_name : NULL };

    compare_open(&comparison, scope != ROOM_SOONEST_OPEN);
    /* A job of one core takes the next that comes free, so a full pool has nothing to gather. */
    if (scope == ROOM_CHEAPEST &&
        (comparison.has_any || search->autocluster->needs.requests[RESOURCE_CPUS] > 1))
        compare_full(&comparison);
    return comparison.has_any;
}

bool room_choose_named(struct slot_search *search, const char *slot_name,
                       struct room_choice *choice)
{
    slot_id slot = match_index_partitionable_named(search->cycle->index, slot_name);

    *choice = (struct room_choice){ 0 };
    return slot != NO_SLOT && !match_index_slot(search->cycle->index, slot)->is_draining &&
           lacks_only_room(search, slot, &choice->placement);
}
