#include "negotiator/match/analysis.h"

#include <math.h>

#include "classad/print.h"
#include "negotiator/match/availability.h"
#include "negotiator/match/choice.h"
#include "negotiator/match/classifier.h"
#include "negotiator/match/clause.h"
#include "pool/attr_names.h"

/*
 * A limit that a slot puts on one of the job's attributes, as in RequestMemory <= MY.Memory; or on
 * a number in the job's Requirements, as in TARGET.Memory >= 8000, and then the slot's is named.
 */
struct clause_bound {
    const char *attribute; /* NULL if the clause is of no such form */
    double most;
    bool is_on_number;
};

struct clause_tally {
    struct clause_finding finding;
    struct clause_bound bound; /* the first, if the clause is one */
    slot_id last_slot;         /* so that a clause written twice counts once */
};

struct analyst {
    struct match_index *index;
    const struct job_query *query;
    struct match_analysis analysis;
    struct map tallies;
    VEC(struct clause_bound) bounds; /* one for each slot that nothing else rules out */
    clausevec job_clauses;
    clausevec slot_clauses;
    struct buf text;

    /* Of the slot at hand. */
    const struct slot_record *record;
    struct ad_view slot;
    struct slot_demand demand;
    size_t failures;
    struct clause_tally *last_failure;
    struct clause_bound common_bound; /* if all its failures are bounds on one attribute */
};

static void fail(struct analyst *analyst, enum clause_origin origin, const char *attribute,
                 struct clause_bound bound)
{
    char *key = xasprintf("%d %s", origin, buf_text(&analyst->text));
    struct map_entry *entry = map_entry(&analyst->tallies, key);
    struct clause_bound *common = &analyst->common_bound;
    struct clause_tally *tally = entry->value;

    free(key);
    if (tally == NULL) {
        tally = entry->value = xcalloc(1, sizeof(*tally));
        tally->finding = (struct clause_finding){ origin, xstrdup(attribute),
                                                  .text = xstrdup(buf_text(&analyst->text)) };
    } else if (tally->last_slot == analyst->record->slot.id) {
        analyst->last_failure = tally;
        return;
    }
    tally->last_slot = analyst->record->slot.id;
    tally->finding.rejects++;
    if (analyst->failures == 0)
        *common = bound;
    else if (common->attribute == NULL || bound.attribute == NULL ||
             strcasecmp(common->attribute, bound.attribute) != 0)
        common->attribute = NULL;
    common->most = fmin(common->most, bound.most);
    if (bound.attribute != NULL && tally->bound.attribute == NULL)
        tally->bound = bound;
    analyst->failures++;
    analyst->last_failure = tally;
}

static const char *resource_word(const struct resource_list *resources, size_t resource)
{
    static const char *const words[STANDARD_RESOURCES] = {
        [RESOURCE_CPUS] = "cores", [RESOURCE_MEMORY] = "memory", [RESOURCE_DISK] = "disk"
    };

    return resource < STANDARD_RESOURCES ? words[resource] : resources->items[resource].name.text;
}

/* Of the clause that has just failed. */
static void blame_resource(struct analyst *analyst, const char *word)
{
    struct clause_finding *finding = &analyst->last_failure->finding;

    if (finding->resource == NULL && word != NULL)
        finding->resource = xstrdup(word);
}

struct resource_search {
    const struct resource_list *resources;
    const char *word;
};

/* A slot that has none of a resource does not list it, so the job's request may have to name it. */
static void note_resource(void *context, enum term_side side, const struct ad_name *name)
{
    struct resource_search *search = context;

    (void)side;
    for (size_t i = 0; i < search->resources->count; i++) {
        if (ad_key_equals(name->key, search->resources->items[i].name) ||
            ad_key_equals(name->key, search->resources->items[i].request))
            search->word = resource_word(search->resources, i);
    }
    if (search->word == NULL && text_starts_folded(name->spelling, "Request") &&
        !text_starts(name->spelling, "Requested"))
        search->word = name->spelling + strlen("Request");
}

