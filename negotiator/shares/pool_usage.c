#include "negotiator/shares/pool_usage.h"

#include "pool/attr_names.h"

/* These keep the arithmetic finite, whatever a slot or an account claims. */
#define BENCHMARK_MAX 1e9
#define PRIORITY_MAX 1e100

struct pool_usage *usage_create(const struct share_rules *rules, const struct ad_key *keys)
{
    struct pool_usage usage = { .rules = rules, .keys = keys, .limits.caps = &rules->caps };

    return xmemdup(&usage, sizeof(usage));
}

void usage_destroy(struct pool_usage *usage)
{
    if (usage == NULL)
        return;
    map_free(&usage->submitters, free);
    vec_free(&usage->by_name);
    vec_free(&usage->bad_slots);
    limit_table_free(&usage->limits);
    free(usage);
}

static struct submitter *usage_submitter(struct pool_usage *usage, const char *name)
{
    struct map_entry *entry = map_entry(&usage->submitters, name);

    if (entry->value == NULL) {
        struct submitter submitter = { .name = entry->key,
                                       .group_index = tree_group_of(&usage->rules->tree, name) };

        entry->value = xmemdup(&submitter, sizeof(submitter));
        vec_push(&usage->by_name, entry->value);
        usage->needs_sorting = true;
    }
    return entry->value;
}

struct submitter *usage_keep_submitter(struct pool_usage *usage, const char *name)
{
    struct submitter *submitter = usage_submitter(usage, name);

    submitter->autocluster_count++;
    return submitter;
}

void usage_release_submitter(struct submitter *submitter)
{
    submitter->autocluster_count--;
}

struct submitter *usage_find(const struct pool_usage *usage, const char *name)
{
    return name != NULL ? map_get(&usage->submitters, name) : NULL;
}

static struct value used_by_user(void *context, const struct value *args, size_t count)
{
    const struct pool_usage *usage = context;

    if (count != 1 || args->type != VALUE_STRING)
        return value_error();
    if (usage->groups == NULL)
        return value_undefined();

    const struct submitter *submitter = usage_find(usage, args->string);

    return value_real(submitter != NULL ? submitter->used.weight : 0);
}

static struct value used_by_group(void *context, const struct value *args, size_t count)
{
    const struct pool_usage *usage = context;

    if (count != 1 || args->type != VALUE_STRING)
        return value_error();
    if (usage->groups == NULL)
        return value_undefined();
    return value_real(usage->groups[tree_group_of(&usage->rules->tree, args->string)].used.own);
}

void usage_define_functions(struct pool_usage *usage, struct evaluator *ev)
{
    evaluator_define(ev, ATTR_RESOURCES_IN_USE_BY_USER, used_by_user, usage);
    evaluator_define(ev, ATTR_RESOURCES_IN_USE_BY_USERS_GROUP, used_by_group, usage);
}

static void add_holding(struct holding *sum, struct holding part, double sign)
{
    sum->weight += sign * part.weight;
    sum->cores += sign * part.cores;
    sum->benchmark += sign * part.benchmark;
    sum->slots += sign * part.slots;
    sum->gpus += sign * part.gpus;
}

/* One job's worth. `slot` is NULL if it is absent. */
static struct holding holding_on(const struct pool_usage *usage, const struct slot_facts *slot,
                                 double weight, double cores, double gpus)
{
    const char *attribute = usage->rules->benchmark;
    double per_core = attribute != NULL && slot != NULL ? ad_real(slot->ad, attribute, 0) : 0;

    return (struct holding){
        .weight = weight_exact(weight),
        .cores = weight_exact(cores),
        .benchmark = per_core > 0 && per_core < BENCHMARK_MAX ? weight_exact(per_core * cores) : 0,
        .slots = 1,
        .gpus = weight_exact(gpus),
    };
}

static bool is_charged(const struct pool_usage *usage, const struct slot_facts *slot)
{
    return slot->holder != NULL && !(slot->is_suspended && usage->rules->discounts_suspended);
}

