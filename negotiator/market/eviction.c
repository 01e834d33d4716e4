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

/* False if the slot's job may not be evicted for this bid. */
static bool find_grounds(const struct choice *choice, const struct listing *listing,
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

static bool bid_lets_go(const struct bid *bid, struct victim victim, const struct victim *chosen,
                        size_t count)
{
    return bid->may_evict == NULL || bid->may_evict(bid->context, victim, chosen, count);
}

void choice_weigh_eviction(struct choice *choice, const struct listing *listing,
                           struct incumbent *incumbent)
{
    const struct market *market = choice->market;
    struct placement placement;
    struct victim victim;
    struct ad_view slot;
    struct score score;

    if (!find_grounds(choice, listing, incumbent, &victim) ||
        !bid_lets_go(choice->bid, victim, NULL, 0))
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

void choice_try_eviction(struct choice *choice, const struct listing *listing)
{
    struct ad_view slot = listing_view(listing);
    struct incumbent incumbent;

    if (!listing_is_up_for_eviction(listing) ||
        (listing->slot.protocol & choice->bid->protocols) == 0 ||
        !both_accept(choice->market, listing, &slot, &choice->bid->job))
        return;
    incumbent_describe(choice->bid, listing, &incumbent);
    choice_weigh_eviction(choice, listing, &incumbent);
}

/* A dynamic slot that could be evicted for a merge. */
struct prospect {
    const struct listing *listing;
    struct victim victim;
    double preemption_rank;
};

struct merge {
    struct choice *choice;
    const struct listing *parent;
    VEC(struct prospect) prospects; /* once victims are chosen, theirs are the first */
    victimvec victims;
    struct portion freed; /* the parent once the victims have gone */
    struct demand demand;
};

/* The order in which they are evicted. */
static int compare_prospects(const void *left, const void *right)
{
    const struct prospect *a = left, *b = right;

    if (a->listing->current_rank != b->listing->current_rank)
        return COMPARE(a->listing->current_rank, b->listing->current_rank);
    if (a->preemption_rank != b->preemption_rank)
        return COMPARE(b->preemption_rank, a->preemption_rank);
    return strcmp(a->listing->slot.name, b->listing->slot.name);
}

static void gather_prospects(struct merge *merge, victim_filter *filter, void *context)
{
    const struct market *market = merge->choice->market;
    const struct bid *bid = merge->choice->bid;

    vec_foreach (child, &merge->parent->machine->children) {
        struct prospect prospect = { .listing = listing_of(market, *child) };
        const struct listing *listing = prospect.listing;
        struct incumbent incumbent;
        struct ad_view slot;

        if (!listing->is_evictable || listing->is_leaving || listing_is_gone(listing) ||
            !filter(context, listing))
            continue;
        incumbent_describe(bid, listing, &incumbent);
        if (!find_grounds(merge->choice, listing, &incumbent, &prospect.victim))
            continue;
        slot = incumbent_view(market, &incumbent, listing);
        prospect.preemption_rank =
            rank_by(market, market->policy->preemption_rank, &slot, &bid->job);
        vec_push(&merge->prospects, prospect);
    }
    vec_sort(&merge->prospects, compare_prospects);
}

static bool matches_with(struct merge *merge, const struct amounts *available)
{
    const struct market *market = merge->choice->market;

    portion_fill(market, merge->parent, available, &merge->freed);
    return demand_on(market, merge->parent, &merge->freed.view, &merge->choice->bid->job,
                     &merge->demand) &&
           amounts_fit(&merge->demand.taken, available) &&
           both_accept(market, merge->parent, &merge->freed.view, &merge->demand.job);
}

static struct amounts freed_by(const struct merge *merge, const struct prospect *prospect)
{
    return resources_of_slot(merge->choice->market->ev, merge->parent->resources,
                             prospect->listing->slot.ad);
}

/* Adds victims, and what they free, until the job matches. False if it never does. */
static bool choose_victims(struct merge *merge, struct amounts *available)
{
    vec_foreach (prospect, &merge->prospects) {
        struct amounts freed;

        if (!bid_lets_go(merge->choice->bid, prospect->victim, merge->victims.items,
                         merge->victims.count))
            continue;
        freed = freed_by(merge, prospect);
        amounts_add(available, &freed);
        merge->prospects.items[merge->victims.count] = *prospect;
        vec_push(&merge->victims, prospect->victim);
        if (matches_with(merge, available))
            return true;
    }
    return false;
}

/* A large victim may have made smaller ones before it needless. */
static void spare_victims(struct merge *merge, struct amounts *available)
{
    for (size_t i = merge->victims.count - 1; i-- > 0;) {
        struct amounts freed = freed_by(merge, &merge->prospects.items[i]);
        struct amounts without = *available;

        amounts_subtract(&without, &freed);
        if (!matches_with(merge, &without))
            continue;
        *available = without;
        merge->victims.count--;
        for (size_t later = i; later < merge->victims.count; later++) {
            merge->prospects.items[later] = merge->prospects.items[later + 1];
            merge->victims.items[later] = merge->victims.items[later + 1];
        }
    }
    matches_with(merge, available);
}

/* The ranks of preemption are those of the victim that is least welcome. */
static void weigh_merge(struct merge *merge)
{
    const struct market *market = merge->choice->market;
    const struct amounts *available = &merge->freed.amounts;
    struct score score = score_match(market, merge->parent, &merge->freed.view,
                                     &merge->choice->bid->job, RANK_COUNT);
    struct placement placement = {
        .slot = merge->parent->slot.id,
        .weight = carving_cost(market, merge->parent, available, &merge->demand.taken),
        .taken = merge->demand.taken,
        .waits = true,
        .victims = merge->victims.items,
        .victim_count = merge->victims.count,
    };

    score.ranks[RANK_BY_SLOT_RANK] = 1;
    score.ranks[RANK_PREEMPTION] = INFINITY;
    for (size_t i = 0; i < merge->victims.count; i++) {
        const struct prospect *prospect = &merge->prospects.items[i];

        score.ranks[RANK_THRIFT] -= prospect->listing->slot.weight;
        if (prospect->victim.kind != EVICT_BY_RANK)
            score.ranks[RANK_BY_SLOT_RANK] = 0;
        score.ranks[RANK_PREEMPTION] =
            fmin(score.ranks[RANK_PREEMPTION], prospect->preemption_rank);
    }
    choice_weigh(merge->choice, &placement, &score, available);
}

void choice_try_merge(struct choice *choice, const struct listing *parent, victim_filter *filter,
                      void *context)
{
    static const struct amounts nothing;
    struct merge merge = { .choice = choice, .parent = parent };
    struct amounts available = *listing_free(parent);

    if (!listing_is_on_offer(parent) || (parent->slot.protocol & choice->bid->protocols) == 0)
        return;
    if (parent->dealings != NULL)
        amounts_add(&available, &parent->dealings->releasing);
    if (matches_with(&merge, &available)) {
        /* Evictions for other jobs make room enough; or else the slot matches while idle. */
        if (parent->dealings != NULL && !amounts_fit(&parent->dealings->releasing, &nothing))
            weigh_merge(&merge);
        return;
    }
    gather_prospects(&merge, filter, context);
    if (choose_victims(&merge, &available)) {
        spare_victims(&merge, &available);
        weigh_merge(&merge);
    }
    vec_free(&merge.prospects);
    vec_free(&merge.victims);
}
