#include "negotiator/match/examiner.h"

#include <math.h>
#include <sys/param.h>

#include "pool/attr_names.h"

enum {
    PROFILE_WORDS = 4 + STANDARD_RESOURCES /* and one for each custom resource */
};

/*
 * Working out a demand may read the slot, if only to find that it lacks an attribute. It is still
 * common to all slots of the consumption class if they agree on what was read.
 */
struct consumption_class {
    uint64_t bit;
    struct name_set agreed;
    wordvec fingerprints; /* of the agreed attributes */
    struct name_set varying;

    uint64_t turn; /* of the job that the rest is for */
    enum common_demand outcome;
    unsigned reads;
    struct slot_demand demand;
};

void examiner_init(struct examiner *examiner, const struct match_index *index)
{
    *examiner = (struct examiner){ .index = index };
    clause_cache_init(&examiner->clause_cache, index);
}

void examiner_free(struct examiner *examiner)
{
    vec_foreach (consumption, &examiner->consumptions) {
        name_set_free(&(*consumption)->agreed);
        vec_free(&(*consumption)->fingerprints);
        name_set_free(&(*consumption)->varying);
        free(*consumption);
    }
    vec_free(&examiner->consumptions);
    numbering_free(&examiner->consumption_numbers);
    numbering_free(&examiner->profiles);
    vec_free(&examiner->slots);
    vec_free(&examiner->words);
    clause_cache_free(&examiner->clause_cache);
}

size_t examiner_bytes(const struct examiner *examiner)
{
    return clause_cache_bytes(&examiner->clause_cache) +
           examiner->consumptions.count * sizeof(struct consumption_class) +
           examiner->profiles.runs.count * numbering_cost(PROFILE_WORDS);
}

static struct consumption_class *
consumption_create(struct examiner *examiner, const struct slot_record *record, uint32_t number)
{
    struct consumption_class *consumption = xcalloc(1, sizeof(*consumption));

    consumption->bit = number < 64 ? (uint64_t)1 << number : 0;
    for (size_t i = 0; i < record->resources->count; i++) {
        name_set_add(&consumption->varying, record->resources->items[i].name);
        name_set_add(&consumption->varying, record->resources->items[i].available);
        if ((record->consumed & 1U << i) != 0)
            classifiers_note_bound(&examiner->clause_cache.job_classifiers,
                                   record->resources->items[i].request);
    }
    name_set_add(&consumption->varying, record->weight.key);
    vec_foreach (key, &consumption->varying.keys)
        classifiers_note_bound(&examiner->clause_cache.slot_classifiers, *key);
    return consumption;
}

static void consumption_admit(struct examiner *examiner, struct consumption_class *consumption,
                              const struct ad *ad)
{
    for (size_t i = 0; i < consumption->agreed.keys.count; i++) {
        if (ad_fingerprint(ad, consumption->agreed.keys.items[i]) !=
            consumption->fingerprints.items[i]) {
            /* The others will be compared again when they are next read. */
            name_set_add(&consumption->varying, consumption->agreed.keys.items[i]);
            name_set_truncate(&consumption->agreed, i);
            consumption->fingerprints.count = i;
            consumption->turn = 0;
            examiner->disagreements++;
        }
    }
}

static struct consumption_class *consumption_of(struct examiner *examiner,
                                                const struct slot_record *record)
{
    const struct resource_list *resources = record->resources;
    wordvec *words = &examiner->words;
    uint32_t number;

    words->count = 0;
    vec_push(words, (uintptr_t)resources);
    for (size_t i = 0; i < resources->count; i++)
        vec_push(words, ad_fingerprint(record->slot.ad, resources->items[i].consumption));
    number = number_of(&examiner->consumption_numbers, words->items, words->count);
    if (number == examiner->consumptions.count)
        vec_push(&examiner->consumptions, consumption_create(examiner, record, number));
    consumption_admit(examiner, examiner->consumptions.items[number], record->slot.ad);
    return examiner->consumptions.items[number];
}

bool examiner_update(struct examiner *examiner, slot_id slot)
{
    const struct slot_record *record = record_of(examiner->index, slot);
    struct examined_slot *examined;

    vec_reserve(&examiner->slots, examiner->index->records.count);
    examined = &examiner->slots.items[slot];
    examined->view_handles[AS_IT_IS].version++;
    examined->view_handles[AS_IF_FREE].version++;
    if (examined->reading == record->reading)
        return false;
    examined->reading = record->reading;
    examined->ad_handle.version++;
    examined->clause_set = NULL;
    examined->filter_bit = 0;
    examined->was_examined = false;
    examined->consumption = record_is_carvable(record) ? consumption_of(examiner, record) : NULL;
    return true;
}