static void count_claim(struct pool_usage *usage, const struct slot_facts *slot, int sign)
{
    struct ad_attr attr;

    if (is_charged(usage, slot))
        add_holding(&usage_submitter(usage, slot->holder)->running,
                    holding_on(usage, slot, slot->weight, slot->cores, slot->gpus), sign);
    if (slot->is_claimed_idle)
        usage->claimed_idle_cores += sign * weight_exact(slot->cores);
    if (usage->rules->reserves_room && ad_find(slot->ad, usage->keys[KEY_EXPECTED_END_TIME], &attr))
        usage->timed_slots += (size_t)sign;
}

static void count_bad_slot(struct pool_usage *usage, slot_id slot, int sign)
{
    if (sign > 0) {
        vec_push(&usage->bad_slots, slot);
        return;
    }
    vec_foreach (listed, &usage->bad_slots) {
        if (*listed == slot) {
            *listed = vec_pop(&usage->bad_slots);
            return;
        }
    }
}

void usage_observe(void *context, const struct slot_facts *slot, int sign)
{
    struct pool_usage *usage = context;

    usage->slot_count += (size_t)sign;
    usage->pool_cores += slot->is_offline ? 0 : sign * weight_exact(slot->cores);
    usage->pool_weight += sign * weight_exact(slot->pool_weight);
    if (slot->fault != NULL)
        count_bad_slot(usage, slot->id, sign);
    if (slot->holder != NULL)
        count_claim(usage, slot, sign);
    if (slot->limits != NULL)
        limits_count_running(&usage->limits, slot->limits, sign);
    if (slot->preempting_limits != NULL)
        limits_count_running(&usage->limits, slot->preempting_limits, sign);
}

/* Before usage_enrol() the submitter has no group yet, and the groups are added up later. */
static void move_usage(struct submitter *submitter, struct holding holding, double sign)
{
    add_holding(&submitter->used, holding, sign);
    if (submitter->group != NULL)
        submitter->group->used.own += sign * holding.weight;
    for (struct group *group = submitter->group; group != NULL; group = group->parent)
        group->used.subtree += sign * holding.weight;
}

static void charge(struct cycle *cycle, struct submitter *submitter, const struct match *match)
{
    const struct slot_facts *slot =
        match->slot != NO_SLOT ? match_index_slot(cycle->index, match->slot) : NULL;

    move_usage(submitter, holding_on(cycle->usage, slot, match->weight, match->cores, match->gpus),
               1);
}

void usage_charge_match(struct cycle *cycle, struct submitter *submitter, const struct match *match)
{
    charge(cycle, submitter, match);
    submitter->matched += match->weight;
    submitter->group->matched += match->weight;
}

void usage_release_victim(struct cycle *cycle, const struct slot_facts *victim)
{
    if (is_charged(cycle->usage, victim))
        move_usage(usage_find(cycle->usage, victim->holder),
                   holding_on(cycle->usage, victim, victim->weight, victim->cores, victim->gpus),
                   -1);
}

void usage_charge_reservation(struct submitter *submitter, double weight)
{
    submitter->reserved += weight;
    submitter->group->reserved.own += weight;
    for (struct group *group = submitter->group; group != NULL; group = group->parent)
        group->reserved.subtree += weight;
}

/* NULL once the victim has left, since its id may then name another slot. */
static const struct slot_facts *remaining_victim(const struct cycle *cycle,
                                                 const struct eviction *victim)
{
    const struct slot_facts *slot = match_index_slot(cycle->index, victim->slot);

    if (slot == NULL || slot->holder == NULL || strcmp(slot->name, victim->slot_name) != 0 ||
        strcmp(slot->holder, victim->submitter) != 0)
        return NULL;
    return slot;
}

