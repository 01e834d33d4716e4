#include "negotiator/market/verdicts.h"

#include "classad/print.h"
#include "negotiator/market/choice.h"

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_TRUE,
    VERDICT_NOT_TRUE,
    VERDICT_NOT_TRUE_OF_ANY_JOB,
    VERDICT_VARIES, /* as with random(): it is not recorded, and only the whole Requirements can
                       tell */
};

enum {
    VERDICT_BITS = 2,
    VERDICT_MASK = (1 << VERDICT_BITS) - 1,
    VERDICTS_PER_WORD = 64 / VERDICT_BITS,
    USUAL_SUSPECTS = 4, /* a few clauses account for nearly all refusals */
};

/* The verdicts for one class of jobs, by class of slot. */
struct row {
    wordvec bits;
    uint64_t cycle; /* in which it was last used */
};

/* What is known of one clause, wherever it is written. */
struct test {
    const char *text;
    bool is_of_job;
    bool reads_clock; /* so that its verdicts last only a cycle */
    struct lens *job_lens;
    struct lens *slot_lens;
    VEC(struct row) rows; /* by class of job */
    struct row *row;      /* NULL, or the row of the job whose seat had this version: */
    uint32_t job_version;
    uint64_t cycle;
    size_t tallies[BURDEN_COUNT]; /* in that cycle */
};

struct question {
    struct test *test;
    const struct term *term;
};

/*
 * Equal fingerprints mean one shared expression, so the terms are alive as long as any ad of the
 * family is. The clause that last refused comes first.
 */
struct family {
    bool is_never_true;
    const struct term *floors[STANDARD_RESOURCES]; /* X in a job's TARGET.Memory >= X */
    size_t count;
    struct question questions[];
};

void verdicts_init(struct verdicts *verdicts, const struct market *market, struct lenses *lenses)
{
    struct name_set always_read = { 0 };

    name_set_add(&always_read, market->keys[ATTR_REQUIREMENTS]);
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        name_set_add(&always_read, market->standard_resources->items[i].request);
    *verdicts =
        (struct verdicts){ market, lenses, .shape_lens = lens_widen(lenses, NULL, &always_read) };
}

static void forget_rows(struct test *test)
{
    vec_foreach (row, &test->rows)
        vec_free(&row->bits);
    vec_free(&test->rows);
    test->row = NULL;
}

static void test_destroy(void *test)
{
    forget_rows(test);
    free(test);
}

void verdicts_free(struct verdicts *verdicts)
{
    map_free(&verdicts->tests, test_destroy);
    numbering_free(&verdicts->family_numbers);
    vec_foreach (family, &verdicts->families)
        free(*family);
    vec_free(&verdicts->families);
    name_set_free(&verdicts->followed);
    vec_free(&verdicts->clauses);
    vec_free(&verdicts->words);
}

static struct test *test_for(struct verdicts *verdicts, const struct term *term, bool is_of_job)
{
    const char *side = is_of_job ? "the job's " : "the slot's ";
    struct buf text = { 0 };
    struct map_entry *entry;

    buf_puts(&text, side);
    term_print(&text, term, SYNTAX_NEW);
    entry = map_entry(&verdicts->tests, buf_text(&text));
    if (entry->value == NULL) {
        struct lens *blind = lens_widen(verdicts->lenses, NULL, &(struct name_set){ 0 });
        struct test test = { entry->key, is_of_job, .job_lens = blind, .slot_lens = blind };

        entry->value = xmemdup(&test, sizeof(test));
        verdicts->bytes += sizeof(test) + text.len;
    }
    buf_free(&text);
    return entry->value;
}

static void note_floor(const struct market *market, struct family *family, const struct term *term)
{
    if (term->kind != TERM_BINARY || term->op != OP_GREATER_EQUAL ||
        term->operands[0].kind != TERM_TARGET)
        return;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        if (ad_key_equals(term->operands[0].name->key, market->standard_resources->items[i].name))
            family->floors[i] = &term->operands[1];
    }
}

