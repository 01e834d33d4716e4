#include "negotiator/shares/reservation.h"

#include "negotiator/shares/backfill.h"
#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/room_choice.h"
#include "negotiator/shares/room_wait.h"
#include "negotiator/shares/slot_forecast.h"

/* Once this part of the pool stands idle, only pledges and the overdue get more room. */
#define IDLE_PART_MAX 0.05
/* Room is cheap if gathering it idles at most this part of the core-time that the job will use. */
#define CHEAP_PART 0.25

enum {
    SLOTS_PROBED = 256
};

struct reservations {
    struct room_chooser *chooser;
    VEC(uint32_t) by_slot; /* 1 more than the index in the decision's; 0 if there is none */
    VEC(struct reserved_room) rooms; /* beside the decision's */
    struct map earlier;              /* the last cycle's, by their slots' names */
    double idle_cores;               /* when they were made, and without those for pledges */
    bool had_pledges;                /* in the last cycle */
    bool has_pledges;
};

struct reservations *reservations_create(void)
{
    return xmemdup(&(struct reservations){ .chooser = room_chooser_create() },
                   sizeof(struct reservations));
}

void reservations_destroy(struct reservations *reservations)
{
    if (reservations == NULL)
        return;
    room_chooser_destroy(reservations->chooser);
    vec_free(&reservations->by_slot);
    vec_free(&reservations->rooms);
    free(reservations);
}

void reservations_begin_cycle(struct cycle *cycle, struct reservation_list earlier)
{
    if (cycle->reservations == NULL)
        return;
    cycle->forecasts = arena_copy(cycle->scratch, &(struct slot_forecasts){ .cycle = cycle },
                                  sizeof(struct slot_forecasts));
    cycle->reservations->had_pledges = earlier.has_pledges;
    cycle->reservations->has_pledges = false;
    vec_reserve(&cycle->reservations->by_slot, match_index_id_count(cycle->index));
    for (size_t i = 0; i < earlier.count; i++)
        map_put(&cycle->reservations->earlier, earlier.items[i].slot_name,
                (void *)&earlier.items[i]);
}

void reservations_settle(struct cycle *cycle)
{
    vec_foreach (reservation, &cycle->decision->reservations)
        reservation->idle_cores = fmin(match_index_free_cores(cycle->index, reservation->slot),
                                       reservation->needed_cores);
}

struct reservation_list reservations_remember(const struct cycle *cycle)
{
    return (struct reservation_list){ cycle->decision->reservations.items,
                                      cycle->decision->reservations.count,
                                      .has_pledges = cycle->reservations != NULL &&
                                                     cycle->reservations->has_pledges };
}

bool reservations_gather_pledges(const struct cycle *cycle)
{
    return cycle->reservations->had_pledges || cycle->reservations->has_pledges;
}

void reservations_end_cycle(struct cycle *cycle)
{
    struct reservations *reservations = cycle->reservations;

    if (reservations == NULL)
        return;
    vec_foreach (reservation, &cycle->decision->reservations)
        reservations->by_slot.items[reservation->slot] = 0;
    reservations->rooms.count = 0;
    reservations->idle_cores = 0;
    map_free(&reservations->earlier, NULL);
    room_chooser_end_cycle(reservations->chooser);
}

const struct reservation *reservation_on(const struct cycle *cycle, slot_id slot)
{
    if (cycle->reservations == NULL || cycle->reservations->by_slot.items[slot] == 0)
        return NULL;
    return &cycle->decision->reservations.items[cycle->reservations->by_slot.items[slot] - 1];
}

const struct reserved_room *reserved_room_on(const struct cycle *cycle, slot_id slot)
{
    if (reservation_on(cycle, slot) == NULL)
        return NULL;
    return &cycle->reservations->rooms.items[cycle->reservations->by_slot.items[slot] - 1];
}

/* Who is owed what. */

static bool share_has_room_for(const struct submitter *submitter, double weight)
{
    return share_fits(weight, submitter->share - submitter_load(submitter));
}

static bool pledge_has_room_for(const struct group *group, double weight)
{
    return group->parent != NULL && weight_fits(weight, group->owed.own - group_own_load(group));
}

/* What its ceiling and its groups' hard quotas leave. */
static double hard_room(const struct submitter *submitter)
{
    return fmin(submitter_ceiling_room(submitter), quota_hard_bound(submitter->group).room);
}

static bool is_beyond_hard_bounds(const struct submitter *submitter, double weight)
{
    struct quota_bound bound = quota_hard_bound(submitter->group);
    double others = bound.is_closed_surplus ? group_own_load(bound.group) : group_load(bound.group);

    return !weight_fits(weight, submitter_ceiling_room(submitter) + submitter_load(submitter)) ||
           !weight_fits(weight, bound.room + others);
}

