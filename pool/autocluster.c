#include "pool/autocluster.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/numbering.h"
#include "classad/picker.h"
#include "pool/attr_names.h"

/*
 * The work that one owner's jobs may cost, in units of some 15 ns. Each new kind of job has all its
 * expressions read again, however many others share them.
 */
enum {
    WORK_ALLOWED = 1000000,
    WORK_ALLOWED_PER_AUTOCLUSTER = 2000,
    WORK_ALLOWED_PER_UNREAD_JOB = 100,
    BYTES_PER_WORK = 4,  /* of an expression */
    NAMES_PER_WORK = 16, /* that a reference is looked for among */
};

/* What the expressions of one set of jobs refer to, beyond the table's own names. */
struct job_references {
    struct name_set names;
    bool are_unknown;   /* as with eval(), so that only the very same ad is alike */
    bool of_both_sides; /* past countMatches() or its like, any name may be the job's or the slot's
                         */
};

/*
 * An autocluster is found in steps. The fingerprints of the table's names give a number, and with
 * it the names that those expressions refer to; their fingerprints give the next number; and so on.
 */
struct autocluster_step {
    struct job_references next;
    uint32_t previous;    /* NO_STEP for the first */
    size_t names_before;  /* that the earlier steps refer to */
    uint32_t autocluster; /* if nothing is next */
};

#define NO_STEP UINT32_MAX

struct owner_work {
    const char *owner;
    int64_t left;
    char *longest; /* the attribute with the longest expression that has been read */
    size_t longest_len;
    const char *complaint; /* one of the table's, once the work has run out */
};

struct autocluster_table {
    struct job_references first;
    struct ad_picker *picker; /* of those */
    wordvec last_words;       /* of the last job's first step, which the next job's often repeat */
    uint32_t last_first_step;
    struct numbering numbers;
    VEC(struct autocluster_step) steps; /* by number */
    struct arena step_names;
    uint32_t autocluster_count;
    struct name_set slot_names;
    struct map work_by_owner;
    strvec complaints;
    wordvec words;
};

struct autocluster_table *autocluster_table_create(const strvec *attributes)
{
    struct autocluster_table *table = xcalloc(1, sizeof(*table));

    vec_foreach (name, attributes)
        name_set_add(&table->first.names, ad_key(*name));
    table->picker = ad_picker_create(table->first.names.keys.items, table->first.names.keys.count);
    table->last_first_step = NO_STEP;
    vec_reserve(&table->last_words, table->first.names.keys.count + 1);
    vec_push(&table->last_words, NO_STEP);
    table->last_words.count += table->first.names.keys.count;
    return table;
}

static void owner_work_destroy(void *work)
{
    free(((struct owner_work *)work)->longest);
    free(work);
}

void autocluster_table_destroy(struct autocluster_table *table)
{
    if (table == NULL)
        return;
    arena_free(&table->step_names);
    vec_free(&table->steps);
    name_set_free(&table->first.names);
    name_set_free(&table->slot_names);
    map_free(&table->work_by_owner, owner_work_destroy);
    strvec_free(&table->complaints);
    numbering_free(&table->numbers);
    vec_free(&table->words);
    vec_free(&table->last_words);
    ad_picker_destroy(table->picker);
    free(table);
}

static const struct job_references *references_after(const struct autocluster_table *table,
                                                     uint32_t step)
{
    return step == NO_STEP ? &table->first : &table->steps.items[step].next;
}

struct new_step {
    struct autocluster_table *table;
    const struct ad *job;
    struct autocluster_step step;
    size_t known_slot_names;
    struct owner_work *work;
    bool has_given_up;
};

static bool has_too_many_names(const struct new_step *new)
{
    size_t slot_names = new->table->slot_names.keys.count;

    return slot_names > NAMES_OF_ALL_JOBS_MAX ||
           slot_names - new->known_slot_names > NAMES_OF_ONE_JOB_MAX ||
           new->step.names_before + new->step.next.names.keys.count > NAMES_OF_ONE_JOB_MAX;
}

static void give_up(struct new_step *new)
{
    name_set_truncate(&new->table->slot_names, new->known_slot_names);
    name_set_free(&new->step.next.names);
    new->step.next.are_unknown = new->has_given_up = true;
}

static void complain(struct autocluster_table *table, struct owner_work *work)
{
    if (work->complaint != NULL)
        return;
    vec_push(&table->complaints, xasprintf("%s, above all their %s", work->owner, work->longest));
    work->complaint = vec_last(&table->complaints);
}

/* False if it has given up, now or before. */
static bool spend(struct new_step *new, size_t work)
{
    if (new->has_given_up)
        return false;
    if (new->work->left < 0) {
        complain(new->table, new->work);
        give_up(new);
        return false;
    }
    new->work->left -= (int64_t)work;
    return true;
}

static bool spend_on_reading(struct new_step *new, const struct ad_attr *attr)
{
    struct owner_work *work = new->work;
    size_t len = expr_source_len(attr->expr);

    if (len > work->longest_len) {
        free(work->longest);
        work->longest = xstrdup(attr->name->spelling);
        work->longest_len = len;
    }
    return spend(new, len / BYTES_PER_WORK);
}

static size_t names_searched(const struct new_step *new)
{
    return new->table->first.names.keys.count + new->table->slot_names.keys.count +
           new->step.names_before + new->step.next.names.keys.count;
}