static struct family *family_create(struct verdicts *verdicts, bool is_of_job)
{
    size_t size = sizeof(struct family) + verdicts->clauses.count * sizeof(struct question);
    struct family *family = xcalloc(1, size);

    vec_foreach (clause, &verdicts->clauses) {
        if (clause->term == NULL) {
            family->is_never_true = true;
        } else {
            family->questions[family->count++] =
                (struct question){ test_for(verdicts, clause->term, is_of_job), clause->term };
            note_floor(verdicts->market, family, clause->term);
        }
    }
    verdicts->bytes += size + numbering_cost(verdicts->words.count);
    return family;
}

/* The family of the clauses just split. */
static struct family *family_of_clauses(struct verdicts *verdicts, bool is_of_job)
{
    wordvec *words = &verdicts->words;
    uint32_t number;

    words->count = 0;
    vec_push(words, is_of_job);
    vec_foreach (clause, &verdicts->clauses) {
        vec_push(words, clause->fingerprint);
        vec_push(words, clause->ordinal);
    }
    number = number_of(&verdicts->family_numbers, words->items, words->count);
    if (number == verdicts->families.count) {
        struct family *family = family_create(verdicts, is_of_job);

        vec_push(&verdicts->families, family);
    }
    return verdicts->families.items[number];
}

struct family *verdicts_family_of(struct verdicts *verdicts, const struct listing *listing)
{
    clauses_of_attribute(&verdicts->clauses, listing->slot.ad,
                         requirements_key(verdicts->market, listing), NULL);
    return family_of_clauses(verdicts, false);
}

static void widen_shapes(struct verdicts *verdicts, const struct name_set *read)
{
    struct name_set more = { 0 };

    name_set_add_all(&more, read);
    verdicts->shape_lens = lens_widen(verdicts->lenses, verdicts->shape_lens, &more);
}

void verdicts_set_job(struct verdicts *verdicts, const struct ad_view *job)
{
    verdicts->job_family = NULL;
    verdicts_rebind_job(verdicts, job);
}

void verdicts_rebind_job(struct verdicts *verdicts, const struct ad_view *job)
{
    verdicts->job = job;
    verdicts->job_seat.version++;
}

static void split_job(struct verdicts *verdicts)
{
    size_t followed = verdicts->followed.keys.count;

    clauses_of_attribute(&verdicts->clauses, verdicts->job->ad,
                         verdicts->market->keys[ATTR_REQUIREMENTS], &verdicts->followed);
    verdicts->job_family = family_of_clauses(verdicts, true);
    if (verdicts->followed.keys.count > followed)
        widen_shapes(verdicts, &verdicts->followed);
}

double verdicts_floor(struct verdicts *verdicts, size_t resource, const struct ad_view *slot)
{
    struct evaluator *ev = verdicts->market->ev;
    struct trace trace = { .job = verdicts->job };
    double least = 0;
    struct value value;

    if (verdicts->job_family == NULL)
        split_job(verdicts);
    if (verdicts->job_family->floors[resource] == NULL)
        return 0;
    trace.known_of_job = &verdicts->shape_lens->names;
    trace_start(&trace, ev);
    value = eval_term(ev, verdicts->job_family->floors[resource], verdicts->job, slot);
    if (trace_stop(ev) == 0 && !trace.has_read_slot)
        value_to_amount(value, &least);
    verdicts->shape_lens = lens_widen(verdicts->lenses, verdicts->shape_lens, &trace.new_of_job);
    return least;
}

static void tally(struct verdicts *verdicts, struct test *test, enum burden burden)
{
    const struct test *worst = verdicts->worst[burden];

    if (test->cycle != verdicts->market->cycle)
        memset(test->tallies, 0, sizeof(test->tallies));
    test->cycle = verdicts->market->cycle;
    test->tallies[burden]++;
    if (worst == NULL || worst->cycle != test->cycle ||
        worst->tallies[burden] < test->tallies[burden])
        verdicts->worst[burden] = test;
}

