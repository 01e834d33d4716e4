#include "negotiator/match/slot_record.h"

#include <math.h>
#include <sys/param.h>
#include <xxhash.h>

#include "pool/attr_names.h"

#define OFFLINE_MACHINES_MAX 1e6

void record_seed(const struct match_index *index, const struct slot_record *record)
{
    evaluator_set_seed(index->ev, index->seed ^ record->name_hash);
}

struct match_index *index_for_thread(const struct match_index *index)
{
    struct match_index *copy = xmemdup(index, sizeof(*index));

    copy->ev = evaluator_create_like(index->ev);
    copy->picker = ad_picker_create(index->keys, READ_KEY_COUNT);
    return copy;
}

void index_for_thread_renew(struct match_index *copy, const struct match_index *index)
{
    struct ad_picker *picker = copy->picker;

    evaluator_destroy(copy->ev);
    *copy = *index;
    copy->ev = evaluator_create_like(index->ev);
    copy->picker = picker;
}

void index_for_thread_destroy(struct match_index *copy)
{
    if (copy == NULL)
        return;
    evaluator_destroy(copy->ev);
    ad_picker_destroy(copy->picker);
    free(copy);
}

void records_prefetch(const struct match_index *index, const slotvec *slots, size_t at,
                      const struct name_set *names)
{
    const size_t end = MIN(at + ADS_AHEAD, slots->count);

    if (at % ADS_AHEAD != 0)
        return;
    for (size_t i = at; i < end; i++)
        prefetch_bytes(record_of(index, slots->items[i]), sizeof(struct slot_record));
    for (size_t i = at; i < end; i++) {
        const struct slot_record *record = record_of(index, slots->items[i]);

        prefetch(record->slot.ad);
        prefetch(record->use);
        if (record_is_carvable(record))
            prefetch(&record->pslot->advertised);
    }
    for (size_t i = at; names != NULL && i < end; i++) {
        const struct ad *ad = record_of(index, slots->items[i])->slot.ad;

        if (ad != NULL)
            ad_prefetch_values(ad, names->keys.items, MIN(names->keys.count, NAMES_PREFETCHED_MAX));
    }
}

/* These five read the ad that record_read() has picked. */

static bool has(const struct match_index *index, enum attribute_key name)
{
    return ad_picked_fingerprint(index->picker, name) != 0;
}

static struct value value_at(const struct match_index *index, const struct ad *ad,
                             enum attribute_key name)
{
    struct ad_attr attr;

    if (!ad_picked(index->picker, name, &attr))
        return value_undefined();
    if (attr.is_constant)
        return attr.constant;
    return eval_key(index->ev, index->keys[name], &(struct ad_view){ .ad = ad }, NULL);
}

static bool flag(const struct match_index *index, const struct ad *ad, enum attribute_key name)
{
    return value_is_true(value_at(index, ad, name));
}

static double number(const struct match_index *index, const struct ad *ad, enum attribute_key name)
{
    double real = NAN;

    value_to_real(value_at(index, ad, name), &real);
    return real;
}

static const char *text(const struct match_index *index, enum attribute_key name)
{
    struct ad_attr attr;

    if (!ad_picked(index->picker, name, &attr) || !attr.is_constant ||
        attr.constant.type != VALUE_STRING || attr.constant.len == 0)
        return NULL;
    return attr.constant.string;
}

static bool is_word(const char *given, const char *word)
{
    return given != NULL && strcasecmp(given, word) == 0;
}

static bool passes(const struct match_index *index, const struct expr *constraint,
                   const struct ad *ad)
{
    return constraint == NULL || value_is_true(eval_expr(index->ev, constraint, ad, NULL));
}

/* NULL if it names too many. */
static const struct resource_list *resource_list_for(struct resource_lists *lists,
                                                     const char *names)
{
    struct map_entry *known;
    const struct resource_list *list;

    pthread_mutex_lock(&lists->lock);
    known = map_entry(&lists->by_text, names != NULL ? names : "");
    if (known->value == NULL)
        known->value = resource_list_parse(names);
    list = known->value;
    pthread_mutex_unlock(&lists->lock);
    return list;
}