static bool is_current_job(const struct examiner *examiner, const struct ad_view *job)
{
    if (examiner->job_serial != ad_serial(job->ad) ||
        examiner->job_cycle != examiner->index->cycle || examiner->job.count != job->count ||
        examiner->job.account != job->account)
        return false;
    for (size_t i = 0; i < job->count; i++) {
        const struct ad_binding *old = &examiner->job_bindings[i], *new = &job->bindings[i];

        if (old->key.text != new->key.text || old->value.type != new->value.type ||
            old->value.integer != new->value.integer)
            return false;
    }
    return true;
}

void examiner_set_job(struct examiner *examiner, const struct ad_view *job)
{
    if (is_current_job(examiner, job))
        return;
    for (size_t i = 0; i < job->count; i++) {
        if (examiner->job_bindings[i].key.text != job->bindings[i].key.text)
            classifiers_note_bound(&examiner->clause_cache.job_classifiers, job->bindings[i].key);
        examiner->job_bindings[i] = job->bindings[i];
    }
    examiner->job = (struct ad_view){ job->ad, examiner->job_bindings, job->count, job->account };
    examiner->job_serial = ad_serial(job->ad);
    examiner->job_cycle = examiner->index->cycle;
    examiner->turn++;
    examiner->job_handle.version++;
    clause_cache_set_job(&examiner->clause_cache, &examiner->job);
}

uint64_t examiner_job_class(struct examiner *examiner, struct classifier *classifier)
{
    return (uint64_t)classifier->id << 32 |
           classifier_cached_class(
               classifier, &examiner->job,
               (struct class_handles){ &examiner->clause_cache.known_job->handle,
                                       &examiner->job_handle });
}

uint64_t examiner_autocluster(struct examiner *examiner)
{
    return examiner_job_class(examiner, examiner->clause_cache.autoclusters);
}

const struct amounts *examiner_floors(struct examiner *examiner, const struct slot_record *record)
{
    struct ad_view slot = record_view(record);

    if (examiner->floors_turn == examiner->turn)
        return &examiner->floors;
    examiner->floors_turn = examiner->turn;
    if (examiner->clause_cache.job != &examiner->job)
        clause_cache_rebind_job(&examiner->clause_cache, &examiner->job);
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        examiner->floors.of[i] = clause_cache_floor(&examiner->clause_cache, i, &slot);
    return &examiner->floors;
}

/* Files an attribute of `ad` under agreed or varying. True if it is agreed. */
static bool consumption_agrees_on(const struct examiner *examiner,
                                  struct consumption_class *consumption, const struct ad *ad,
                                  struct ad_key key)
{
    uint64_t fingerprint = ad_fingerprint(ad, key);

    if (name_set_has(&consumption->varying, key))
        return false;
    vec_foreach (slot, &examiner->index->lists[LIST_PARTITIONABLE]) {
        if (examiner->slots.items[*slot].consumption == consumption &&
            ad_fingerprint(record_of(examiner->index, *slot)->slot.ad, key) != fingerprint) {
            name_set_add(&consumption->varying, key);
            return false;
        }
    }
    name_set_add(&consumption->agreed, key);
    vec_push(&consumption->fingerprints, fingerprint);
    return true;
}

/* As demand_on(), and learns which job attributes it read. */
static bool trace_demand(struct examiner *examiner, struct read_trace *trace,
                         const struct slot_record *record, const struct ad_view *slot,
                         struct slot_demand *demand, unsigned *reads)
{
    struct clause_cache *clause_cache = &examiner->clause_cache;
    bool is_possible;

    trace->job = &examiner->job;
    trace->known_of_job = &clause_cache->autoclusters->names;
    trace_start(trace, examiner->index->ev);
    is_possible = demand_on(examiner->index, record, slot, &examiner->job, demand);
    *reads |= trace_stop(examiner->index->ev);
    clause_cache->autoclusters = classifier_widen(clause_cache->autoclusters, &trace->new_of_job);
    if (clause_cache->job == &demand->job)
        clause_cache_rebind_job(clause_cache, &demand->job);
    return is_possible;
}