static void find_row(struct verdicts *verdicts, struct test *test)
{
    uint32_t class =
        lens_seated_class(verdicts->lenses, test->job_lens, verdicts->job, &verdicts->job_seat);

    if (class >= test->rows.count) {
        verdicts->bytes += (class + 1 - test->rows.count) * sizeof(struct row);
        vec_reserve(&test->rows, class + 1);
        test->rows.count = class + 1;
        tally(verdicts, test, BURDEN_NEW_JOB_CLASSES);
    }
    test->row = &test->rows.items[class];
    test->job_version = verdicts->job_seat.version;
    if (test->reads_clock && test->row->cycle != verdicts->market->cycle &&
        test->row->bits.count > 0)
        memset(test->row->bits.items, 0, test->row->bits.count * sizeof(uint64_t));
    test->row->cycle = verdicts->market->cycle;
}

static inline bool has_current_row(const struct verdicts *verdicts, const struct test *test)
{
    return test->row != NULL && test->job_version == verdicts->job_seat.version;
}

/* Leaves the job's row in `test->row`, and returns the slot's place in it. */
static inline uint32_t find_cell(struct verdicts *verdicts, struct test *test,
                                 const struct subject *slot)
{
    if (!has_current_row(verdicts, test))
        find_row(verdicts, test);
    return lens_seated_class(verdicts->lenses, test->slot_lens, &slot->view, slot->seat);
}

static void record(struct verdicts *verdicts, struct test *test, const struct subject *slot,
                   enum verdict verdict)
{
    uint32_t cell = find_cell(verdicts, test, slot);
    wordvec *bits = &test->row->bits;
    size_t word = cell / VERDICTS_PER_WORD;

    if (word >= bits->count) {
        verdicts->bytes += (word + 1 - bits->count) * sizeof(uint64_t);
        vec_reserve(bits, word + 1);
        bits->count = word + 1;
    }
    bits->items[word] |= (uint64_t)verdict << cell % VERDICTS_PER_WORD * VERDICT_BITS;
}

static enum verdict evaluate(struct verdicts *verdicts, const struct question *question,
                             const struct subject *slot)
{
    struct evaluator *ev = verdicts->market->ev;
    const struct ad_view *job = verdicts->job;
    struct test *test = question->test;
    struct trace trace = { job, &test->job_lens->names, .known_of_slot = &test->slot_lens->names };
    enum verdict verdict;
    struct value value;
    unsigned reads;

    trace_start(&trace, ev);
    value = test->is_of_job ? eval_term(ev, question->term, job, &slot->view)
                            : eval_term(ev, question->term, &slot->view, job);
    reads = trace_stop(ev);
    tally(verdicts, test, BURDEN_EVALUATIONS);
    if (value_is_true(value))
        verdict = VERDICT_TRUE;
    else
        verdict = test->is_of_job || trace.has_read_job || reads != 0 ? VERDICT_NOT_TRUE
                                                                      : VERDICT_NOT_TRUE_OF_ANY_JOB;
    test->reads_clock |= (reads & READS_CLOCK) != 0;
    if (trace.new_of_job.keys.count > 0 || trace.new_of_slot.keys.count > 0) {
        widen_shapes(verdicts, &trace.new_of_job);
        test->job_lens = lens_widen(verdicts->lenses, test->job_lens, &trace.new_of_job);
        test->slot_lens = lens_widen(verdicts->lenses, test->slot_lens, &trace.new_of_slot);
        forget_rows(test);
    }
    if ((reads & (READS_RANDOM | READS_UNREPEATABLE)) != 0)
        return VERDICT_VARIES;
    record(verdicts, test, slot, verdict);
    return verdict;
}

static inline enum verdict verdict_in(const struct row *row, uint32_t cell)
{
    size_t word = cell / VERDICTS_PER_WORD;

    if (word >= row->bits.count)
        return VERDICT_UNKNOWN;
    return row->bits.items[word] >> cell % VERDICTS_PER_WORD * VERDICT_BITS & VERDICT_MASK;
}

