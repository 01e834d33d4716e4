/* search.c - walking each stall from its best slot down, until no better placement can follow. */
#include <math.h>

#include "negotiator/market/future.h"
#include "negotiator/market/merge.h"
#include "negotiator/market/ranking.h"

/* A choice's way through one stall. */
struct tour {
    struct choice *choice;
    struct index *index;
    struct incumbent *incumbent; /* NULL in an idle stall */
    const struct ranking *ranking;
    double best_thrift;          /* of any idle slot in the stall */
    const struct amounts *taken; /* from any slot of the stall; NULL if that varies */
    struct room needed;
    bool skips_matches; /* for a reason that holds only for this bid */

    const struct ordered_slot *stop; /* the first slot that was not refused */
    bool stop_is_revisit;
};

/* The most that this slot, or any after it, can score. */
static struct score best_hope(const struct tour *tour, const struct ordered_slot *slot)
{
    struct score hope = slot->score;

    if (tour->incumbent == NULL)
        hope.ranks[RANK_THRIFT] = tour->best_thrift;
    for (enum rank rank = tour->ranking->end; rank < RANK_COUNT; rank++)
        hope.ranks[rank] = INFINITY;
    return hope;
}

static void note_stop(struct tour *tour, const struct ordered_slot *slot, bool is_revisit)
{
    if (tour->stop == NULL) {
        tour->stop = slot;
        tour->stop_is_revisit = is_revisit;
    }
}

static void weigh(struct tour *tour, const struct ordered_slot *slot, const struct listing *listing,
                  const struct amounts *taken)
{
    struct choice *choice = tour->choice;
    struct score score = slot->score;

    tour->index->toil.scored += tour->ranking->end < RANK_COUNT;
    if (tour->incumbent != NULL) {
        choice_weigh_eviction(choice, listing, tour->incumbent);
        return;
    }
    if (tour->ranking->end < RANK_COUNT) {
        struct ad_view view = listing_view(listing);

        score = score_match(choice->market, listing, &view, &choice->bid->job, RANK_COUNT);
    }
    choice_weigh_idle(choice, listing, taken, score);
}

static bool visit(void *context, const struct ordered_slot *slot, bool is_revisit)
{
    struct tour *tour = context;
    const struct listing *listing = listing_of(tour->choice->market, slot->slot);
    const struct amounts *taken;

    if (tour->choice->result == SEARCH_FOUND) {
        struct score hope = best_hope(tour, slot);

        if (!choice_is_improved_by(tour->choice, &hope)) {
            note_stop(tour, slot, is_revisit);
            return false;
        }
    }
    taken = examiner_match(&tour->index->examiner, slot->slot, AS_IT_IS);
    if (taken != NULL) {
        note_stop(tour, slot, is_revisit);
        weigh(tour, slot, listing, taken);
    } else if (tour->index->examiner.verdicts.refuses_any_job &&
               !tour->choice->market->policy->merges_dynamic_slots) {
        /* Merges would still need it, as a victim or as the slot that victims return to. */
        vec_push(&tour->index->refusers, slot->slot);
    }
    return true;
}

static struct bookmark *bookmark_for(struct index *index, const struct ranking *ranking)
{
    const uint64_t key[] = { examiner_shape(&index->examiner), ranking->serial };
    uint32_t number = index_number(index, &index->bookmark_numbers, key, ARRAY_SIZE(key),
                                   sizeof(struct bookmark));
    struct bookmark *bookmark;

    if (number == index->bookmarks.count)
        vec_push(&index->bookmarks, (struct bookmark){ 0 });
    bookmark = &index->bookmarks.items[number];
    if (bookmark->cycle != 0 && bookmark->cycle != index->market->cycle)
        bookmark->stamp = bookmark->cycle = 0;
    return bookmark;
}

/* A match among the changed slots leaves it where it is, which is further on. */
static void move_bookmark(const struct tour *tour, struct bookmark *bookmark)
{
    unsigned reads = tour->index->examiner.verdicts.refusal_reads;
    bool was_blank = bookmark->stamp == 0;

    if (tour->skips_matches || (reads & READS_UNREPEATABLE) != 0 ||
        (tour->stop_is_revisit && !was_blank))
        return;
    free((char *)bookmark->at.name);
    bookmark->at.name = NULL;
    if (tour->stop != NULL) {
        bookmark->at = tour->stop->score;
        bookmark->at.name = xstrdup(bookmark->at.name);
    }
    bookmark->stamp = tour->ranking->stamp;
    if (reads != 0)
        bookmark->cycle = tour->index->market->cycle;
}

static void walk_stall(struct tour *tour, struct stall *stall)
{
    struct index *index = tour->index;
    struct bookmark *bookmark;

    tour->ranking = ranking_for(index, stall, tour->incumbent,
                                tour->taken != NULL && tour->taken->of[RESOURCE_CPUS] > 0);
    bookmark = bookmark_for(index, tour->ranking);
    ordering_walk(&tour->ranking->ordering,
                  &(struct walk){
                      .needed = tour->needed,
                      .resume_at = bookmark->at.name != NULL ? &bookmark->at : NULL,
                      .seen = bookmark->stamp,
                      .visit = visit,
                      .context = tour,
                  });
    move_bookmark(tour, bookmark);
    while (index->refusers.count > 0)
        index_shelve(index, vec_pop(&index->refusers));
}

/* NULL if the stall has nothing for the bid's queue. Else any one of its slots. */
static const struct listing *begin_tour(struct tour *tour, struct choice *choice,
                                        struct stall *stall)
{
    const struct listing *sample;

