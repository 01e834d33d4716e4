#include "t/market/plain.h"

#include "negotiator/market/merge.h"

static void find_idle(struct choice *choice)
{
    vec_foreach (listing, &choice->market->listings)
        choice_try_idle(choice, listing);
}

static void try_alone(struct choice *choice, const struct listing *listing)
{
    struct ad_view slot = listing_view(listing);
    struct incumbent incumbent;

    if (!listing->is_evictable || listing->is_only_merged || listing_is_gone(listing) ||
        (listing->slot.protocol & choice->bid->protocols) == 0 ||
        !both_accept(choice->market, listing, &slot, &choice->bid->job))
        return;
    incumbent_describe(choice->bid, listing, &incumbent);
    choice_weigh_eviction(choice, listing, &incumbent);
}

static bool any_victim(void *context, const struct listing *listing)
{
    (void)context;
    (void)listing;
    return true;
}

static bool would_accept_if_free(const struct choice *choice, const struct listing *listing)
{
    const struct portion *whole = listing_whole(choice->market, listing);
    struct demand demand;

    return listing_is_on_offer(listing) && (listing->slot.protocol & choice->bid->protocols) != 0 &&
           demand_on(choice->market, listing, &whole->view, &choice->bid->job, &demand) &&
           amounts_fit(&demand.taken, &whole->amounts) &&
           both_accept(choice->market, listing, &whole->view, &demand.job);
}

static void find_eviction(struct choice *choice)
{
    vec_foreach (listing, &choice->market->listings) {
        try_alone(choice, listing);
        if (choice->market->policy->merges_dynamic_slots && listing_is_carvable(listing) &&
            would_accept_if_free(choice, listing))
            choice_weigh_merge(choice, listing, any_victim, NULL);
    }
}

void market_use_plain_matcher(struct market *market)
{
    static const struct searcher plain = { find_idle, find_eviction };

    market->searcher = &plain;
}
