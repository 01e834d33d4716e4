#include "negotiator/market/ranking.h"

#include <math.h>

enum {
    RANKINGS_MIN = 8, /* for each `end`, in a stall of any size */
    RANKINGS_MAX = 64,
    RANKED_SLOTS_MAX = 400000,
    CYCLES_UNTIL_DISUSED = 20,
};

struct ranker {
    struct index *index;
    struct stall *stall;
    struct incumbent *incumbent;
    bool needs_cores;
};

static uint32_t key_for(const struct ranker *ranker, enum rank end)
{
    struct index *index = ranker->index;
    const struct incumbent *incumbent = ranker->incumbent;
    wordvec *words = &index->words;

    words->count = 0;
    vec_push(words, end);
    vec_push(words, ranker->needs_cores);
    vec_push(words, examiner_job_class(&index->examiner, index->rank_lenses[end]));
    for (size_t i = 0; incumbent != NULL && end > RANK_PRE_JOB && i < incumbent->count; i++) {
        size_t place = name_set_find(&index->rank_slot_names, incumbent->bindings[i].key);

        if (place < index->rank_slot_names.keys.count) {
            vec_push(words, place);
            words_add_value(words, incumbent->bindings[i].value);
        }
    }
    return index_number(index, &index->ranking_keys, words->items, words->count, 0);
}

static void start_over(struct index *index, struct ranking *ranking)
{
    index->bytes -= ordering_bytes(&ranking->ordering);
    ordering_free(&ranking->ordering);
    ranking->serial = ++index->ranking_count;
    ranking->reads = 0;
    ranking->stamp = 0;
}

static bool has_lapsed(const struct ranking *ranking, uint64_t cycle)
{
    return ranking->cycle == 0 || (ranking->reads & READS_UNREPEATABLE) != 0 ||
           (ranking->reads != 0 && ranking->cycle != cycle);
}

/* NULL if there is none, and no room for another. */
static struct ranking *find_or_add(const struct ranker *ranker, enum rank end)
{
    struct stall *stall = ranker->stall;
    uint64_t cycle = ranker->index->market->cycle;
    uint32_t key = key_for(ranker, end);
    struct ranking *spare = NULL;
    size_t rivals = 0;

    vec_foreach (ranking, &stall->rankings) {
        if (has_lapsed(ranking, cycle) ||
            (ranking->key != key && ranking->cycle + CYCLES_UNTIL_DISUSED < cycle))
            spare = ranking;
        else if (ranking->key == key)
            return ranking;
        else
            rivals += ranking->end == end;
    }
    if (rivals >= RANKINGS_MAX ||
        (rivals >= RANKINGS_MIN && rivals * stall->size >= RANKED_SLOTS_MAX))
        return NULL;
    if (spare == NULL) {
        vec_push(&stall->rankings, (struct ranking){ 0 });
        spare = &vec_last(&stall->rankings);
    }
    start_over(ranker->index, spare);
    spare->key = key;
    spare->end = end;
    return spare;
}

/* INFINITY where only evaluation can tell. */
static double amount_offered(const struct listing *listing, size_t resource)
{
    double amount = INFINITY;
    struct ad_attr attr;

    if (listing_is_carvable(listing))
        return listing_free(listing)->of[resource];
    if (ad_find(listing->slot.ad, listing->resources->items[resource].name, &attr) &&
        attr.is_constant)
        value_to_amount(attr.constant, &amount);
    return amount;
}

static void insert(const struct ranker *ranker, struct ranking *ranking, uint32_t number)
{
    const struct market *market = ranker->index->market;
    const struct ad_view *job = &ranker->index->examiner.job;
    const struct member *member = &ranker->stall->members.items[number];
    const struct listing *listing = listing_of(market, member->slot);
    bool is_carvable = listing_is_carvable(listing);
    struct ordered_slot slot = { .slot = member->slot, .stamp = member->stamp };
    struct ad_view view = listing_view(listing);

    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        slot.room.of[i] = (float)amount_offered(listing, i);
    if (ranker->needs_cores && amount_offered(listing, RESOURCE_CPUS) == 0)
        return;
    slot.room.of[ROOM_LIGHTNESS] = is_carvable ? 0 : (float)-listing->slot.weight;
    if (ranker->incumbent != NULL) {
        view = incumbent_view(market, ranker->incumbent, listing);
        slot.score = score_eviction(market, listing, &view, job, ranking->end);
    } else {
        slot.score = score_match(market, listing, &view, job, ranking->end);
    }
    slot.room.of[ROOM_BY_SLOT_RANK] =
        ranking->end < RANK_COUNT ? 1 : (float)slot.score.ranks[RANK_BY_SLOT_RANK];
    ordering_insert(&ranking->ordering, number, &slot);
}

/* The ranks read something new, so jobs that shared a ranking may differ after all. */
static void widen(const struct ranker *ranker, struct ranking *current, struct trace *trace)
{
    struct index *index = ranker->index;
    struct lens **lens = &index->rank_lenses[current->end];

    *lens = lens_widen(&index->examiner.lenses, *lens, &trace->new_of_job);
    name_set_add_all(&index->rank_slot_names, &trace->new_of_slot);
    name_set_free(&trace->new_of_slot);
    vec_foreach (stall, &index->stalls) {
        vec_foreach (ranking, &(*stall)->rankings) {
            if (ranking != current && ranking->end == current->end)
                ranking->cycle = 0;
        }
    }
    current->key = key_for(ranker, current->end);
    current->serial = ++index->ranking_count;
}

static void take_in_changes(const struct ranker *ranker, struct ranking *ranking)
{
    struct index *index = ranker->index;
    const struct stall *stall = ranker->stall;
    const struct member *members = stall->members.items;
    struct trace trace = {
        .job = &index->examiner.job,
        .known_of_job = &index->rank_lenses[ranking->end]->names,
        .known_of_slot = ranker->incumbent != NULL ? &index->rank_slot_names : NULL,
    };

    /* All must go before any comes back, since the names of those that changed may be gone. */
    for (uint32_t at = stall->newest; members[at].stamp > ranking->stamp; at = members[at].older)
        ordering_remove(&ranking->ordering, at);
    index->bytes -= ordering_bytes(&ranking->ordering);
    trace_start(&trace, index->market->ev);
    for (uint32_t at = stall->newest; members[at].stamp > ranking->stamp; at = members[at].older) {
        if (members[at].slot != NO_SLOT)
            insert(ranker, ranking, at);
    }
    ranking->reads |= trace_stop(index->market->ev);
    ranking->stamp = stall->stamp;
    index->bytes += ordering_bytes(&ranking->ordering);
    if (trace.new_of_job.keys.count > 0 || trace.new_of_slot.keys.count > 0)
        widen(ranker, ranking, &trace);
}

const struct ranking *ranking_for(struct index *index, struct stall *stall,
                                  struct incumbent *incumbent, bool needs_cores)
{
    const struct ranker ranker = { index, stall, incumbent, needs_cores };
    struct ranking *ranking = find_or_add(&ranker, RANK_COUNT);

    if (ranking == NULL)
        ranking = find_or_add(&ranker, RANK_JOB);
    if (ranking == NULL)
        ranking = find_or_add(&ranker, RANK_PRE_JOB); /* which is the same for every job */
    ranking->cycle = index->market->cycle;
    if (ranking->stamp != stall->stamp)
        take_in_changes(&ranker, ranking);
    return ranking;
}
