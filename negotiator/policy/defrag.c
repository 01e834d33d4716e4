#include "negotiator/policy/defrag.h"

struct candidate {
    const struct slot_facts *slot;
    double rank;
};

struct defrag_census {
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
    const char *reason = ad_string(slot->ad, "DrainReason");

    return slot->is_draining && reason != NULL && strcmp(reason, DEFRAG_DRAIN_REASON) != 0;
}

static void count_slot(struct cycle *cycle, struct defrag_census *census,
                       const struct slot_facts *slot)
{
    const struct defrag_rules *rules = &cycle->policy->defrag;
    bool is_whole = value_is_true(evaluate(cycle, rules->is_whole, slot));
    struct candidate candidate = { .slot = slot };

    census->whole += is_whole;
    if (slot->is_draining) {
        if (ad_has(slot->ad, "DrainReason") && value_is_true(evaluate(cycle, rules->cancels, slot)))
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

        if (!ad_bool(slot->ad, "Offline", false) && !is_drained_by_another(slot))
            count_slot(cycle, census, slot);
    }
    vec_sort(&census->candidates, compare_candidates);
    vec_sort(&census->finished, compare_candidates);
}

static void give_order(struct cycle *cycle, const struct slot_facts *slot, bool cancel)
{
    struct drain_order order = {
        .slot = slot->id,
        .slot_name = cycle_keep_text(cycle, slot->name),
        .cancel = cancel,
        .speed = cycle->policy->defrag.speed,
        .start = cycle_keep_text(cycle, cycle->policy->defrag.start),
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

static void poll_slots(struct cycle *cycle, struct defrag_memory *memory)
{
    const struct defrag_rules *rules = &cycle->policy->defrag;
    double budget = draw_budget(rules, memory);
    struct defrag_census census = { 0 };

    take_census(cycle, &census);
    vec_foreach (finished, &census.finished)
        give_order(cycle, finished->slot, true);

    /* HTCondor tests the maximum once, and so one poll may pass it. */
    budget = fmin(budget, rules->max_draining - census.draining);
    if (census.whole >= rules->max_whole || cycle->decision->paused)
        budget = 0;
    for (size_t i = 0; i < census.candidates.count && (double)i < budget; i++)
        give_order(cycle, census.candidates.items[i].slot, false);
    vec_free(&census.candidates);
    vec_free(&census.finished);
}

void defrag_poll(struct cycle *cycle, struct defrag_memory *memory)
{
    int64_t interval_s = cycle->policy->defrag.interval_s;
    int64_t now = cycle->input->now;
    int64_t due_at = memory->polled_at + interval_s;

    if (now < memory->polled_at) /* the clock was set back */
        memory->polled_at = now;
    if (!memory->has_polled || now >= due_at) {
        poll_slots(cycle, memory);
        /* A cycle that comes a little late must not slow the rate. */
        memory->polled_at = memory->has_polled && now < due_at + interval_s ? due_at : now;
        memory->has_polled = true;
    }
    cycle->decision->wake_at = memory->polled_at + interval_s;
}