/* The full answer counts the pool's free cores anew after each match, so a few slots come first. */
static bool could_ever_start(const struct slot_search *search)
{
    struct match_index *index = search->cycle->index;
    struct slot_list slots = match_index_partitionable_slots(index);
    struct placement placement;
    enum mismatch mismatch;

    for (size_t i = 0; i < slots.count && i < SLOTS_PROBED; i++) {
        if (!match_index_known_to_refuse(index, &search->query, slots.ids[i]) &&
            match_index_would_accept(index, &search->query, slots.ids[i], &placement))
            return true;
    }
    mismatch = match_index_mismatch(index, &search->query);
    return mismatch == MISMATCH_FRAGMENTED || mismatch == MISMATCH_BUSY;
}

/* Making one. */

static int64_t standing_since(const struct cycle *cycle, const struct reservation *reservation)
{
    const struct reservation *before =
        map_get(&cycle->reservations->earlier, reservation->slot_name);

    return before != NULL && strcmp(before->submitter, reservation->submitter) == 0
               ? before->since
               : cycle->input->now;
}

static void add_forecast(struct cycle *cycle, struct reservation *reservation,
                         const struct amounts *need)
{
    const struct slot_forecast *forecast = forecast_of(cycle->forecasts, reservation->slot);
    struct amounts free_now = match_index_free(cycle->index, reservation->slot);
    struct room_outlook outlook = forecast_room(forecast, need, &free_now);

    reservation->ready_at = forecast_stated_time(forecast, need, &free_now);
    if (!forecast_has_basis(forecast))
        return;
    reservation->least_wait_s = INFINITY;
    for (size_t i = 0; i < FUTURES; i++) {
        reservation->least_wait_s = fmin(reservation->least_wait_s, outlook.wait_s[i]);
        reservation->most_wait_s = fmax(reservation->most_wait_s, outlook.wait_s[i]);
    }
}

static void make_reservation(struct cycle *cycle, struct autocluster *autocluster,
                             const struct placement *placement, enum reservation_kind kind)
{
    struct submitter *submitter = autocluster->needs.submitter;
    const struct room_wait *wait = room_wait_of(cycle, autocluster);
    struct reservation reservation = {
        .slot = placement->slot,
        .slot_name = cycle_keep_text(cycle, match_index_slot(cycle->index, placement->slot)->name),
        .submitter = submitter->reported_name,
        .group = submitter->group->reported_name,
        .queue = autocluster->sample.queue,
        .job = autocluster->next.job,
        .needed_cores = placement->taken.of[RESOURCE_CPUS],
    };

    reservation.idle_cores =
        fmin(match_index_free_cores(cycle->index, placement->slot), reservation.needed_cores);
    reservation.since = standing_since(cycle, &reservation);
    if (cycle->usage->timed_slots > 0
            ? forecast_is_within(cycle->forecasts, placement->slot, JOBS_READ_MAX)
            : autocluster->reason == NULL &&
                  forecast_is_within(cycle->forecasts, placement->slot, JOBS_READ_FREELY))
        add_forecast(cycle, &reservation, &placement->taken);
    vec_push(&cycle->decision->reservations, reservation);
    vec_push(&cycle->reservations->rooms,
             (struct reserved_room){ placement->taken, kind,
                                     room_wait_guesses_since(wait, reservation.since) });
    cycle->reservations->by_slot.items[reservation.slot] =
        (uint32_t)cycle->decision->reservations.count;
    if (autocluster->reservation == 0)
        autocluster->reservation = (uint32_t)cycle->decision->reservations.count;
    if (autocluster->reason == NULL)
        autocluster_blame(cycle, autocluster,
                          (struct reason){ .kind = REASON_AWAITING_ROOM,
                                           .subject = reservation.slot_name,
                                           .used = reservation.idle_cores,
                                           .needed = reservation.needed_cores });
    room_wait_note(cycle, autocluster, reservation.slot_name);
    match_index_reserve(cycle->index, placement->slot, &placement->taken);
    usage_charge_reservation(submitter, placement->weight);
    limits_charge(autocluster->needs.limits);
}

/*
 * A ceiling or a hard quota has less room than the job needs, so a slot would be of no use yet.
 * Narrow jobs would fill that room again each time, so it is the quota's that is reserved.
 */
static bool reserve_quota(const struct slot_search *search)
{
    struct autocluster *autocluster = search->autocluster;
    struct submitter *submitter = autocluster->needs.submitter;

    if (hard_room(submitter) <= WEIGHT_SLACK ||
        is_beyond_hard_bounds(submitter, autocluster->weight) || !could_ever_start(search))
        return false;
    room_wait_note(search->cycle, autocluster, NULL);
    usage_charge_reservation(submitter, autocluster->weight);
    return true;
}

static bool reserve_firmly(struct slot_search *search, const struct room_wait *wait)
{
    struct room_choice choice;

    if ((wait->slot_name == NULL || !room_choose_named(search, wait->slot_name, &choice)) &&
        !room_choose(search->cycle->reservations->chooser, search, ROOM_CHEAPEST, &choice))
        return false;
    make_reservation(search->cycle, search->autocluster, &choice.placement, RESERVED_FIRMLY);
    return true;
}

