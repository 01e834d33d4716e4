#include "negotiator/bid.h"

#include "negotiator/hold.h"
#include "negotiator/usage.h"

const char *bidder_limits_on(const struct bidder *bidder, slot_id slot)
{
    struct cycle *cycle = bidder->cycle;
    struct ad_view view = market_view(cycle->market, slot);
    struct value text =
        eval_key(cycle->ev, cycle->keys[ATTR_CONCURRENCY_LIMITS], &bidder->bid.job, &view);

    return text.type == VALUE_STRING ? text.string : NULL;
}

bool bidder_within_limits(void *context, const struct placement *placement)
{
    struct bidder *bidder = context;

    if (!bidder->kind->limits_need_slot)
        return true;

    const struct limit_use *exceeded = limits_first_exceeded(
        limits_parse(&bidder->cycle->usage->limits, bidder_limits_on(bidder, placement->slot)));
    struct limit_use *noted = &bidder->kind->refusing_limit;

    /* The market asks in no stated order, so the name decides which one is reported. */
    if (exceeded != NULL &&
        (noted->limit == NULL || strcmp(exceeded->limit->name, noted->limit->name) < 0))
        *noted = *exceeded;
    return exceeded == NULL;
}

static size_t bind_submitter(struct bidder *bidder)
{
    const struct ad_key *keys = bidder->cycle->keys;
    const struct submitter *submitter = bidder->kind->submitter;
    const struct group *group = submitter->group;
    struct value group_name = value_string(group->node->name);
    struct ad_binding *next = bidder->bindings;

    *next++ =
        (struct ad_binding){ keys[ATTR_SUBMITTER_USER_PRIO], value_real(submitter->priority) };
    *next++ = (struct ad_binding){ keys[ATTR_SUBMITTOR_PRIO], value_real(submitter->priority) };
    *next++ = (struct ad_binding){ keys[ATTR_SUBMITTER_USER_RESOURCES_IN_USE],
                                   value_real(submitter->used.weight) };
    *next++ = (struct ad_binding){ keys[ATTR_SUBMITTER_NEGOTIATING_GROUP],
                                   bidder->is_regrouped ? value_string(ROOT_GROUP) : group_name };
    *next++ =
        (struct ad_binding){ keys[ATTR_SUBMITTER_AUTOREGROUP], value_bool(bidder->is_regrouped) };
    if (bidder->cycle->group_count > 1) {
        *next++ = (struct ad_binding){ keys[ATTR_SUBMITTER_GROUP], group_name };
        *next++ =
            (struct ad_binding){ keys[ATTR_SUBMITTER_GROUP_QUOTA], value_real(group->quota.own) };
        *next++ = (struct ad_binding){ keys[ATTR_SUBMITTER_GROUP_RESOURCES_IN_USE],
                                       value_real(group->used.own) };
    }
    return (size_t)(next - bidder->bindings);
}

void bidder_init(struct bidder *bidder, struct cycle *cycle, struct job_kind *kind,
                 bool is_regrouped)
{
    bidder->cycle = cycle;
    bidder->kind = kind;
    bidder->is_regrouped = is_regrouped;
    bidder->bid = (struct bid){
        .job = { kind->sample->job, bidder->bindings, bind_submitter(bidder) },
        .protocols = kind->sample->protocol,
        .max_weight = INFINITY,
        .submitter = kind->submitter->name,
        .context = bidder,
        .allows = kind->limits_need_slot ? bidder_within_limits : NULL,
        .may_use_held = cycle->holds != NULL ? hold_admits : NULL,
    };
}
