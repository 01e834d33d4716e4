#include "negotiator/match/shortlist.h"

#include <math.h>

#define STAMP_BITS INT32_MAX

enum {
    EXAMINED_AT_LEAST = 4,
    SAMPLED_ONE_IN = 16,
};

static bool is_better(const struct listed_slot *a, const struct listed_slot *b)
{
    /* Such hopes differ in nothing else, and their names would cost the most to read. */
    if (!a->is_exact && !b->is_exact)
        return a->hope.ranks[RANK_PRE_JOB] > b->hope.ranks[RANK_PRE_JOB];
    return score_compare(&a->hope, &b->hope) < 0;
}

static void sift_up(struct shortlist *list, size_t at)
{
    struct listed_slot *heap = list->heap.items, moved = heap[at];

    for (; at > 0 && is_better(&moved, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = moved;
}

static void sift_down(struct shortlist *list, size_t at)
{
    struct listed_slot *heap = list->heap.items, moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < list->heap.count; at = child) {
        child += child + 1 < list->heap.count && is_better(&heap[child + 1], &heap[child]);
        if (!is_better(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static struct listed_slot pop_best(struct shortlist *list)
{
    struct listed_slot best = list->heap.items[0];

    list->heap.items[0] = vec_pop(&list->heap);
    if (list->heap.count > 0)
        sift_down(list, 0);
    return best;
}

static bool has_changed(const struct class_walk *walk, const struct listed_slot *candidate)
{
    uint32_t member = walk->cache->places.items[candidate->slot].member;

    return member == NO_MEMBER ||
           (walk->slot_class->members.items[member].stamp & STAMP_BITS) != candidate->stamp;
}

static void sweep(const struct class_walk *walk, struct shortlist *list)
{
    size_t kept = 0;

    vec_foreach (candidate, &list->heap) {
        if (!has_changed(walk, candidate))
            list->heap.items[kept++] = *candidate;
    }
    list->heap.count = list->swept_count = kept;
    for (size_t at = kept / 2; at-- > 0;)
        sift_down(list, at);
}

struct intake {
    struct class_walk *walk;
    struct shortlist *list;
};

static const struct amounts *examine(struct class_walk *walk, struct shortlist *list, slot_id slot)
{
    const struct amounts *taken = class_walk_examine(walk, slot, AS_IT_IS);

    list->examined++;
    list->refused += taken == NULL;
    return taken;
}

/* While most slots match, it is cheaper to examine only those that come to the top. */
static bool add_unless_it_refuses(void *context, const struct ordered_slot *slot, bool is_revisit)
{
    const struct intake *intake = context;
    struct shortlist *list = intake->list;

    (void)is_revisit;
    if ((list->examined >= EXAMINED_AT_LEAST + 2 * list->refused &&
         list->heap.count % SAMPLED_ONE_IN != 0) ||
        examine(intake->walk, list, slot->slot) != NULL) {
        vec_push(&list->heap, (struct listed_slot){ class_walk_hope(intake->walk, slot), slot->slot,
                                                    slot->stamp & STAMP_BITS, false });
        vec_push(&intake->walk->cache->slots_to_rank, slot->slot);
    }
    return true;
}

static struct score score_of(const struct class_walk *walk, slot_id slot, enum rank end)
{
    const struct slot_record *record = record_of(walk->cache->index, slot);
    struct ad_view view = record_view(record);
    struct score score =
        score_match(walk->cache->index, record, &view, &walk->cache->examiner.job, end);

    walk->cache->cost.scored++;
    score.ranks[RANK_WASTE_AVOIDED] = walk->least_waste;
    return score;
}

/* Returns the enum term_reads bits of the ranks. */
static unsigned take_in_changes(struct class_walk *walk, struct shortlist *list)
{
    struct search_cache *cache = walk->cache;
    size_t known = list->heap.count;
    struct read_trace trace;

    walk->wanted.needed.of[ROOM_LIGHTNESS] = -INFINITY; /* the list is for any bound */
    cache->slots_to_rank.count = 0;
    ordering_walk(&walk->ranking->ordering,
                  &(struct ordering_walk){ &walk->wanted, NULL, list->stamp, add_unless_it_refuses,
                                           &(struct intake){ walk, list } });
    list->stamp = walk->ranking->stamp;
    ranking_trace_start(walk->cache, &trace);
    for (size_t at = known; at < list->heap.count; at++) {
        struct listed_slot *candidate = &list->heap.items[at];

        if (walk->ranking->end == RANK_PRE_JOB) {
            records_prefetch(cache->index, &cache->slots_to_rank, at - known,
                             ranking_names(cache, RANK_JOB));
            candidate->hope.ranks[RANK_PRE_JOB] =
                score_of(walk, candidate->slot, RANK_JOB).ranks[RANK_PRE_JOB];
        }
        sift_up(list, at);
    }
    if (known == 0)
        list->swept_count = list->heap.count;
    else if (list->heap.count > list->swept_count + list->swept_count / 2)
        sweep(walk, list);
    return ranking_trace_stop(walk->cache, &trace);
}

/* Returns the same. */
static unsigned weigh_the_best(struct class_walk *walk, struct shortlist *list)
{
    VEC(struct listed_slot) weighed = { 0 };
    unsigned reads = 0;

    while (list->heap.count > 0 && choice_is_improved_by(walk->choice, &list->heap.items->hope)) {
        struct listed_slot *best = list->heap.items;
        const struct amounts *taken;
        struct read_trace trace;

        if (has_changed(walk, best) || (taken = examine(walk, list, best->slot)) == NULL) {
            pop_best(list);
        } else if (!best->is_exact) {
            ranking_trace_start(walk->cache, &trace);
            best->hope = score_of(walk, best->slot, RANK_COUNT);
            best->is_exact = true;
            reads |= ranking_trace_stop(walk->cache, &trace);
            sift_down(list, 0);
        } else {
            choice_weigh_idle(walk->choice, record_of(walk->cache->index, best->slot), taken,
                              best->hope);
            vec_push(&weighed, pop_best(list));
        }
    }
    vec_foreach (candidate, &weighed) {
        vec_push(&list->heap, *candidate);
        sift_up(list, list->heap.count - 1);
    }
    vec_free(&weighed);
    return reads;
}

void shortlist_run(struct class_walk *walk)
{
    struct search_cache *cache = walk->cache;
    struct autocluster_notes *notes = search_cache_notes(cache);
    size_t scored = cache->cost.scored;
    struct shortlist *list;
    unsigned reads;

    vec_reserve(&notes->shortlists, cache->idle_classes.count);
    notes->shortlists.count = cache->idle_classes.count;
    list = &notes->shortlists.items[walk->slot_class->number];
    /* A ranking by NEGOTIATOR_PRE_JOB_RANK serves well, unless many slots tie in it. */
    if (walk->ranking->end == RANK_JOB && !list->is_wanted) {
        class_walk_run(walk);
        list->is_wanted =
            cache->cost.scored - scored >= cache->index->rules->tuning.ties_until_shortlist;
        return;
    }
    reads = walk->ranking->reads | take_in_changes(walk, list);
    reads |= weigh_the_best(walk, list);
    list->refusal_reads |= cache->examiner.clause_cache.refusal_reads;
    walk->skipped_by_clock = list->refusal_reads != 0;
    if (((reads | list->refusal_reads) & READS_UNREPEATABLE) != 0)
        list->heap.count = list->stamp = 0;
    class_walk_end(walk);
}
