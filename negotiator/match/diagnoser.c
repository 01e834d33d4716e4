#include "negotiator/match/diagnoser.h"

enum {
    KEY_WORDS = 3
};

void diagnoser_free(struct diagnoser *diagnoser)
{
    numbering_free(&diagnoser->numbers);
    vec_free(&diagnoser->known);
    vec_free(&diagnoser->fragments);
}

size_t diagnoser_bytes(const struct diagnoser *diagnoser)
{
    return diagnoser->known.count * (sizeof(struct known_diagnosis) + numbering_cost(KEY_WORDS));
}

void diagnoser_follow(struct diagnoser *diagnoser, uint64_t changes)
{
    const struct match_index *index = diagnoser->examiner->index;

    if (diagnoser->cycle != index->cycle)
        diagnoser->looks_left = FRAGMENT_LOOKS_MAX;
    else if (diagnoser->changes == changes)
        return;
    diagnoser->cycle = index->cycle;
    diagnoser->changes = changes;
    diagnoser->fragments.count = 0;
    diagnoser->fragment_cores = 0;
    diagnoser->fragments_are_filtered = false;
    vec_foreach (slot, &index->lists[LIST_OPEN]) {
        const struct slot_record *record = record_of(index, *slot);
        double cores = record_is_carvable(record) ? record_free(record)->of[RESOURCE_CPUS] : 0;

        if (cores > 0 && !record_is_gone(record)) {
            vec_push(&diagnoser->fragments,
                     (struct fragment){ *slot, record->slot.protocol, .cores = cores });
            diagnoser->fragment_cores += cores;
        }
    }
}

/* One search for a cause. */
struct cause_search {
    struct diagnoser *diagnoser;
    unsigned protocols;
    double cores;
    struct acceptance_source source; /* zeros for the examiner */
    bool varies;                     /* an answer holds for this cycle at most */
    struct diagnosis found;
};

static bool accepts_if_free(struct cause_search *search, slot_id slot)
{
    enum acceptance acceptance;

    if (search->source.of == NULL)
        return examiner_match(search->diagnoser->examiner, slot, AS_IF_FREE) != NULL;
    acceptance = search->source.of(search->source.context, slot);
    search->varies |= acceptance == ACCEPTANCE_VARIES;
    return acceptance == ACCEPTS_IF_FREE;
}

static int compare_kinds(const struct fragment *a, const struct fragment *b)
{
    return a->filter_bit != b->filter_bit ? COMPARE(a->filter_bit, b->filter_bit)
                                          : COMPARE(a->consumption_bit, b->consumption_bit);
}

static int compare_fragments(const void *left, const void *right)
{
    const struct fragment *a = left, *b = right;

    return compare_kinds(a, b) != 0 ? compare_kinds(a, b) : COMPARE(a->slot, b->slot);
}

/* Drops those that refuse any job, and counts the runs of the others. */
static void tidy_fragments(struct diagnoser *diagnoser)
{
    struct fragment *fragments = diagnoser->fragments.items;
    size_t kept = 0;

    vec_foreach (fragment, &diagnoser->fragments) {
        fragment->alike_after = 0;
        if (fragment->protocol != 0)
            fragments[kept++] = *fragment;
    }
    diagnoser->fragments.count = kept;
    for (size_t i = kept; i-- > 1;) {
        if (compare_kinds(&fragments[i - 1], &fragments[i]) == 0)
            fragments[i - 1].alike_after = fragments[i].alike_after + 1;
    }
    diagnoser->fragments_are_untidy = false;
}

/* The examiner must have taken in the changes. */
static void filter_fragments(struct diagnoser *diagnoser)
{
    if (diagnoser->fragments_are_filtered || !examiner_has_filter(diagnoser->examiner))
        return;
    vec_foreach (fragment, &diagnoser->fragments) {
        fragment->filter_bit = examiner_filter_bit(diagnoser->examiner, fragment->slot);
        fragment->consumption_bit = examiner_consumption_bit(diagnoser->examiner, fragment->slot);
    }
    vec_sort(&diagnoser->fragments, compare_fragments);
    diagnoser->fragments_are_filtered = diagnoser->fragments_are_untidy = true;
}

static bool is_fragmented(struct cause_search *search)
{
    struct diagnoser *diagnoser = search->diagnoser;
    struct examiner *examiner = search->source.of == NULL ? diagnoser->examiner : NULL;
    uint64_t filtered_out = 0, filtered_consumption = 0;
    double found = 0;

    search->found.fragments = 0;
    if (diagnoser->fragment_cores < search->cores)
        return false;
    if (examiner != NULL)
        filter_fragments(diagnoser);
    if (diagnoser->fragments_are_untidy)
        tidy_fragments(diagnoser);
    vec_foreach (fragment, &diagnoser->fragments) {
        if (--diagnoser->looks_left < 0) {
            search->varies = true;
            return false;
        }
        if ((fragment->filter_bit & filtered_out) != 0 &&
            (fragment->consumption_bit & filtered_consumption) != 0) {
            fragment += fragment->alike_after;
            continue;
        }
        if ((fragment->protocol & search->protocols) == 0)
            continue;
        if (!accepts_if_free(search, fragment->slot)) {
            if (examiner != NULL) {
                if (examiner->clause_cache.refuses_any_job) {
                    fragment->protocol = 0;
                    diagnoser->fragments_are_untidy = true;
                }
                filtered_out = examiner_filtered_out(examiner, fragment->slot);
                filtered_consumption = fragment->consumption_bit;
            }
            continue;
        }
        search->found.fragments |= fragment_bit(fragment->slot);
        search->found.acceptor = fragment->slot;
        if ((found += fragment->cores) >= search->cores)
            return true;
    }
    return false;
}