static void read_resources(const struct match_index *index, struct slot_record *record)
{
    static const char *const faults[STANDARD_RESOURCES] = {
        [RESOURCE_CPUS] = "its Cpus is negative, huge or not a number",
        [RESOURCE_MEMORY] = "its Memory is negative, huge or not a number",
        [RESOURCE_DISK] = "its Disk is negative, huge or not a number",
    };
    struct slot_facts *slot = &record->slot;

    record->resources =
        resource_list_for(index->resource_lists, text(index, KEY_MACHINE_RESOURCES));
    if (record->resources == NULL) {
        record->resources = index->standard_resources;
        slot->fault = "its MachineResources names more than 16 resources";
    }
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        struct value value = value_at(index, slot->ad, KEY_CPUS + i);

        if (value.type != VALUE_UNDEFINED && !value_to_amount(value, &record->has[i]))
            slot->fault = faults[i];
    }
    for (size_t i = 0; record_is_carvable(record) && i < record->resources->count; i++) {
        if (ad_fingerprint(slot->ad, record->resources->items[i].consumption) != 0)
            record->consumed |= 1U << i;
    }
}

/* Whether the expression that gives the slot's weight is just `Cpus`. */
static bool weighs_its_cores(const struct match_index *index)
{
    const struct expr *weight = index->rules->slot_weight;
    const struct term *term;
    struct ad_attr own;

    if (!index->rules->forces_weight && ad_picked(index->picker, KEY_SLOT_WEIGHT, &own))
        weight = own.expr;
    if (!index->rules->uses_weights || weight == NULL)
        return false;
    term = term_without_parentheses(expr_term(weight));
    return (term->kind == TERM_ATTRIBUTE || term->kind == TERM_MY) &&
           ad_key_equals(term->name->key, index->standard_resources->items[RESOURCE_CPUS].name);
}

static void read_weight(const struct match_index *index, struct slot_record *record)
{
    struct slot_facts *slot = &record->slot;
    bool has_cores = value_to_amount(value_at(index, slot->ad, KEY_CPUS), &slot->cores);

    record->weighs_its_cores = has_cores && weighs_its_cores(index);
    if (record->weighs_its_cores)
        slot->weight = slot->cores;
    else if (!view_weight(index, &(struct ad_view){ .ad = slot->ad }, &slot->weight))
        slot->fault = "its weight is negative or huge";
    if (slot->cores > CORES_MAX || slot->weight > WEIGHT_MAX) {
        slot->fault = "its Cpus or its weight is beyond any machine";
        slot->cores = slot->weight = 0;
    } else if (slot->kind == SLOT_STATIC && slot->cores > 0 && slot->weight == 0) {
        slot->fault = "its weight is zero, so that no quota would bind it";
    }
    record->lacks_weight = !has(index, KEY_SLOT_WEIGHT);
    record->weight =
        (struct ad_binding){ index->keys[KEY_SLOT_WEIGHT], value_of_amount(slot->weight) };
}

/* Cores that an oversubscribed node offers a second time do not make the pool larger. */
static double real_part(const struct match_index *index, const struct slot_facts *slot)
{
    double extra;

    if (slot->protocol != CLAIM_ALLOT)
        return 1;
    if (slot->kind == SLOT_DYNAMIC)
        return !flag(index, slot->ad, KEY_OVERSUBSCRIBED);
    extra = number(index, slot->ad, KEY_EXTRA_CPUS);
    return extra > 0 && extra <= slot->cores ? 1 - extra / slot->cores : 1;
}

static void note_any_attribute(void *reads_any, enum term_side side, const struct ad_name *name)
{
    (void)side;
    (void)name;
    *(bool *)reads_any = true;
}

static bool is_fixed(const struct term *term)
{
    bool reads_any = false;

    return term_reads(term, note_any_attribute, &reads_any) == 0 && !reads_any;
}

bool may_preempt_by_priority(const struct match_index *index)
{
    const struct expr *requirements = index->rules->preemption_requirements;

    return requirements != NULL &&
           (!is_fixed(expr_term(requirements)) || passes(index, requirements, NULL));
}

