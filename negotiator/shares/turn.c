#include "negotiator/shares/turn.h"

#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/preempt.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/reservation.h"

static void record_victims(struct cycle *cycle, struct match *match,
                           const struct placement *placement)
{
    struct eviction *victims =
        arena_alloc(&cycle->decision->arena, placement->victim_count, sizeof(*victims));

    match->kind = MATCH_RANK_PREEMPTION;
    match->victims = victims;
    match->victim_count = placement->victim_count;
    for (size_t i = 0; i < placement->victim_count; i++) {
        const struct slot_facts *slot = match_index_slot(cycle->index, placement->victims[i].slot);

        victims[i] = (struct eviction){
            .slot = slot->id,
            .slot_name = cycle_keep_text(cycle, slot->name),
            .submitter = cycle_keep_text(cycle, slot->holder != NULL ? slot->holder : ""),
            .weight = slot->weight,
            .gpus = slot->gpus,
        };
        if (placement->victims[i].kind == EVICT_BY_PRIORITY)
            match->kind = MATCH_PRIORITY_PREEMPTION;
        usage_release_victim(cycle, slot);
    }
}

static void record_amounts(struct cycle *cycle, struct match *match, const struct amounts *taken)
{
    size_t count = RESOURCES_MAX;

    while (count > STANDARD_RESOURCES && taken->of[count - 1] == 0)
        count--;
    match->cores = taken->of[RESOURCE_CPUS];
    match->amounts = arena_copy(&cycle->decision->arena, taken->of, count * sizeof(*taken->of));
    match->amount_count = count;
}

/* Returns the text that the match was counted under. */
static const char *charge_limits(const struct slot_search *search, slot_id slot)
{
    if (!search->autocluster->needs.limits_need_slot) {
        limits_charge(search->autocluster->needs.limits);
        return cycle_keep_text(search->cycle, search->autocluster->needs.limits_text);
    }

    const char *text = cycle_keep_text(search->cycle, slot_search_limits_on(search, slot));

    limits_charge(limits_parse(&search->cycle->usage->limits, text));
    return text;
}

static void make_match(const struct slot_search *search, const struct placement *placement)
{
    struct cycle *cycle = search->cycle;
    struct autocluster *autocluster = search->autocluster;
    struct submitter *submitter = autocluster->needs.submitter;
    struct match match = {
        .request = autocluster->next.request,
        .queue = autocluster->sample.queue,
        .job = autocluster->next.job,
        .slot = placement->slot,
        .slot_name = cycle_keep_text(cycle, match_index_slot(cycle->index, placement->slot)->name),
        .submitter = submitter->reported_name,
        .group = submitter->group->reported_name,
        .negotiating_group = search->is_regrouped ? ROOT_GROUP : submitter->group->reported_name,
        .autoregroup = submitter->group->node->autoregroup,
        .limits = charge_limits(search, placement->slot),
        .weight = placement->weight,
        .gpus = match_index_gpus_in(cycle->index, placement->slot, &placement->taken),
    };

    record_amounts(cycle, &match, &placement->taken);
    if (placement->victim_count > 0)
        record_victims(cycle, &match, placement);
    usage_charge_match(cycle, submitter, &match);
    match_index_take(cycle->index, &search->query.job, placement);
    vec_push(&cycle->decision->matches, match);
    autocluster->weight = placement->weight;
    autocluster->last_slot = placement->slot;
}

static bool find_idle(struct slot_search *search, double room, struct placement *placement)
{
    struct autocluster *autocluster = search->autocluster;

    search->query.max_weight = room;
    if (search->cycle->rules->is_depth_first && autocluster->last_slot != NO_SLOT &&
        match_index_try(search->cycle->index, &search->query, autocluster->last_slot, placement) ==
            SEARCH_FOUND)
        return true;
    autocluster->idle_search = match_index_find(search->cycle->index, &search->query, placement);
    if (autocluster->idle_search == SEARCH_TOO_HEAVY) {
        autocluster->too_heavy_at = room;
        autocluster->weight = placement->weight;
    } else if (autocluster->idle_search != SEARCH_FOUND) {
        autocluster->ways &= ~(unsigned)WAY_IDLE;
    }
    return autocluster->idle_search == SEARCH_FOUND;
}

/* What an idle slot may cost. Only `hard` is sure not to grow later in the cycle. */
struct rooms {
    double slice;
    double allocation;
    double hard;
    double least; /* of the three */
};

static struct rooms rooms_of(const struct turn *turn)
{
    const struct group *group = turn->submitter->group;
    struct rooms rooms = { turn->slice_room, INFINITY,
                           .hard = submitter_ceiling_room(turn->submitter) };

