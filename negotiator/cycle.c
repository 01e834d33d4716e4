#include "negotiator/cycle.h"

#include "negotiator/explain/answer.h"
#include "negotiator/explain/figures.h"
#include "negotiator/explain/idle_reasons.h"
#include "negotiator/explain/offline_matches.h"
#include "negotiator/explain/unused_cores.h"
#include "negotiator/policy/policy_table.h"
#include "negotiator/shares/claim_reuse.h"
#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/reservation.h"
#include "negotiator/shares/room_wait.h"
#include "negotiator/shares/rounds.h"

/* What a cycle may evaluate for no user, before the slots are suspected. */
enum {
    UNOWNED_STEPS = 8000000,
    UNOWNED_STEPS_PER_SLOT = 5000,
};

struct cycle_cache {
    const struct policy *policy;
    bool has_new_policy; /* which may read less of a job than the old one did */
    bool screens_slots;  /* from the first cycle that cost too much, until the next policy */
    struct ad_key keys[KEY_COUNT];
    struct match_index *index;
    struct pool_usage *usage;
    struct autocluster_cache *autoclusters;
    struct reservations *reservations;
    struct work_accounts work;
    struct arena scratch;

    /* The significant attributes that were foreseen in this edition, and any read since. */
    uint64_t edition;
    struct name_set significant;
    strvec sorted_significant;
};

/* It lies in its decision, and points only into that. */
struct cycle_memory {
    uint64_t cycle;
    const struct policy_memory *policies;
    const struct attribute_memory *attributes;
    struct reservation_list reservations;
    struct room_waits room_waits;
};

struct cycle_steps {
    struct cycle cycle;
    struct cycle_cache *cache;
    struct cycle_memory earlier;
    struct policy_runs *policies;
};

static void update_significant_attributes(struct cycle_cache *cache)
{
    uint64_t edition = autocluster_cache_edition(cache->autoclusters);
    bool is_new = cache->significant.keys.count == 0 || edition != cache->edition;

    if (is_new) {
        cache->edition = edition;
        name_set_free(&cache->significant);
        autocluster_cache_add_attributes(cache->autoclusters, cache->policy->shares,
                                         &cache->significant);
    }
    match_index_add_attributes_read(cache->index, &cache->significant);
    if (is_new || cache->significant.keys.count > cache->sorted_significant.count) {
        strvec_free(&cache->sorted_significant);
        cache->sorted_significant = name_set_sorted(&cache->significant);
    }
}

static void cache_init(struct cycle_cache *cache, const struct policy *policy, bool screens_slots)
{
    *cache = (struct cycle_cache){
        .policy = policy,
        .screens_slots = screens_slots,
        .index = match_index_create(policy->match),
        .usage = usage_create(policy->shares, cache->keys),
        .autoclusters = autocluster_cache_create(),
        .reservations = policy->shares->reserves_room ? reservations_create() : NULL,
    };
    if (screens_slots)
        match_index_screen_slots(cache->index);
    attribute_keys(cache->keys);
    usage_define_functions(cache->usage, match_index_evaluator(cache->index));
    user_maps_define(policy->shares->maps, match_index_evaluator(cache->index));
    update_significant_attributes(cache);
}

static void cache_free(struct cycle_cache *cache)
{
    reservations_destroy(cache->reservations);
    autocluster_cache_destroy(cache->autoclusters);
    work_accounts_free(&cache->work);
    usage_destroy(cache->usage);
    match_index_destroy(cache->index);
    arena_free(&cache->scratch);
    name_set_free(&cache->significant);
    strvec_free(&cache->sorted_significant);
}

struct cycle_cache *cycle_cache_create(const struct policy *policy)
{
    struct cycle_cache *cache = xmalloc(sizeof(*cache));

    cache_init(cache, policy, false);
    return cache;
}

void cycle_cache_destroy(struct cycle_cache *cache)
{
    if (cache != NULL)
        cache_free(cache);
    free(cache);
}

void cycle_cache_set_policy(struct cycle_cache *cache, const struct policy *policy)
{
    cache_free(cache);
    cache_init(cache, policy, false);
    cache->has_new_policy = true;
}

const strvec *cycle_significant_attributes(const struct cycle_cache *cache)
{
    return &cache->sorted_significant;
}

const char *cycle_complaint(const struct cycle_cache *cache)
{
    return match_index_complaint(cache->index);
}

struct match_index *cycle_cache_index(struct cycle_cache *cache)
{
    return cache->index;
}

static void list_groups(struct cycle *cycle)
{
    const struct group_tree *tree = &cycle->rules->tree;

    cycle->group_count = tree->nodes.count;
    cycle->groups = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*cycle->groups));
    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];

        group->node = &tree->nodes.items[i];
        group->parent = i > 0 ? &cycle->groups[group->node->parent] : NULL;
        group->reported_name = cycle_keep_text(cycle, group->node->name);
        group->paused = (i > 0 ? group->parent->paused : cycle->decision->paused) ||
                        accounts_read_group(cycle->input->accounts, group->node->name).paused;
    }
}

static void take_in_slots(struct cycle_steps *steps)
{
    struct cycle *cycle = &steps->cycle;
    const struct cycle_input *input = cycle->input;

    match_index_follow(cycle->index, input->snapshot, input->now, usage_observe, cycle->usage);
    list_groups(cycle);
    match_index_begin(cycle->index, input->now, input->seed);
    usage_begin_cycle(cycle);
    work_accounts_begin_cycle(cycle->work, input);
}