static void read_evictability(const struct match_index *index, struct slot_record *record)
{
    const struct match_rules *rules = index->rules;
    const struct ad *ad = record->slot.ad;
    struct ad_attr rank;

    if (!rules->considers_preemption || record->slot.incumbent == NULL ||
        record_is_carvable(record) || !ad_picked(index->picker, KEY_RANK, &rank))
        return;
    if (!rules->considers_early_preemption && number(index, ad, KEY_RETIREMENT_TIME_REMAINING) > 0)
        return;
    record->current_rank =
        number(index, ad, has(index, KEY_PREEMPTING_RANK) ? KEY_PREEMPTING_RANK : KEY_CURRENT_RANK);
    record->may_yield_by_rank = (!rank.is_constant && !is_fixed(expr_term(rank.expr))) ||
                                number(index, ad, KEY_RANK) > record->current_rank;
    record->rank_is_current =
        !record->may_yield_by_rank && number(index, ad, KEY_RANK) == record->current_rank;
    record->is_evictable = record->may_yield_by_rank || index->preempts_by_priority;
    record->is_only_merged = rules->merges_dynamic_slots && record->slot.kind == SLOT_DYNAMIC &&
                             flag(index, ad, KEY_PSLOT_ROLLUP_INFORMATION);
}

static void read_claim(const struct match_index *index, struct slot_record *record,
                       const char *state)
{
    struct slot_facts *slot = &record->slot;
    const char *activity = text(index, KEY_ACTIVITY);
    const char *successor = text(index, KEY_PREEMPTING_ACCOUNTING_GROUP);

    slot->holder = text(index, KEY_ACCOUNTING_GROUP);
    if (slot->holder == NULL)
        slot->holder = text(index, KEY_REMOTE_USER);
    if (successor == NULL)
        successor = text(index, KEY_PREEMPTING_USER);
    slot->incumbent = successor != NULL ? successor : slot->holder;
    value_to_amount(value_at(index, slot->ad, KEY_GPUS), &slot->gpus);
    slot->gpus = fmin(slot->gpus, CORES_MAX);
    slot->is_suspended = is_word(activity, "Suspended");
    slot->is_claimed_idle = is_word(activity, "Idle");
    record->is_leaving =
        successor != NULL || is_word(state, "Preempting") || is_word(activity, "Retiring");
    read_evictability(index, record);
}

char *slot_fault_text(const struct slot_facts *slot)
{
    return slot->costly != NULL ? xasprintf("%s: see its %s", slot->fault, slot->costly)
                                : xstrdup(slot->fault);
}

double offline_machines(const struct ad *slot)
{
    return fmin(fmax(ad_real(slot, ATTR_GHOST_MULTIPLIER, 1), 1), OFFLINE_MACHINES_MAX);
}

/* By the startd's own clock. As in HTCondor only CurrentTime moves ahead, and time() does not. */
static bool shuts_down_soon(const struct match_index *index, const struct ad *ad)
{
    int64_t ahead_s = index->rules->shutdown_threshold_s;
    struct ad_binding later = { 0 };
    const struct ad_view view = { ad, &later, 1, NULL };

    if (ahead_s == 0)
        return false;
    later.key = ad_key(ATTR_CURRENT_TIME);
    later.value = value_real(
        ad_real(ad, ATTR_MY_CURRENT_TIME, ad_real(ad, ATTR_LAST_HEARD_FROM, 0)) + (double)ahead_s);
    return value_is_true(eval_key(index->ev, ad_key(ATTR_DAEMON_SHUTDOWN), &view, NULL)) ||
           value_is_true(eval_key(index->ev, ad_key(ATTR_DAEMON_SHUTDOWN_FAST), &view, NULL));
}

bool record_read(const struct match_index *index, struct slot_record *record,
                 struct slot_facts given)
{
    const struct ad *ad = given.ad;
    struct slot_facts *slot = &record->slot;
    const char *name, *state;