/* NULL unless the clause compares amounts of one. */
static const char *resource_in(const struct analyst *analyst, const struct term *clause)
{
    struct resource_search search = { .resources = analyst->record->resources };

    if (clause->kind == TERM_BINARY && clause->op <= OP_GREATER_EQUAL)
        term_reads(clause, note_resource, &search);
    return search.word;
}

static bool names_job_attribute(const struct analyst *analyst, const struct term *term,
                                bool job_is_my)
{
    if (term->kind == TERM_ATTRIBUTE) {
        bool my_has_it = ad_fingerprint(job_is_my ? analyst->query->job.ad : analyst->slot.ad,
                                        term->name->key) != 0;

        return my_has_it == job_is_my;
    }
    return term->kind == (job_is_my ? TERM_MY : TERM_TARGET);
}

static struct value evaluate(const struct analyst *analyst, const struct term *term, bool job_is_my)
{
    const struct ad_view *job = &analyst->demand.job, *slot = &analyst->slot;

    return eval_term(analyst->index->ev, term, job_is_my ? job : slot, job_is_my ? slot : job);
}

static struct clause_bound bound_in(const struct analyst *analyst, const struct term *term,
                                    bool job_is_my)
{
    const struct term *lesser, *greater;
    struct clause_bound bound = { 0 };

    if (term == NULL || term->kind != TERM_BINARY ||
        (term->op != OP_LESS_EQUAL && term->op != OP_GREATER_EQUAL))
        return bound;
    lesser = term_without_parentheses(&term->operands[term->op == OP_GREATER_EQUAL]);
    greater = term_without_parentheses(&term->operands[term->op == OP_LESS_EQUAL]);
    if (!value_to_real(evaluate(analyst, greater, job_is_my), &bound.most))
        return bound;
    if (names_job_attribute(analyst, lesser, job_is_my)) {
        bound.attribute = lesser->name->spelling;
    } else if (job_is_my && lesser->kind == TERM_LITERAL &&
               (greater->kind == TERM_TARGET || (greater->kind == TERM_ATTRIBUTE &&
                                                 !names_job_attribute(analyst, greater, true)))) {
        bound.attribute = greater->name->spelling;
        bound.is_on_number = true;
    }
    return bound;
}

/* A job's Require<R>, and the devices that it is tried on. */
struct device_need {
    const struct resource *resource;
    const struct term *devices; /* a list */
    size_t wanted;
};

struct name_search {
    struct ad_key key;
    bool is_found;
};

static void note_name(void *context, enum term_side side, const struct ad_name *name)
{
    struct name_search *search = context;

    (void)side;
    search->is_found |= ad_key_equals(name->key, search->key);
}

/* False unless the clause reads a Require<R>, and the slot has enough devices of any sort. */
static bool find_device_need(const struct analyst *analyst, const struct term *clause,
                             struct device_need *need)
{
    const struct resource_list *resources = analyst->record->resources;

    for (size_t i = STANDARD_RESOURCES; i < resources->count; i++) {
        const struct resource *resource = &resources->items[i];
        const struct ad_binding *list = binding_for(&analyst->slot, resource->available);
        struct name_search search = { .key = resource->require };
        double wanted = 0;

        term_reads(clause, note_name, &search);
        value_to_amount(
            eval_key(analyst->index->ev, resource->request, &analyst->demand.job, &analyst->slot),
            &wanted);
        if (search.is_found && list != NULL && wanted >= 1 &&
            wanted <= list->value.bound_list->count) {
            *need = (struct device_need){ resource, list->value.bound_list, (size_t)wanted };
            return true;
        }
    }
    return false;
}

static struct value evaluate_in_device(const struct analyst *analyst, const struct term *term,
                                       const struct device_need *need, size_t device)
{
    return eval_in_record(analyst->index->ev, term, &need->devices->operands[device],
                          &analyst->slot, &analyst->demand.job);
}

