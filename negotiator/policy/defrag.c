/* defrag.c - draining machines at a steady rate, blind to the queue, as condor_defrag does. */
#include "config/daemon_list.h"
#include "negotiator/policy/policy_row.h"
#include "pool/attr_names.h"

enum {
    SECONDS_PER_HOUR = 3600
};

struct defrag_rules {
    double drains_per_poll;
    int64_t interval_s;
    double max_draining; /* both may be INFINITY */
    double max_whole;
    const struct expr *is_whole;
    const struct expr *cancels;
    const struct expr *requirements;
    const struct expr *rank;
    char *start;
    enum drain_speed speed;
};

struct defrag_memory {
    int64_t polled_at;
    double fraction; /* of a drain, left over from the polls so far */
};

struct candidate {
    const struct slot_facts *slot;
    double rank;
};

struct defrag_census {
    const struct defrag_rules *rules;
    double draining;
    double whole;
    VEC(struct candidate) candidates;
    VEC(struct candidate) finished; /* whose drains are to be cancelled */
};

static struct value evaluate(struct cycle *cycle, const struct expr *expr,
                             const struct slot_facts *slot)
{
    return expr != NULL ? eval_expr(cycle->ev, expr, slot->ad, NULL) : value_undefined();
}

static bool is_drained_by_another(const struct slot_facts *slot)
{
    const char *reason = ad_string(slot->ad, ATTR_DRAIN_REASON);

    return slot->is_draining && reason != NULL && strcmp(reason, DEFRAG_DRAIN_REASON) != 0;
}

static void count_slot(struct cycle *cycle, struct defrag_census *census,
                       const struct slot_facts *slot)
{
    const struct defrag_rules *rules = census->rules;
    bool is_whole = value_is_true(evaluate(cycle, rules->is_whole, slot));
    struct candidate candidate = { .slot = slot };

    census->whole += is_whole;
    if (slot->is_draining) {
        if (ad_has(slot->ad, ATTR_DRAIN_REASON) &&
            value_is_true(evaluate(cycle, rules->cancels, slot)))
            vec_push(&census->finished, candidate);
        else
            census->draining++;
    } else if (!is_whole && (rules->requirements == NULL ||
                             value_is_true(evaluate(cycle, rules->requirements, slot)))) {
        if (value_to_real(evaluate(cycle, rules->rank, slot), &candidate.rank) &&
            isnan(candidate.rank))
            candidate.rank = 0;
        vec_push(&census->candidates, candidate);
    }
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a;
    const struct candidate *right = b;

    if (left->rank != right->rank)
        return COMPARE(right->rank, left->rank);
    return strcmp(left->slot->name, right->slot->name);
}

static void take_census(struct cycle *cycle, struct defrag_census *census)
{
    struct slot_list slots = match_index_partitionable_slots(cycle->index);

    for (size_t i = 0; i < slots.count; i++) {
        const struct slot_facts *slot = match_index_slot(cycle->index, slots.ids[i]);

        if (!ad_bool(slot->ad, ATTR_OFFLINE, false) && !is_drained_by_another(slot))
            count_slot(cycle, census, slot);
    }
    vec_sort(&census->candidates, compare_candidates);
    vec_sort(&census->finished, compare_candidates);
}

static void give_order(struct cycle *cycle, const struct defrag_rules *rules,
                       const struct slot_facts *slot, bool cancel)
{
    struct drain_order order = {
        .slot = slot->id,
        .slot_name = cycle_keep_text(cycle, slot->name),
        .cancel = cancel,
        .speed = rules->speed,
        .start = cycle_keep_text(cycle, rules->start),
    };

    vec_push(&cycle->decision->drains, order);
    if (!cancel)
        match_index_close(cycle->index, slot->id);
}

/* Whole drains that a poll cannot use are not saved. Only the fraction is carried on. */
static double draw_budget(const struct defrag_rules *rules, struct defrag_memory *memory)
{
    double due = memory->fraction + rules->drains_per_poll;
    double budget = floor(due + WEIGHT_SLACK);

    memory->fraction = due - budget;
    return budget;
}

