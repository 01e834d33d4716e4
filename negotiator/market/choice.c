#include "negotiator/market/choice.h"

#include <math.h>

#include "negotiator/market/future.h"

static bool needs_held_room(const struct listing *listing, const struct amounts *taken,
                            const struct amounts *available)
{
    for (size_t i = 0; listing->dealings != NULL && i < listing->resources->count; i++) {
        double held = listing->dealings->held.of[i];

        if (held > 0 && taken->of[i] > 0 && taken->of[i] > available->of[i] - held)
            return true;
    }
    return false;
}

static enum search_result judge(const struct choice *choice, const struct placement *placement,
                                const struct amounts *available)
{
    const struct bid *bid = choice->bid;

    if (placement->weight > choice_weight_bound(choice))
        return SEARCH_TOO_HEAVY;
    if (needs_held_room(listing_of(choice->market, placement->slot), &placement->taken,
                        available) &&
        (bid->may_use_held == NULL || !bid->may_use_held(bid->context, placement->slot)))
        return SEARCH_HELD;
    if (bid->allows != NULL && !bid->allows(bid->context, placement))
        return SEARCH_REFUSED;
    return SEARCH_FOUND;
}

void choice_weigh(struct choice *choice, const struct placement *placement,
                  const struct score *score, const struct amounts *available)
{
    victimvec *victims = &choice->market->victims;
    enum search_result result;

    if (!choice_is_improved_by(choice, score))
        return;
    result = judge(choice, placement, available);
    if (result < choice->result)
        choice->result = result;
    if (result != SEARCH_FOUND)
        return;
    choice->score = *score;
    *choice->best = *placement;
    victims->count = 0;
    for (size_t i = 0; i < placement->victim_count; i++)
        vec_push(victims, placement->victims[i]);
    choice->best->victims = victims->items;
}

bool demand_on(const struct market *market, const struct listing *listing,
               const struct ad_view *slot, const struct ad_view *job, struct demand *demand)
{
    const struct resource_list *resources = listing->resources;

    demand->job = *job;
    if (!listing_is_carvable(listing)) {
        demand->taken = (struct amounts){ 0 };
        return true;
    }
    listing_seed(market, listing);
    if (!resources_consumed(market->ev, resources, slot, job, &demand->taken))
        return false;
    if (listing->consumed == 0)
        return true;
    for (size_t i = 0; i < job->count; i++)
        demand->bindings[i] = job->bindings[i];
    demand->job.bindings = demand->bindings;
    for (size_t i = 0; i < resources->count; i++) {
        if ((listing->consumed & 1U << i) != 0) {
            demand->bindings[demand->job.count++] =
                (struct ad_binding){ resources->items[i].request,
                                     value_of_amount(demand->taken.of[i]) };
        }
    }
    return true;
}

bool requests_are_sound(const struct market *market, const struct ad_view *job)
{
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        struct ad_attr request;
        double amount;

        if (!ad_find(job->ad, market->standard_resources->items[i].request, &request) ||
            !request.is_constant)
            continue;
        if (!value_to_amount(request.constant, &amount) || (i == RESOURCE_CPUS && amount == 0))
            return false;
    }
    return true;
}

struct ad_key requirements_key(const struct market *market, const struct listing *listing)
{
    return market->keys[listing->has_stand_in ? ATTR_NEGOTIATOR_REQUIREMENTS : ATTR_REQUIREMENTS];
}

bool both_accept(const struct market *market, const struct listing *listing,
                 const struct ad_view *slot, const struct ad_view *job)
{
    listing_seed(market, listing);
    return value_is_true(eval_key(market->ev, market->keys[ATTR_REQUIREMENTS], job, slot)) &&
           value_is_true(eval_key(market->ev, requirements_key(market, listing), slot, job));
}

static double number_or(struct value value, double otherwise)
{
    double number;

    return value_to_real(value, &number) && !isnan(number) ? number : otherwise;
}

double rank_by(const struct market *market, const struct expr *rank, const struct ad_view *slot,
               const struct ad_view *job)
{
    if (rank == NULL)
        return -INFINITY;
    return number_or(eval_term(market->ev, expr_term(rank), slot, job), -INFINITY);
}

