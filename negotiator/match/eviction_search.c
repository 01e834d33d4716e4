#include "negotiator/match/eviction_search.h"

#include <math.h>

#include "negotiator/match/class_walk.h"
#include "negotiator/match/merge.h"

/* Watches whether an evaluation for one slot of a busy slot class holds for all of them. */
struct class_watch {
    const struct match_index *index;
    struct slot_class *slot_class;
    struct ad_view slot;
    bool tells_slots_apart;
};

/* A bare SubmitterUserPrio is first looked for in the slot, which is harmless if none has it. */
static void note_read(void *context, const struct ad_view *view, struct ad_key key)
{
    struct class_watch *watch = context;
    const struct ad_key *keys = watch->index->keys;

    if (view == &watch->slot && !watch->tells_slots_apart && binding_for(view, key) == NULL)
        watch->tells_slots_apart = ad_key_equals(key, keys[KEY_SLOT_WEIGHT]) ||
                                   ad_key_equals(key, keys[KEY_CURRENT_RANK]) ||
                                   !slot_class_lacks(watch->slot_class, watch->index, key);
}

/* Whether one clause of PREEMPTION_REQUIREMENTS fails for every slot of the slot class. Notes if
 * all hold for every one. */
static bool is_safe_from_priority(const struct choice *choice, struct slot_class *slot_class,
                                  const struct slot_record *sample)
{
    const struct match_index *index = choice->index;
    struct incumbent *incumbent = &slot_class->exposure.incumbent;
    bool all_hold = true;

    if (!index->preempts_by_priority || !incumbent->may_lose_by_priority)
        return true;
    vec_foreach (clause, &index->cache->preemption_clauses) {
        struct class_watch watch = { index, slot_class,
                                     .slot = { sample->slot.ad, incumbent->bindings,
                                               incumbent->count, NULL } };
        bool is_true;

        evaluator_watch(index->ev, note_read, &watch);
        is_true =
            value_is_true(eval_term(index->ev, clause->term, &watch.slot, &choice->query->job));
        if ((trace_stop(index->ev) & (READS_RANDOM | READS_UNKNOWN)) != 0 ||
            watch.tells_slots_apart)
            all_hold = false;
        else if (!is_true)
            return true;
    }
    incumbent->is_sure_to_lose = all_hold;
    return false;
}

static void find_exposure(const struct choice *choice, struct slot_class *slot_class)
{
    const struct slot_record *sample = record_of(choice->index, slot_class_sample(slot_class));
    struct exposure *exposure = &slot_class->exposure;
    const struct job_query *query = choice->query;

    if ((sample->slot.protocol & query->protocols) == 0 ||
        (query->rank_only && !sample->may_yield_by_rank))
        return;
    incumbent_describe(query, sample, &exposure->incumbent);
    exposure->is_safe_from_priority = is_safe_from_priority(choice, slot_class, sample);
    exposure->is_safe = exposure->is_safe_from_priority && !sample->may_yield_by_rank;
    exposure->most_weight =
        exposure->is_safe || sample->may_yield_by_rank || query->most_by_priority == NULL
            ? INFINITY
            : query->most_by_priority(query->context, &sample->slot);
}

/* NULL if the slot class is safe from this query. */
static struct exposure *exposure_of(const struct choice *choice, struct slot_class *slot_class)
{
    struct exposure *exposure = &slot_class->exposure;

    if (exposure->search != choice->index->cache->eviction_searches) {
        exposure->search = choice->index->cache->eviction_searches;
        exposure->is_safe = true;
        if (slot_class->size > 0)
            find_exposure(choice, slot_class);
    }
    return exposure->is_safe ? NULL : exposure;
}

/* Single slots. */

static void find_single_eviction(struct choice *choice, struct slot_class *slot_class,
                                 struct eviction_hope *hope)
{
    struct exposure *exposure;
    struct class_walk walk;

    if (!class_walk_begin(&walk, choice, slot_class) || walk.sample->is_only_merged ||
        (exposure = exposure_of(choice, slot_class)) == NULL || !class_walk_note_demand(&walk))
        return;
    walk.incumbent = &exposure->incumbent;
    if (exposure->is_safe_from_priority) {
        walk.wanted.needed.of[ROOM_BY_EVICTION] = 1;
        walk.skips_matches = true;
    }
    if (exposure->most_weight < fmin(slot_class->heaviest, choice_weight_bound(choice))) {
        walk.wanted.needed.of[ROOM_LIGHTNESS] = (float)-exposure->most_weight;
        walk.skips_matches = true;
    }
    class_walk_rank(&walk, RANKING_FOR_ANY);
    class_walk_run(&walk);
    if (walk.skips_matches ||
        ((walk.ranking->reads | walk.cache->examiner.clause_cache.refusal_reads) &
         READS_UNREPEATABLE) != 0)
        return;
    hope->state = walk.stop != NULL ? HOPE_AT_MOST : HOPE_NONE;
    if (walk.stop != NULL)
        hope->score = class_walk_hope(&walk, walk.stop);
}