    ad_pick(index->picker, ad);
    name = text(index, KEY_NAME);
    state = text(index, KEY_STATE);
    *record = (struct slot_record){ .resources = index->standard_resources };
    if (name == NULL)
        name = "";
    record->name_hash = XXH3_64bits(name, strlen(name));
    evaluator_set_seed(index->ev, record->name_hash);
    if (!passes(index, index->rules->slot_constraint, ad))
        return false;
    *slot = (struct slot_facts){
        .id = given.id,
        .kind = flag(index, ad, KEY_PARTITIONABLE_SLOT) ? SLOT_PARTITIONABLE
                : flag(index, ad, KEY_DYNAMIC_SLOT)     ? SLOT_DYNAMIC
                                                        : SLOT_STATIC,
        .protocol = given.protocol,
        .ad = ad,
        .name = name,
        .limits = text(index, KEY_CONCURRENCY_LIMITS),
        .preempting_limits = text(index, KEY_PREEMPTING_CONCURRENCY_LIMITS),
        .fault = name[0] == '\0' ? "it has no Name" : NULL,
        .costly = given.costly,
        .is_draining = flag(index, ad, KEY_DRAINING),
    };
    read_weight(index, record);
    if (passes(index, index->rules->pool_size_constraint, ad))
        slot->pool_weight = slot->weight * real_part(index, slot);
    record->is_idle = !is_word(state, "Claimed") && !is_word(state, "Preempting");
    if (!record->is_idle)
        read_claim(index, record, state);
    if (shuts_down_soon(index, ad)) {
        if (record->is_idle)
            return false;
        record->is_evictable = false;
    }
    if (record->is_idle && flag(index, ad, KEY_OFFLINE)) {
        slot->is_offline = true;
        slot->pool_weight *= offline_machines(ad);
        record->is_idle = false;
    }
    if (record_can_match(record)) {
        read_resources(index, record);
        record->has_stand_in = has(index, KEY_NEGOTIATOR_REQUIREMENTS);
    }
    if (slot->costly != NULL)
        slot->fault = "it is too costly to evaluate, even with an ordinary job";
    if (slot->fault != NULL)
        record->is_idle = record->is_evictable = false;
    return true;
}

struct amounts record_resources(const struct match_index *index, const struct slot_record *record,
                                const struct resource_list *resources)
{
    struct amounts amounts = { 0 };

    if (resources->count > STANDARD_RESOURCES)
        return resources_of_slot(index->ev, resources, record->slot.ad);
    memcpy(amounts.of, record->has, sizeof(record->has));
    return amounts;
}

bool record_carves(const struct slot_record *record, struct ad_key key)
{
    for (size_t i = 0; i < record->resources->count; i++) {
        if (ad_key_equals(key, record->resources->items[i].name) ||
            ad_key_equals(key, record->resources->items[i].available))
            return true;
    }
    return ad_key_equals(key, record->weight.key);
}

void record_read_devices(struct slot_record *record)
{
    struct slot_devices *all = slot_devices_read(record->resources, record->slot.ad);
    struct record_devices *devices;

    if (all == NULL)
        return;
    devices = record->devices = xcalloc(1, sizeof(*devices));
    devices->all = all;
    devices->free = *slot_devices_advertised(all);
    devices->view = (struct ad_view){
        record->slot.ad, devices->bindings,
        slot_devices_bind(all, DEVICES_ADVERTISED, &devices->free, devices->bindings), NULL
    };
    if (record->lacks_weight)
        devices->bindings[devices->view.count++] = record->weight;
}

void record_free_devices(const struct slot_record *record)
{
    if (record->devices != NULL)
        slot_devices_destroy(record->devices->all);
    free(record->devices);
}

bool record_equals(const struct slot_record *a, const struct slot_record *b)
{
    return a->slot.ad == b->slot.ad && a->slot.kind == b->slot.kind &&
           a->slot.fault == b->slot.fault && a->slot.cores == b->slot.cores &&
           a->slot.weight == b->slot.weight && a->slot.pool_weight == b->slot.pool_weight &&
           a->slot.is_draining == b->slot.is_draining && a->slot.is_offline == b->slot.is_offline &&
           a->has[RESOURCE_MEMORY] == b->has[RESOURCE_MEMORY] &&
           a->has[RESOURCE_DISK] == b->has[RESOURCE_DISK] && a->is_evictable == b->is_evictable &&
           a->weighs_its_cores == b->weighs_its_cores && a->is_only_merged == b->is_only_merged &&
           a->may_yield_by_rank == b->may_yield_by_rank &&
           (a->current_rank == b->current_rank ||
            (isnan(a->current_rank) && isnan(b->current_rank)));
}