static void work_out(struct examiner *examiner, struct consumption_class *consumption,
                     const struct slot_record *record)
{
    struct read_trace trace = { .known_of_slot = &consumption->agreed };
    struct ad_view slot = record_view(record);

    consumption->turn = examiner->turn;
    consumption->reads = 0;
    consumption->outcome =
        trace_demand(examiner, &trace, record, &slot, &consumption->demand, &consumption->reads)
            ? DEMAND_COMMON
            : DEMAND_IMPOSSIBLE;
    if ((consumption->reads & (READS_RANDOM | READS_UNREPEATABLE)) != 0)
        consumption->outcome = DEMAND_VARIES;
    vec_foreach (key, &trace.new_of_slot.keys) {
        if (!consumption_agrees_on(examiner, consumption, record->slot.ad, *key))
            consumption->outcome = DEMAND_VARIES;
    }
    name_set_free(&trace.new_of_slot);
}

static const struct consumption_class *current_consumption(struct examiner *examiner,
                                                           const struct slot_record *record)
{
    struct consumption_class *consumption = examiner->slots.items[record->slot.id].consumption;

    if (consumption->turn != examiner->turn)
        work_out(examiner, consumption, record);
    examiner->clause_cache.refusal_reads |= consumption->reads;
    return consumption;
}

enum common_demand examiner_common_demand(struct examiner *examiner,
                                          const struct slot_record *record,
                                          const struct slot_demand **demand)
{
    const struct consumption_class *consumption = current_consumption(examiner, record);

    *demand = &consumption->demand;
    return consumption->outcome;
}

/* NULL if the slot cannot be carved for the job. */
static const struct slot_demand *find_demand(struct examiner *examiner,
                                             const struct slot_subject *slot)
{
    const struct consumption_class *consumption = current_consumption(examiner, slot->record);

    if (consumption->outcome == DEMAND_COMMON)
        return &consumption->demand;
    if (consumption->outcome == DEMAND_VARIES)
        examiner->clause_cache.other_reads |= READS_UNKNOWN;
    if (consumption->outcome == DEMAND_VARIES &&
        trace_demand(examiner, &(struct read_trace){ 0 }, slot->record, &slot->view,
                     &examiner->demand, &examiner->clause_cache.refusal_reads))
        return &examiner->demand;
    return NULL;
}

/* The same pointer for as many slots as can be, since a change of view loses the job's classes. */
static const struct ad_view *view_of_job(const struct examiner *examiner,
                                         const struct slot_demand *demand)
{
    return demand->job.count > examiner->job.count ? &demand->job : &examiner->job;
}

static bool fits(const struct slot_record *record, const struct amounts *taken,
                 const struct amounts *available)
{
    for (size_t i = 0; i < record->resources->count; i++) {
        if (taken->of[i] > available->of[i])
            return false;
    }
    return true;
}

static struct class_handles handles_of(struct examined_slot *examined, enum slot_condition state)
{
    return (struct class_handles){ &examined->ad_handle, &examined->view_handles[state] };
}

static struct clause_set *clause_set_of(struct examiner *examiner, const struct slot_record *record)
{
    struct examined_slot *examined = &examiner->slots.items[record->slot.id];

    if (examined->clause_set == NULL)
        examined->clause_set = clause_cache_clause_set_of(&examiner->clause_cache, record);
    return examined->clause_set;
}

void examiner_prefetch(const struct examiner *examiner, const struct slot_record *record)
{
    const struct name_set *names = &examiner->clause_cache.slot_reads->names;

    ad_prefetch_values(record->slot.ad, names->keys.items,
                       MIN(names->keys.count, NAMES_PREFETCHED_MAX));
}

static const struct amounts *examine(struct examiner *examiner, const struct slot_record *record,
                                     enum slot_condition state)
{
    static const struct amounts nothing;
    struct clause_cache *clause_cache = &examiner->clause_cache;
    struct examined_slot *examined = &examiner->slots.items[record->slot.id];
    struct slot_subject slot = { record, record_view(record),
                                 .handles = handles_of(examined, state) };
    const struct ad_view *job = &examiner->job;
    const struct amounts *taken = &nothing;

