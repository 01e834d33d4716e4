#include "negotiator/match/clause_cache.h"

#include "classad/print.h"
#include "negotiator/match/choice.h"
#include "negotiator/match/clause_rows.h"

enum clause_result {
    RESULT_UNKNOWN,
    RESULT_TRUE,
    RESULT_NOT_TRUE,
    RESULT_NOT_TRUE_OF_ANY_JOB,
    RESULT_VARIES, /* as with random(): it is not recorded, and only the whole Requirements can
                       tell */
};

enum {
    RESULT_BITS = 2,
    RESULT_MASK = (1 << RESULT_BITS) - 1,
    RESULTS_PER_WORD = 64 / RESULT_BITS,
    CLAUSES_TRIED_FIRST = 4, /* a few clauses account for nearly all refusals */
    FILTER_CLASSES_MAX = 4 * FILTER_BITS,
};

/* The results for one class of jobs, by class of slot. */
struct result_row {
    wordvec bits;
    uint64_t cycle;  /* in which it was last used */
    bool was_filled; /* by clause_cache_fill_filter() */
};

/* What is known of one clause, wherever it is written. */
struct clause_entry {
    const char *text;
    bool is_of_job;
    bool reads_clock; /* so that its results last only a cycle */
    struct classifier *job_classifier;
    struct classifier *slot_classifier;
    VEC(struct result_row) rows; /* by class of job */
    struct result_row *row;      /* NULL, or the row of the job whose handle had this version: */
    uint32_t job_version;
    size_t refusals;
    uint64_t cycle;
    size_t costs[COST_COUNT]; /* in that cycle */
};

struct clause_ref {
    struct clause_entry *entry;
    const struct term *term;
};

/*
 * Equal fingerprints mean one shared expression, so the terms are alive as long as any ad of the
 * clause set is. The clause that last refused comes first.
 */
struct clause_set {
    bool is_never_true;
    const struct term *floors[STANDARD_RESOURCES]; /* X in a job's TARGET.Memory >= X */
    size_t count;
    struct clause_ref refs[];
};

void clause_cache_init(struct clause_cache *clause_cache, const struct match_index *index)
{
    struct name_set always_read = { 0 };

    name_set_add(&always_read, index->keys[KEY_REQUIREMENTS]);
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        name_set_add(&always_read, index->standard_resources->items[i].request);
    *clause_cache = (struct clause_cache){ .index = index };
    clause_cache->autoclusters =
        classifier_widen(classifiers_blind(&clause_cache->job_classifiers), &always_read);
    clause_cache->slot_reads = classifiers_blind(&clause_cache->slot_classifiers);
}

static void forget_rows(struct clause_entry *entry)
{
    vec_foreach (row, &entry->rows)
        vec_free(&row->bits);
    vec_free(&entry->rows);
    entry->row = NULL;
}

static void entry_destroy(void *entry)
{
    forget_rows(entry);
    free(entry);
}

void clause_cache_free(struct clause_cache *clause_cache)
{
    map_free(&clause_cache->entries, entry_destroy);
    numbering_free(&clause_cache->clause_set_numbers);
    vec_foreach (clause_set, &clause_cache->clause_sets)
        free(*clause_set);
    vec_free(&clause_cache->clause_sets);
    name_set_free(&clause_cache->followed);
    vec_free(&clause_cache->clauses);
    vec_free(&clause_cache->words);
    numbering_free(&clause_cache->job_numbers);
    vec_free(&clause_cache->known_jobs);
    classifiers_free(&clause_cache->job_classifiers);
    classifiers_free(&clause_cache->slot_classifiers);
}

size_t clause_cache_bytes(const struct clause_cache *clause_cache)
{
    return clause_cache->bytes + clause_cache->job_classifiers.bytes +
           clause_cache->slot_classifiers.bytes +
           clause_cache->known_jobs.count * (sizeof(struct known_job) + numbering_cost(1));
}

static struct clause_entry *entry_for(struct clause_cache *clause_cache, const struct term *term,
                                      bool is_of_job)
{
    const char *side = is_of_job ? "the job's " : "the slot's ";
    struct buf text = { 0 };
    struct map_entry *named;

    buf_puts(&text, side);
    term_print(&text, term, SYNTAX_NEW);
    named = map_entry(&clause_cache->entries, buf_text(&text));
    if (named->value == NULL) {
        struct clause_entry entry = { named->key, is_of_job,
                                      .job_classifier =
                                          classifiers_blind(&clause_cache->job_classifiers),
                                      .slot_classifier =
                                          classifiers_blind(&clause_cache->slot_classifiers) };

        named->value = xmemdup(&entry, sizeof(entry));
        clause_cache->bytes += sizeof(entry) + text.len;
    }
    buf_free(&text);
    return named->value;
}