static int compare_descending(const void *a, const void *b)
{
    return COMPARE(*(const double *)b, *(const double *)a);
}

/* For Capability >= X and its like: the highest X that enough of the devices meet. */
static struct clause_bound bound_on_devices(const struct analyst *analyst, const struct term *term,
                                            const struct device_need *need)
{
    VEC(double) values = { 0 };
    struct clause_bound bound = { 0 };
    double value;

    if (term->kind != TERM_BINARY || term->op != OP_GREATER_EQUAL ||
        term->operands[0].kind != TERM_ATTRIBUTE ||
        (term->operands[1].kind != TERM_ATTRIBUTE && term->operands[1].kind != TERM_LITERAL))
        return bound;
    for (size_t i = 0; i < need->devices->count; i++) {
        if (value_to_amount(evaluate_in_device(analyst, term->operands, need, i), &value))
            vec_push(&values, value);
    }
    vec_sort(&values, compare_descending);
    if (values.count > 0 && values.count >= need->wanted) {
        bound.is_on_number = term->operands[1].kind == TERM_LITERAL;
        bound.attribute = term->operands[bound.is_on_number ? 0 : 1].name->spelling;
        bound.most = values.items[need->wanted - 1];
    }
    vec_free(&values);
    return bound;
}

/* Blames the parts of Require<R> that too few devices meet. False if there is no such part. */
static bool check_devices(struct analyst *analyst, const struct term *clause)
{
    size_t failures = analyst->failures;
    struct device_need need;
    clausevec parts = { 0 };

    if (!find_device_need(analyst, clause, &need))
        return false;
    clauses_of_attribute(&parts, analyst->query->job.ad, need.resource->require, NULL);
    vec_foreach (part, &parts) {
        size_t met = 0;

        if (part->term == NULL)
            continue;
        for (size_t i = 0; i < need.devices->count; i++)
            met += value_is_true(evaluate_in_device(analyst, part->term, &need, i));
        if (met >= need.wanted)
            continue;
        buf_truncate(&analyst->text, 0);
        term_print(&analyst->text, part->term, SYNTAX_OLD);
        fail(analyst, CLAUSE_OF_JOB, part->attribute.text,
             bound_on_devices(analyst, part->term, &need));
        blame_resource(analyst, need.resource->name.text);
    }
    vec_free(&parts);
    return analyst->failures > failures;
}

static bool holds(struct analyst *analyst, const struct clause *clause, bool job_is_my)
{
    struct evaluator *ev = analyst->index->ev;

    if (clause->term == NULL)
        return false;
    evaluator_watch(ev, NULL, NULL);
    if (value_is_true(evaluate(analyst, clause->term, job_is_my)))
        return true;
    analyst->analysis.reads_clock |= (evaluator_reads(ev) & READS_CLOCK) != 0;
    return false;
}

static void check_clauses(struct analyst *analyst, const clausevec *clauses,
                          enum clause_origin origin)
{
    bool job_is_my = origin == CLAUSE_OF_JOB;

    vec_foreach (clause, clauses) {
        const char *attribute;

        if (holds(analyst, clause, job_is_my) ||
            (clause->term != NULL && job_is_my && check_devices(analyst, clause->term)))
            continue;
        buf_truncate(&analyst->text, 0);
        attribute = clause_print(&analyst->text, clause,
                                 job_is_my ? analyst->query->job.ad : analyst->slot.ad);
        fail(analyst, origin, attribute, bound_in(analyst, clause->term, job_is_my));
        if (clause->term != NULL && job_is_my)
            blame_resource(analyst, resource_in(analyst, clause->term));
    }
}

