/* listing.c - reading a slot's ad into the book. */
#include <math.h>
#include <xxhash.h>

#include "negotiator/market/book.h"

static const char *const attribute_names[ATTRIBUTE_COUNT] = {
    [ATTR_ACCOUNTING_GROUP] = "AccountingGroup",
    [ATTR_ACTIVITY] = "Activity",
    [ATTR_ALLOT_VERSION] = "AllotVersion",
    [ATTR_CONCURRENCY_LIMITS] = "ConcurrencyLimits",
    [ATTR_CURRENT_RANK] = "CurrentRank",
    [ATTR_DRAINING] = "Draining",
    [ATTR_DYNAMIC_SLOT] = "DynamicSlot",
    [ATTR_EXTRA_CPUS] = "ExtraCpus",
    [ATTR_MACHINE_RESOURCES] = "MachineResources",
    [ATTR_NAME] = "Name",
    [ATTR_NEGOTIATOR_REQUIREMENTS] = "NegotiatorRequirements",
    [ATTR_OVERSUBSCRIBED] = "Oversubscribed",
    [ATTR_PARTITIONABLE_SLOT] = "PartitionableSlot",
    [ATTR_PREEMPTING_ACCOUNTING_GROUP] = "PreemptingAccountingGroup",
    [ATTR_PREEMPTING_CONCURRENCY_LIMITS] = "PreemptingConcurrencyLimits",
    [ATTR_PREEMPTING_RANK] = "PreemptingRank",
    [ATTR_PREEMPTING_USER] = "PreemptingUser",
    [ATTR_PSLOT_ROLLUP_INFORMATION] = "PslotRollupInformation",
    [ATTR_RANK] = "Rank",
    [ATTR_REMOTE_USER] = "RemoteUser",
    [ATTR_REQUIREMENTS] = "Requirements",
    [ATTR_RETIREMENT_TIME_REMAINING] = "RetirementTimeRemaining",
    [ATTR_SLOT_WEIGHT] = "SlotWeight",
    [ATTR_STATE] = "State",
};

void market_name_attributes(struct market *market)
{
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        market->keys[i] = ad_key(attribute_names[i]);
}

void listing_seed(const struct market *market, const struct listing *listing)
{
    evaluator_set_seed(market->ev, market->seed ^ listing->name_hash);
}

static bool has(const struct market *market, const struct ad *ad, enum attribute name)
{
    return ad_fingerprint(ad, market->keys[name]) != 0;
}

static struct value value_at(const struct market *market, const struct ad *ad, struct ad_key key)
{
    struct ad_attr attr;

    if (!ad_find(ad, key, &attr))
        return value_undefined();
    if (attr.is_constant)
        return attr.constant;
    return eval_key(market->ev, key, &(struct ad_view){ .ad = ad }, NULL);
}

static bool flag(const struct market *market, const struct ad *ad, enum attribute name)
{
    return value_is_true(value_at(market, ad, market->keys[name]));
}

static double number(const struct market *market, const struct ad *ad, enum attribute name)
{
    double real = NAN;

    value_to_real(value_at(market, ad, market->keys[name]), &real);
    return real;
}

static const char *text(const struct market *market, const struct ad *ad, enum attribute name)
{
    struct ad_attr attr;

    if (!ad_find(ad, market->keys[name], &attr) || !attr.is_constant ||
        attr.constant.type != VALUE_STRING || attr.constant.len == 0)
        return NULL;
    return attr.constant.string;
}

static bool is_word(const char *given, const char *word)
{
    return given != NULL && strcasecmp(given, word) == 0;
}

static bool passes(const struct market *market, const struct expr *constraint, const struct ad *ad)
{
    return constraint == NULL || value_is_true(eval_expr(market->ev, constraint, ad, NULL));
}