static void note_floor(const struct match_index *index, struct clause_set *clause_set,
                       const struct term *term)
{
    if (term->kind != TERM_BINARY || term->op != OP_GREATER_EQUAL ||
        term->operands[0].kind != TERM_TARGET)
        return;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        if (ad_key_equals(term->operands[0].name->key, index->standard_resources->items[i].name))
            clause_set->floors[i] = &term->operands[1];
    }
}

static struct clause_set *clause_set_create(struct clause_cache *clause_cache, bool is_of_job)
{
    size_t size =
        sizeof(struct clause_set) + clause_cache->clauses.count * sizeof(struct clause_ref);
    struct clause_set *clause_set = xcalloc(1, size);

    vec_foreach (clause, &clause_cache->clauses) {
        if (clause->term == NULL) {
            clause_set->is_never_true = true;
        } else {
            clause_set->refs[clause_set->count++] =
                (struct clause_ref){ entry_for(clause_cache, clause->term, is_of_job),
                                     clause->term };
            note_floor(clause_cache->index, clause_set, clause->term);
        }
    }
    clause_cache->bytes += size + numbering_cost(clause_cache->words.count);
    return clause_set;
}

/* The clause set of the clauses just split. */
static struct clause_set *clause_set_of_clauses(struct clause_cache *clause_cache, bool is_of_job)
{
    wordvec *words = &clause_cache->words;
    uint32_t number;

    words->count = 0;
    vec_push(words, is_of_job);
    vec_foreach (clause, &clause_cache->clauses) {
        vec_push(words, clause->fingerprint);
        vec_push(words, clause->ordinal);
    }
    number = number_of(&clause_cache->clause_set_numbers, words->items, words->count);
    if (number == clause_cache->clause_sets.count) {
        struct clause_set *clause_set = clause_set_create(clause_cache, is_of_job);

        vec_push(&clause_cache->clause_sets, clause_set);
    }
    return clause_cache->clause_sets.items[number];
}

struct clause_set *clause_cache_clause_set_of(struct clause_cache *clause_cache,
                                              const struct slot_record *record)
{
    clauses_of_attribute(&clause_cache->clauses, record->slot.ad,
                         requirements_key(clause_cache->index, record), NULL);
    return clause_set_of_clauses(clause_cache, false);
}

static void split_autoclusters(struct clause_cache *clause_cache, const struct name_set *read)
{
    struct name_set more = { 0 };

    name_set_add_all(&more, read);
    clause_cache->autoclusters = classifier_widen(clause_cache->autoclusters, &more);
}

static void widen_slot_reads(struct clause_cache *clause_cache, const struct name_set *read)
{
    struct name_set more = { 0 };

    name_set_add_all(&more, read);
    clause_cache->slot_reads = classifier_widen(clause_cache->slot_reads, &more);
}

void clause_cache_set_job(struct clause_cache *clause_cache, const struct ad_view *job)
{
    const uint64_t serial = ad_serial(job->ad);
    uint32_t number = number_of(&clause_cache->job_numbers, &serial, 1);

    if (number == clause_cache->known_jobs.count)
        vec_push(&clause_cache->known_jobs, (struct known_job){ 0 });
    clause_cache->known_job = &clause_cache->known_jobs.items[number];
    clause_cache_rebind_job(clause_cache, job);
}

void clause_cache_rebind_job(struct clause_cache *clause_cache, const struct ad_view *job)
{
    clause_cache->job = job;
    clause_cache->job_handle.version++;
}

static struct clause_set *split_job(struct clause_cache *clause_cache)
{
    size_t followed = clause_cache->followed.keys.count;

    clauses_of_attribute(&clause_cache->clauses, clause_cache->job->ad,
                         clause_cache->index->keys[KEY_REQUIREMENTS], &clause_cache->followed);
    if (clause_cache->followed.keys.count > followed)
        split_autoclusters(clause_cache, &clause_cache->followed);
    return clause_set_of_clauses(clause_cache, true);
}