static void poll_slots(struct cycle *cycle, const struct defrag_rules *rules,
                       struct defrag_memory *memory)
{
    double budget = draw_budget(rules, memory);
    struct defrag_census census = { .rules = rules };

    take_census(cycle, &census);
    vec_foreach (finished, &census.finished)
        give_order(cycle, rules, finished->slot, true);

    /* HTCondor tests the maximum once, and so one poll may pass it. */
    budget = fmin(budget, rules->max_draining - census.draining);
    if (census.whole >= rules->max_whole || cycle->decision->paused)
        budget = 0;
    for (size_t i = 0; i < census.candidates.count && (double)i < budget; i++)
        give_order(cycle, rules, census.candidates.items[i].slot, false);
    vec_free(&census.candidates);
    vec_free(&census.finished);
}

/* If a poll is due, orders and cancels drains. Slots that are to drain get no more matches. */
static void poll_if_due(struct cycle *cycle, struct policy_run *run)
{
    const struct defrag_rules *rules = run->rules;
    struct defrag_memory memory = { 0 };
    int64_t now = cycle->input->now;
    int64_t due_at = now;

    if (run->memory != NULL) {
        memory = *(const struct defrag_memory *)run->memory;
        due_at = memory.polled_at + rules->interval_s;
    }
    if (now < memory.polled_at) /* the clock was set back */
        memory.polled_at = now;
    if (now >= due_at) {
        poll_slots(cycle, rules, &memory);
        /* A cycle that comes a little late must not slow the rate. */
        memory.polled_at = now < due_at + rules->interval_s ? due_at : now;
    }
    cycle->decision->wake_at = memory.polled_at + rules->interval_s;
    run->next_memory = arena_copy(&cycle->decision->arena, &memory, sizeof(memory));
}

static double optional_maximum(const struct config *config, const char *knob)
{
    int64_t maximum = config_int(config, knob);

    return maximum < 0 ? INFINITY : (double)maximum;
}

static void *load(const struct config *config, struct ad_store *store, strvec *warnings)
{
    static const enum drain_speed speeds[] = { DRAIN_SPEED_GRACEFUL, DRAIN_SPEED_QUICK,
                                               DRAIN_SPEED_FAST };
    int64_t interval_s = config_int(config, KNOB_DEFRAG_INTERVAL);
    const char *start = config_string(config, KNOB_DEFRAG_DRAINING_START_EXPR);
    double drains_per_poll = config_real(config, KNOB_DEFRAG_DRAINING_MACHINES_PER_HOUR) *
                             (double)interval_s / SECONDS_PER_HOUR;
    struct allot_err warning;

    if (defrag_is_dormant(config, &warning)) {
        vec_push(warnings, xstrdup(warning.text));
        return NULL;
    }
    if (drains_per_poll <= 0)
        return NULL;

    struct defrag_rules rules = {
        .drains_per_poll = drains_per_poll,
        .interval_s = interval_s,
        .max_draining = optional_maximum(config, KNOB_DEFRAG_MAX_CONCURRENT_DRAINING),
        .max_whole = optional_maximum(config, KNOB_DEFRAG_MAX_WHOLE_MACHINES),
        .is_whole = config_expr(config, KNOB_DEFRAG_WHOLE_MACHINE_EXPR, store),
        .cancels = config_expr(config, KNOB_DEFRAG_CANCEL_REQUIREMENTS, store),
        .requirements = config_expr(config, KNOB_DEFRAG_REQUIREMENTS, store),
        .rank = config_expr(config, KNOB_DEFRAG_RANK, store),
        .start = xstrdup(start != NULL ? start : "false"),
        .speed = speeds[config_choice(config, KNOB_DEFRAG_DRAINING_SCHEDULE)],
    };

    return xmemdup(&rules, sizeof(rules));
}

static void unload(void *loaded)
{
    struct defrag_rules *rules = loaded;

    expr_release(rules->is_whole);
    expr_release(rules->cancels);
    expr_release(rules->requirements);
    expr_release(rules->rank);
    free(rules->start);
    free(rules);
}

const struct policy_row defrag_policy = { .load = load,
                                          .unload = unload,
                                          .before_matches = poll_if_due };