    if (record_is_carvable(record)) {
        const struct portion *whole =
            state == AS_IF_FREE ? record_whole(examiner->index, record) : NULL;
        const struct slot_demand *demand;

        if (whole != NULL)
            slot.view = whole->view;
        demand = find_demand(examiner, &slot);
        if (demand == NULL ||
            !fits(record, &demand->taken, whole != NULL ? &whole->amounts : record_free(record)))
            return NULL;
        taken = &demand->taken;
        job = view_of_job(examiner, demand);
    }
    if (clause_cache->job != job)
        clause_cache_rebind_job(clause_cache, job);
    if (!examined->was_examined)
        examiner_prefetch(examiner, record);
    examined->was_examined = true;
    slot.clause_set = clause_set_of(examiner, record);
    return clause_cache_accept(clause_cache, &slot) ? taken : NULL;
}

/* A search refuses most slots that it visits, and reading their records would cost it the most. */
static bool is_known_to_refuse(struct examiner *examiner, struct examined_slot *examined,
                               enum slot_condition state)
{
    const struct consumption_class *consumption = examined->consumption;
    const struct ad_view *job = &examiner->job;

    if (consumption != NULL) {
        if (consumption->turn != examiner->turn || consumption->outcome != DEMAND_COMMON)
            return false;
        job = view_of_job(examiner, &consumption->demand);
        examiner->clause_cache.refusal_reads |= consumption->reads;
    }
    return examined->clause_set != NULL && examiner->clause_cache.job == job &&
           clause_cache_known_to_refuse(&examiner->clause_cache, examined->clause_set,
                                        handles_of(examined, state));
}

const struct amounts *examiner_match(struct examiner *examiner, slot_id slot,
                                     enum slot_condition state)
{
    examiner->clause_cache.refuses_any_job = false;
    if (is_known_to_refuse(examiner, &examiner->slots.items[slot], state))
        return NULL;
    return examine(examiner, record_of(examiner->index, slot), state);
}

static struct slot_subject subject_of(struct examiner *examiner, slot_id slot)
{
    const struct slot_record *record = record_of(examiner->index, slot);

    return (struct slot_subject){ record, record_view(record), clause_set_of(examiner, record),
                                  handles_of(&examiner->slots.items[slot], AS_IT_IS) };
}

uint64_t examiner_filter_bit(struct examiner *examiner, slot_id slot)
{
    struct examined_slot *examined = &examiner->slots.items[slot];

    if (!examiner_has_filter(examiner))
        return UNFILTERED;
    if (examined->filter_bit == 0) {
        const struct slot_subject subject = subject_of(examiner, slot);

        examined->filter_bit = clause_cache_filter_bit(&examiner->clause_cache, &subject);
    }
    return examined->filter_bit;
}

/* The bits are needed for every slot that a ranking holds, and come quickest all in a row. */
static void find_filter_bits(struct examiner *examiner)
{
    const struct match_index *index = examiner->index;
    const slotvec *open = &index->lists[LIST_OPEN];
    struct name_set names = { 0 };

    name_set_add(&names, index->keys[KEY_REQUIREMENTS]);
    name_set_add(&names, ad_key(ATTR_START));
    name_set_add(&names, ad_key(ATTR_WITHIN_RESOURCE_LIMITS));
    name_set_add_all(&names, &examiner->clause_cache.filter_classifier->names);
    for (size_t at = 0; at < open->count; at++) {
        records_prefetch(index, open, at, &names);
        examiner_filter_bit(examiner, open->items[at]);
    }
    name_set_free(&names);
}

void examiner_fill_filter(struct examiner *examiner, size_t bytes_allowed)
{
    const slotvec *whole = &examiner->index->lists[LIST_WHOLE];
    const struct hashset *classes = &examiner->clause_cache.filter_classifier->classes.runs;
    size_t count = 0;
    struct slot_subject samples[FILTER_BITS];
    uint64_t sampled = UNFILTERED;

    find_filter_bits(examiner);
    for (size_t i = 0; i < whole->count && count < MIN(classes->count, FILTER_BITS); i++) {
        uint64_t bit = examiner_filter_bit(examiner, whole->items[i]);

        if ((sampled & bit) == 0)
            samples[count++] = subject_of(examiner, whole->items[i]);
        sampled |= bit;
    }
    if (count > 0)
        clause_cache_fill_filter(&examiner->clause_cache, samples, count, bytes_allowed);
    examiner->job_serial = 0;
    examiner->has_filled_filter = true;
}