bool view_weight(const struct match_index *index, const struct ad_view *slot, double *weight)
{
    const struct match_rules *rules = index->rules;
    struct value value = value_undefined();

    *weight = 1;
    if (!rules->uses_weights)
        return true;
    if (!rules->forces_weight)
        value = eval_key(index->ev, index->keys[KEY_SLOT_WEIGHT], slot, NULL);
    if (!value_is_number(value) && rules->slot_weight != NULL)
        value = eval_term(index->ev, expr_term(rules->slot_weight), slot, NULL);
    return !value_is_number(value) || value_to_amount(value, weight);
}

size_t portion_size(const struct slot_record *record)
{
    size_t bindings =
        record->resources->count + 1 + (record->devices != NULL ? DEVICE_RESOURCES_MAX : 0);

    return offsetof(struct portion, bindings) + bindings * sizeof(struct ad_binding);
}

void portion_fill(const struct match_index *index, const struct slot_record *record,
                  const struct amounts *amounts, struct portion *portion)
{
    const struct resource_list *resources = record->resources;

    portion->amounts = *amounts;
    portion->view = (struct ad_view){ record->slot.ad, portion->bindings, resources->count, NULL };
    for (size_t i = 0; i < resources->count; i++) {
        portion->bindings[i] =
            (struct ad_binding){ resources->items[i].name, value_of_amount(amounts->of[i]) };
    }
    portion->weight = amounts->of[RESOURCE_CPUS];
    if (!record->weighs_its_cores) {
        record_seed(index, record);
        view_weight(index, &portion->view, &portion->weight);
    }
    if (record->lacks_weight) {
        portion->bindings[portion->view.count++] =
            (struct ad_binding){ record->weight.key, value_of_amount(portion->weight) };
    }
}

void portion_add_devices(const struct slot_record *record, enum device_view view,
                         const struct device_set *set, struct portion *portion)
{
    portion->view.count +=
        slot_devices_bind(record->devices->all, view, set, portion->bindings + portion->view.count);
}

static double weight_with(const struct match_index *index, const struct slot_record *record,
                          const struct amounts *amounts)
{
    struct portion portion;

    portion_fill(index, record, amounts, &portion);
    return portion.weight;
}

double carving_cost(const struct match_index *index, const struct slot_record *record,
                    const struct amounts *available, const struct amounts *taken)
{
    struct amounts rest;
    double before, after;

    if (record->weighs_its_cores)
        return taken->of[RESOURCE_CPUS];
    rest = *available;
    amounts_subtract(&rest, taken);
    before = weight_with(index, record, available);
    after = weight_with(index, record, &rest);
    /* A weight such as max({Cpus, Memory / 2048}) may not fall, yet the new slot will have one. */
    return fmax(before - after, weight_with(index, record, taken));
}

static double total_of(const struct match_index *index, const struct slot_record *record,
                       size_t resource)
{
    struct ad_key name = record->resources->items[resource].name;
    const struct ad_view advertised = { .ad = record->slot.ad };
    double total = record->pslot->advertised.of[resource];
    double amount;

    if (value_to_amount(
            eval_key(index->ev, record->resources->items[resource].total, &advertised, NULL),
            &amount) &&
        amount >= total) {
        total = amount;
    } else {
        vec_foreach (child, &record->pslot->children) {
            struct ad_view view = record_view(record_of(index, *child));

            if (value_to_amount(eval_key(index->ev, name, &view, NULL), &amount))
                total += amount;
        }
    }
    return fmin(total, AMOUNT_MAX);
}

const struct portion *record_whole(const struct match_index *index,
                                   const struct slot_record *record)
{
    struct pslot *pslot = record->pslot;

    if (pslot->whole == NULL) {
        struct amounts total = { 0 };

        for (size_t i = 0; i < record->resources->count; i++)
            total.of[i] = total_of(index, record, i);
        pslot->whole = xmalloc(portion_size(record));
        portion_fill(index, record, &total, pslot->whole);
        if (record->devices != NULL)
            portion_add_devices(record, DEVICES_WHOLE, slot_devices_online(record->devices->all),
                                pslot->whole);
    }
    return pslot->whole;
}