static struct clause_set *job_clause_set(struct clause_cache *clause_cache)
{
    if (clause_cache->known_job->clause_set == NULL)
        clause_cache->known_job->clause_set = split_job(clause_cache);
    return clause_cache->known_job->clause_set;
}

double clause_cache_floor(struct clause_cache *clause_cache, size_t resource,
                          const struct ad_view *slot)
{
    struct evaluator *ev = clause_cache->index->ev;
    const struct term *floor = job_clause_set(clause_cache)->floors[resource];
    struct read_trace trace = { clause_cache->job,
                                .known_of_job = &clause_cache->autoclusters->names };
    double least = 0;
    struct value value;

    if (floor == NULL)
        return 0;
    trace_start(&trace, ev);
    value = eval_term(ev, floor, clause_cache->job, slot);
    if (trace_stop(ev) == 0 && !trace.has_read_slot)
        value_to_amount(value, &least);
    clause_cache->autoclusters = classifier_widen(clause_cache->autoclusters, &trace.new_of_job);
    return least;
}

static void count_cost(struct clause_cache *clause_cache, struct clause_entry *entry,
                       enum clause_cost cost)
{
    const struct clause_entry *worst = clause_cache->worst[cost];

    if (entry->cycle != clause_cache->index->cycle)
        memset(entry->costs, 0, sizeof(entry->costs));
    entry->cycle = clause_cache->index->cycle;
    entry->costs[cost]++;
    if (worst == NULL || worst->cycle != entry->cycle || worst->costs[cost] < entry->costs[cost])
        clause_cache->worst[cost] = entry;
}

static void find_row(struct clause_cache *clause_cache, struct clause_entry *entry)
{
    uint32_t class = classifier_cached_class(
        entry->job_classifier, clause_cache->job,
        (struct class_handles){ &clause_cache->known_job->handle, &clause_cache->job_handle });

    if (class >= entry->rows.count) {
        clause_cache->bytes += (class + 1 - entry->rows.count) * sizeof(struct result_row);
        vec_reserve(&entry->rows, class + 1);
        entry->rows.count = class + 1;
        count_cost(clause_cache, entry, COST_NEW_JOB_CLASSES);
    }
    entry->row = &entry->rows.items[class];
    entry->job_version = clause_cache->job_handle.version;
    if (entry->reads_clock && entry->row->cycle != clause_cache->index->cycle &&
        entry->row->bits.count > 0)
        memset(entry->row->bits.items, 0, entry->row->bits.count * sizeof(uint64_t));
    entry->row->cycle = clause_cache->index->cycle;
}

static inline bool has_current_row(const struct clause_cache *clause_cache,
                                   const struct clause_entry *entry)
{
    return entry->row != NULL && entry->job_version == clause_cache->job_handle.version;
}

static void store_result(struct clause_cache *clause_cache, struct result_row *row, uint32_t cell,
                         enum clause_result result)
{
    wordvec *bits = &row->bits;
    size_t word = cell / RESULTS_PER_WORD;

    if (word >= bits->count) {
        clause_cache->bytes += (word + 1 - bits->count) * sizeof(uint64_t);
        vec_reserve(bits, word + 1);
        bits->count = word + 1;
    }
    bits->items[word] |= (uint64_t)result << cell % RESULTS_PER_WORD * RESULT_BITS;
}

static bool has_room_for(const struct classifier *classifier, const struct name_set *more)
{
    size_t count = classifier->names.keys.count;

    vec_foreach (key, &more->keys)
        count += !name_set_has(&classifier->names, *key);
    return count <= NAMES_OF_ALL_JOBS_MAX;
}

bool clause_cache_learn_reads(struct clause_cache *clause_cache, const struct name_set *of_jobs,
                              const struct name_set *of_slots)
{
    if (!has_room_for(clause_cache->autoclusters, of_jobs) ||
        !has_room_for(clause_cache->slot_reads, of_slots))
        return false;
    split_autoclusters(clause_cache, of_jobs);
    widen_slot_reads(clause_cache, of_slots);
    return true;
}