uint64_t examiner_filtered_out(struct examiner *examiner, slot_id sample)
{
    const struct ad_view *job = &examiner->job;

    if (!examiner_has_filter(examiner))
        return 0;
    if (examiner->slots.items[sample].consumption != NULL) {
        const struct consumption_class *consumption =
            current_consumption(examiner, record_of(examiner->index, sample));

        if (consumption->outcome != DEMAND_COMMON)
            return 0;
        job = view_of_job(examiner, &consumption->demand);
    }
    if (examiner->clause_cache.job != job)
        clause_cache_rebind_job(&examiner->clause_cache, job);
    return clause_cache_filtered_out(&examiner->clause_cache);
}

uint32_t examiner_profile(struct examiner *examiner, slot_id slot)
{
    const struct slot_record *record = record_of(examiner->index, slot);
    const struct portion *whole =
        record_is_carvable(record) ? record_whole(examiner->index, record) : NULL;
    struct ad_view view = whole != NULL ? whole->view : record_view(record);
    struct examined_slot *examined = &examiner->slots.items[slot];
    wordvec *words = &examiner->words;

    words->count = 0;
    vec_push(words, record->slot.protocol);
    vec_push(words, (uintptr_t)clause_set_of(examiner, record));
    vec_push(words, (uintptr_t)examined->consumption);
    vec_push(words, classifier_class(examiner->clause_cache.slot_reads, &view));
    for (size_t i = 0; whole != NULL && i < record->resources->count; i++)
        vec_push(words, (uint64_t)value_real(whole->amounts.of[i]).integer);
    return 1 + number_of(&examiner->profiles, words->items, words->count);
}

uint64_t examiner_profile_basis(const struct examiner *examiner)
{
    return (uint64_t)examiner->clause_cache.slot_reads->id << 32 | examiner->disagreements;
}

bool examiner_learn_reads(struct examiner *examiner, const struct examiner *other)
{
    struct name_set of_slots = { 0 };
    bool had_room;

    name_set_add_all(&of_slots, &other->clause_cache.slot_reads->names);
    vec_foreach (consumption, &other->consumptions)
        name_set_add_all(&of_slots, &(*consumption)->agreed);
    had_room = clause_cache_learn_reads(&examiner->clause_cache,
                                        &other->clause_cache.autoclusters->names, &of_slots);
    name_set_free(&of_slots);
    return had_room;
}

static bool reads_what_is_free(const struct name_set *names, const struct slot_record *record)
{
    vec_foreach (key, &names->keys) {
        if (record_carves(record, *key))
            return true;
    }
    return false;
}

enum acceptance examiner_acceptance(struct examiner *examiner, slot_id slot)
{
    const struct slot_record *record = record_of(examiner->index, slot);
    struct clause_cache *clauses = &examiner->clause_cache;
    bool accepts;

    clauses->refusal_reads = clauses->other_reads = 0;
    clauses->refusal_names = NULL;
    accepts = examiner_match(examiner, slot, AS_IF_FREE) != NULL;
    if (clauses->refusal_reads != 0 ||
        (clauses->other_reads & (accepts ? ~0U : READS_UNKNOWN)) != 0)
        return ACCEPTANCE_VARIES;
    if (accepts)
        return ACCEPTS_IF_FREE;
    return record_is_carvable(record) && clauses->refusal_names != NULL &&
                   reads_what_is_free(clauses->refusal_names, record)
               ? REFUSES_IF_FREE
               : REFUSES_ALWAYS;
}

uint64_t examiner_consumption_bit(const struct examiner *examiner, slot_id slot)
{
    const struct consumption_class *consumption = examiner->slots.items[slot].consumption;

    return consumption != NULL ? consumption->bit : 0;
}

uint64_t examiner_least_demand(const struct examiner *examiner, float least[STANDARD_RESOURCES])
{
    uint64_t classes = 0;

    for (size_t r = 0; r < STANDARD_RESOURCES; r++)
        least[r] = INFINITY;
    for (size_t i = 0; i < examiner->consumptions.count && i < 64; i++) {
        const struct consumption_class *consumption = examiner->consumptions.items[i];

        if (consumption->turn != examiner->turn || consumption->outcome != DEMAND_COMMON ||
            consumption->reads != 0)
            continue;
        classes |= consumption->bit;
        for (size_t r = 0; r < STANDARD_RESOURCES; r++)
            least[r] = fminf(least[r], (float)consumption->demand.taken.of[r]);
    }
    return classes;
}