static inline enum verdict ask(struct verdicts *verdicts, const struct question *question,
                               const struct subject *slot)
{
    uint32_t cell = find_cell(verdicts, question->test, slot);
    enum verdict verdict = verdict_in(question->test->row, cell);

    return verdict != VERDICT_UNKNOWN ? verdict : evaluate(verdicts, question, slot);
}

static void note_refusal(struct verdicts *verdicts, struct family *family, size_t at)
{
    struct question refusing = family->questions[at];
    const struct test *test = refusing.test;

    for (; at > 0; at--)
        family->questions[at] = family->questions[at - 1];
    family->questions[0] = refusing;
    verdicts->asks_slot_first = !test->is_of_job;
    verdicts->refusal_reads |= test->reads_clock ? READS_CLOCK : 0;
}

static bool family_refuses(struct verdicts *verdicts, struct family *family,
                           const struct subject *slot, bool *varies)
{
    if (family->is_never_true) {
        verdicts->refuses_any_job = family == slot->family;
        return true;
    }
    for (size_t i = 0; i < family->count; i++) {
        enum verdict verdict = ask(verdicts, &family->questions[i], slot);

        if (verdict == VERDICT_NOT_TRUE || verdict == VERDICT_NOT_TRUE_OF_ANY_JOB) {
            verdicts->refuses_any_job = verdict == VERDICT_NOT_TRUE_OF_ANY_JOB;
            note_refusal(verdicts, family, i);
            return true;
        }
        *varies |= verdict == VERDICT_VARIES;
    }
    return false;
}

static bool accept_in_full(struct verdicts *verdicts, const struct subject *slot)
{
    struct trace trace = { verdicts->job, .known_of_job = &verdicts->shape_lens->names };
    bool accepts;

    trace_start(&trace, verdicts->market->ev);
    accepts = both_accept(verdicts->market, slot->listing, &slot->view, verdicts->job);
    verdicts->refusal_reads |= trace_stop(verdicts->market->ev);
    verdicts->shape_lens = lens_widen(verdicts->lenses, verdicts->shape_lens, &trace.new_of_job);
    return accepts;
}

bool verdicts_accept(struct verdicts *verdicts, const struct subject *slot)
{
    bool slot_first = verdicts->asks_slot_first;
    bool varies = false;

    if (verdicts->job_family == NULL)
        split_job(verdicts);
    if (family_refuses(verdicts, slot_first ? slot->family : verdicts->job_family, slot, &varies) ||
        family_refuses(verdicts, slot_first ? verdicts->job_family : slot->family, slot, &varies))
        return false;
    verdicts->refuses_any_job = false;
    return !varies || accept_in_full(verdicts, slot);
}

static inline bool is_known_to_refuse(struct verdicts *verdicts, const struct family *family,
                                      struct seat seat)
{
    for (size_t i = 0; i < family->count && i < USUAL_SUSPECTS; i++) {
        const struct test *test = family->questions[i].test;
        uint32_t cell = lens_class_at(test->slot_lens, seat);

        if (has_current_row(verdicts, test) && verdict_in(test->row, cell) == VERDICT_NOT_TRUE) {
            verdicts->refusal_reads |= test->reads_clock ? READS_CLOCK : 0;
            return true;
        }
    }
    return false;
}

bool verdicts_known_to_refuse(struct verdicts *verdicts, const struct family *family,
                              struct seat seat)
{
    return is_known_to_refuse(verdicts, family, seat) ||
           (verdicts->job_family != NULL &&
            is_known_to_refuse(verdicts, verdicts->job_family, seat));
}

struct culprit verdicts_worst(const struct verdicts *verdicts, enum burden burden)
{
    const struct test *test = verdicts->worst[burden];

    if (test == NULL || test->cycle != verdicts->market->cycle)
        return (struct culprit){ 0 };
    return (struct culprit){ test->text, test->tallies[burden] };
}