static void read_resources(struct market *market, struct listing *listing)
{
    static const char *const faults[STANDARD_RESOURCES] = {
        [RESOURCE_CPUS] = "its Cpus is negative, huge or not a number",
        [RESOURCE_MEMORY] = "its Memory is negative, huge or not a number",
        [RESOURCE_DISK] = "its Disk is negative, huge or not a number",
    };
    struct market_slot *slot = &listing->slot;
    const char *names = text(market, slot->ad, ATTR_MACHINE_RESOURCES);
    struct map_entry *known = map_entry(&market->resource_lists, names != NULL ? names : "");

    if (known->value == NULL)
        known->value = resource_list_parse(names);
    listing->resources = known->value;
    if (listing->resources == NULL) {
        listing->resources = market->standard_resources;
        slot->fault = "its MachineResources names more than 16 resources";
    }
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        struct value value = value_at(market, slot->ad, listing->resources->items[i].name);
        double amount;

        if (value.type != VALUE_UNDEFINED && !value_to_amount(value, &amount))
            slot->fault = faults[i];
    }
    for (size_t i = 0; listing_is_carvable(listing) && i < listing->resources->count; i++) {
        if (ad_fingerprint(slot->ad, listing->resources->items[i].consumption) != 0)
            listing->consumed |= 1U << i;
    }
}

/* Whether the expression that gives the slot's weight is just `Cpus`. */
static bool weighs_its_cores(const struct market *market, const struct listing *listing)
{
    const struct expr *weight = market->policy->slot_weight;
    const struct term *term;
    struct ad_attr own;

    if (!market->policy->forces_weight &&
        ad_find(listing->slot.ad, market->keys[ATTR_SLOT_WEIGHT], &own))
        weight = own.expr;
    if (!market->policy->uses_weights || weight == NULL)
        return false;
    term = term_without_parentheses(expr_term(weight));
    return (term->kind == TERM_ATTRIBUTE || term->kind == TERM_MY) &&
           ad_key_equals(term->name->key, market->standard_resources->items[RESOURCE_CPUS].name);
}

static void read_weight(const struct market *market, struct listing *listing)
{
    struct market_slot *slot = &listing->slot;
    struct ad_key cpus = market->standard_resources->items[RESOURCE_CPUS].name;
    bool has_cores = value_to_amount(value_at(market, slot->ad, cpus), &slot->cores);

    listing->weighs_its_cores = has_cores && weighs_its_cores(market, listing);
    if (listing->weighs_its_cores)
        slot->weight = slot->cores;
    else if (!view_weight(market, &(struct ad_view){ .ad = slot->ad }, &slot->weight))
        slot->fault = "its weight is negative or huge";
    if (slot->cores > CORES_MAX || slot->weight > WEIGHT_MAX) {
        slot->fault = "its Cpus or its weight is beyond any machine";
        slot->cores = slot->weight = 0;
    } else if (slot->kind == SLOT_STATIC && slot->cores > 0 && slot->weight == 0) {
        slot->fault = "its weight is zero, so that no quota would bind it";
    }
    listing->lacks_weight = !has(market, slot->ad, ATTR_SLOT_WEIGHT);
    listing->weight =
        (struct ad_binding){ market->keys[ATTR_SLOT_WEIGHT], value_of_amount(slot->weight) };
}