static enum mismatch find_cause(struct cause_search *search)
{
    const struct match_index *index = search->diagnoser->examiner->index;

    if (is_fragmented(search))
        return MISMATCH_FRAGMENTED;
    if (search->found.acceptor != NO_SLOT)
        return MISMATCH_BUSY;
    vec_foreach (slot, &index->lists[LIST_WHOLE]) {
        if (!accepts_if_free(search, *slot))
            continue;
        search->found.acceptor = *slot;
        if ((record_of(index, *slot)->slot.protocol & search->protocols) != 0)
            return MISMATCH_BUSY;
    }
    return search->found.acceptor != NO_SLOT ? MISMATCH_PROTOCOL : MISMATCH_REJECTED;
}

static struct known_diagnosis *known_for(struct diagnoser *diagnoser, unsigned protocols,
                                         double cores)
{
    const uint64_t key[KEY_WORDS] = { examiner_autocluster(diagnoser->examiner), protocols,
                                      (uint64_t)value_real(cores).integer };
    uint32_t number = number_of(&diagnoser->numbers, key, KEY_WORDS);

    if (number == diagnoser->known.count)
        vec_push(&diagnoser->known, (struct known_diagnosis){ 0 });
    return &diagnoser->known.items[number];
}

static struct known_diagnosis diagnose_autocluster(struct diagnoser *diagnoser, unsigned protocols,
                                                   double cores)
{
    struct clause_cache *clauses = &diagnoser->examiner->clause_cache;
    struct known_diagnosis *known = known_for(diagnoser, protocols, cores);
    struct cause_search search = { diagnoser, protocols, cores, .found.acceptor = NO_SLOT };

    /* A cycle only takes, so of all answers only fragmentation can end before it does. */
    if (known->cycle == diagnoser->cycle &&
        (known->diagnosis.mismatch != MISMATCH_FRAGMENTED || known->changes == diagnoser->changes))
        return *known;
    clauses->refusal_reads = clauses->other_reads = 0;
    search.found.mismatch = find_cause(&search);
    *known = (struct known_diagnosis){
        .diagnosis = search.found,
        .reads = clauses->refusal_reads | clauses->other_reads,
        .is_lasting = !search.varies && (clauses->refusal_reads | clauses->other_reads) == 0,
        .cycle = (clauses->refusal_reads & READS_UNREPEATABLE) == 0 ? diagnoser->cycle : 0,
        .changes = diagnoser->changes,
    };
    return *known;
}

/* Judged with no slot, so a request that depends on one passes. */
static bool read_requests(const struct match_index *index, const struct ad_view *job, double *cores)
{
    *cores = 1;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        struct value request =
            eval_key(index->ev, index->standard_resources->items[i].request, job, NULL);
        double other;

        if (request.type != VALUE_UNDEFINED &&
            !value_to_amount(request, i == RESOURCE_CPUS ? cores : &other))
            return false;
    }
    return requests_are_sound(index, job);
}

static void note_binding(void *reads_binding, const struct ad_view *view, struct ad_key key)
{
    *(bool *)reads_binding |= view != NULL && binding_for(view, key) != NULL;
}

struct known_diagnosis diagnoser_diagnose(struct diagnoser *diagnoser, unsigned protocols,
                                          double *cores)
{
    const struct match_index *index = diagnoser->examiner->index;
    struct known_diagnosis known = { .diagnosis = { MISMATCH_BAD_REQUEST, NO_SLOT, 0 } };
    bool are_amounts, reads_binding = false;
    unsigned reads;

    evaluator_watch(index->ev, note_binding, &reads_binding);
    are_amounts = read_requests(index, &diagnoser->examiner->job, cores);
    reads = trace_stop(index->ev);
    if (are_amounts)
        known = diagnose_autocluster(diagnoser, protocols, *cores);
    known.reads |= reads;
    known.is_lasting &= reads == 0 && !reads_binding;
    return known;
}

bool diagnoser_recount(struct diagnoser *diagnoser, unsigned protocols, double cores,
                       struct acceptance_source source, struct diagnosis *diagnosis)
{
    struct cause_search search = { diagnoser, protocols, cores, source, .found = *diagnosis };

    search.found.mismatch = is_fragmented(&search) ? MISMATCH_FRAGMENTED : MISMATCH_BUSY;
    *diagnosis = search.found;
    return !search.varies;
}
