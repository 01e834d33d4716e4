#include "negotiator/market/eviction.h"

#include <math.h>

void incumbent_describe(const struct bid *bid, const struct listing *listing,
                        struct incumbent *incumbent)
{
    incumbent->count = 0;
    if (bid->describe_holder != NULL)
        incumbent->count = bid->describe_holder(bid->context, &listing->slot, incumbent->bindings);
    incumbent->may_lose_by_priority =
        !bid->rank_only &&
        (bid->submitter == NULL || strcmp(bid->submitter, listing->slot.incumbent) != 0);
}

struct ad_view incumbent_view(const struct market *market, struct incumbent *incumbent,
                              const struct listing *listing)
{
    struct ad_view view = { listing->slot.ad, incumbent->bindings, incumbent->count };

    if (listing->lacks_weight)
        incumbent->bindings[view.count++] = listing->weight;
    if (listing->is_leaving && !isnan(listing->current_rank)) {
        incumbent->bindings[view.count++] =
            (struct ad_binding){ market->keys[ATTR_CURRENT_RANK],
                                 value_real(listing->current_rank) };
    }
    return view;
}

/* NAN if it is no number, so that it is neither above nor equal to the current rank. */
static double slot_rank(const struct market *market, const struct listing *listing,
                        const struct ad_view *slot, const struct ad_view *job)
{
    double rank = NAN;

    listing_seed(market, listing);
    value_to_real(eval_key(market->ev, market->keys[ATTR_RANK], slot, job), &rank);
    return rank;
}

struct score score_eviction(const struct market *market, const struct listing *listing,
                            const struct ad_view *slot, const struct ad_view *job, enum rank end)
{
    struct score score = score_match(market, listing, slot, job, end);

    if (market->policy->merges_dynamic_slots)
        score.ranks[RANK_THRIFT] = -listing->slot.weight;
    if (end == RANK_COUNT) {
        score.ranks[RANK_BY_SLOT_RANK] =
            slot_rank(market, listing, slot, job) > listing->current_rank;
        score.ranks[RANK_PREEMPTION] = rank_by(market, market->policy->preemption_rank, slot, job);
    }
    return score;
}

bool find_grounds(const struct choice *choice, const struct listing *listing,
                  struct incumbent *incumbent, struct victim *victim)
{
    const struct market *market = choice->market;
    const struct ad_view *job = &choice->bid->job;
    struct ad_view slot = incumbent_view(market, incumbent, listing);
    double rank = slot_rank(market, listing, &slot, job);

    *victim = (struct victim){ listing->slot.id, EVICT_BY_RANK };
    if (rank > listing->current_rank)
        return true;
    victim->kind = EVICT_BY_PRIORITY;
    return rank == listing->current_rank && market->preempts_by_priority &&
           incumbent->may_lose_by_priority &&
           value_is_true(eval_term(market->ev, expr_term(market->policy->preemption_requirements),
                                   &slot, job));
}

void choice_weigh_eviction(struct choice *choice, const struct listing *listing,
                           struct incumbent *incumbent)
{
    const struct market *market = choice->market;
    struct placement placement;
    struct victim victim;
    struct ad_view slot;
    struct score score;

    if (!find_grounds(choice, listing, incumbent, &victim))
        return;
    slot = incumbent_view(market, incumbent, listing);
    score = score_eviction(market, listing, &slot, &choice->bid->job, RANK_COUNT);
    placement = (struct placement){
        .slot = listing->slot.id,
        .weight = listing->slot.weight,
        .taken = resources_of_slot(market->ev, listing->resources, listing->slot.ad),
        .waits = true,
        .victims = &victim,
        .victim_count = 1,
    };
    choice_weigh(choice, &placement, &score, &placement.taken);
}