/* Whether ranks that read these of busy slots may change in the course of a cycle. */
static bool has_usage(const struct match_index *index, const struct name_set *names)
{
    return name_set_has(names, index->keys[KEY_REMOTE_USER_RESOURCES_IN_USE]) ||
           name_set_has(names, index->keys[KEY_REMOTE_GROUP_RESOURCES_IN_USE]);
}

static void find_single_evictions(struct choice *choice)
{
    struct search_cache *cache = choice->index->cache;
    struct autocluster_notes *notes = search_cache_notes(cache);
    bool hopes_stand = !has_usage(cache->index, &cache->rank_slot_names);

    vec_reserve(&notes->hopes, cache->busy_classes.count);
    for (size_t i = 0; i < cache->busy_classes.count; i++) {
        struct eviction_hope *hope = &notes->hopes.items[i];

        if (hope->state == HOPE_UNKNOWN ||
            (hope->state == HOPE_AT_MOST &&
             (!hopes_stand || choice_is_improved_by(choice, &hope->score))))
            find_single_eviction(choice, cache->busy_classes.items[i], hope);
    }
}

/* Merges. */

struct merge_walk {
    struct class_walk walk;
    struct merge_hints hints;
    bool has_victims; /* if not, all that is needed must be releasing already */
};

static struct incumbent *exposed_incumbent(void *context, const struct slot_record *record)
{
    const struct choice *choice = context;
    struct exposure *exposure =
        exposure_of(choice, choice->index->cache->places.items[record->slot.id].slot_class);

    return exposure != NULL ? &exposure->incumbent : NULL;
}

/* Whether anybody may be evicted for a placement of this weight. */
static bool has_victims_for(const struct choice *choice, double weight)
{
    struct search_cache *cache = choice->index->cache;

    for (size_t tried = 0; tried < cache->busy_classes.count; tried++) {
        const struct exposure *exposure =
            exposure_of(choice, cache->busy_classes.items[cache->last_exposed]);

        if (exposure != NULL && exposure->most_weight >= weight)
            return true;
        cache->last_exposed = (cache->last_exposed + 1) % cache->busy_classes.count;
    }
    return false;
}

static const struct yield *best_yield(const struct class_walk *walk)
{
    const struct match_index *index = walk->choice->index;
    struct slot_class *slot_class = walk->slot_class;
    struct yield *best = &slot_class->best_yield;

    if (slot_class->yield_cycle == index->cycle)
        return best;
    slot_class->yield_cycle = index->cycle;
    *best = (struct yield){ .has_whole_weights = true };
    vec_foreach (member, &slot_class->members) {
        const struct yield *yield;

        if (member->slot == NO_SLOT)
            continue;
        yield = merge_yield(index, record_of(index, member->slot));
        best->has_whole_weights &= yield->has_whole_weights;
        for (size_t i = 0; i < STANDARD_RESOURCES; i++)
            best->most_per_weight[i] = fmax(best->most_per_weight[i], yield->most_per_weight[i]);
    }
    return best;
}

/* Leaves out the slots in which a merge would have to evict more than this weight. */
static void evict_at_most(struct class_walk *walk, double weight)
{
    const struct yield *yield = best_yield(walk);

    for (size_t i = 0; walk->demand != NULL && i < STANDARD_RESOURCES; i++) {
        float needed = (float)(walk->demand->taken.of[i] -
                               weight * yield->most_per_weight[i] * MERGE_ROUNDING);

        if (needed > walk->wanted.needed.of[i])
            walk->wanted.needed.of[i] = needed;
    }
}

/* False if no merge can improve the choice in a slot with this hope, or in any after it. */
static bool narrow(struct class_walk *walk, struct score hope)
{
    double weight = -walk->choice->score.ranks[RANK_WASTE_AVOIDED];

    hope.ranks[RANK_WASTE_AVOIDED] = -weight;
    if (!choice_is_improved_by(walk->choice, &hope)) {
        if (weight == 0)
            return false;
        if (best_yield(walk)->has_whole_weights)
            weight = ceil(weight) - 1;
    }
    evict_at_most(walk, weight);
    return true;
}