static enum clause_result evaluate(struct clause_cache *clause_cache, const struct clause_ref *ref,
                                   const struct slot_subject *slot)
{
    struct evaluator *ev = clause_cache->index->ev;
    const struct ad_view *job = clause_cache->job;
    struct clause_entry *entry = ref->entry;
    struct read_trace trace = { job, &entry->job_classifier->names,
                                .known_of_slot = &entry->slot_classifier->names };
    enum clause_result result;
    struct value value;
    unsigned reads;
    uint32_t cell;

    trace_start(&trace, ev);
    value = entry->is_of_job ? eval_term(ev, ref->term, job, &slot->view)
                             : eval_term(ev, ref->term, &slot->view, job);
    if (!has_room_for(clause_cache->autoclusters, &trace.new_of_job) ||
        !has_room_for(clause_cache->slot_reads, &trace.new_of_slot)) {
        trace_give_up(&trace);
        clause_cache->is_full = true;
    }
    reads = trace_stop(ev);
    count_cost(clause_cache, entry, COST_EVALUATIONS);
    if (value_is_true(value))
        result = RESULT_TRUE;
    else
        result = entry->is_of_job || trace.has_read_job || reads != 0 ? RESULT_NOT_TRUE
                                                                      : RESULT_NOT_TRUE_OF_ANY_JOB;
    entry->reads_clock |= (reads & READS_CLOCK) != 0;
    if (trace_has_new_names(&trace)) {
        split_autoclusters(clause_cache, &trace.new_of_job);
        widen_slot_reads(clause_cache, &trace.new_of_slot);
        entry->job_classifier = classifier_widen(entry->job_classifier, &trace.new_of_job);
        entry->slot_classifier = classifier_widen(entry->slot_classifier, &trace.new_of_slot);
        forget_rows(entry);
    }
    if ((reads & (READS_RANDOM | READS_UNREPEATABLE)) != 0)
        return RESULT_VARIES;
    find_row(clause_cache, entry);
    cell = classifier_cached_class(entry->slot_classifier, &slot->view, slot->handles);
    store_result(clause_cache, entry->row, cell, result);
    return result;
}

static inline enum clause_result result_in(const struct result_row *row, uint32_t cell)
{
    size_t word = cell / RESULTS_PER_WORD;

    if (word >= row->bits.count)
        return RESULT_UNKNOWN;
    return row->bits.items[word] >> cell % RESULTS_PER_WORD * RESULT_BITS & RESULT_MASK;
}

static inline enum clause_result ask(struct clause_cache *clause_cache,
                                     const struct clause_ref *ref, const struct slot_subject *slot)
{
    struct clause_entry *entry = ref->entry;
    enum clause_result result;

    if (!has_current_row(clause_cache, entry))
        find_row(clause_cache, entry);
    result = result_in(entry->row,
                       classifier_cached_class(entry->slot_classifier, &slot->view, slot->handles));
    return result != RESULT_UNKNOWN ? result : evaluate(clause_cache, ref, slot);
}

static inline void count_refusal(struct clause_cache *clause_cache, struct clause_entry *entry)
{
    const struct match_tuning *tuning = &clause_cache->index->rules->tuning;
    struct classifier *classifier = entry->slot_classifier;

    clause_cache->refusal_names = &classifier->names;
    clause_cache->refusal_reads |= entry->reads_clock ? READS_CLOCK : 0;
    if (clause_cache->filter == NULL && ++entry->refusals >= tuning->refusals_until_filter &&
        !classifier->reads_bound && classifier->classes.runs.count >= tuning->filter_classes_min &&
        classifier->classes.runs.count <= FILTER_CLASSES_MAX) {
        clause_cache->filter = entry;
        clause_cache->filter_classifier = classifier;
    }
}

static void note_refusal(struct clause_cache *clause_cache, struct clause_set *clause_set,
                         size_t at)
{
    struct clause_ref refusing = clause_set->refs[at];

    for (; at > 0; at--)
        clause_set->refs[at] = clause_set->refs[at - 1];
    clause_set->refs[0] = refusing;
    clause_cache->asks_slot_first = !refusing.entry->is_of_job;
    count_refusal(clause_cache, refusing.entry);
}

static bool clause_set_refuses(struct clause_cache *clause_cache, struct clause_set *clause_set,
                               const struct slot_subject *slot, bool *varies)
{
    if (clause_set->is_never_true) {
        clause_cache->refuses_any_job = clause_set == slot->clause_set;
        return true;
    }
    for (size_t i = 0; i < clause_set->count; i++) {
        enum clause_result result = ask(clause_cache, &clause_set->refs[i], slot);

        if (result == RESULT_NOT_TRUE || result == RESULT_NOT_TRUE_OF_ANY_JOB) {
            clause_cache->refuses_any_job = result == RESULT_NOT_TRUE_OF_ANY_JOB;
            note_refusal(clause_cache, clause_set, i);
            return true;
        }
        *varies |= result == RESULT_VARIES;
        clause_cache->other_reads |= clause_set->refs[i].entry->reads_clock ? READS_CLOCK : 0;
    }
    return false;
}

