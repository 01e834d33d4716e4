#include "negotiator/market/index.h"

#include <sys/param.h>

enum {
    BYTES_ALLOWED = 64 << 20,
    BYTES_ALLOWED_PER_SLOT = 2048,
    EVALUATIONS_WORTH_A_COMPLAINT = 1000000, /* some tenths of a second */
    JOB_CLASSES_WORTH_A_COMPLAINT = 10000,
};

static void index_init(struct index *index, const struct market *market)
{
    *index = (struct index){ .market = market };
    examiner_init(&index->examiner, market);
    for (size_t end = 0; end < ARRAY_SIZE(index->rank_lenses); end++)
        index->rank_lenses[end] =
            lens_widen(&index->examiner.lenses, NULL, &(struct name_set){ 0 });
    if (market->preempts_by_priority)
        clauses_of_term(&index->preemption_clauses,
                        expr_term(market->policy->preemption_requirements));
}

static void index_free(struct index *index)
{
    examiner_free(&index->examiner);
    vec_free(&index->words);
    vec_free(&index->places);
    vec_free(&index->changed);
    numbering_free(&index->stall_numbers);
    vec_foreach (stall, &index->stalls) {
        stall_free(*stall);
        free(*stall);
    }
    vec_free(&index->stalls);
    vec_free(&index->idle_stalls);
    vec_free(&index->busy_stalls);
    name_set_free(&index->rank_slot_names);
    numbering_free(&index->ranking_keys);
    numbering_free(&index->bookmark_numbers);
    vec_foreach (bookmark, &index->bookmarks)
        free((char *)bookmark->at.name);
    vec_free(&index->bookmarks);
    vec_free(&index->refusers);
    vec_free(&index->preemption_clauses);
    numbering_free(&index->diagnosis_numbers);
    vec_free(&index->diagnoses);
    vec_free(&index->fragments);
}

struct index *index_create(const struct market *market)
{
    struct index *index = xmalloc(sizeof(*index));

    index_init(index, market);
    return index;
}

void index_destroy(struct index *index)
{
    index_free(index);
    free(index);
}

uint32_t index_number(struct index *index, struct numbering *numbering, const uint64_t *words,
                      size_t count, size_t item_size)
{
    size_t known = numbering->runs.count;
    uint32_t number = number_of(numbering, words, count);

    if (number == known)
        index->bytes += numbering_cost(count) + item_size;
    return number;
}

void index_note_change(struct index *index, slot_id slot)
{
    vec_reserve(&index->places, (size_t)slot + 1);
    index->changes++;
    if (!index->places.items[slot].has_changed)
        vec_push(&index->changed, slot);
    index->places.items[slot].has_changed = true;
}

static struct stall *stall_for(struct index *index, const struct listing *listing)
{
    wordvec *words = &index->words;
    uint32_t number;

    words->count = 0;
    vec_push(words, listing->slot.protocol);
    vec_push(words, (uintptr_t)index->examiner.dossiers.items[listing->slot.id].recipe);
    vec_push(words, listing->weighs_its_cores);
    vec_push(words, listing->may_yield_by_rank);
    vec_push(words, listing->is_only_merged);
    words_add_text(words, listing->slot.incumbent);
    number = index_number(index, &index->stall_numbers, words->items, words->count,
                          sizeof(struct stall));
    if (number == index->stalls.count) {
        struct stall *stall = xcalloc(1, sizeof(*stall));

        vec_push(&index->stalls, stall);
        vec_push(listing->is_idle ? &index->idle_stalls : &index->busy_stalls, stall);
    }
    return index->stalls.items[number];
}

void index_shelve(struct index *index, slot_id slot)
{
    struct place *place = &index->places.items[slot];

    if (place->member != NO_MEMBER)
        stall_leave(place->stall, place->member);
    place->member = NO_MEMBER;
}

