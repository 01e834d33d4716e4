#include "t/market/plain.h"

#include "negotiator/market/eviction.h"

static void find_idle(struct choice *choice)
{
    vec_foreach (listing, &choice->market->listings)
        choice_try_idle(choice, listing);
}

static bool any_victim(void *context, const struct listing *listing)
{
    (void)context;
    (void)listing;
    return true;
}

static void find_eviction(struct choice *choice)
{
    vec_foreach (listing, &choice->market->listings) {
        choice_try_eviction(choice, listing);
        if (choice->market->policy->merges_dynamic_slots && listing_is_carvable(listing))
            choice_try_merge(choice, listing, any_victim, NULL);
    }
}

void market_use_plain_matcher(struct market *market)
{
    static const struct searcher plain = { find_idle, find_eviction };

    market->searcher = &plain;
}
