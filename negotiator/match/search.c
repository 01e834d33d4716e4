/* search.c - the searcher that uses the caches, and its search for an idle slot. */
#include <math.h>

#include "negotiator/match/eviction_search.h"
#include "negotiator/match/shortlist.h"

static void walk_idle_class(struct class_walk *walk)
{
    bool needs_cores = walk->demand != NULL && walk->demand->taken.of[RESOURCE_CPUS] > 0;
    enum ranking_use use = needs_cores ? RANKING_FOR_CORES : RANKING_FOR_ANY;
    size_t scored = walk->cache->cost.scored;

    class_walk_rank(walk, use);
    if (walk->ranking->end == RANK_COUNT) {
        class_walk_run(walk);
        return;
    }
    shortlist_run(walk);
    ranking_note_scored(walk->cache, walk->slot_class, use, walk->cache->cost.scored - scored);
}

static void find_idle(struct choice *choice)
{
    struct search_cache *cache = choice->index->cache;
    bool is_lasting = choice->max_weight == INFINITY;

    search_cache_prepare(cache, &choice->query->job);
    vec_foreach (slot_class, &cache->idle_classes) {
        struct class_walk walk;

        if (!class_walk_begin(&walk, choice, *slot_class))
            continue;
        if (class_walk_note_demand(&walk))
            walk_idle_class(&walk);
        is_lasting &= !walk.skipped_by_clock && cache->examiner.clause_cache.refusal_reads == 0;
    }
    if (is_lasting && choice->result == SEARCH_NO_MATCH)
        memo_note_no_idle_slot(cache, choice->query);
}

static bool is_known_to_fail(struct match_index *index, const struct job_query *query)
{
    return memo_finds_no_idle_slot(index->cache, query);
}

const struct searcher cached_searcher = { find_idle, search_for_eviction, is_known_to_fail };