static void take_in(struct index *index, slot_id slot)
{
    const struct listing *listing = listing_of(index->market, slot);
    struct place *place = &index->places.items[slot];
    bool has_new_ad = examiner_update(&index->examiner, slot);
    bool can_be_taken = (listing->is_idle || listing->is_evictable) && !listing_is_gone(listing);

    place->has_changed = false;
    if (has_new_ad || !can_be_taken)
        index_shelve(index, slot);
    if (place->member != NO_MEMBER) {
        stall_touch(place->stall, place->member);
    } else if (can_be_taken) {
        place->stall = stall_for(index, listing);
        place->member = stall_join(place->stall, slot);
    }
}

static void start_afresh(struct index *index)
{
    const struct market *market = index->market;
    struct toil toil = index->toil;

    index_free(index);
    index_init(index, market);
    index->toil = toil;
    vec_foreach (listing, &market->listings) {
        if (listing->slot.ad != NULL && listing_can_match(listing))
            index_note_change(index, listing->slot.id);
    }
}

void index_prepare(struct index *index, const struct ad_view *job)
{
    /* Seats have 32-bit versions, which must not come round again. */
    if (index->bytes + examiner_bytes(&index->examiner) >
            BYTES_ALLOWED + BYTES_ALLOWED_PER_SLOT * index->market->listings.count ||
        index->examiner.verdicts.job_seat.version > INT32_MAX || index->changes > INT32_MAX)
        start_afresh(index);
    vec_foreach (slot, &index->changed)
        take_in(index, *slot);
    index->changed.count = 0;
    examiner_set_job(&index->examiner, job);
}

void index_add_job_attributes(const struct index *index, struct name_set *names)
{
    name_set_add_all(names, &index->examiner.verdicts.shape_lens->names);
    for (size_t end = 0; end < ARRAY_SIZE(index->rank_lenses); end++)
        name_set_add_all(names, &index->rank_lenses[end]->names);
}

static const char *telling_attribute(const struct lens *lens)
{
    static const char *const unique_to_a_job[] = { "GlobalJobId", "ProcId" };

    for (size_t i = 0; i < ARRAY_SIZE(unique_to_a_job); i++) {
        if (name_set_has(&lens->names, ad_key(unique_to_a_job[i])))
            return unique_to_a_job[i];
    }
    return NULL;
}

static void complain_of_ranks(const struct index *index, struct buf *out)
{
    buf_printf(out,
               "%zu slots were ranked one by one, as jobs rank them in too many ways; ranks read "
               "the job's",
               index->toil.scored);
    vec_foreach (key, &index->rank_lenses[RANK_COUNT]->names.keys)
        buf_printf(out, " %s", key->text);
}

void index_complain(struct index *index, struct buf *out)
{
    const struct verdicts *verdicts = &index->examiner.verdicts;
    const char *attribute = telling_attribute(verdicts->shape_lens);
    const struct culprit evaluated = verdicts_worst(verdicts, BURDEN_EVALUATIONS);
    const struct culprit divisive = verdicts_worst(verdicts, BURDEN_NEW_JOB_CLASSES);
    const struct toil *toil = &index->toil;
    size_t most = MAX(MAX(toil->victims, toil->scored),
                      MAX(evaluated.count, (size_t)EVALUATIONS_WORTH_A_COMPLAINT));

    if (evaluated.count == most)
        buf_printf(out, "%.300s was evaluated %zu times, as it tells too many jobs and slots apart",
                   evaluated.clause, evaluated.count);
    else if (toil->scored == most)
        complain_of_ranks(index, out);
    else if (toil->victims == most)
        buf_printf(out, "ALLOW_PSLOT_PREEMPTION had %zu dynamic slots weighed as victims", most);
    else if (attribute != NULL)
        buf_printf(out, "matching reads the job's %s, so no two jobs are alike", attribute);
    else if (divisive.count >= JOB_CLASSES_WORTH_A_COMPLAINT)
        buf_printf(out, "%.300s told %zu new kinds of job apart, so few jobs are alike",
                   divisive.clause, divisive.count);
    index->toil = (struct toil){ 0 };
}