    if (!turn->is_regrouped) {
        rooms.allocation = group->limit - group_own_load(group);
        rooms.hard = fmin(rooms.hard, quota_hard_bound(group).room);
    }
    return (struct rooms){ fmax(0, rooms.slice), fmax(0, rooms.allocation), fmax(0, rooms.hard),
                           fmax(0, fmin(rooms.slice, fmin(rooms.allocation, rooms.hard))) };
}

/* Whether an idle slot is there that the job may yet afford. Until it cannot, it evicts nobody. */
static bool awaits_idle_slot(struct turn *turn, const struct rooms *rooms)
{
    if (!weight_fits(fmin(rooms->allocation, rooms->hard), rooms->slice)) {
        turn->outgrew_slice = true;
        return true;
    }
    turn->wants_more = true;
    return !weight_fits(rooms->hard, rooms->allocation);
}

enum turn_result {
    NOT_SERVED,
    SERVED_BY_MATCH,
    SERVED_BY_RESERVATION,
};

/* A search that overdrew its account may have missed a better slot, or a limit. */
static enum turn_result accept_placement(const struct slot_search *search,
                                         const struct placement *placement)
{
    struct work_account *work = search->autocluster->needs.work;

    if (work_account_is_overdrawn(work)) {
        search->autocluster->ways = 0;
        return NOT_SERVED;
    }
    work->has_match = true;
    make_match(search, placement);
    return SERVED_BY_MATCH;
}

/* Tries one way after the other, and closes those that fail for good. */
static enum turn_result serve(struct turn *turn, const struct rooms *rooms,
                              struct slot_search *search)
{
    struct autocluster *autocluster = search->autocluster;
    bool may_reserve = turn->cycle->reservations != NULL;
    bool is_due =
        may_reserve && (turn->ways & WAY_RESERVE) && reservation_is_due(turn->cycle, autocluster);
    double room = (is_due ? rooms->hard : rooms->least) + WEIGHT_SLACK;
    struct placement placement;

    if (limits_first_exceeded(autocluster->needs.limits) != NULL ||
        work_account_is_overdrawn(autocluster->needs.work)) {
        autocluster->ways = 0;
        return NOT_SERVED;
    }
    if ((autocluster->ways & WAY_IDLE) && room > autocluster->too_heavy_at &&
        find_idle(search, room, &placement) &&
        (!reserve_before_passing(search) || find_idle(search, room, &placement)))
        return accept_placement(search, &placement);
    if ((autocluster->ways & WAY_IDLE) && !is_due && awaits_idle_slot(turn, rooms)) {
        if (may_reserve)
            reservation_note_blocked(autocluster);
        return NOT_SERVED;
    }
    if (autocluster->ways & turn->ways & WAY_EVICT) {
        if (match_index_has_victims(turn->cycle->index) && preempt_find(search, &placement))
            return accept_placement(search, &placement);
        autocluster->ways &= ~(unsigned)WAY_EVICT;
    }
    if (autocluster->ways & turn->ways & WAY_RESERVE) {
        if (reserve_room(search, turn->is_overdue))
            return SERVED_BY_RESERVATION;
        autocluster->ways &= ~(unsigned)WAY_RESERVE;
    }
    return NOT_SERVED;
}

struct autocluster *turn_next_autocluster(const struct submitter *submitter, size_t *cursor)
{
    for (; *cursor < submitter->line_length; ++*cursor) {
        struct autocluster *autocluster = submitter->line[*cursor];

        if (autocluster->ways != 0 && autocluster->next.node != NULL)
            return autocluster;
    }
    return NULL;
}

bool turn_take(struct turn *turn)
{
    const struct rooms rooms = rooms_of(turn);
    struct autocluster *autocluster = turn_next_autocluster(turn->submitter, turn->cursor);
    struct slot_search search;

    if (autocluster == NULL)
        return false;
    slot_search_init(&search, turn->cycle, autocluster, turn->is_regrouped);
    for (; (autocluster = turn_next_autocluster(turn->submitter, turn->cursor)) != NULL;
         ++*turn->cursor) {
        enum turn_result service;

        autoclusters_prefetch(turn->submitter->line, turn->submitter->line_length, *turn->cursor);
        slot_search_switch(&search, autocluster);
        service = serve(turn, &rooms, &search);
        if (service != NOT_SERVED) {
            demand_note_served(turn->submitter, *turn->cursor, service == SERVED_BY_MATCH);
            return true;
        }
    }
    return false;
}