static void check_resources(struct analyst *analyst, const struct amounts *available)
{
    const struct resource_list *resources = analyst->record->resources;

    for (size_t i = 0; i < resources->count; i++) {
        const struct resource *resource = &resources->items[i];

        if (analyst->demand.taken.of[i] <= available->of[i])
            continue;
        buf_truncate(&analyst->text, 0);
        buf_printf(&analyst->text, "%s <= %s", resource->request.text, resource->name.text);
        fail(analyst, CLAUSE_OF_RESOURCES, resource->request.text,
             (struct clause_bound){ resource->request.text, .most = available->of[i] });
        blame_resource(analyst, resource_word(resources, i));
    }
}

static void fail_because(struct analyst *analyst, enum clause_origin origin, const char *attribute,
                         const char *text)
{
    buf_truncate(&analyst->text, 0);
    buf_puts(&analyst->text, text);
    fail(analyst, origin, attribute, (struct clause_bound){ 0 });
}

static void check_own_conditions(struct analyst *analyst)
{
    const struct slot_facts *slot = &analyst->record->slot;
    enum availability availability = slot_availability(analyst->index, slot->id);
    bool is_met = true;

    record_seed(analyst->index, analyst->record);
    clauses_of_attribute(&analyst->slot_clauses, slot->ad,
                         slot_conditions_key(analyst->index, slot->id), NULL);
    if (availability == SLOT_DISCONNECTED)
        fail_because(analyst, CLAUSE_OF_STATE, ATTR_DISCONNECTED, "the slot's node is connected");
    if (availability != SLOT_DRAINING) {
        check_clauses(analyst, &analyst->slot_clauses, CLAUSE_OF_SLOT);
        return;
    }
    vec_foreach (clause, &analyst->slot_clauses)
        is_met = is_met && holds(analyst, clause, false);
    if (!is_met)
        fail_because(analyst, CLAUSE_OF_STATE, ATTR_DRAINING, "the slot is not draining");
}

/* `portion` is NULL for the slot as it is. */
static void check_slot(struct analyst *analyst, const struct slot_record *record,
                       const struct portion *portion)
{
    const struct match_index *index = analyst->index;

    analyst->record = record;
    analyst->slot = portion != NULL ? portion->view : record_view(record);
    analyst->failures = 0;
    if ((record->slot.protocol & analyst->query->protocols) == 0)
        fail_because(analyst, CLAUSE_OF_PROTOCOL, ATTR_ALLOT_VERSION,
                     "the job's queue can claim the slot");
    if (!demand_on(index, record, &analyst->slot, &analyst->query->job, &analyst->demand))
        fail_because(analyst, CLAUSE_OF_RESOURCES, ATTR_MACHINE_RESOURCES,
                     "the job's requests are amounts that the slot can give");
    else if (record_is_carvable(record))
        check_resources(analyst, portion != NULL ? &portion->amounts : record_free(record));
    record_seed(index, record);
    check_clauses(analyst, &analyst->job_clauses, CLAUSE_OF_JOB);
    check_own_conditions(analyst);
}

static bool is_available(const struct analyst *analyst, const struct slot_record *record)
{
    const struct job_query query = { analyst->query->job, analyst->query->protocols,
                                     .max_weight = INFINITY };
    struct placement placement;

    return match_index_try(analyst->index, &query, record->slot.id, &placement) != SEARCH_NO_MATCH;
}