static const prospectvec *prospects_of(const struct class_walk *walk,
                                       const struct ordered_slot *slot)
{
    struct search_cache *cache = walk->cache;
    struct slot_class *slot_class = walk->slot_class;
    struct read_trace trace = { &walk->choice->query->job, &cache->prospect_classifier->names,
                                .known_of_slot = &cache->prospect_slot_names };
    const struct slot_record *parent = record_of(cache->index, slot->slot);
    struct known_prospects *known;
    unsigned reads;

    vec_reserve(&slot_class->prospects, slot_class->members.count);
    slot_class->prospects.count = slot_class->members.count;
    known = &slot_class->prospects.items[cache->places.items[slot->slot].member];
    if (known->cycle == cache->index->cycle && known->stamp == slot->stamp &&
        known->job_class == examiner_job_class(&cache->examiner, cache->prospect_classifier))
        return &known->list;
    cache->cost.victims += parent->pslot->children.count;
    trace_start(&trace, cache->index->ev);
    merge_list_prospects(walk->choice, parent, &known->list);
    reads = trace_stop(cache->index->ev);
    cache->prospect_classifier = classifier_widen(cache->prospect_classifier, &trace.new_of_job);
    name_set_add_all(&cache->prospect_slot_names, &trace.new_of_slot);
    name_set_free(&trace.new_of_slot);
    known->cycle =
        (reads & READS_UNREPEATABLE) != 0 || has_usage(cache->index, &cache->prospect_slot_names)
            ? 0
            : cache->index->cycle;
    known->stamp = slot->stamp;
    known->job_class = examiner_job_class(&cache->examiner, cache->prospect_classifier);
    return &known->list;
}

static bool visit_for_merge(void *context, const struct ordered_slot *slot, bool is_revisit)
{
    struct merge_walk *merging = context;
    struct class_walk *walk = &merging->walk;
    struct choice *choice = walk->choice;
    const struct slot_record *parent = record_of(choice->index, slot->slot);
    struct score hope = class_walk_hope(walk, slot);

    (void)is_revisit;
    hope.ranks[RANK_BY_SLOT_RANK] = hope.ranks[RANK_PREEMPTION] = INFINITY;
    if (choice->result == SEARCH_FOUND && !narrow(walk, hope))
        return false;
    merging->hints.least_cores = merge_least_cores(choice->index, parent);
    hope.ranks[RANK_WASTE_AVOIDED] = -merge_evicts_at_least(choice->index, parent, &merging->hints);
    if (hope.ranks[RANK_WASTE_AVOIDED] == -INFINITY || !choice_is_improved_by(choice, &hope) ||
        class_walk_examine(walk, slot->slot, AS_IF_FREE) == NULL)
        return true;
    examiner_prefetch(&walk->cache->examiner, parent);
    choice_weigh_merge(choice, parent,
                       merging->has_victims ? prospects_of(walk, slot) : &(prospectvec){ 0 },
                       &merging->hints);
    return true;
}

static void find_merge(struct choice *choice, struct slot_class *slot_class)
{
    struct merge_walk merging = { .hints = { exposed_incumbent, .context = choice } };
    struct class_walk *walk = &merging.walk;
    struct room *needed = &walk->wanted.needed;

    if (!class_walk_begin(walk, choice, slot_class) || !record_is_carvable(walk->sample) ||
        !class_walk_note_demand(walk))
        return;
    merging.hints.demand = walk->demand;
    needed->of[ROOM_BY_EVICTION] = needed->of[RESOURCE_CPUS];
    merging.has_victims =
        has_victims_for(choice, walk->demand != NULL && walk->sample->weighs_its_cores
                                    ? walk->demand->taken.of[RESOURCE_CPUS]
                                    : -INFINITY);
    if (merging.has_victims)
        *needed = (struct room){ .of[ROOM_BY_EVICTION] = needed->of[ROOM_BY_EVICTION] };
    else if (!choice->index->has_merged)
        return;
    class_walk_rank(walk, RANKING_FOR_MERGES);
    ordering_walk(
        &walk->ranking->ordering,
        &(struct ordering_walk){ &walk->wanted, .visit = visit_for_merge, .context = &merging });
}

void search_for_eviction(struct choice *choice)
{
    struct search_cache *cache = choice->index->cache;

    search_cache_prepare(cache, &choice->query->job);
    cache->eviction_searches++;
    for (size_t i = 0; choice->index->rules->merges_dynamic_slots && i < cache->idle_classes.count;
         i++)
        find_merge(choice, cache->idle_classes.items[i]);
    find_single_evictions(choice);
}