static void charge_offer(struct cycle *cycle, const struct offer_view *offer)
{
    struct match match = *offer->match;
    slot_id *ids = arena_alloc(cycle->scratch, match.victim_count, sizeof(*ids));
    struct slot_list victims = { .ids = ids };

    limits_charge(limits_parse(&cycle->usage->limits, match.limits));
    if (offer->only_limits)
        return;
    match.slot = offer->slot;
    charge(cycle, usage_submitter(cycle->usage, match.submitter), &match);
    if (offer->slot == NO_SLOT) {
        cycle->decision->absent_cores += match.cores;
        return;
    }
    for (size_t i = 0; i < match.victim_count; i++) {
        const struct slot_facts *victim = remaining_victim(cycle, &match.victims[i]);

        if (victim != NULL) {
            usage_release_victim(cycle, victim);
            ids[victims.count++] = victim->id;
        }
    }
    match_index_take_pending(cycle->index, offer->job, offer->slot, victims);
}

void usage_begin_cycle(struct cycle *cycle)
{
    struct pool_usage *usage = cycle->usage;

    vec_foreach (listed, &usage->by_name) {
        struct submitter *submitter = *listed;

        *submitter = (struct submitter){ .name = submitter->name,
                                         .group_index = submitter->group_index,
                                         .running = submitter->running,
                                         .autocluster_count = submitter->autocluster_count,
                                         .used = submitter->running };
    }
    limits_begin_cycle(&usage->limits);
    for (size_t i = 0; i < cycle->input->offer_count; i++)
        charge_offer(cycle, &cycle->input->offers[i]);
}

void usage_end_cycle(struct pool_usage *usage)
{
    usage->groups = NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct submitter *const *)a)->name, (*(struct submitter *const *)b)->name);
}

static void drop_the_absent(struct pool_usage *usage)
{
    size_t kept = 0;

    vec_foreach (listed, &usage->by_name) {
        struct submitter *submitter = *listed;

        if (submitter->running.slots > 0 || submitter->used.slots > 0 ||
            submitter->autocluster_count > 0)
            usage->by_name.items[kept++] = submitter;
        else
            free(map_remove(&usage->submitters, submitter->name));
    }
    usage->by_name.count = kept;
}

static void read_account(struct cycle *cycle, struct submitter *submitter)
{
    struct account account = accounts_read_submitter(cycle->input->accounts, submitter->name);

    if (!(account.factor > 0 && isfinite(account.factor)))
        account.factor = share_rules_factor(cycle->rules, submitter->name);
    if (!(account.real_priority >= REAL_PRIORITY_MIN && isfinite(account.real_priority)))
        account.real_priority = REAL_PRIORITY_MIN;
    submitter->account = account;
    submitter->priority = fmin(account.real_priority * fmax(1, account.factor), PRIORITY_MAX);
}

static void list_members(struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];

        group->members = arena_alloc(cycle->scratch, group->member_count, sizeof(*group->members));
        group->member_count = 0;
    }
    vec_foreach (submitter, &cycle->usage->by_name) {
        struct group *group = (*submitter)->group;

        group->members[group->member_count++] = *submitter;
    }
}

void usage_enrol(struct cycle *cycle)
{
    struct pool_usage *usage = cycle->usage;

    drop_the_absent(usage);
    if (usage->needs_sorting)
        vec_sort(&usage->by_name, compare_names);
    usage->needs_sorting = false;
    for (size_t i = 0; i < usage->by_name.count; i++) {
        struct submitter *submitter = usage->by_name.items[i];
        struct holding used = submitter->used;

        read_account(cycle, submitter);
        submitter->index = (uint32_t)i;
        submitter->reported_name = cycle_keep_text(cycle, submitter->name);
        submitter->group = &cycle->groups[submitter->group_index];
        submitter->group->member_count++;
        submitter->used = (struct holding){ 0 };
        move_usage(submitter, used, 1);
    }
    list_members(cycle);
    usage->groups = cycle->groups;
}