struct score score_match(const struct market *market, const struct listing *listing,
                         const struct ad_view *slot, const struct ad_view *job, enum rank end)
{
    const struct market_policy *policy = market->policy;
    struct score score = { .name = listing->slot.name };

    listing_seed(market, listing);
    if (end > RANK_PRE_JOB)
        score.ranks[RANK_PRE_JOB] = rank_by(market, policy->pre_job_rank, slot, job);
    if (end > RANK_JOB && !policy->ignores_job_ranks)
        score.ranks[RANK_JOB] =
            number_or(eval_key(market->ev, market->keys[ATTR_RANK], job, slot), 0);
    if (end > RANK_POST_JOB)
        score.ranks[RANK_POST_JOB] = rank_by(market, policy->post_job_rank, slot, job);
    return score;
}

void choice_weigh_idle(struct choice *choice, const struct listing *listing,
                       const struct amounts *taken, struct score score)
{
    const struct market *market = choice->market;
    const struct amounts available = market_free(market, listing->slot.id);
    struct placement placement = { listing->slot.id, listing->slot.weight, .taken = available };

    if (listing_is_carvable(listing)) {
        placement.taken = *taken;
        placement.weight = carving_cost(market, listing, &available, taken);
    }
    score.ranks[RANK_THRIFT] = -future_matches_lost(market->policy, &available, &placement.taken);
    choice_weigh(choice, &placement, &score, &available);
}

void choice_try_idle(struct choice *choice, const struct listing *listing)
{
    const struct market *market = choice->market;
    const struct ad_view *job = &choice->bid->job;
    struct ad_view slot = listing_view(listing);
    struct demand demand;

    if (!listing_is_on_offer(listing) || (listing->slot.protocol & choice->bid->protocols) == 0 ||
        !demand_on(market, listing, &slot, job, &demand))
        return;
    if (listing_is_carvable(listing) && !amounts_fit(&demand.taken, listing_free(listing)))
        return;
    if (both_accept(market, listing, &slot, &demand.job)) {
        choice_weigh_idle(choice, listing, &demand.taken,
                          score_match(market, listing, &slot, job, RANK_COUNT));
    }
}

static enum search_result search(struct market *market, const struct bid *bid, double max_weight,
                                 void (*find)(struct choice *), struct placement *best)
{
    struct choice choice = { market, bid, max_weight, SEARCH_NO_MATCH, .best = best };

    find(&choice);
    return choice.result;
}

/* The bound seldom matters, and a search without it can use all that earlier ones have learnt. */
static enum search_result search_within_bound(struct market *market, const struct bid *bid,
                                              void (*find)(struct choice *), struct placement *best)
{
    const struct choice bounded = { .max_weight = bid->max_weight };
    enum search_result result;

    if (!requests_are_sound(market, &bid->job))
        return SEARCH_NO_MATCH;
    result = search(market, bid, INFINITY, find, best);
    if (result != SEARCH_FOUND || best->weight <= choice_weight_bound(&bounded))
        return result;
    result = search(market, bid, bid->max_weight, find, best);
    return result == SEARCH_FOUND ? SEARCH_FOUND : SEARCH_TOO_HEAVY;
}

enum search_result market_find(struct market *market, const struct bid *bid, struct placement *best)
{
    return search_within_bound(market, bid, market->searcher->find_idle, best);
}

enum search_result market_find_eviction(struct market *market, const struct bid *bid,
                                        struct placement *best)
{
    if (market->evictable_count == 0 && !market->has_merged)
        return SEARCH_NO_MATCH;
    return search_within_bound(market, bid, market->searcher->find_eviction, best);
}

enum search_result market_try(struct market *market, const struct bid *bid, slot_id slot,
                              struct placement *placement)
{
    struct choice choice = { market, bid, INFINITY, SEARCH_NO_MATCH, .best = placement };

    if (market_slot(market, slot) != NULL && requests_are_sound(market, &bid->job))
        choice_try_idle(&choice, listing_of(market, slot));
    choice.max_weight = bid->max_weight;
    if (choice.result == SEARCH_FOUND && placement->weight > choice_weight_bound(&choice))
        return SEARCH_TOO_HEAVY;
    return choice.result;
}