static void count_slot(struct analyst *analyst, const struct slot_record *record,
                       const struct portion *portion)
{
    check_slot(analyst, record, portion);
    analyst->analysis.slots++;
    analyst->analysis.accepting += analyst->failures == 0;
    analyst->analysis.available += is_available(analyst, record);
    if (analyst->failures == 1)
        analyst->last_failure->finding.rejects_alone++;
    if (analyst->failures > 0 && analyst->common_bound.attribute != NULL)
        vec_push(&analyst->bounds, analyst->common_bound);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* The least cut in the attribute that wins any slot. NULL if none does. */
static char *suggest_less(const struct analyst *analyst, const struct clause_bound *kind)
{
    double most = 0;
    size_t slots = 0;

    vec_foreach (bound, &analyst->bounds) {
        if (strcasecmp(bound->attribute, kind->attribute) != 0 || bound->most < most)
            continue;
        slots = bound->most > most ? 1 : slots + 1;
        most = bound->most;
    }
    return most > 0 ? xasprintf("%s %s %.15g would match %zu slot%s", kind->attribute,
                                kind->is_on_number ? ">=" : "=", most, slots, plural(slots))
                    : NULL;
}

static char *suggest(const struct analyst *analyst, const struct clause_tally *tally)
{
    const struct clause_finding *finding = &tally->finding;
    char *less = tally->bound.attribute != NULL ? suggest_less(analyst, &tally->bound) : NULL;

    if (less != NULL || finding->rejects_alone == 0 || finding->origin > CLAUSE_OF_SLOT)
        return less;
    return xasprintf("without this clause, %zu%s slot%s would match", finding->rejects_alone,
                     analyst->analysis.accepting > 0 ? " more" : "",
                     plural(finding->rejects_alone));
}

static int compare_findings(const void *left, const void *right)
{
    const struct clause_finding *a = left, *b = right;

    if (a->rejects != b->rejects)
        return COMPARE(b->rejects, a->rejects);
    return a->origin != b->origin ? COMPARE(a->origin, b->origin) : strcmp(a->text, b->text);
}

static void begin(struct analyst *analyst, struct match_index *index, const struct job_query *query)
{
    *analyst = (struct analyst){ .index = index, .query = query };
    clauses_of_attribute(&analyst->job_clauses, query->job.ad, index->keys[KEY_REQUIREMENTS], NULL);
}

static struct match_analysis conclude(struct analyst *analyst)
{
    map_foreach (entry, &analyst->tallies) {
        struct clause_tally *tally = entry->value;

        tally->finding.suggestion = suggest(analyst, tally);
        vec_push(&analyst->analysis.clauses, tally->finding);
    }
    vec_sort(&analyst->analysis.clauses, compare_findings);
    map_free(&analyst->tallies, free);
    vec_free(&analyst->bounds);
    vec_free(&analyst->job_clauses);
    vec_free(&analyst->slot_clauses);
    buf_free(&analyst->text);
    return analyst->analysis;
}

struct match_analysis match_index_analyse(struct match_index *index, const struct job_query *query)
{
    struct analyst analyst;

    begin(&analyst, index, query);
    vec_foreach (slot, &index->lists[LIST_WHOLE]) {
        const struct slot_record *record = record_of(index, *slot);

        count_slot(&analyst, record,
                   record_is_carvable(record) ? record_whole(index, record) : NULL);
    }
    return conclude(&analyst);
}

struct match_analysis match_index_analyse_slot(struct match_index *index,
                                               const struct job_query *query, slot_id slot)
{
    struct analyst analyst;

    begin(&analyst, index, query);
    count_slot(&analyst, record_of(index, slot), NULL);
    return conclude(&analyst);
}

void match_analysis_free(struct match_analysis *analysis)
{
    vec_foreach (finding, &analysis->clauses) {
        free(finding->attribute);
        free(finding->text);
        free(finding->resource);
        free(finding->suggestion);
    }
    vec_free(&analysis->clauses);
}

void match_index_name_obstacles(struct match_index *index, const struct job_query *query,
                                const struct placement *placement, struct map *obstacles)
{
    const struct slot_record *record = record_of(index, placement->slot);
    struct match_analysis analysis;

    for (size_t i = 0; i < record->resources->count; i++) {
        if (placement->taken.of[i] > record_free(record)->of[i])
            map_entry(obstacles, resource_word(record->resources, i));
    }
    if (!amounts_fit(&placement->taken, record_free(record)))
        return;
    analysis = match_index_analyse_slot(index, query, placement->slot);
    vec_foreach (clause, &analysis.clauses) {
        const char *own =
            clause->origin == CLAUSE_OF_JOB ? "the job's Requirements" : clause->attribute;

        map_entry(obstacles, clause->resource != NULL ? clause->resource : own);
    }
    match_analysis_free(&analysis);
}
