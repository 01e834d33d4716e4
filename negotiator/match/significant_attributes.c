#include "negotiator/match/significant_attributes.h"

#include "base/numbering.h"
#include "negotiator/match/classifier.h"
#include "negotiator/match/slot_record.h"

struct attribute_scan {
    VEC(bool) has_changed; /* by slot id */
    slotvec changed;
    bool has_looked; /* at any slot, since it last had them all among the changed */

    struct significant_attributes found;
    struct name_set of_slots; /* all that were looked up in any slot */
    struct numbering outlines;
    wordvec outline;
    struct ad_picker *picker; /* of the first so many of `of_slots`; may be NULL */
    size_t picked_count;
};

struct attribute_scan *scan_create(void)
{
    return xcalloc(1, sizeof(struct attribute_scan));
}

static void forget(struct attribute_scan *scan)
{
    name_set_free(&scan->found.names);
    scan->found.is_incomplete = false;
    name_set_free(&scan->found.read_by_jobs);
    name_set_free(&scan->of_slots);
    ad_picker_destroy(scan->picker);
    scan->picker = NULL;
    numbering_free(&scan->outlines);
}

void scan_destroy(struct attribute_scan *scan)
{
    forget(scan);
    vec_free(&scan->has_changed);
    vec_free(&scan->changed);
    vec_free(&scan->outline);
    free(scan);
}

void scan_note_change(struct attribute_scan *scan, slot_id slot)
{
    vec_reserve(&scan->has_changed, (size_t)slot + 1);
    if (!scan->has_changed.items[slot])
        vec_push(&scan->changed, slot);
    scan->has_changed.items[slot] = true;
}

struct slot_visit {
    struct attribute_scan *scan;
    const struct ad *slot;
    struct name_set reached; /* of the slot */
};

static void note_name(void *context, enum term_side side, const struct ad_name *name)
{
    struct slot_visit *visit = context;

    if (side != SIDE_TARGET)
        name_set_add(&visit->reached, name->key);
    if (side == SIDE_TARGET || (side == SIDE_EITHER && ad_fingerprint(visit->slot, name->key) == 0))
        name_set_add(&visit->scan->found.names, name->key);
}

static void visit_term(struct slot_visit *visit, const struct term *term)
{
    if ((term_reads(term, note_name, visit) & (READS_UNKNOWN | READS_BOTH_SIDES)) != 0)
        visit->scan->found.is_incomplete = true;
}

static void visit_expr(struct slot_visit *visit, const struct expr *expr)
{
    if (expr != NULL)
        visit_term(visit, expr_term(expr));
}

static void visit_attribute(struct slot_visit *visit, const struct slot_record *record,
                            struct ad_key key)
{
    const struct ad_binding *binding =
        record->devices != NULL ? binding_for(&record->devices->view, key) : NULL;
    struct ad_attr attr;

    if (binding != NULL && binding->value.type == VALUE_LIST)
        visit_term(visit, binding->value.bound_list);
    else if (ad_find(visit->slot, key, &attr) && !attr.is_constant)
        visit_expr(visit, attr.expr);
}

static void visit_slot(const struct match_index *index, const struct slot_record *record)
{
    static const enum attribute_key starts[] = { KEY_REQUIREMENTS, KEY_NEGOTIATOR_REQUIREMENTS,
                                                 KEY_RANK, KEY_IS_BACKGROUND_JOB,
                                                 KEY_STATED_RUN_TIME };
    const struct match_rules *rules = index->rules;
    struct slot_visit visit = { .scan = index->scan, .slot = record->slot.ad };

    for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
        name_set_add(&visit.reached, index->keys[starts[i]]);
    for (size_t i = 0; i < record->resources->count; i++) {
        name_set_add(&visit.reached, record->resources->items[i].consumption);
        name_set_add(&visit.scan->found.names, record->resources->items[i].request);
        if (record->devices != NULL && i >= STANDARD_RESOURCES)
            name_set_add(&visit.scan->found.names, record->resources->items[i].require);
    }
    name_set_add_all(&visit.reached, &visit.scan->found.read_by_jobs);
    visit_expr(&visit, rules->pre_job_rank);
    visit_expr(&visit, rules->post_job_rank);
    if (record->is_evictable) {
        visit_expr(&visit, rules->preemption_requirements);
        visit_expr(&visit, rules->preemption_rank);
    }
    for (size_t i = 0; i < visit.reached.keys.count; i++)
        visit_attribute(&visit, record, visit.reached.keys.items[i]);
    name_set_add_all(&visit.scan->of_slots, &visit.reached);
    name_set_free(&visit.reached);
}

