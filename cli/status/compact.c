#include "cli/status/compact.h"

#include <math.h>

#include "classad/builder.h"
#include "classad/eval.h"
#include "pool/attr_names.h"

#define UNKNOWN_LETTER ' '
#define CHILDREN_DIFFER '#'
#define SLOTS_DIFFER '*'

/* Each name follows its letter. */
static const char *const states[] = { "OOwner",      "UUnclaimed", "MMatched", "CClaimed",
                                      "PPreempting", "SShutdown",  "XDelete",  "FBackfill",
                                      "DDrained",    NULL };
static const char *const activities[] = { "iIdle",      "bBusy",         "rRetiring", "vVacating",
                                          "sSuspended", "eBenchmarking", "kKilling",  NULL };

static char letter_of(const char *const *names, const char *name)
{
    for (; name != NULL && *names != NULL; names++) {
        if (strcmp(*names + 1, name) == 0)
            return **names;
    }
    return UNKNOWN_LETTER;
}

char state_letter(const char *state)
{
    return letter_of(states, state);
}

char activity_letter(const char *activity)
{
    return letter_of(activities, activity);
}

static bool is_partitionable(const struct ad *slot)
{
    return ad_bool(slot, ATTR_PARTITIONABLE_SLOT, false);
}

bool slot_is_used_up(const struct ad *slot)
{
    return is_partitionable(slot) && ad_real(slot, ATTR_CPUS, 1) < 0.1;
}

/* What the slots of one line come to. NAN is a figure that the first slot lacks. */
struct line {
    double slots;
    double free_cpus;
    double free_memory;
    double largest_memory;
    double job_starts;
    char code[3];
};

static size_t count_children(struct evaluator *ev, const struct ad *slot, const char *attribute,
                             const struct list **children)
{
    struct value value = eval_attr(ev, attribute, slot, NULL);

    *children = value.list;
    return value.type == VALUE_LIST ? list_count(value.list) : 0;
}

/* The letter that all the dynamic slots share. One that has `urgent` outweighs the rest. */
static char children_letter(struct evaluator *ev, const struct ad *slot, const char *attribute,
                            const char *const *names, char urgent)
{
    const struct list *children;
    size_t count = count_children(ev, slot, attribute, &children);
    char shared = UNKNOWN_LETTER;

    for (size_t i = 0; i < count; i++) {
        struct value child = eval_list_item(ev, children, i);
        char letter = letter_of(names, child.type == VALUE_STRING ? child.string : NULL);

        if (letter == UNKNOWN_LETTER || letter == shared)
            continue;
        if (shared != UNKNOWN_LETTER && letter == urgent)
            return urgent;
        shared = (char)(shared == UNKNOWN_LETTER ? letter : CHILDREN_DIFFER);
    }
    return shared;
}

static void merge_letter(char *letter, char other)
{
    if (*letter != other)
        *letter = SLOTS_DIFFER;
}

static void merge_children_code(struct evaluator *ev, const struct ad *slot, char code[3])
{
    char state = children_letter(ev, slot, ATTR_CHILD_STATE, states, 'P');
    char activity = children_letter(ev, slot, ATTR_CHILD_ACTIVITY, activities, 'v');
    bool has_nothing_of_its_own = strcmp(code, "Ui") == 0 && slot_is_used_up(slot);

    if (has_nothing_of_its_own || state == 'P' || (code[0] == 'D' && state == 'C'))
        code[0] = state;
    if (has_nothing_of_its_own || activity == 'v')
        code[1] = activity;
    if (state != UNKNOWN_LETTER)
        merge_letter(&code[0], state);
    if (activity != UNKNOWN_LETTER)
        merge_letter(&code[1], activity);
}

static double largest_child(struct evaluator *ev, const struct ad *slot)
{
    const struct list *children;
    size_t count = count_children(ev, slot, ATTR_CHILD_MEMORY, &children);
    double largest = NAN, memory;

    for (size_t i = 0; i < count; i++) {
        if (value_to_real(eval_list_item(ev, children, i), &memory))
            largest = fmax(largest, memory);
    }
    return largest;
}

