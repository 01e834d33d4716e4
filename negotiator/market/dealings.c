/* dealings.c - what a cycle takes and holds, until it ends. */
#include <math.h>

#include "negotiator/market/index.h"

void market_begin(struct market *market, int64_t now, uint64_t seed)
{
    market->cycle++;
    market->seed = seed;
    evaluator_set_time(market->ev, now);
}

void market_end(struct market *market)
{
    vec_foreach (slot, &market->dealt) {
        struct listing *listing = listing_of(market, *slot);

        if (listing->dealings->is_gone || listing->dealings->left != NULL)
            index_note_change(market->index, *slot);
        listing->dealings = NULL;
    }
    market->dealt.count = 0;
    market->has_merged = false;
    arena_reset(&market->arena);
    buf_truncate(&market->complaint, 0);
    index_complain(market->index, &market->complaint);
}

const char *market_complaint(const struct market *market)
{
    return market->complaint.len > 0 ? market->complaint.data : NULL;
}

static struct dealings *dealings_of(struct market *market, slot_id slot)
{
    struct listing *listing = listing_of(market, slot);

    if (listing->dealings == NULL) {
        listing->dealings = arena_alloc(&market->arena, 1, sizeof(*listing->dealings));
        vec_push(&market->dealt, slot);
    }
    return listing->dealings;
}

void market_close(struct market *market, slot_id slot)
{
    dealings_of(market, slot)->is_gone = true;
    index_note_change(market->index, slot);
}

void market_hold(struct market *market, slot_id slot, const struct amounts *room)
{
    amounts_add(&dealings_of(market, slot)->held, room);
}

void market_release(struct market *market, slot_id slot, const struct amounts *room)
{
    struct amounts *held = &dealings_of(market, slot)->held;

    for (size_t i = 0; i < RESOURCES_MAX; i++)
        held->of[i] = fmax(held->of[i] - room->of[i], 0);
}

static void evict(struct market *market, slot_id victim, const struct listing *for_slot)
{
    if (listing_is_carvable(for_slot)) {
        struct dealings *dealings = dealings_of(market, for_slot->slot.id);
        struct amounts freed =
            resources_of_slot(market->ev, for_slot->resources, listing_of(market, victim)->slot.ad);

        amounts_add(&dealings->releasing, &freed);
        dealings->has_victims = market->has_merged = true;
    }
    market_close(market, victim);
}

/* A job that waits for evictions uses what they release first, and leaves the rest free. */
static void carve(struct market *market, const struct listing *listing, const struct amounts *taken,
                  bool waits)
{
    struct dealings *dealings = dealings_of(market, listing->slot.id);
    struct amounts left = *listing_free(listing);

    for (size_t i = 0; i < listing->resources->count; i++) {
        double released = waits ? fmin(dealings->releasing.of[i], taken->of[i]) : 0;

        dealings->releasing.of[i] -= released;
        left.of[i] = fmax(left.of[i] - (taken->of[i] - released), 0);
    }
    if (dealings->left == NULL)
        dealings->left = arena_alloc(&market->arena, 1, sizeof(*dealings->left));
    portion_fill(market, listing, &left, dealings->left);
    index_note_change(market->index, listing->slot.id);
}

void market_take(struct market *market, const struct placement *placement)
{
    const struct listing *listing = listing_of(market, placement->slot);

    for (size_t i = 0; i < placement->victim_count; i++)
        evict(market, placement->victims[i].slot, listing);
    if (listing_is_carvable(listing))
        carve(market, listing, &placement->taken, placement->waits);
    else
        market_close(market, placement->slot);
}

void market_take_pending(struct market *market, const struct ad *job, slot_id slot,
                         struct slot_list victims)
{
    const struct listing *listing;
    struct amounts taken;
    struct ad_view view;

    if (market_slot(market, slot) == NULL)
        return;
    listing = listing_of(market, slot);
    for (size_t i = 0; i < victims.count; i++) {
        if (market_slot(market, victims.ids[i]) != NULL &&
            !listing_is_gone(listing_of(market, victims.ids[i])))
            evict(market, victims.ids[i], listing);
    }
    if (!listing_is_carvable(listing)) {
        market_close(market, slot);
        return;
    }
    view = listing_view(listing);
    listing_seed(market, listing);
    if (!resources_consumed(market->ev, listing->resources, &view, &(struct ad_view){ .ad = job },
                            &taken))
        return;
    carve(market, listing, &taken,
          victims.count > 0 || !amounts_fit(&taken, listing_free(listing)));
}

struct amounts market_free(const struct market *market, slot_id slot)
{
    const struct listing *listing = listing_of(market, slot);

    if (listing_is_carvable(listing))
        return *listing_free(listing);
    if (!listing->is_idle || listing_is_gone(listing))
        return (struct amounts){ 0 };
    return resources_of_slot(market->ev, listing->resources, listing->slot.ad);
}

struct ad_view market_view(const struct market *market, slot_id slot)
{
    return listing_view(listing_of(market, slot));
}