/* Slots with the same outline have the same expressions and lack the same attributes. */
static bool has_new_outline(struct attribute_scan *scan, const struct slot_record *record)
{
    wordvec *outline = &scan->outline;
    size_t known = scan->outlines.runs.count;
    struct ad_attr attr;

    if (scan->picker == NULL || scan->picked_count != scan->of_slots.keys.count) {
        ad_picker_destroy(scan->picker);
        scan->picked_count = scan->of_slots.keys.count;
        scan->picker = ad_picker_create(scan->of_slots.keys.items, scan->picked_count);
    }
    ad_pick(scan->picker, record->slot.ad);
    outline->count = 0;
    vec_push(outline, (uintptr_t)record->resources);
    vec_push(outline, record->is_evictable | (record->devices != NULL) << 1);
    for (size_t i = 0; i < scan->picked_count; i++) {
        bool is_there = ad_picked(scan->picker, i, &attr);

        /* No expression has this fingerprint. */
        vec_push(outline, is_there && attr.is_constant ? UINT64_MAX
                                                       : ad_picked_fingerprint(scan->picker, i));
    }
    return number_of(&scan->outlines, outline->items, outline->count) == known;
}

static void look_again(struct match_index *index)
{
    numbering_free(&index->scan->outlines);
    for (slot_id slot = 0; index->scan->has_looked && slot < index->records.count; slot++)
        scan_note_change(index->scan, slot);
    index->scan->has_looked = false;
}

void match_index_reset_attributes(struct match_index *index,
                                  const struct significant_attributes *known)
{
    struct attribute_scan *scan = index->scan;

    forget(scan);
    if (known != NULL) {
        name_set_add_all(&scan->found.names, &known->names);
        name_set_add_all(&scan->found.read_by_jobs, &known->read_by_jobs);
        scan->found.is_incomplete = known->is_incomplete;
    }
    look_again(index);
}

static bool any_slot_computes(const struct match_index *index, const struct ad_key *keys,
                              size_t count)
{
    struct ad_attr attr;

    vec_foreach (record, &index->records) {
        for (size_t i = 0; i < count && record->slot.ad != NULL && record_can_match(record); i++) {
            if (ad_find(record->slot.ad, keys[i], &attr) && !attr.is_constant)
                return true;
        }
    }
    return false;
}

/* What a job reads of a slot may be an expression that reads the job in turn. */
static void follow_jobs_into_slots(struct match_index *index, const struct name_set *slot_names)
{
    struct attribute_scan *scan = index->scan;
    size_t known = scan->found.read_by_jobs.keys.count;

    name_set_add_all(&scan->found.read_by_jobs, slot_names);
    if (scan->found.read_by_jobs.keys.count == known)
        return;
    name_set_add_all(&scan->of_slots, slot_names);
    if (any_slot_computes(index, scan->found.read_by_jobs.keys.items + known,
                          scan->found.read_by_jobs.keys.count - known))
        look_again(index);
}

const struct significant_attributes *
match_index_significant_attributes(struct match_index *index, const struct name_set *read_by_jobs)
{
    struct attribute_scan *scan = index->scan;

    follow_jobs_into_slots(index, read_by_jobs);
    vec_foreach (slot, &scan->changed) {
        const struct slot_record *record = record_of(index, *slot);

        records_prefetch(index, &scan->changed, (size_t)(slot - scan->changed.items),
                         &scan->of_slots);
        scan->has_changed.items[*slot] = false;
        if (record->slot.ad != NULL && record_can_match(record) && has_new_outline(scan, record))
            visit_slot(index, record);
    }
    scan->has_looked |= scan->changed.count > 0;
    scan->changed.count = 0;
    return &scan->found;
}
