/*
 * pledge.c - pledges over a long time.
 *
 * A group runs up a debt owed to it while it has work and holds less than its quota. Among
 * siblings, quota then moves from those who are owed the least to those who are owed the most.
 */
#include "negotiator/policy/policy_row.h"

/* A debt is repaid at the rate that would clear it in this part of the window. */
#define REPAYMENT_PART 0.1

struct pledge_rules {
    double window_s;
    double bound;
};

/* The memory is a rate for each group: the weight by which it fell short, or was repaid if
 * negative. */
static void age_debt(const struct cycle *cycle, const struct policy_run *run, struct group *group)
{
    const struct pledge_rules *rules = run->rules;
    const double *rates = run->memory;
    uint32_t earlier = run->earlier_index[group - cycle->groups];
    double debt = accounts_read_group(cycle->input->accounts, group->node->name).debt;

    if (rates != NULL && earlier != NEW_GROUP) {
        double kept = exp(-run->elapsed_s / rules->window_s);

        debt = debt * kept + rates[earlier] * rules->window_s * (1 - kept);
    }
    group->debt = debt > 0 && isfinite(debt) ? debt : 0;
}

/* The extra weight that would repay the group. None while it has no work for more. */
static double wanted_extra(const struct pledge_rules *rules, const struct group *group)
{
    double extra = group->debt / (rules->window_s * REPAYMENT_PART);

    if (group->pledge.subtree <= 0)
        return 0;
    return fmin(extra, fmax(0, group->demand.subtree - group->pledge.subtree));
}

/* By what part of its quota the child is owed more than its siblings are, on average. */
static double lead_of(const struct pledge_rules *rules, const struct group *child, double mean)
{
    return child->pledge.subtree > 0 ? wanted_extra(rules, child) / child->pledge.subtree - mean
                                     : 0;
}

/* The changes add up to nothing, so the parent's quota is still the sum of its parts. */
static void shift_quotas(const struct pledge_rules *rules, struct group *parent)
{
    double total = parent->pledge.own;
    double extras = 0;

    children_foreach (child, parent) {
        total += child->pledge.subtree;
        extras += wanted_extra(rules, child);
    }
    if (total <= 0)
        return;

    double mean = extras / total;
    double largest = mean;

    children_foreach (child, parent)
        largest = fmax(largest, lead_of(rules, child, mean));

    double inherited = parent->quota.subtree / parent->pledge.subtree;
    double bound = rules->bound;
    double scale = largest > bound ? bound / largest : 1;

    parent->quota.own = parent->pledge.own * inherited * (1 - scale * mean);
    children_foreach (child, parent)
        child->quota.subtree =
            child->pledge.subtree * inherited * (1 + scale * lead_of(rules, child, mean));
}

/* Brings each group's `debt` up to date, and shifts its `quota`. */
static void repay(struct cycle *cycle, struct policy_run *run)
{
    const struct pledge_rules *rules = run->rules;

    for (size_t i = 1; i < cycle->group_count; i++) {
        age_debt(cycle, run, &cycle->groups[i]);
        cycle->groups[i].repayment_bound = pow(1 + rules->bound, cycle->groups[i].node->depth) - 1;
    }
    for (size_t i = 0; i < cycle->group_count; i++)
        shift_quotas(rules, &cycle->groups[i]);
}

/* What a group gives up to repay another is no debt of its own, or the two would swap for ever. */
static double debt_rate(const struct group *group)
{
    double due = fmin(fmin(group->pledge.subtree, group->quota.subtree), group->demand.subtree);
    double used = group->used.subtree;

    return used < due ? due - used : fmin(0, group->pledge.subtree - used);
}

/* Notes how each debt will move until the next cycle. */
static void note_rates(struct cycle *cycle, struct policy_run *run)
{
    double *rates = arena_alloc(&cycle->decision->arena, cycle->group_count, sizeof(*rates));

    for (size_t i = 1; i < cycle->group_count; i++)
        rates[i] = debt_rate(&cycle->groups[i]);
    run->next_memory = rates;
}

static void *load(const struct config *config, struct ad_store *store, strvec *warnings)
{
    struct pledge_rules rules = { .window_s = (double)config_int(config, KNOB_PLEDGE_WINDOW),
                                  .bound = config_real(config, KNOB_PLEDGE_REPAYMENT_BOUND) };

    (void)store;
    (void)warnings;
    return rules.window_s > 0 ? xmemdup(&rules, sizeof(rules)) : NULL;
}

const struct policy_row pledge_policy = {
    .load = load, .unload = free, .before_matches = repay, .after_matches = note_rates
};
