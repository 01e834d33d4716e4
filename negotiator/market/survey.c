#include "negotiator/market/survey.h"

#include "negotiator/market/index.h"
#include "pool/shape.h"

/* Names that no slot reads any more are forgotten after about this many updates of each slot. */
enum {
    UPDATES_UNTIL_RESURVEY = 50
};

struct survey {
    VEC(bool) has_changed; /* by slot id */
    slotvec changed;
    size_t surveyed; /* slots, since it last started afresh */

    struct name_set of_jobs;
    bool is_incomplete;           /* some expression may read more than it names */
    struct name_set read_by_jobs; /* of slots */
    struct name_set of_slots;     /* all that were looked up in any slot */
    struct numbering outlines;
    wordvec outline;
    strvec sorted;
};

struct survey *survey_create(void)
{
    return xcalloc(1, sizeof(struct survey));
}

static void forget(struct survey *survey)
{
    name_set_free(&survey->of_jobs);
    survey->is_incomplete = false;
    name_set_free(&survey->read_by_jobs);
    name_set_free(&survey->of_slots);
    numbering_free(&survey->outlines);
    strvec_free(&survey->sorted);
    survey->surveyed = 0;
}

void survey_destroy(struct survey *survey)
{
    forget(survey);
    vec_free(&survey->has_changed);
    vec_free(&survey->changed);
    vec_free(&survey->outline);
    free(survey);
}

void survey_note_change(struct survey *survey, slot_id slot)
{
    vec_reserve(&survey->has_changed, (size_t)slot + 1);
    if (!survey->has_changed.items[slot])
        vec_push(&survey->changed, slot);
    survey->has_changed.items[slot] = true;
}

struct visit {
    struct survey *survey;
    const struct ad *slot;
    struct name_set reached; /* of the slot */
};

static void note_name(void *context, enum term_side side, const struct ad_name *name)
{
    struct visit *visit = context;

    if (side != SIDE_TARGET)
        name_set_add(&visit->reached, name->key);
    if (side == SIDE_TARGET || (side == SIDE_EITHER && ad_fingerprint(visit->slot, name->key) == 0))
        name_set_add(&visit->survey->of_jobs, name->key);
}

static void visit_expr(struct visit *visit, const struct expr *expr)
{
    if (expr != NULL &&
        (term_reads(expr_term(expr), note_name, visit) & (READS_UNKNOWN | READS_BOTH_SIDES)) != 0)
        visit->survey->is_incomplete = true;
}

static void visit_slot(const struct market *market, const struct listing *listing)
{
    static const enum attribute starts[] = { ATTR_REQUIREMENTS, ATTR_NEGOTIATOR_REQUIREMENTS,
                                             ATTR_RANK };
    const struct market_policy *policy = market->policy;
    struct visit visit = { .survey = market->survey, .slot = listing->slot.ad };
    struct ad_attr attr;

    for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
        name_set_add(&visit.reached, market->keys[starts[i]]);
    for (size_t i = 0; i < listing->resources->count; i++) {
        name_set_add(&visit.reached, listing->resources->items[i].consumption);
        name_set_add(&visit.survey->of_jobs, listing->resources->items[i].request);
    }
    name_set_add_all(&visit.reached, &visit.survey->read_by_jobs);
    visit_expr(&visit, policy->pre_job_rank);
    visit_expr(&visit, policy->post_job_rank);
    if (listing->is_evictable) {
        visit_expr(&visit, policy->preemption_requirements);
        visit_expr(&visit, policy->preemption_rank);
    }
    for (size_t i = 0; i < visit.reached.keys.count; i++) {
        if (ad_find(visit.slot, visit.reached.keys.items[i], &attr) && !attr.is_constant)
            visit_expr(&visit, attr.expr);
    }
    name_set_add_all(&visit.survey->of_slots, &visit.reached);
    name_set_free(&visit.reached);
}