static bool accept_in_full(struct clause_cache *clause_cache, const struct slot_subject *slot)
{
    struct read_trace trace = { clause_cache->job,
                                .known_of_job = &clause_cache->autoclusters->names };
    bool accepts;

    clause_cache->other_reads |= READS_UNKNOWN;
    trace_start(&trace, clause_cache->index->ev);
    accepts = both_accept(clause_cache->index, slot->record, &slot->view, clause_cache->job);
    clause_cache->refusal_reads |= trace_stop(clause_cache->index->ev);
    clause_cache->autoclusters = classifier_widen(clause_cache->autoclusters, &trace.new_of_job);
    return accepts;
}

bool clause_cache_accept(struct clause_cache *clause_cache, const struct slot_subject *slot)
{
    struct clause_set *of_job = job_clause_set(clause_cache);
    bool slot_first = clause_cache->asks_slot_first;
    bool varies = false;

    if (clause_set_refuses(clause_cache, slot_first ? slot->clause_set : of_job, slot, &varies) ||
        clause_set_refuses(clause_cache, slot_first ? of_job : slot->clause_set, slot, &varies))
        return false;
    clause_cache->refuses_any_job = false;
    return !varies || accept_in_full(clause_cache, slot);
}

static inline bool is_known_to_refuse(struct clause_cache *clause_cache,
                                      const struct clause_set *clause_set,
                                      struct class_handles handles)
{
    for (size_t i = 0; i < clause_set->count && i < CLAUSES_TRIED_FIRST; i++) {
        struct clause_entry *entry = clause_set->refs[i].entry;
        const struct classifier *classifier = entry->slot_classifier;

        if (has_current_row(clause_cache, entry) &&
            result_in(entry->row, classifier_class_at(classifier, handles)) == RESULT_NOT_TRUE) {
            count_refusal(clause_cache, entry);
            return true;
        }
    }
    return false;
}

bool clause_cache_known_to_refuse(struct clause_cache *clause_cache,
                                  const struct clause_set *clause_set, struct class_handles handles)
{
    return is_known_to_refuse(clause_cache, clause_set, handles) ||
           is_known_to_refuse(clause_cache, job_clause_set(clause_cache), handles);
}

/*
 * The high bit of a result is set for a refusal. The filter's bits are those of a row's first two
 * words, with the second's in the gaps of the first's.
 */

static const struct clause_ref *find_clause(const struct clause_set *clause_set,
                                            const struct clause_entry *entry)
{
    for (size_t i = 0; i < clause_set->count; i++) {
        if (clause_set->refs[i].entry == entry)
            return &clause_set->refs[i];
    }
    return NULL;
}

uint64_t clause_cache_filter_bit(struct clause_cache *clause_cache, const struct slot_subject *slot)
{
    uint32_t cell;

    if (!clause_cache->filter->is_of_job &&
        find_clause(slot->clause_set, clause_cache->filter) == NULL)
        return UNFILTERED;
    cell = classifier_cached_class(clause_cache->filter_classifier, &slot->view, slot->handles);
    if (cell >= FILTER_BITS)
        return UNFILTERED;
    return (uint64_t)1 << (cell % RESULTS_PER_WORD * RESULT_BITS + (cell < RESULTS_PER_WORD));
}

static uint64_t refused_by(struct clause_cache *clause_cache, struct clause_entry *entry)
{
    const uint64_t high_bits = UINT64_C(0xaaaaaaaaaaaaaaaa);
    uint64_t refused = 0;

    if (entry->slot_classifier != clause_cache->filter_classifier)
        return 0;
    if (!has_current_row(clause_cache, entry))
        find_row(clause_cache, entry);
    for (size_t word = 0; word < 2 && word < entry->row->bits.count; word++)
        refused |= (entry->row->bits.items[word] & high_bits) >> word;
    clause_cache->refusal_reads |= refused != 0 && entry->reads_clock ? READS_CLOCK : 0;
    return refused & ~UNFILTERED;
}

