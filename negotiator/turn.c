#include "negotiator/turn.h"

#include "negotiator/hold.h"
#include "negotiator/preempt.h"
#include "negotiator/quota.h"
#include "negotiator/usage.h"

static void record_victims(struct cycle *cycle, struct match *match,
                           const struct placement *placement)
{
    struct eviction *victims =
        arena_alloc(&cycle->decision->memory, placement->victim_count, sizeof(*victims));

    match->kind = MATCH_RANK_PREEMPTION;
    match->victims = victims;
    match->victim_count = placement->victim_count;
    for (size_t i = 0; i < placement->victim_count; i++) {
        const struct market_slot *slot = market_slot(cycle->market, placement->victims[i].slot);

        victims[i] = (struct eviction){
            .slot = slot->id,
            .slot_name = cycle_keep_text(cycle, slot->name),
            .submitter = cycle_keep_text(cycle, slot->holder != NULL ? slot->holder : ""),
            .weight = slot->weight,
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
    match->amounts = arena_copy(&cycle->decision->memory, taken->of, count * sizeof(*taken->of));
    match->amount_count = count;
}

/* Returns the text that the match was counted under. */
static const char *charge_limits(const struct bidder *bidder, slot_id slot)
{
    if (!bidder->kind->limits_need_slot) {
        limits_charge(bidder->kind->limits);
        return bidder->kind->limits_text;
    }

    const char *text = cycle_keep_text(bidder->cycle, bidder_limits_on(bidder, slot));

    limits_charge(limits_parse(&bidder->cycle->usage->limits, text));
    return text;
}

static void make_match(const struct bidder *bidder, struct waiting *waiting,
                       const struct placement *placement)
{
    struct cycle *cycle = bidder->cycle;
    struct job_kind *kind = bidder->kind;
    struct submitter *submitter = kind->submitter;
    const struct request *request = waiting->request;
    struct match match = {
        .request = (uint32_t)(request - cycle->input->requests),
        .queue = request->queue,
        .job = waiting_next_job(waiting),
        .slot = placement->slot,
        .slot_name = cycle_keep_text(cycle, market_slot(cycle->market, placement->slot)->name),
        .submitter = submitter->reported_name,
        .group = submitter->group->reported_name,
        .negotiating_group = bidder->is_regrouped ? ROOT_GROUP : submitter->group->reported_name,
        .limits = charge_limits(bidder, placement->slot),
        .weight = placement->weight,
    };

    record_amounts(cycle, &match, &placement->taken);
    if (placement->victim_count > 0)
        record_victims(cycle, &match, placement);
    usage_charge_match(cycle, submitter, &match);
    market_take(cycle->market, placement);
    vec_push(&cycle->decision->matches, match);

    kind->weight = placement->weight;
    kind->idle_jobs--;
    submitter->idle_jobs--;
    submitter->idle_weight -= kind->demand_weight;
    submitter->matched += placement->weight;
    submitter->group->matched += placement->weight;
}

static bool find_idle(struct bidder *bidder, double room, struct placement *placement)
{
    struct job_kind *kind = bidder->kind;

    bidder->bid.max_weight = room;
    kind->idle_search = market_find(bidder->cycle->market, &bidder->bid, placement);
    if (kind->idle_search == SEARCH_TOO_HEAVY) {
        kind->too_heavy_at = room;
        kind->weight = placement->weight;
    } else if (kind->idle_search != SEARCH_FOUND) {
        kind->ways &= ~(unsigned)WAY_IDLE;
    }
    return kind->idle_search == SEARCH_FOUND;
}

/* What an idle slot may cost. Only `hard` is sure not to grow later in the cycle. */
struct rooms {
    double slice;
    double allocation;
    double hard;
};

static struct rooms rooms_of(const struct turn *turn)
{
    const struct group *group = turn->submitter->group;
    struct rooms rooms = { turn->slice_room, INFINITY, submitter_ceiling_room(turn->submitter) };

    if (!turn->is_regrouped) {
        rooms.allocation = group->limit - group_own_load(group);
        rooms.hard = fmin(rooms.hard, quota_hard_bound(group).room);
    }
    return (struct rooms){ fmax(0, rooms.slice), fmax(0, rooms.allocation), fmax(0, rooms.hard) };
}

/* Whether an idle slot is there that the job may yet afford. Until it cannot, it evicts nobody. */
static bool awaits_idle_slot(const struct turn *turn, const struct rooms *rooms)
{
    if (!weight_fits(fmin(rooms->allocation, rooms->hard), rooms->slice)) {
        turn->submitter->outgrew_slice = true;
        return true;
    }
    turn->submitter->group->wants_more = true;
    return !weight_fits(rooms->hard, rooms->allocation);
}

/* Tries one way after the other, and closes those that fail for good. */
static bool serve(const struct turn *turn, const struct rooms *rooms, struct waiting *waiting)
{
    struct job_kind *kind = waiting->kind;
    double room = fmin(rooms->slice, fmin(rooms->allocation, rooms->hard)) + WEIGHT_SLACK;
    struct placement placement;
    struct bidder bidder;

    if (limits_first_exceeded(kind->limits) != NULL) {
        kind->ways = 0;
        return false;
    }
    bidder_init(&bidder, turn->cycle, kind, turn->is_regrouped);
    if ((kind->ways & WAY_IDLE) && room > kind->too_heavy_at &&
        find_idle(&bidder, room, &placement)) {
        make_match(&bidder, waiting, &placement);
        return true;
    }
    if ((kind->ways & WAY_IDLE) && awaits_idle_slot(turn, rooms))
        return false;
    if (kind->ways & turn->ways & WAY_EVICT) {
        if (preempt_find(&bidder, &placement)) {
            make_match(&bidder, waiting, &placement);
            return true;
        }
        kind->ways &= ~(unsigned)WAY_EVICT;
    }
    if (kind->ways & turn->ways & WAY_HOLD) {
        if (hold_room(&bidder, waiting))
            return true;
        kind->ways &= ~(unsigned)WAY_HOLD;
    }
    return false;
}

const struct job_kind *turn_next_kind(struct submitter *submitter)
{
    for (; submitter->cursor < submitter->line_length; submitter->cursor++) {
        const struct waiting *waiting = &submitter->line[submitter->cursor];

        if (waiting->kind->ways != 0 && waiting->served < waiting->request->count)
            return waiting->kind;
    }
    return NULL;
}

bool turn_take(const struct turn *turn)
{
    struct submitter *submitter = turn->submitter;
    struct rooms rooms = rooms_of(turn);
    const struct job_kind *failed = NULL;

    for (const struct job_kind *kind; (kind = turn_next_kind(submitter)) != NULL;
         submitter->cursor++) {
        struct waiting *waiting = &submitter->line[submitter->cursor];

        if (kind != failed && serve(turn, &rooms, waiting)) {
            waiting->served++;
            return true;
        }
        failed = kind;
    }
    return false;
}