/* With `is_alone`, a static slot shows its own figures, busy or not. */
static struct line line_of(struct evaluator *ev, const struct ad *slot, bool is_alone)
{
    struct line line = {
        .slots = ad_real(slot, ATTR_NUM_DYNAMIC_SLOTS, NAN),
        .free_cpus = trunc(ad_real(slot, ATTR_CPUS, NAN)),
        .free_memory = ad_real(slot, ATTR_MEMORY, NAN),
        .largest_memory = largest_child(ev, slot),
        .job_starts = ad_real(slot, ATTR_RECENT_JOB_STARTS, NAN),
        .code = { state_letter(ad_string(slot, ATTR_STATE)),
                  activity_letter(ad_string(slot, ATTR_ACTIVITY)) },
    };

    if (is_partitionable(slot)) {
        merge_children_code(ev, slot, line.code);
    } else if (!is_alone) {
        line.slots = 1;
        line.largest_memory = fmax(line.free_memory, 0);
        if (strchr("MCP", line.code[0]) != NULL) {
            line.free_cpus *= 0;
            line.free_memory *= 0;
        }
    }
    return line;
}

static void add_slot(struct line *line, struct evaluator *ev, const struct ad *slot)
{
    struct line more = line_of(ev, slot, false);

    line->slots = (isnan(line->slots) ? 1 : line->slots) + fmax(more.slots, 0);
    line->free_cpus += fmax(more.free_cpus, 0);
    /* HTCondor adds a further partitionable slot's largest child, and not what it has free. */
    line->free_memory += fmax(is_partitionable(slot) ? more.largest_memory : more.free_memory, 0);
    if (more.largest_memory > line->largest_memory)
        line->largest_memory = more.largest_memory;
    line->job_starts += fmax(more.job_starts, 0);
    merge_letter(&line->code[0], more.code[0]);
    merge_letter(&line->code[1], more.code[1]);
}

static bool same_machine(const struct ad *a, const struct ad *b)
{
    const char *first = ad_string(a, ATTR_MACHINE), *second = ad_string(b, ATTR_MACHINE);

    return first == second || (first != NULL && second != NULL && strcmp(first, second) == 0);
}

/* Where the next line starts. */
static size_t end_of_line(const advec *slots, size_t start)
{
    const struct ad *first = slots->items[start];
    double type = fabs(ad_real(first, ATTR_SLOT_TYPE_ID, 0));
    size_t end = start + 1;

    while (end < slots->count && same_machine(first, slots->items[end]) &&
           fabs(ad_real(slots->items[end], ATTR_SLOT_TYPE_ID, 0)) == type)
        end++;
    return end;
}

void compact_first_slots(const advec *slots, advec *lines)
{
    for (size_t start = 0; start < slots->count; start = end_of_line(slots, start))
        vec_push(lines, ad_keep(slots->items[start]));
}

static void set_figure(struct ad_builder *builder, const char *name, double figure)
{
    ad_set_value(builder, name, isnan(figure) ? value_undefined() : value_real(figure));
}

/* A machine's further lines go by the slot's short name, indented. */
static const struct ad *line_ad(const struct line *line, const struct ad *first, bool continues)
{
    struct ad_builder *builder = ad_begin_copy(first);
    const char *name = ad_string(first, ATTR_NAME);

    set_figure(builder, ATTR_NUM_DYNAMIC_SLOTS, line->slots);
    set_figure(builder, ATTR_CPUS, line->free_cpus);
    set_figure(builder, ATTR_MEMORY, line->free_memory);
    set_figure(builder, ATTR_LARGEST_SLOT_MEMORY, line->largest_memory);
    set_figure(builder, ATTR_RECENT_JOB_STARTS, line->job_starts);
    ad_set_string(builder, ATTR_STATE_CODE, line->code);
    if (continues && name != NULL) {
        char *label = xasprintf("   %.*s", (int)strcspn(name, "@"), name);

        ad_set_string(builder, ATTR_MACHINE, label);
        free(label);
    }
    return ad_finish(builder);
}

void compact_fold(const advec *slots, advec *lines)
{
    struct evaluator *ev = evaluator_create();

    for (size_t start = 0, end; start < slots->count; start = end) {
        const struct ad *first = slots->items[start];
        struct line line = line_of(ev, first, slots->count == 1);

        end = end_of_line(slots, start);
        for (size_t i = start + 1; i < end; i++)
            add_slot(&line, ev, slots->items[i]);
        vec_push(lines,
                 line_ad(&line, first, start > 0 && same_machine(first, slots->items[start - 1])));
    }
    evaluator_destroy(ev);
}