    if (stall->size == 0)
        return NULL;
    sample = listing_of(choice->market, stall_sample(stall));
    *tour = (struct tour){ choice, choice->market->index,
                           .skips_matches = choice->max_weight < INFINITY };
    tour->needed.of[ROOM_LIGHTNESS] = (float)-choice_weight_bound(choice);
    tour->index->examiner.verdicts.refusal_reads = 0;
    return (sample->slot.protocol & choice->bid->protocols) != 0 ? sample : NULL;
}

static void need(struct tour *tour, const struct amounts *amounts)
{
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        tour->needed.of[i] = (float)amounts->of[i];
}

/* False if the job can take nothing from any slot of the stall. */
static bool note_demand(struct tour *tour, const struct listing *sample)
{
    const struct amounts *taken;
    enum common_demand demand;

    if (!listing_is_carvable(sample)) {
        need(tour, examiner_floors(&tour->index->examiner, sample));
        return true;
    }
    demand = examiner_common_demand(&tour->index->examiner, sample, &taken);

    if (demand != DEMAND_COMMON)
        return demand == DEMAND_VARIES;
    need(tour, taken);
    tour->taken = taken;
    tour->best_thrift = -future_matches_lost_at_least(tour->choice->market->policy, taken);
    return !sample->weighs_its_cores ||
           taken->of[RESOURCE_CPUS] <= choice_weight_bound(tour->choice);
}

static void find_idle(struct choice *choice)
{
    struct index *index = choice->market->index;

    index_prepare(index, &choice->bid->job);
    vec_foreach (stall, &index->idle_stalls) {
        struct tour tour;
        const struct listing *sample = begin_tour(&tour, choice, *stall);

        if (sample != NULL && note_demand(&tour, sample))
            walk_stall(&tour, *stall);
    }
}

/* Whether one clause of PREEMPTION_REQUIREMENTS fails for every slot of this incumbent. */
static bool is_safe_from_priority(const struct choice *choice, const struct listing *sample,
                                  const struct incumbent *incumbent)
{
    const struct market *market = choice->market;
    const struct ad_view slot = { sample->slot.ad, incumbent->bindings, incumbent->count };
    bool is_safe = !market->preempts_by_priority || !incumbent->may_lose_by_priority;

    vec_foreach (clause, &market->index->preemption_clauses) {
        if (is_safe)
            break;
        is_safe = fails_on_bindings_alone(market->ev, clause->term, &slot, &choice->bid->job);
    }
    return is_safe;
}

/* Weighs the stall's slots singly, and notes whether any of them could be evicted. */
static void find_single_eviction(struct choice *choice, struct stall *stall)
{
    struct tour tour;
    const struct listing *sample = begin_tour(&tour, choice, stall);
    struct incumbent incumbent;

    stall->is_safe = true;
    if (sample == NULL)
        return;
    incumbent_describe(choice->bid, sample, &incumbent);
    tour.incumbent = &incumbent;
    if (is_safe_from_priority(choice, sample, &incumbent)) {
        if (!sample->may_yield_by_rank)
            return;
        tour.needed.of[ROOM_BY_SLOT_RANK] = 1;
        tour.skips_matches = true;
    }
    stall->is_safe = false;
    if (!sample->is_only_merged && note_demand(&tour, sample))
        walk_stall(&tour, stall);
}

static bool is_exposed(void *context, const struct listing *listing)
{
    const struct index *index = context;
    const struct place *place = &index->places.items[listing->slot.id];

    return !place->stall->is_safe;
}

static bool visit_for_merge(void *context, const struct ordered_slot *slot, bool is_revisit)
{
    struct tour *tour = context;
    struct choice *choice = tour->choice;
    const struct listing *parent = listing_of(choice->market, slot->slot);
    struct score hope = slot->score;

    (void)is_revisit;
    hope.ranks[RANK_THRIFT] = -merge_evicts_at_least(choice->market, parent, tour->taken);
    for (enum rank rank = tour->ranking->end; rank < RANK_COUNT; rank++)
        hope.ranks[rank] = INFINITY;
    hope.ranks[RANK_BY_SLOT_RANK] = hope.ranks[RANK_PREEMPTION] = INFINITY;
    if (hope.ranks[RANK_THRIFT] > -INFINITY && choice_is_improved_by(choice, &hope) &&
        examiner_match(&tour->index->examiner, slot->slot, AS_IF_FREE) != NULL) {
        tour->index->toil.victims += parent->machine->children.count;
        choice_weigh_merge(choice, parent, is_exposed, tour->index);
    }
    return true;
}

static void find_merge(struct choice *choice, struct stall *stall)
{
    struct tour tour;
    const struct listing *sample = begin_tour(&tour, choice, stall);

    if (sample == NULL || !listing_is_carvable(sample) || !note_demand(&tour, sample))
        return;
    tour.ranking = ranking_for(tour.index, stall, NULL, false);
    ordering_walk(&tour.ranking->ordering,
                  &(struct walk){ .visit = visit_for_merge, .context = &tour });
}

static void find_eviction(struct choice *choice)
{
    const struct market *market = choice->market;
    bool any_exposed = false;

    index_prepare(market->index, &choice->bid->job);
    vec_foreach (stall, &market->index->busy_stalls) {
        find_single_eviction(choice, *stall);
        any_exposed |= !(*stall)->is_safe;
    }
    if (!market->policy->merges_dynamic_slots || (!any_exposed && !market->has_merged))
        return;
    vec_foreach (stall, &market->index->idle_stalls)
        find_merge(choice, *stall);
}

const struct searcher indexed_searcher = { find_idle, find_eviction };
