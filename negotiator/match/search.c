/* search.c - walking each slot class from its best slot down, until no better one can follow. */
#include <math.h>

#include "negotiator/match/future_matches.h"
#include "negotiator/match/merge.h"
#include "negotiator/match/ranking.h"

/* A choice's way through one slot class. */
struct class_walk {
    struct choice *choice;
    struct search_cache *cache;
    struct incumbent *incumbent; /* NULL in an idle slot class */
    const struct ranking *ranking;
    double least_waste;          /* of any idle slot in the slot class */
    const struct amounts *taken; /* from any slot of the slot class; NULL if that varies */
    struct room needed;
    bool skipped_by_clock; /* it passed over slots whose refusals hold only for this cycle */
    bool skips_matches;    /* for a reason that holds only for this query */

    const struct ordered_slot *stop; /* the first slot that was not refused */
    bool stop_is_revisit;
};

/* The most that this slot, or any after it, can score. */
static struct score best_hope(const struct class_walk *walk, const struct ordered_slot *slot)
{
    struct score hope = slot->score;

    if (walk->incumbent == NULL)
        hope.ranks[RANK_WASTE_AVOIDED] = walk->least_waste;
    for (enum rank rank = walk->ranking->end; rank < RANK_COUNT; rank++)
        hope.ranks[rank] = INFINITY;
    return hope;
}

static void note_stop(struct class_walk *walk, const struct ordered_slot *slot, bool is_revisit)
{
    if (walk->stop == NULL) {
        walk->stop = slot;
        walk->stop_is_revisit = is_revisit;
    }
}

static void weigh(struct class_walk *walk, const struct ordered_slot *slot,
                  const struct slot_record *record, const struct amounts *taken)
{
    struct choice *choice = walk->choice;
    struct score score = slot->score;

    walk->cache->cost.scored += walk->ranking->end < RANK_COUNT;
    if (walk->incumbent != NULL) {
        choice_weigh_eviction(choice, record, walk->incumbent);
        return;
    }
    if (walk->ranking->end < RANK_COUNT) {
        struct ad_view view = record_view(record);

        score = score_match(choice->index, record, &view, &choice->query->job, RANK_COUNT);
    }
    choice_weigh_idle(choice, record, taken, score);
}

static bool visit(void *context, const struct ordered_slot *slot, bool is_revisit)
{
    struct class_walk *walk = context;
    const struct slot_record *record = record_of(walk->choice->index, slot->slot);
    const struct amounts *taken;

    if (walk->choice->result == SEARCH_FOUND) {
        struct score hope = best_hope(walk, slot);

        if (!choice_is_improved_by(walk->choice, &hope)) {
            note_stop(walk, slot, is_revisit);
            return false;
        }
    }
    taken = examiner_match(&walk->cache->examiner, slot->slot, AS_IT_IS);
    if (taken != NULL) {
        note_stop(walk, slot, is_revisit);
        weigh(walk, slot, record, taken);
    } else if (walk->cache->examiner.clause_cache.refuses_any_job &&
               !walk->choice->index->rules->merges_dynamic_slots) {
        /* Merges would still need it, as a victim or as the slot that victims return to. */
        vec_push(&walk->cache->refusers, slot->slot);
    }
    return true;
}

static struct bookmark *bookmark_for(struct search_cache *cache, const struct ranking *ranking)
{
    const uint64_t key[] = { examiner_autocluster(&cache->examiner), ranking->serial };
    uint32_t number = search_cache_number(cache, &cache->bookmark_numbers, key, ARRAY_SIZE(key),
                                          sizeof(struct bookmark));
    struct bookmark *bookmark;

    if (number == cache->bookmarks.count)
        vec_push(&cache->bookmarks, (struct bookmark){ 0 });
    bookmark = &cache->bookmarks.items[number];
    if (bookmark->cycle != 0 && bookmark->cycle != cache->index->cycle)
        bookmark->stamp = bookmark->cycle = 0;
    return bookmark;
}

