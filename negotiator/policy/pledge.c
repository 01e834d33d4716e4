#include "negotiator/policy/pledge.h"

/* A debt is repaid at the rate that would clear it in this part of the window. */
#define REPAYMENT_PART 0.1

void pledge_memory_free(struct pledge_memory *memory)
{
    map_free(&memory->rates, free);
}

static void age_debt(const struct cycle *cycle, const struct pledge_memory *memory,
                     struct group *group)
{
    const double *rate = map_get(&memory->rates, group->node->name);
    double window_s = cycle->policy->pledges.window_s;
    double elapsed_s = fmax(0, (double)cycle->input->now - (double)memory->noted_at);
    double debt = accounts_read_group(cycle->input->accounts, group->node->name).debt;

    if (rate != NULL) {
        double kept = exp(-elapsed_s / window_s);

        debt = debt * kept + *rate * window_s * (1 - kept);
    }
    group->debt = debt > 0 && isfinite(debt) ? debt : 0;
}

/* The extra weight that would repay the group. None while it has no work for more. */
static double wanted_extra(const struct cycle *cycle, const struct group *group)
{
    double extra = group->debt / (cycle->policy->pledges.window_s * REPAYMENT_PART);

    if (group->pledge.subtree <= 0)
        return 0;
    return fmin(extra, fmax(0, group->demand.subtree - group->pledge.subtree));
}

/* By what part of its quota the child is owed more than its siblings are, on average. */
static double lead_of(const struct cycle *cycle, const struct group *child, double mean)
{
    return child->pledge.subtree > 0 ? wanted_extra(cycle, child) / child->pledge.subtree - mean
                                     : 0;
}

/* The changes add up to nothing, so the parent's quota is still the sum of its parts. */
static void shift_quotas(const struct cycle *cycle, struct group *parent)
{
    double total = parent->pledge.own;
    double extras = 0;

    children_foreach (child, parent) {
        total += child->pledge.subtree;
        extras += wanted_extra(cycle, child);
    }
    if (total <= 0)
        return;

    double mean = extras / total;
    double largest = mean;

    children_foreach (child, parent)
        largest = fmax(largest, lead_of(cycle, child, mean));

    double inherited = parent->quota.subtree / parent->pledge.subtree;
    double bound = cycle->policy->pledges.bound;
    double scale = largest > bound ? bound / largest : 1;

    parent->quota.own = parent->pledge.own * inherited * (1 - scale * mean);
    children_foreach (child, parent)
        child->quota.subtree =
            child->pledge.subtree * inherited * (1 + scale * lead_of(cycle, child, mean));
}

void pledge_repay(struct cycle *cycle, const struct pledge_memory *memory)
{
    for (size_t i = 1; i < cycle->group_count; i++)
        age_debt(cycle, memory, &cycle->groups[i]);
    for (size_t i = 0; i < cycle->group_count; i++)
        shift_quotas(cycle, &cycle->groups[i]);
}

/* What a group gives up to repay another is no debt of its own, or the two would swap for ever. */
static double debt_rate(const struct group *group)
{
    double due = fmin(fmin(group->pledge.subtree, group->quota.subtree), group->demand.subtree);
    double used = group->used.subtree;

    return used < due ? due - used : fmin(0, group->pledge.subtree - used);
}

void pledge_note_rates(struct cycle *cycle, struct pledge_memory *memory)
{
    memory->noted_at = cycle->input->now;
    for (size_t i = 1; i < cycle->group_count; i++) {
        struct map_entry *entry = map_entry(&memory->rates, cycle->groups[i].node->name);

        if (entry->value == NULL)
            entry->value = xmalloc(sizeof(double));
        *(double *)entry->value = debt_rate(&cycle->groups[i]);
    }
}