static void take_in_requests(struct cycle_steps *steps)
{
    struct cycle *cycle = &steps->cycle;
    struct autocluster_list list =
        autocluster_cache_follow(steps->cache->autoclusters, cycle, steps->earlier.attributes);

    cycle->autoclusters = list.items;
    cycle->autocluster_count = list.count;
    usage_enrol(cycle);
    cycle->submitters = cycle->usage->by_name.items;
    cycle->submitter_count = cycle->usage->by_name.count;
    demand_line_up(cycle);
}

static void divide_pool(struct cycle_steps *steps)
{
    struct cycle *cycle = &steps->cycle;

    quota_assign(cycle, cycle->usage->pool_weight);
    steps->policies =
        policies_before_matches(steps->cache->policy->table, cycle, steps->earlier.policies);
    rounds_prepare(cycle);
}

static void match_jobs(struct cycle_steps *steps)
{
    reservations_begin_cycle(&steps->cycle, steps->earlier.reservations);
    room_waits_recall(&steps->cycle, steps->earlier.room_waits);
    rounds_serve(&steps->cycle);
}

static void remember(struct cycle_steps *steps)
{
    struct decision *decision = steps->cycle.decision;
    struct cycle_memory memory = {
        .cycle = decision->cycle,
        .policies = policies_after_matches(steps->policies, &steps->cycle),
        .attributes = autocluster_cache_remember(steps->cache->autoclusters, &decision->arena),
        .reservations = reservations_remember(&steps->cycle),
        .room_waits = room_waits_remember(&steps->cycle),
    };

    decision->memory = arena_copy(&decision->arena, &memory, sizeof(memory));
}

static void report(struct cycle_steps *steps)
{
    struct cycle *cycle = &steps->cycle;

    reservations_settle(cycle);
    idle_reasons_settle(cycle);
    offline_matches_find(cycle);
    figures_report(cycle);
    autocluster_cache_report(steps->cache->autoclusters, cycle->decision);
    if (cycle->input->count_unused)
        unused_count(cycle);
    if (cycle->input->plans_reuse)
        claim_reuse_plan(cycle);
    remember(steps);
    for (size_t i = 0; i < cycle->input->question_count; i++)
        question_answer(cycle->input->questions[i], cycle);
    reservations_end_cycle(cycle);
    work_accounts_end_cycle(cycle->work, cycle->decision);
    match_index_end(cycle->index);
    usage_end_cycle(cycle->usage);
    update_significant_attributes(steps->cache);
    arena_reset(cycle->scratch);
}

static void (*const phases[PHASE_COUNT])(struct cycle_steps *) = {
    [PHASE_SLOTS] = take_in_slots, [PHASE_REQUESTS] = take_in_requests,
    [PHASE_SHARES] = divide_pool,  [PHASE_MATCHING] = match_jobs,
    [PHASE_REPORT] = report,
};

static struct cycle begin_cycle(struct cycle_cache *cache, const struct cycle_input *input)
{
    struct decision decision = {
        .cycle = input->memory != NULL ? input->memory->cycle + 1 : 1,
        .now = input->now,
        .paused = input->accounts != NULL && input->accounts->paused,
    };

    if (!match_index_can_follow(cache->index, input->snapshot) ||
        !autocluster_cache_can_follow(cache->autoclusters, input->requests)) {
        cache_free(cache);
        cache_init(cache, cache->policy, cache->screens_slots);
    }
    return (struct cycle){
        .rules = cache->policy->shares,
        .input = input,
        .decision = xmemdup(&decision, sizeof(decision)),
        .index = cache->index,
        .ev = match_index_evaluator(cache->index),
        .keys = cache->keys,
        .scratch = &cache->scratch,
        .usage = cache->usage,
        .work = &cache->work,
        .autocluster_cache = cache->autoclusters,
        .reservations = cache->reservations,
    };
}

/* `unowned` pays for what no user does, unless it is NULL. */
static struct decision *run_phases(struct cycle_cache *cache, const struct cycle_input *input,
                                   struct cycle_memory earlier, struct eval_account *unowned)
{
    struct cycle_steps steps = { begin_cycle(cache, input), cache, .earlier = earlier };

    evaluator_charge_to(steps.cycle.ev, unowned);
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        double began = input->stopwatch != NULL ? input->stopwatch() : 0;

        phases[phase](&steps);
        if (input->stopwatch != NULL)
            steps.cycle.decision->phase_seconds[phase] = input->stopwatch() - began;
    }
    evaluator_charge_to(steps.cycle.ev, NULL);
    return steps.cycle.decision;
}

/* Most pools never need their slots screened, so that waits until something has cost too much. */
struct decision *cycle_run(struct cycle_cache *cache, const struct cycle_input *input)
{
    struct eval_account unowned = {
        .steps_left = UNOWNED_STEPS + UNOWNED_STEPS_PER_SLOT * (int64_t)input->snapshot->id_count
    };
    struct cycle_memory earlier =
        input->memory != NULL ? *input->memory : (struct cycle_memory){ 0 };
    struct decision *decision;

    if (cache->has_new_policy)
        earlier.attributes = NULL;
    cache->has_new_policy = false;
    if (!input->limits_work || cache->screens_slots)
        return run_phases(cache, input, earlier, NULL);
    decision = run_phases(cache, input, earlier, &unowned);
    if (unowned.steps_left >= 0 && decision->overdrafts.count == 0)
        return decision;
    decision_destroy(decision);
    for (size_t i = 0; i < input->question_count; i++) {
        question_free(input->questions[i]);
        input->questions[i]->is_answered = false;
    }
    cache_free(cache);
    cache_init(cache, cache->policy, true);
    return run_phases(cache, input, earlier, NULL);
}