/* A match among the changed slots leaves it where it is, which is further on. */
static void move_bookmark(const struct class_walk *walk, struct bookmark *bookmark)
{
    unsigned reads = walk->cache->examiner.clause_cache.refusal_reads;
    bool was_blank = bookmark->stamp == 0;

    if (walk->skips_matches || (reads & READS_UNREPEATABLE) != 0 ||
        (walk->stop_is_revisit && !was_blank))
        return;
    free((char *)bookmark->at.name);
    bookmark->at.name = NULL;
    if (walk->stop != NULL) {
        bookmark->at = walk->stop->score;
        bookmark->at.name = xstrdup(bookmark->at.name);
    }
    bookmark->stamp = walk->ranking->stamp;
    if (reads != 0)
        bookmark->cycle = walk->cache->index->cycle;
}

static void walk_slot_class(struct class_walk *walk, struct slot_class *slot_class)
{
    struct search_cache *cache = walk->cache;
    struct bookmark *bookmark;

    walk->ranking = ranking_for(cache, slot_class, walk->incumbent,
                                walk->taken != NULL && walk->taken->of[RESOURCE_CPUS] > 0);
    bookmark = bookmark_for(cache, walk->ranking);
    ordering_walk(&walk->ranking->ordering,
                  &(struct ordering_walk){
                      .needed = walk->needed,
                      .resume_at = bookmark->at.name != NULL ? &bookmark->at : NULL,
                      .seen = bookmark->stamp,
                      .visit = visit,
                      .context = walk,
                  });
    walk->skipped_by_clock = bookmark->cycle != 0;
    move_bookmark(walk, bookmark);
    while (cache->refusers.count > 0)
        search_cache_shelve(cache, vec_pop(&cache->refusers));
}

/* NULL if the slot class has nothing for the query's queue. Else any one of its slots. */
static const struct slot_record *begin_walk(struct class_walk *walk, struct choice *choice,
                                            struct slot_class *slot_class)
{
    const struct slot_record *sample;

    if (slot_class->size == 0)
        return NULL;
    sample = record_of(choice->index, slot_class_sample(slot_class));
    *walk = (struct class_walk){ choice, choice->index->cache,
                                 .skips_matches = choice->max_weight < INFINITY };
    walk->needed.of[ROOM_LIGHTNESS] = (float)-choice_weight_bound(choice);
    walk->cache->examiner.clause_cache.refusal_reads = 0;
    return (sample->slot.protocol & choice->query->protocols) != 0 ? sample : NULL;
}

static void need(struct class_walk *walk, const struct amounts *amounts)
{
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        walk->needed.of[i] = (float)amounts->of[i];
}

/* False if the job can take nothing from any slot of the slot class. */
static bool note_demand(struct class_walk *walk, const struct slot_record *sample)
{
    const struct amounts *taken;
    enum common_demand demand;

    if (!record_is_carvable(sample)) {
        need(walk, examiner_floors(&walk->cache->examiner, sample));
        return true;
    }
    demand = examiner_common_demand(&walk->cache->examiner, sample, &taken);

    if (demand != DEMAND_COMMON)
        return demand == DEMAND_VARIES;
    need(walk, taken);
    walk->taken = taken;
    walk->least_waste = -future_matches_lost_at_least(walk->choice->index->rules, taken);
    return !sample->weighs_its_cores ||
           taken->of[RESOURCE_CPUS] <= choice_weight_bound(walk->choice);
}

static void find_idle(struct choice *choice)
{
    struct search_cache *cache = choice->index->cache;
    bool is_lasting = choice->max_weight == INFINITY;

    search_cache_prepare(cache, &choice->query->job);
    vec_foreach (slot_class, &cache->idle_classes) {
        struct class_walk walk;
        const struct slot_record *sample = begin_walk(&walk, choice, *slot_class);

        if (sample == NULL)
            continue;
        if (note_demand(&walk, sample))
            walk_slot_class(&walk, *slot_class);
        is_lasting &= !walk.skipped_by_clock && cache->examiner.clause_cache.refusal_reads == 0;
    }
    if (is_lasting && choice->result == SEARCH_NO_MATCH)
        memo_note_no_idle_slot(cache, choice->query);
}

static bool is_known_to_fail(struct match_index *index, const struct job_query *query)
{
    return memo_finds_no_idle_slot(index->cache, query);
}