uint64_t clause_cache_filtered_out(struct clause_cache *clause_cache)
{
    const struct clause_set *of_job;
    uint64_t refused = 0;

    if (clause_cache->filter == NULL || clause_cache->filter_classifier->reads_bound)
        return 0;
    if (!clause_cache->filter->is_of_job)
        return refused_by(clause_cache, clause_cache->filter);
    /* Each job may name its sites in a clause of its own. */
    of_job = job_clause_set(clause_cache);
    for (size_t i = 0; i < of_job->count; i++)
        refused |= refused_by(clause_cache, of_job->refs[i].entry);
    return refused;
}

struct row_place {
    struct clause_entry *entry;
    size_t class;
};

struct unfilled_rows {
    VEC(struct clause_row) rows;
    VEC(struct row_place) places;
};

static void list_row(struct clause_cache *clause_cache, const struct clause_ref *ref,
                     struct unfilled_rows *unfilled)
{
    struct clause_entry *entry = ref->entry;

    if (entry->slot_classifier != clause_cache->filter_classifier ||
        entry->job_classifier->reads_bound)
        return;
    find_row(clause_cache, entry);
    if (entry->row->was_filled)
        return;
    entry->row->was_filled = true;
    vec_push(&unfilled->rows, (struct clause_row){ ref->term, entry->is_of_job, *clause_cache->job,
                                                   &entry->job_classifier->names,
                                                   .slot_names = &entry->slot_classifier->names });
    vec_push(&unfilled->places,
             (struct row_place){ entry, (size_t)(entry->row - entry->rows.items) });
}

/* `of_slots` is the filter if that is the slots' clause, else NULL. */
static void list_rows(struct clause_cache *clause_cache, const struct clause_ref *of_slots,
                      size_t bytes_allowed, struct unfilled_rows *unfilled)
{
    const struct waiting_jobs *waiting = &clause_cache->index->waiting;
    const size_t bytes_max = clause_cache_bytes(clause_cache) + bytes_allowed;

    for (size_t at = 0; at < waiting->count && clause_cache_bytes(clause_cache) < bytes_max; at++) {
        const struct ad_view job = waiting->job_at(waiting->context, at);

        if (job.ad == NULL)
            continue;
        clause_cache_set_job(clause_cache, &job);
        if (of_slots != NULL)
            list_row(clause_cache, of_slots, unfilled);
        for (size_t i = 0; of_slots == NULL && i < job_clause_set(clause_cache)->count; i++)
            list_row(clause_cache, &job_clause_set(clause_cache)->refs[i], unfilled);
    }
    clause_cache->job = NULL;
}

static void store_row(struct clause_cache *clause_cache, struct row_place place,
                      const struct clause_row *found, const uint32_t *cells)
{
    struct result_row *row = &place.entry->rows.items[place.class];

    place.entry->reads_clock |= found->reads_clock;
    for (size_t i = 0; i < found->count; i++)
        store_result(clause_cache, row, cells[i],
                     (found->holds >> i & 1) != 0 ? RESULT_TRUE : RESULT_NOT_TRUE);
}

void clause_cache_fill_filter(struct clause_cache *clause_cache, const struct slot_subject *samples,
                              size_t count, size_t bytes_allowed)
{
    struct unfilled_rows unfilled = { 0 };
    struct ad_view views[FILTER_BITS];
    uint32_t cells[FILTER_BITS];

    for (size_t i = 0; i < count; i++) {
        views[i] = samples[i].view;
        cells[i] =
            classifier_cached_class(clause_cache->filter_classifier, &views[i], samples[i].handles);
    }
    list_rows(clause_cache, find_clause(samples->clause_set, clause_cache->filter), bytes_allowed,
              &unfilled);
    clause_rows_evaluate(clause_cache->index, unfilled.rows.items, unfilled.rows.count, views,
                         count);
    for (size_t i = 0; i < unfilled.rows.count; i++)
        store_row(clause_cache, unfilled.places.items[i], &unfilled.rows.items[i], cells);
    vec_free(&unfilled.rows);
    vec_free(&unfilled.places);
}

struct costly_clause clause_cache_worst(const struct clause_cache *clause_cache,
                                        enum clause_cost cost)
{
    const struct clause_entry *entry = clause_cache->worst[cost];

    if (entry == NULL || entry->cycle != clause_cache->index->cycle)
        return (struct costly_clause){ 0 };
    return (struct costly_clause){ entry->text, entry->costs[cost] };
}
