#include "negotiator/cycle.h"

#include "negotiator/explain/figures.h"
#include "negotiator/explain/idle_reasons.h"
#include "negotiator/explain/unused_cores.h"
#include "negotiator/policy/defrag.h"
#include "negotiator/policy/pledge.h"
#include "negotiator/policy/surplus_switch.h"
#include "negotiator/shares/claim_reuse.h"
#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/reservation.h"
#include "negotiator/shares/rounds.h"

struct cycle_memory {
    const struct policy *policy;
    void (*prepare_match_index)(struct match_index *);
    struct ad_key keys[KEY_COUNT];
    uint64_t cycles;

    /* Caches, made when first needed. */
    struct match_index *index;
    struct pool_usage *usage;
    struct arena scratch;

    struct reservations *reservations;
    struct pledge_memory pledges;
    struct switch_memory surplus_switch;
    struct defrag_memory defrag;
};

struct cycle_memory *cycle_memory_create(const struct policy *policy)
{
    struct cycle_memory *memory = xcalloc(1, sizeof(*memory));

    memory->policy = policy;
    memory->reservations = reservations_create();
    attribute_keys(memory->keys);
    return memory;
}

static void drop_caches(struct cycle_memory *memory)
{
    match_index_destroy(memory->index);
    usage_destroy(memory->usage);
    memory->index = NULL;
    memory->usage = NULL;
}

void cycle_memory_destroy(struct cycle_memory *memory)
{
    if (memory == NULL)
        return;
    drop_caches(memory);
    arena_free(&memory->scratch);
    reservations_destroy(memory->reservations);
    pledge_memory_free(&memory->pledges);
    switch_memory_free(&memory->surplus_switch);
    free(memory);
}

void cycle_memory_set_policy(struct cycle_memory *memory, const struct policy *policy)
{
    drop_caches(memory);
    memory->policy = policy;
    if (policy->pledges.window_s == 0)
        pledge_memory_free(&memory->pledges);
    if (!policy->surplus_switch.is_on)
        switch_memory_free(&memory->surplus_switch);
}

void cycle_memory_on_new_match_index(struct cycle_memory *memory,
                                     void (*prepare)(struct match_index *))
{
    memory->prepare_match_index = prepare;
}

struct match_index *cycle_memory_match_index(struct cycle_memory *memory)
{
    if (memory->index == NULL) {
        memory->index = match_index_create(memory->policy->match);
        memory->usage = usage_create(memory->policy, memory->keys);
        usage_define_functions(memory->usage, match_index_evaluator(memory->index));
        if (memory->prepare_match_index != NULL)
            memory->prepare_match_index(memory->index);
    }
    return memory->index;
}

strvec cycle_job_attributes(struct cycle_memory *memory)
{
    return demand_job_attributes(memory->policy, cycle_memory_match_index(memory));
}

static void plant_groups(struct cycle *cycle)
{
    const struct group_tree *tree = &cycle->policy->tree;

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

void cycle_memory_follow(struct cycle_memory *memory, const struct snapshot *snapshot, int64_t now)
{
    struct match_index *index;

    if (memory->index != NULL && !match_index_can_follow(memory->index, snapshot))
        drop_caches(memory);
    index = cycle_memory_match_index(memory);
    match_index_follow(index, snapshot, now, usage_observe, memory->usage);
}

static void take_in_slots(struct cycle *cycle, struct cycle_memory *memory)
{
    const struct cycle_input *input = cycle->input;

    cycle_memory_follow(memory, input->snapshot, input->now);
    cycle->index = memory->index;
    cycle->usage = memory->usage;
    cycle->ev = match_index_evaluator(cycle->index);
    plant_groups(cycle);
    match_index_begin(cycle->index, input->now, input->seed);
    usage_begin_cycle(cycle);
}

static void take_in_requests(struct cycle *cycle, struct cycle_memory *memory)
{
    (void)memory;
    demand_read_requests(cycle);
    usage_enrol(cycle);
    demand_line_up(cycle);
}

static void divide_pool(struct cycle *cycle, struct cycle_memory *memory)
{
    quota_assign(cycle, cycle->usage->pool_weight);
    if (cycle->policy->pledges.window_s > 0)
        pledge_repay(cycle, &memory->pledges);
    if (cycle->policy->surplus_switch.is_on)
        surplus_switch_set(cycle, &memory->surplus_switch);
    rounds_prepare(cycle);
}

static void match_jobs(struct cycle *cycle, struct cycle_memory *memory)
{
    if (cycle->policy->defrag.drains_per_poll > 0)
        defrag_poll(cycle, &memory->defrag);
    rounds_serve(cycle);
}

static void report(struct cycle *cycle, struct cycle_memory *memory)
{
    idle_reasons_settle(cycle);
    figures_report(cycle);
    if (cycle->input->count_unused)
        unused_count(cycle);
    if (cycle->input->plans_reuse)
        claim_reuse_plan(cycle);
    if (cycle->policy->pledges.window_s > 0)
        pledge_note_rates(cycle, &memory->pledges);
    for (size_t i = 0; i < cycle->input->question_count; i++)
        question_answer(cycle->input->questions[i], cycle);
    if (cycle->reservations != NULL)
        reservations_end_cycle(cycle);
    match_index_end(cycle->index);
    cycle->usage->groups = NULL;
    vec_free(&cycle->autoclusters);
    arena_reset(cycle->scratch);
}

static void (*const phases[PHASE_COUNT])(struct cycle *, struct cycle_memory *) = {
    [PHASE_SLOTS] = take_in_slots, [PHASE_REQUESTS] = take_in_requests,
    [PHASE_SHARES] = divide_pool,  [PHASE_MATCHING] = match_jobs,
    [PHASE_REPORT] = report,
};

struct decision *cycle_run(struct cycle_memory *memory, const struct cycle_input *input)
{
    struct decision *decision = xcalloc(1, sizeof(*decision));
    struct cycle cycle = {
        .policy = memory->policy,
        .input = input,
        .decision = decision,
        .keys = memory->keys,
        .scratch = &memory->scratch,
        .reservations = memory->policy->reserves_room ? memory->reservations : NULL,
    };

    decision->cycle = ++memory->cycles;
    decision->now = input->now;
    decision->paused = input->accounts != NULL && input->accounts->paused;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        double began = input->stopwatch != NULL ? input->stopwatch() : 0;

        phases[phase](&cycle, memory);
        if (input->stopwatch != NULL)
            decision->phase_seconds[phase] = input->stopwatch() - began;
    }
    return decision;
}