/* Whether one clause of PREEMPTION_REQUIREMENTS fails for every slot of this incumbent. */
static bool is_safe_from_priority(const struct choice *choice, const struct slot_record *sample,
                                  const struct incumbent *incumbent)
{
    const struct match_index *index = choice->index;
    const struct ad_view slot = { sample->slot.ad, incumbent->bindings, incumbent->count, NULL };
    bool is_safe = !index->preempts_by_priority || !incumbent->may_lose_by_priority;

    vec_foreach (clause, &index->cache->preemption_clauses) {
        if (is_safe)
            break;
        is_safe = fails_on_bindings_alone(index->ev, clause->term, &slot, &choice->query->job);
    }
    return is_safe;
}

/* Weighs the slot class's slots singly, and notes whether any of them could be evicted. */
static void find_single_eviction(struct choice *choice, struct slot_class *slot_class)
{
    struct class_walk walk;
    const struct slot_record *sample = begin_walk(&walk, choice, slot_class);
    struct incumbent incumbent;

    slot_class->is_safe = true;
    if (sample == NULL)
        return;
    incumbent_describe(choice->query, sample, &incumbent);
    walk.incumbent = &incumbent;
    if (is_safe_from_priority(choice, sample, &incumbent)) {
        if (!sample->may_yield_by_rank)
            return;
        walk.needed.of[ROOM_BY_SLOT_RANK] = 1;
        walk.skips_matches = true;
    }
    slot_class->is_safe = false;
    if (!sample->is_only_merged && note_demand(&walk, sample))
        walk_slot_class(&walk, slot_class);
}

static bool is_exposed(void *context, const struct slot_record *record)
{
    const struct search_cache *cache = context;
    const struct place *place = &cache->places.items[record->slot.id];

    return !place->slot_class->is_safe;
}

static bool visit_for_merge(void *context, const struct ordered_slot *slot, bool is_revisit)
{
    struct class_walk *walk = context;
    struct choice *choice = walk->choice;
    const struct slot_record *parent = record_of(choice->index, slot->slot);
    struct score hope = slot->score;

    (void)is_revisit;
    hope.ranks[RANK_WASTE_AVOIDED] = -merge_evicts_at_least(choice->index, parent, walk->taken);
    for (enum rank rank = walk->ranking->end; rank < RANK_COUNT; rank++)
        hope.ranks[rank] = INFINITY;
    hope.ranks[RANK_BY_SLOT_RANK] = hope.ranks[RANK_PREEMPTION] = INFINITY;
    if (hope.ranks[RANK_WASTE_AVOIDED] > -INFINITY && choice_is_improved_by(choice, &hope) &&
        examiner_match(&walk->cache->examiner, slot->slot, AS_IF_FREE) != NULL) {
        walk->cache->cost.victims += parent->pslot->children.count;
        choice_weigh_merge(choice, parent, is_exposed, walk->cache);
    }
    return true;
}

static void find_merge(struct choice *choice, struct slot_class *slot_class)
{
    struct class_walk walk;
    const struct slot_record *sample = begin_walk(&walk, choice, slot_class);

    if (sample == NULL || !record_is_carvable(sample) || !note_demand(&walk, sample))
        return;
    walk.ranking = ranking_for(walk.cache, slot_class, NULL, false);
    ordering_walk(&walk.ranking->ordering,
                  &(struct ordering_walk){ .visit = visit_for_merge, .context = &walk });
}

static void find_eviction(struct choice *choice)
{
    const struct match_index *index = choice->index;
    bool any_exposed = false;

    search_cache_prepare(index->cache, &choice->query->job);
    vec_foreach (slot_class, &index->cache->busy_classes) {
        find_single_eviction(choice, *slot_class);
        any_exposed |= !(*slot_class)->is_safe;
    }
    if (!index->rules->merges_dynamic_slots || (!any_exposed && !index->has_merged))
        return;
    vec_foreach (slot_class, &index->cache->idle_classes)
        find_merge(choice, *slot_class);
}

const struct searcher cached_searcher = { find_idle, find_eviction, is_known_to_fail };
