/* mismatch.c - whether slots would take a job if they were free, and so why it has none. */
#include "negotiator/market/index.h"

/* In one cycle. Past it, jobs are told only that the slots which would take them are busy. */
enum {
    FRAGMENT_LOOKS_MAX = 10000000
};

bool market_would_accept(struct market *market, const struct bid *bid, slot_id slot,
                         struct placement *placement)
{
    const struct listing *listing = listing_of(market, slot);
    const struct amounts *taken;

    if (!listing_is_carvable(listing) || !listing_is_on_offer(listing) ||
        (listing->slot.protocol & bid->protocols) == 0 || !requests_are_sound(market, &bid->job))
        return false;
    index_prepare(market->index, &bid->job);
    taken = examiner_match(&market->index->examiner, slot, AS_IF_FREE);
    if (taken == NULL)
        return false;
    *placement = (struct placement){
        .slot = slot,
        .weight = carving_cost(market, listing, &listing_whole(market, listing)->amounts, taken),
        .taken = *taken,
    };
    return true;
}

bool market_would_suit(struct market *market, const struct bid *bid, slot_id slot)
{
    const struct listing *listing = listing_of(market, slot);
    struct ad_view view =
        listing_is_carvable(listing) ? listing_whole(market, listing)->view : listing_view(listing);

    listing_seed(market, listing);
    return (listing->slot.protocol & bid->protocols) != 0 &&
           value_is_true(eval_key(market->ev, market->keys[ATTR_REQUIREMENTS], &bid->job, &view));
}

struct slot_list market_whole_slots(const struct market *market)
{
    const slotvec *whole = &market->rosters[ROSTER_WHOLE];

    return (struct slot_list){ whole->items, whole->count };
}

/* Judged with no slot, so a request that depends on one passes. */
static bool read_requests(const struct market *market, const struct ad_view *job, double *cores)
{
    *cores = 1;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        struct value request =
            eval_key(market->ev, market->standard_resources->items[i].request, job, NULL);
        double other;

        if (request.type != VALUE_UNDEFINED &&
            !value_to_amount(request, i == RESOURCE_CPUS ? cores : &other))
            return false;
    }
    return requests_are_sound(market, job);
}

static void gather_fragments(struct index *index)
{
    const struct market *market = index->market;

    if (index->fragments_cycle != market->cycle)
        index->fragment_looks = 0;
    index->fragments_cycle = market->cycle;
    index->fragments_changes = index->changes;
    index->fragments.count = 0;
    vec_foreach (slot, &market->rosters[ROSTER_OPEN]) {
        const struct listing *listing = listing_of(market, *slot);
        double cores = listing_is_carvable(listing) ? listing_free(listing)->of[RESOURCE_CPUS] : 0;

        if (cores > 0 && !listing_is_gone(listing))
            vec_push(&index->fragments, (struct fragment){ *slot, listing->slot.protocol, cores });
    }
}

static bool is_fragmented(struct index *index, unsigned protocols, double cores)
{
    double found = 0;

    if (index->fragments_cycle != index->market->cycle ||
        index->fragments_changes != index->changes)
        gather_fragments(index);
    vec_foreach (fragment, &index->fragments) {
        if (index->fragment_looks++ >= FRAGMENT_LOOKS_MAX)
            return false;
        if ((fragment->protocol & protocols) != 0 &&
            examiner_match(&index->examiner, fragment->slot, AS_IF_FREE) != NULL &&
            (found += fragment->cores) >= cores)
            return true;
    }
    return false;
}

static enum mismatch diagnose(struct index *index, unsigned protocols, double cores)
{
    bool any_accepts = false, any_is_claimable = false;

    if (is_fragmented(index, protocols, cores))
        return MISMATCH_FRAGMENTED;
    vec_foreach (slot, &index->market->rosters[ROSTER_WHOLE]) {
        bool is_claimable = (listing_of(index->market, *slot)->slot.protocol & protocols) != 0;
        bool accepts = examiner_match(&index->examiner, *slot, AS_IF_FREE) != NULL;

        if (accepts && is_claimable)
            return MISMATCH_BUSY;
        any_accepts |= accepts;
        any_is_claimable |= is_claimable;
    }
    if (any_accepts || (!any_is_claimable && index->market->rosters[ROSTER_WHOLE].count > 0))
        return MISMATCH_PROTOCOL;
    return MISMATCH_REJECTED;
}

static struct diagnosis *diagnosis_for(struct index *index, unsigned protocols, double cores)
{
    const uint64_t key[] = { examiner_shape(&index->examiner), protocols,
                             (uint64_t)value_real(cores).integer };
    uint32_t number = index_number(index, &index->diagnosis_numbers, key, ARRAY_SIZE(key),
                                   sizeof(struct diagnosis));

    if (number == index->diagnoses.count)
        vec_push(&index->diagnoses, (struct diagnosis){ 0 });
    return &index->diagnoses.items[number];
}

enum mismatch market_mismatch(struct market *market, const struct bid *bid)
{
    struct index *index = market->index;
    unsigned *reads = &index->examiner.verdicts.refusal_reads;
    struct diagnosis *known;
    double cores;

    if (!read_requests(market, &bid->job, &cores))
        return MISMATCH_BAD_REQUEST;
    index_prepare(index, &bid->job);
    known = diagnosis_for(index, bid->protocols, cores);
    /* A cycle only takes, so of all answers only fragmentation can end before it does. */
    if (known->cycle == market->cycle &&
        (known->mismatch != MISMATCH_FRAGMENTED || known->changes == index->changes))
        return known->mismatch;
    *reads = 0;
    known->mismatch = diagnose(index, bid->protocols, cores);
    known->cycle = (*reads & READS_UNREPEATABLE) == 0 ? market->cycle : 0;
    known->changes = index->changes;
    return known->mismatch;
}
