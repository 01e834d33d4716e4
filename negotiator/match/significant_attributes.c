#include "negotiator/match/significant_attributes.h"

#include "negotiator/match/search_cache.h"
#include "pool/autocluster.h"

/* Names that no slot reads any more are forgotten after about this many updates of each slot. */
enum {
    UPDATES_UNTIL_RESCAN = 50
};

struct attribute_scan {
    VEC(bool) has_changed; /* by slot id */
    slotvec changed;
    size_t scanned; /* slots, since it last started afresh */

    struct name_set of_jobs;
    bool is_incomplete;           /* some expression may read more than it names */
    struct name_set read_by_jobs; /* of slots */
    struct name_set of_slots;     /* all that were looked up in any slot */
    struct numbering outlines;
    wordvec outline;
    strvec sorted;
};

struct attribute_scan *scan_create(void)
{
    return xcalloc(1, sizeof(struct attribute_scan));
}

static void forget(struct attribute_scan *scan)
{
    name_set_free(&scan->of_jobs);
    scan->is_incomplete = false;
    name_set_free(&scan->read_by_jobs);
    name_set_free(&scan->of_slots);
    numbering_free(&scan->outlines);
    strvec_free(&scan->sorted);
    scan->scanned = 0;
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
        name_set_add(&visit->scan->of_jobs, name->key);
}

static void visit_expr(struct slot_visit *visit, const struct expr *expr)
{
    if (expr != NULL &&
        (term_reads(expr_term(expr), note_name, visit) & (READS_UNKNOWN | READS_BOTH_SIDES)) != 0)
        visit->scan->is_incomplete = true;
}

static void visit_slot(const struct match_index *index, const struct slot_record *record)
{
    static const enum attribute_key starts[] = { KEY_REQUIREMENTS, KEY_NEGOTIATOR_REQUIREMENTS,
                                                 KEY_RANK };
    const struct match_rules *rules = index->rules;
    struct slot_visit visit = { .scan = index->scan, .slot = record->slot.ad };
    struct ad_attr attr;

    for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
        name_set_add(&visit.reached, index->keys[starts[i]]);
    for (size_t i = 0; i < record->resources->count; i++) {
        name_set_add(&visit.reached, record->resources->items[i].consumption);
        name_set_add(&visit.scan->of_jobs, record->resources->items[i].request);
    }
    name_set_add_all(&visit.reached, &visit.scan->read_by_jobs);
    visit_expr(&visit, rules->pre_job_rank);
    visit_expr(&visit, rules->post_job_rank);
    if (record->is_evictable) {
        visit_expr(&visit, rules->preemption_requirements);
        visit_expr(&visit, rules->preemption_rank);
    }
    for (size_t i = 0; i < visit.reached.keys.count; i++) {
        if (ad_find(visit.slot, visit.reached.keys.items[i], &attr) && !attr.is_constant)
            visit_expr(&visit, attr.expr);
    }
    name_set_add_all(&visit.scan->of_slots, &visit.reached);
    name_set_free(&visit.reached);
}

/* Slots with the same outline have the same expressions and lack the same attributes. */
static bool has_new_outline(struct attribute_scan *scan, const struct slot_record *record)
{
    wordvec *outline = &scan->outline;
    size_t known = scan->outlines.runs.count;
    struct ad_attr attr;

    outline->count = 0;
    vec_push(outline, (uintptr_t)record->resources);
    vec_push(outline, record->is_evictable);
    vec_foreach (key, &scan->of_slots.keys) {
        bool is_there = ad_find(record->slot.ad, *key, &attr);

        vec_push(outline, is_there);
        if (is_there)
            vec_push(outline, attr.is_constant ? 0 : ad_fingerprint(record->slot.ad, *key));
    }
    return number_of(&scan->outlines, outline->items, outline->count) == known;
}

static void look_again(struct match_index *index)
{
    numbering_free(&index->scan->outlines);
    index->scan->scanned = 0;
    for (slot_id slot = 0; slot < index->records.count; slot++)
        scan_note_change(index->scan, slot);
}

static void start_afresh(struct match_index *index)
{
    struct attribute_scan *scan = index->scan;

    forget(scan);
    name_set_add(&scan->of_jobs, index->keys[KEY_REQUIREMENTS]);
    name_set_add(&scan->of_jobs, index->keys[KEY_RANK]);
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        name_set_add(&scan->of_jobs, index->standard_resources->items[i].request);
    look_again(index);
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

const strvec *match_index_significant_attributes(struct match_index *index)
{
    struct attribute_scan *scan = index->scan;

    if (scan->sorted.count == 0 || scan->scanned > UPDATES_UNTIL_RESCAN * index->records.count)
        start_afresh(index);
    vec_foreach (slot, &scan->changed) {
        const struct slot_record *record = record_of(index, *slot);

        scan->has_changed.items[*slot] = false;
        if (record->slot.ad != NULL && record_can_match(record) && has_new_outline(scan, record))
            visit_slot(index, record);
    }
    scan->scanned += scan->changed.count;
    scan->changed.count = 0;
    search_cache_add_job_attributes(index->cache, &scan->of_jobs);
    for (size_t i = scan->sorted.count; i < scan->of_jobs.keys.count; i++)
        vec_push(&scan->sorted, xstrdup(scan->of_jobs.keys.items[i].text));
    vec_sort(&scan->sorted, compare_names);
    return &scan->sorted;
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

/* What a job reads of a slot may be an expression that reads the job in turn. True if it may. */
static bool follow_jobs_into_slots(struct match_index *index, const struct name_set *slot_names)
{
    struct attribute_scan *scan = index->scan;
    size_t known = scan->read_by_jobs.keys.count;

    name_set_add_all(&scan->read_by_jobs, slot_names);
    if (scan->read_by_jobs.keys.count == known)
        return false;
    name_set_add_all(&scan->of_slots, slot_names);
    if (!any_slot_computes(index, scan->read_by_jobs.keys.items + known,
                           scan->read_by_jobs.keys.count - known))
        return false;
    look_again(index);
    return true;
}

void match_index_sort_jobs(struct match_index *index, const strvec *also,
                           const struct ad *const *jobs, size_t count, uint32_t *autoclusters)
{
    bool may_read_more = true;

    while (may_read_more) {
        strvec names = { 0 }; /* borrowed */
        struct autocluster_table *table;

        vec_foreach (name, match_index_significant_attributes(index))
            vec_push(&names, *name);
        vec_foreach (name, also)
            vec_push(&names, *name);
        table = autocluster_table_create(&names);
        vec_free(&names);
        for (size_t i = 0; i < count; i++)
            autoclusters[i] =
                index->scan->is_incomplete ? (uint32_t)i : autocluster_of(table, jobs[i]);
        may_read_more = follow_jobs_into_slots(index, autocluster_table_slot_names(table));
        autocluster_table_destroy(table);
    }
}