/* Cores that an oversubscribed node offers a second time do not make the pool larger. */
static double real_part(const struct market *market, const struct market_slot *slot)
{
    double extra;

    if (slot->protocol != CLAIM_ALLOT)
        return 1;
    if (slot->kind == SLOT_DYNAMIC)
        return !flag(market, slot->ad, ATTR_OVERSUBSCRIBED);
    extra = number(market, slot->ad, ATTR_EXTRA_CPUS);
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

bool market_preempts_by_priority(const struct market *market)
{
    const struct expr *requirements = market->policy->preemption_requirements;

    return requirements != NULL &&
           (!is_fixed(expr_term(requirements)) || passes(market, requirements, NULL));
}

static void read_evictability(const struct market *market, struct listing *listing)
{
    const struct market_policy *policy = market->policy;
    const struct ad *ad = listing->slot.ad;
    struct ad_attr rank;

    if (!policy->considers_preemption || listing->slot.incumbent == NULL ||
        listing_is_carvable(listing) || !ad_find(ad, market->keys[ATTR_RANK], &rank))
        return;
    if (!policy->considers_early_preemption &&
        number(market, ad, ATTR_RETIREMENT_TIME_REMAINING) > 0)
        return;
    listing->current_rank =
        number(market, ad,
               has(market, ad, ATTR_PREEMPTING_RANK) ? ATTR_PREEMPTING_RANK : ATTR_CURRENT_RANK);
    listing->may_yield_by_rank = (!rank.is_constant && !is_fixed(expr_term(rank.expr))) ||
                                 number(market, ad, ATTR_RANK) > listing->current_rank;
    listing->is_evictable = listing->may_yield_by_rank || market->preempts_by_priority;
    listing->is_only_merged = policy->merges_dynamic_slots && listing->slot.kind == SLOT_DYNAMIC &&
                              flag(market, ad, ATTR_PSLOT_ROLLUP_INFORMATION);
}

static void read_claim(const struct market *market, struct listing *listing, const char *state)
{
    struct market_slot *slot = &listing->slot;
    const char *activity = text(market, slot->ad, ATTR_ACTIVITY);
    const char *successor = text(market, slot->ad, ATTR_PREEMPTING_ACCOUNTING_GROUP);

    slot->holder = text(market, slot->ad, ATTR_ACCOUNTING_GROUP);
    if (slot->holder == NULL)
        slot->holder = text(market, slot->ad, ATTR_REMOTE_USER);
    if (successor == NULL)
        successor = text(market, slot->ad, ATTR_PREEMPTING_USER);
    slot->incumbent = successor != NULL ? successor : slot->holder;
    slot->is_suspended = is_word(activity, "Suspended");
    listing->is_leaving =
        successor != NULL || is_word(state, "Preempting") || is_word(activity, "Retiring");
    read_evictability(market, listing);
}

bool listing_read(struct market *market, struct listing *listing, slot_id id, const struct ad *ad)
{
    const char *name = text(market, ad, ATTR_NAME);
    const char *state = text(market, ad, ATTR_STATE);
    struct market_slot *slot = &listing->slot;

    *listing = (struct listing){ .resources = market->standard_resources };
    if (name == NULL)
        name = "";
    listing->name_hash = XXH3_64bits(name, strlen(name));
    evaluator_set_seed(market->ev, listing->name_hash);
    if (!passes(market, market->policy->slot_constraint, ad))
        return false;
    *slot = (struct market_slot){
        .id = id,
        .kind = flag(market, ad, ATTR_PARTITIONABLE_SLOT) ? SLOT_PARTITIONABLE
                : flag(market, ad, ATTR_DYNAMIC_SLOT)     ? SLOT_DYNAMIC
                                                          : SLOT_STATIC,
        .protocol = has(market, ad, ATTR_ALLOT_VERSION) ? CLAIM_ALLOT : CLAIM_HTCONDOR,
        .ad = ad,
        .name = name,
        .limits = text(market, ad, ATTR_CONCURRENCY_LIMITS),
        .preempting_limits = text(market, ad, ATTR_PREEMPTING_CONCURRENCY_LIMITS),
        .fault = name[0] == '\0' ? "it has no Name" : NULL,
        .is_draining = flag(market, ad, ATTR_DRAINING),
    };
    read_weight(market, listing);
    if (passes(market, market->policy->pool_size_constraint, ad))
        slot->pool_weight = slot->weight * real_part(market, slot);
    listing->is_idle = !is_word(state, "Claimed") && !is_word(state, "Preempting");
    if (!listing->is_idle)
        read_claim(market, listing, state);
    if (listing_can_match(listing)) {
        read_resources(market, listing);
        listing->has_stand_in = has(market, ad, ATTR_NEGOTIATOR_REQUIREMENTS);
    }
    if (slot->fault != NULL)
        listing->is_idle = listing->is_evictable = false;
    return true;
}
