#include "negotiator/shares/preempt.h"

#include "negotiator/shares/pool_usage.h"

/* The weight that the victims take from the newcomer itself, from a group, and from its subtree. */
struct loss {
    double submitter;
    struct group_total group;
};

static struct loss loss_to(const struct slot_search *search, const struct placement *placement,
                           struct group *group)
{
    struct loss loss = { 0 };

    for (size_t i = 0; i < placement->victim_count; i++) {
        const struct slot_facts *slot =
            match_index_slot(search->cycle->index, placement->victims[i].slot);
        const struct submitter *holder = usage_find(search->cycle->usage, slot->holder);

        if (holder == NULL)
            continue;
        if (holder == search->autocluster->needs.submitter)
            loss.submitter += slot->weight;
        if (holder->group == group)
            loss.group.own += slot->weight;
        if (holder->group >= group && holder->group < group_after(group))
            loss.group.subtree += slot->weight;
    }
    return loss;
}

/* A swap that gains nothing is allowed even to one who is past the bound. */
static bool gain_fits(double gain, double room)
{
    return weight_fits(gain, fmax(0, room));
}

static bool within_hard_bounds(const struct slot_search *search, const struct placement *placement)
{
    const struct submitter *submitter = search->autocluster->needs.submitter;
    double own_loss = loss_to(search, placement, submitter->group).submitter;

    if (!gain_fits(placement->weight - own_loss, submitter_ceiling_room(submitter)))
        return false;
    for (struct group *group = submitter->group; group != NULL && !search->is_regrouped;
         group = group->parent) {
        if (isfinite(group->cap) &&
            !gain_fits(placement->weight - loss_to(search, placement, group).group.subtree,
                       group->cap - group_load(group)))
            return false;
    }
    return true;
}

static bool within_shares(const struct slot_search *search, const struct placement *placement)
{
    const struct submitter *submitter = search->autocluster->needs.submitter;
    struct group *group = submitter->group;
    struct loss loss = loss_to(search, placement, group);
    double group_gain = placement->weight - loss.group.own;

    return share_fits(placement->weight - loss.submitter,
                      submitter->share - submitter_load(submitter)) &&
           (group_gain <= WEIGHT_SLACK ||
            share_fits(group_gain, group_entitlement(group) - group_own_load(group)));
}

static bool allows(void *context, const struct placement *placement)
{
    bool by_priority = false;

    for (size_t i = 0; i < placement->victim_count; i++)
        by_priority |= placement->victims[i].kind == EVICT_BY_PRIORITY;
    return (!by_priority || within_shares(context, placement)) &&
           within_hard_bounds(context, placement) && slot_search_within_limits(context, placement);
}

/* What within_shares() lets pass, given that the submitter is none of the victims. */
static double most_by_priority(void *context, const struct slot_facts *victim)
{
    const struct slot_search *search = context;
    const struct submitter *submitter = search->autocluster->needs.submitter;
    const struct submitter *holder = usage_find(search->cycle->usage, victim->holder);
    const struct group *group = submitter->group;
    double room = submitter->share - submitter_load(submitter);

    if (holder == submitter)
        return INFINITY;
    if (holder == NULL || holder->group != group)
        room = fmin(room, group_entitlement(group) - group_own_load(group));
    return fmax(room, 0) + 0.5; /* which is the most that a share is rounded by */
}

static size_t describe_holder(void *context, const struct slot_facts *slot,
                              struct ad_binding bindings[HOLDER_BINDINGS_MAX])
{
    const struct cycle *cycle = ((const struct slot_search *)context)->cycle;
    const struct submitter *incumbent = usage_find(cycle->usage, slot->incumbent);
    const struct ad_key *keys = cycle->keys;
    struct ad_binding *next = bindings;

    if (incumbent == NULL)
        return 0;
    *next++ = (struct ad_binding){ keys[KEY_REMOTE_USER_PRIO], value_real(incumbent->priority) };
    *next++ = (struct ad_binding){ keys[KEY_REMOTE_USER_FLOOR],
                                   value_of_amount(incumbent->account.floor) };
    *next++ = (struct ad_binding){ keys[KEY_REMOTE_USER_RESOURCES_IN_USE],
                                   value_real(incumbent->used.weight) };
    if (cycle->group_count > 1) {
        const struct group *group = incumbent->group;

        *next++ = (struct ad_binding){ keys[KEY_REMOTE_GROUP], value_string(group->node->name) };
        *next++ = (struct ad_binding){ keys[KEY_REMOTE_GROUP_QUOTA], value_real(group->quota.own) };
        *next++ = (struct ad_binding){ keys[KEY_REMOTE_GROUP_RESOURCES_IN_USE],
                                       value_real(group->used.own) };
    }
    return (size_t)(next - bindings);
}

bool preempt_find(struct slot_search *search, struct placement *placement)
{
    const struct submitter *submitter = search->autocluster->needs.submitter;
    struct job_query query = search->query;

    query.max_weight = INFINITY;
    query.rank_only = submitter->share - submitter_load(submitter) <= WEIGHT_SLACK;
    query.allows = allows;
    query.describe_holder = describe_holder;
    query.most_by_priority = most_by_priority;
    return match_index_find_eviction(search->cycle->index, &query, placement) == SEARCH_FOUND;
}