/* A full slot would do only if it ran the group's own wide jobs, and then the group gains nothing.
 */
static bool reserve_for_pledge(struct slot_search *search)
{
    struct room_choice choice;

    if (!room_choose(search->cycle->reservations->chooser, search, ROOM_SOONEST_OPEN, &choice))
        return false;
    make_reservation(search->cycle, search->autocluster, &choice.placement, RESERVED_FOR_PLEDGE);
    search->cycle->reservations->has_pledges = true;
    return true;
}

static bool is_cheap(const struct slot_search *search, const struct room_choice *choice)
{
    double run_s = time_spread_mean(&expected_run_of(search->cycle, search->autocluster)->spread);

    return choice->idle_core_s <= CHEAP_PART * run_s * choice->placement.taken.of[RESOURCE_CPUS];
}

static bool reserve_for_share(struct slot_search *search, bool is_overdue)
{
    struct cycle *cycle = search->cycle;
    struct reservations *reservations = cycle->reservations;
    const struct job_needs *needs = &search->autocluster->needs;
    bool must_be_cheap = !is_overdue && needs->submitter->reserved > 0;
    struct room_choice choice;

    if (!is_overdue && reservations->idle_cores > fmax(IDLE_PART_MAX * cycle->usage->pool_cores,
                                                       needs->requests[RESOURCE_CPUS]))
        return false;
    if (!room_choose(reservations->chooser, search,
                     must_be_cheap ? ROOM_CHEAPEST_OPEN : ROOM_CHEAPEST, &choice) ||
        (must_be_cheap && !is_cheap(search, &choice)))
        return false;
    make_reservation(cycle, search->autocluster, &choice.placement, RESERVED_FOR_SHARE);
    reservations->idle_cores += vec_last(&cycle->decision->reservations).idle_cores;
    return true;
}

/* It is the job's turn. */
static bool reserve(struct slot_search *search, bool is_overdue)
{
    struct autocluster *autocluster = search->autocluster;
    const struct submitter *submitter = autocluster->needs.submitter;
    const struct room_wait *wait = room_wait_of(search->cycle, autocluster);

    if ((autocluster->ways & WAY_IDLE) || !weight_fits(autocluster->weight, hard_room(submitter)))
        return reserve_quota(search);
    if (room_wait_is_firm(wait) && reserve_firmly(search, wait))
        return true;
    if (pledge_has_room_for(submitter->group, autocluster->weight) && reserve_for_pledge(search))
        return true;
    if ((!reservations_gather_pledges(search->cycle) || room_wait_is_long(wait) ||
         share_has_room_for(submitter, autocluster->weight)) &&
        reserve_for_share(search, is_overdue))
        return true;
    if (submitter->reserved == 0 && autocluster->needs.requests[RESOURCE_CPUS] > 1 &&
        could_ever_start(search))
        room_wait_note(search->cycle, autocluster, NULL);
    return false;
}

bool reserve_room(struct slot_search *search, bool is_overdue)
{
    struct autocluster *autocluster = search->autocluster;
    const struct submitter *submitter = autocluster->needs.submitter;
    double weight = autocluster->weight;

    if ((submitter->reserved == 0 && submitter_is_below_share(submitter)) ||
        share_has_room_for(submitter, weight))
        return reserve(search, is_overdue);
    if (pledge_has_room_for(submitter->group, weight) && !(autocluster->ways & WAY_IDLE) &&
        weight_fits(weight, hard_room(submitter)) && reserve_for_pledge(search))
        return true;
    if (submitter->blocked == NULL && submitter->reserved == 0 && could_ever_start(search))
        reservation_note_blocked(autocluster);
    return false;
}

void reservation_note_blocked(struct autocluster *autocluster)
{
    if (autocluster->needs.submitter->blocked == NULL)
        autocluster->needs.submitter->blocked = autocluster;
}

bool reserve_before_passing(const struct slot_search *search)
{
    struct submitter *submitter = search->autocluster->needs.submitter;
    struct autocluster *blocked = submitter->blocked;
    struct slot_search earlier;

    submitter->blocked = NULL;
    if (blocked == NULL || submitter->reserved > 0 || blocked->next.node == NULL ||
        autocluster_compare(blocked, blocked->next.job, search->autocluster,
                            search->autocluster->next.job) >= 0)
        return false;
    if (blocked->ways & WAY_IDLE) {
        room_wait_note(search->cycle, blocked, NULL);
        return false;
    }
    slot_search_init(&earlier, search->cycle, blocked, search->is_regrouped);
    return limits_first_exceeded(blocked->needs.limits) == NULL && reserve(&earlier, false);
}

bool reservation_is_due(const struct cycle *cycle, const struct autocluster *autocluster)
{
    const struct room_wait *wait = room_wait_of(cycle, autocluster);

    return wait != NULL &&
           (wait->was_waiting || submitter_is_below_share(autocluster->needs.submitter));
}
