#include "negotiator/match/class_walk.h"

#include <math.h>

#include "negotiator/match/future_matches.h"

bool class_walk_begin(struct class_walk *walk, struct choice *choice, struct slot_class *slot_class)
{
    if (slot_class->size == 0)
        return false;
    *walk = (struct class_walk){ choice, choice->index->cache, slot_class,
                                 record_of(choice->index, slot_class_sample(slot_class)),
                                 .skips_matches = choice->max_weight < INFINITY };
    walk->wanted.needed.of[ROOM_LIGHTNESS] = (float)-choice_weight_bound(choice);
    walk->cache->examiner.clause_cache.refusal_reads = 0;
    return (walk->sample->slot.protocol & choice->query->protocols) != 0;
}

static void need(struct class_walk *walk, const struct amounts *amounts)
{
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        walk->wanted.needed.of[i] = (float)amounts->of[i];
}

bool class_walk_note_demand(struct class_walk *walk)
{
    const struct slot_record *sample = walk->sample;
    const struct slot_demand *demand;
    enum common_demand outcome;

    if (!record_is_carvable(sample)) {
        need(walk, examiner_floors(&walk->cache->examiner, sample));
        return true;
    }
    outcome = examiner_common_demand(&walk->cache->examiner, sample, &demand);
    if (outcome != DEMAND_COMMON)
        return outcome == DEMAND_VARIES;
    need(walk, &demand->taken);
    walk->demand = demand;
    walk->least_waste = -future_matches_lost_at_least(walk->choice->index->rules, &demand->taken);
    return !sample->weighs_its_cores ||
           demand->taken.of[RESOURCE_CPUS] <= choice_weight_bound(walk->choice);
}

void class_walk_rank(struct class_walk *walk, enum ranking_use use)
{
    walk->ranking = ranking_for(walk->cache, walk->slot_class, walk->incumbent, use);
    walk->wanted.filtered_out =
        examiner_filtered_out(&walk->cache->examiner, walk->sample->slot.id);
}

const struct amounts *class_walk_examine(struct class_walk *walk, slot_id slot,
                                         enum slot_condition state)
{
    struct examiner *examiner = &walk->cache->examiner;
    const struct amounts *taken = examiner_match(examiner, slot, state);

    if (taken != NULL)
        return taken;
    /* Merges would still need it, as a victim or as the slot that victims return to. */
    if (examiner->clause_cache.refuses_any_job && !walk->choice->index->rules->merges_dynamic_slots)
        vec_push(&walk->cache->refusers, slot);
    walk->wanted.filtered_out = examiner_filtered_out(examiner, slot);
    return NULL;
}

void class_walk_end(const struct class_walk *walk)
{
    while (walk->cache->refusers.count > 0)
        search_cache_shelve(walk->cache, vec_pop(&walk->cache->refusers));
}

struct score class_walk_hope(const struct class_walk *walk, const struct ordered_slot *slot)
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
        struct score hope = class_walk_hope(walk, slot);

        if (!choice_is_improved_by(walk->choice, &hope)) {
            note_stop(walk, slot, is_revisit);
            return false;
        }
    }
    taken = class_walk_examine(walk, slot->slot, AS_IT_IS);
    if (taken != NULL) {
        note_stop(walk, slot, is_revisit);
        weigh(walk, slot, record, taken);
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

void class_walk_run(struct class_walk *walk)
{
    struct bookmark *bookmark = bookmark_for(walk->cache, walk->ranking);

    ordering_walk(&walk->ranking->ordering,
                  &(struct ordering_walk){
                      .wanted = &walk->wanted,
                      .resume_at = bookmark->at.name != NULL ? &bookmark->at : NULL,
                      .seen = bookmark->stamp,
                      .visit = visit,
                      .context = walk,
                  });
    walk->skipped_by_clock = bookmark->cycle != 0;
    move_bookmark(walk, bookmark);
    class_walk_end(walk);
}