static void note_reference(void *context, enum term_side side, const struct ad_name *name)
{
    struct new_step *new = context;
    struct autocluster_table *table = new->table;
    bool of_both_sides = new->step.next.of_both_sides, may_be_slots;

    if (!spend(new, 1 + names_searched(new) / NAMES_PER_WORK))
        return;
    may_be_slots = of_both_sides || side == SIDE_TARGET ||
                   (side == SIDE_EITHER && ad_fingerprint(new->job, name->key) == 0);
    if (may_be_slots && name_set_add(&table->slot_names, name->key) && has_too_many_names(new))
        give_up(new);
    if (new->has_given_up ||
        (!of_both_sides && (side == SIDE_TARGET || name_set_has(&table->first.names, name->key))))
        return;
    for (uint32_t at = new->step.previous; at != NO_STEP; at = table->steps.items[at].previous) {
        const struct job_references *taken = &table->steps.items[at].next;

        if (taken->of_both_sides == of_both_sides && name_set_has(&taken->names, name->key))
            return;
    }
    if (name_set_add(&new->step.next.names, name->key) && has_too_many_names(new))
        give_up(new);
}

/* Returns the enum term_reads bits of the job's expressions for these names. */
static unsigned note_references(const struct job_references *taken, struct new_step *new)
{
    unsigned reads = 0;
    struct ad_attr attr;

    vec_foreach (key, &taken->names.keys) {
        if (!taken->are_unknown && ad_find(new->job, *key, &attr) && !attr.is_constant &&
            spend_on_reading(new, &attr))
            reads |= term_reads(expr_term(attr.expr), note_reference, new);
    }
    return reads;
}

static bool is_last(const struct autocluster_step *step)
{
    return step->next.names.keys.count == 0 && !step->next.are_unknown;
}

static struct owner_work *work_of(struct autocluster_table *table, const struct ad *job)
{
    struct map_entry *entry = map_entry(&table->work_by_owner, ad_text(job, ATTR_OWNER));

    if (entry->value == NULL)
        entry->value = xmemdup(&(struct owner_work){ .owner = entry->key, .left = WORK_ALLOWED },
                               sizeof(struct owner_work));
    return entry->value;
}

static void add_step(struct autocluster_table *table, uint32_t previous, const struct ad *job)
{
    const struct job_references *taken = references_after(table, previous);
    struct new_step new = {
        table, job, { .previous = previous }, table->slot_names.keys.count, work_of(table, job),
        false
    };
    unsigned reads;

    if (previous != NO_STEP)
        new.step.names_before = table->steps.items[previous].names_before + taken->names.keys.count;
    new.step.next.of_both_sides = taken->of_both_sides;
    reads = note_references(taken, &new);
    new.step.next.are_unknown |= (reads & READS_UNKNOWN) != 0;
    if (!taken->of_both_sides && (reads & READS_BOTH_SIDES) != 0) {
        new.step.next.of_both_sides = true;
        note_references(taken, &new);
    }
    if (is_last(&new.step)) {
        new.work->left +=
            taken->are_unknown ? WORK_ALLOWED_PER_UNREAD_JOB : WORK_ALLOWED_PER_AUTOCLUSTER;
        new.work->left = MIN(new.work->left, WORK_ALLOWED);
        new.step.autocluster = table->autocluster_count++;
    }
    vec_push(&table->steps, new.step);
    vec_last(&table->steps).next.names =
        name_set_in_arena(&new.step.next.names, &table->step_names);
    name_set_free(&new.step.next.names);
}

static uint32_t step_of(struct autocluster_table *table, const wordvec *words, const struct ad *job)
{
    uint32_t step = number_of(&table->numbers, words->items, words->count);

    if (step == table->steps.count)
        add_step(table, (uint32_t)words->items[0], job);
    return step;
}

static uint32_t first_step(struct autocluster_table *table, const struct ad *job)
{
    uint64_t *fingerprints = table->last_words.items + 1;
    bool repeats = table->last_first_step != NO_STEP;

    ad_pick(table->picker, job);
    for (size_t i = 0; i < table->first.names.keys.count; i++) {
        uint64_t fingerprint = ad_picked_fingerprint(table->picker, i);

        repeats &= fingerprints[i] == fingerprint;
        fingerprints[i] = fingerprint;
    }
    if (!repeats)
        table->last_first_step = step_of(table, &table->last_words, job);
    return table->last_first_step;
}

uint32_t autocluster_of(struct autocluster_table *table, const struct ad *job)
{
    uint32_t step = first_step(table, job);

    while (!is_last(&table->steps.items[step])) {
        const struct job_references *next = references_after(table, step);

        table->words.count = 0;
        vec_push(&table->words, step);
        if (next->are_unknown)
            vec_push(&table->words, ad_serial(job));
        vec_foreach (key, &next->names.keys)
            vec_push(&table->words, ad_fingerprint(job, *key));
        step = step_of(table, &table->words, job);
    }
    return table->steps.items[step].autocluster;
}

size_t autocluster_table_size(const struct autocluster_table *table)
{
    return table->autocluster_count;
}

const struct name_set *autocluster_table_slot_names(const struct autocluster_table *table)
{
    return &table->slot_names;
}

const strvec *autocluster_table_complaints(const struct autocluster_table *table)
{
    return &table->complaints;
}

const char *autocluster_table_complaint(const struct autocluster_table *table, const struct ad *job)
{
    const struct owner_work *work = map_get(&table->work_by_owner, ad_text(job, ATTR_OWNER));

    return work != NULL ? work->complaint : NULL;
}