/* Slots with the same outline have the same expressions and lack the same attributes. */
static bool has_new_outline(struct survey *survey, const struct listing *listing)
{
    wordvec *outline = &survey->outline;
    size_t known = survey->outlines.runs.count;
    struct ad_attr attr;

    outline->count = 0;
    vec_push(outline, (uintptr_t)listing->resources);
    vec_push(outline, listing->is_evictable);
    vec_foreach (key, &survey->of_slots.keys) {
        bool is_there = ad_find(listing->slot.ad, *key, &attr);

        vec_push(outline, is_there);
        if (is_there)
            vec_push(outline, attr.is_constant ? 0 : ad_fingerprint(listing->slot.ad, *key));
    }
    return number_of(&survey->outlines, outline->items, outline->count) == known;
}

static void look_again(struct market *market)
{
    numbering_free(&market->survey->outlines);
    market->survey->surveyed = 0;
    for (slot_id slot = 0; slot < market->listings.count; slot++)
        survey_note_change(market->survey, slot);
}

static void start_afresh(struct market *market)
{
    struct survey *survey = market->survey;

    forget(survey);
    name_set_add(&survey->of_jobs, market->keys[ATTR_REQUIREMENTS]);
    name_set_add(&survey->of_jobs, market->keys[ATTR_RANK]);
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        name_set_add(&survey->of_jobs, market->standard_resources->items[i].request);
    look_again(market);
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

const strvec *market_job_attributes(struct market *market)
{
    struct survey *survey = market->survey;

    if (survey->sorted.count == 0 ||
        survey->surveyed > UPDATES_UNTIL_RESURVEY * market->listings.count)
        start_afresh(market);
    vec_foreach (slot, &survey->changed) {
        const struct listing *listing = listing_of(market, *slot);

        survey->has_changed.items[*slot] = false;
        if (listing->slot.ad != NULL && listing_can_match(listing) &&
            has_new_outline(survey, listing))
            visit_slot(market, listing);
    }
    survey->surveyed += survey->changed.count;
    survey->changed.count = 0;
    index_add_job_attributes(market->index, &survey->of_jobs);
    for (size_t i = survey->sorted.count; i < survey->of_jobs.keys.count; i++)
        vec_push(&survey->sorted, xstrdup(survey->of_jobs.keys.items[i].text));
    vec_sort(&survey->sorted, compare_names);
    return &survey->sorted;
}

static bool any_slot_computes(const struct market *market, const struct ad_key *keys, size_t count)
{
    struct ad_attr attr;

    vec_foreach (listing, &market->listings) {
        for (size_t i = 0; i < count && listing->slot.ad != NULL && listing_can_match(listing);
             i++) {
            if (ad_find(listing->slot.ad, keys[i], &attr) && !attr.is_constant)
                return true;
        }
    }
    return false;
}

/* What a job reads of a slot may be an expression that reads the job in turn. True if it may. */
static bool follow_jobs_into_slots(struct market *market, const struct name_set *slot_names)
{
    struct survey *survey = market->survey;
    size_t known = survey->read_by_jobs.keys.count;

    name_set_add_all(&survey->read_by_jobs, slot_names);
    if (survey->read_by_jobs.keys.count == known)
        return false;
    name_set_add_all(&survey->of_slots, slot_names);
    if (!any_slot_computes(market, survey->read_by_jobs.keys.items + known,
                           survey->read_by_jobs.keys.count - known))
        return false;
    look_again(market);
    return true;
}

void market_sort_jobs(struct market *market, const strvec *also, const struct ad *const *jobs,
                      size_t count, uint32_t *shapes)
{
    bool may_read_more = true;

    while (may_read_more) {
        strvec names = { 0 }; /* borrowed */
        struct shape_table *table;

        vec_foreach (name, market_job_attributes(market))
            vec_push(&names, *name);
        vec_foreach (name, also)
            vec_push(&names, *name);
        table = shape_table_create(&names);
        vec_free(&names);
        for (size_t i = 0; i < count; i++)
            shapes[i] = market->survey->is_incomplete ? (uint32_t)i : shape_of(table, jobs[i]);
        may_read_more = follow_jobs_into_slots(market, shape_table_slot_names(table));
        shape_table_destroy(table);
    }
}
