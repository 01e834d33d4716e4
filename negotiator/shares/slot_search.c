#include "negotiator/shares/slot_search.h"

#include "negotiator/shares/backfill.h"
#include "negotiator/shares/pool_usage.h"

const char *slot_search_limits_on(const struct slot_search *search, slot_id slot)
{
    struct cycle *cycle = search->cycle;
    struct ad_view view = match_index_view(cycle->index, slot);
    struct value text =
        eval_key(cycle->ev, cycle->keys[KEY_CONCURRENCY_LIMITS], &search->query.job, &view);

    return text.type == VALUE_STRING ? text.string : NULL;
}

bool slot_search_within_limits(void *context, const struct placement *placement)
{
    struct slot_search *search = context;

    if (!search->autocluster->needs.limits_need_slot)
        return true;

    const struct limit_use *exceeded = limits_first_exceeded(limits_parse(
        &search->cycle->usage->limits, slot_search_limits_on(search, placement->slot)));
    struct limit_use *noted = &search->refusing_limit;

    /* The match index asks in no stated order, so the name decides which one is reported. */
    if (exceeded != NULL &&
        (noted->limit == NULL || strcmp(exceeded->limit->name, noted->limit->name) < 0))
        *noted = *exceeded;
    return exceeded == NULL;
}

static size_t bind_submitter(struct slot_search *search)
{
    const struct ad_key *keys = search->cycle->keys;
    const struct submitter *submitter = search->autocluster->needs.submitter;
    const struct group *group = submitter->group;
    struct value group_name = value_string(group->node->name);
    struct ad_binding *next = search->bindings;

    *next++ = (struct ad_binding){ keys[KEY_SUBMITTER_USER_PRIO], value_real(submitter->priority) };
    *next++ = (struct ad_binding){ keys[KEY_SUBMITTOR_PRIO], value_real(submitter->priority) };
    *next++ = (struct ad_binding){ keys[KEY_SUBMITTER_USER_RESOURCES_IN_USE],
                                   value_real(submitter->used.weight) };
    *next++ = (struct ad_binding){ keys[KEY_SUBMITTER_NEGOTIATING_GROUP],
                                   search->is_regrouped ? value_string(ROOT_GROUP) : group_name };
    *next++ =
        (struct ad_binding){ keys[KEY_SUBMITTER_AUTOREGROUP], value_bool(search->is_regrouped) };
    if (search->cycle->group_count > 1) {
        *next++ = (struct ad_binding){ keys[KEY_SUBMITTER_GROUP], group_name };
        *next++ =
            (struct ad_binding){ keys[KEY_SUBMITTER_GROUP_QUOTA], value_real(group->quota.own) };
        *next++ = (struct ad_binding){ keys[KEY_SUBMITTER_GROUP_RESOURCES_IN_USE],
                                       value_real(group->used.own) };
    }
    return (size_t)(next - search->bindings);
}

void slot_search_switch(struct slot_search *search, struct autocluster *autocluster)
{
    search->autocluster = autocluster;
    search->refusing_limit.limit = NULL;
    search->query.job.ad = autocluster->sample.job;
    search->query.job.account = &autocluster->needs.work->eval;
    search->query.protocols = autocluster->sample.protocol;
    search->query.max_weight = INFINITY;
    search->query.backed_off = autocluster->backed_off;
    search->query.memo = &autocluster->memo;
    search->query.allows = autocluster->needs.limits_need_slot ? slot_search_within_limits : NULL;
}

void slot_search_init(struct slot_search *search, struct cycle *cycle,
                      struct autocluster *autocluster, bool is_regrouped)
{
    search->cycle = cycle;
    search->autocluster = autocluster;
    search->is_regrouped = is_regrouped;
    search->query = (struct job_query){
        .job = { .bindings = search->bindings, .count = bind_submitter(search) },
        .submitter = autocluster->needs.submitter->name,
        .context = search,
        .may_use_reserved = cycle->reservations != NULL ? backfill_allows : NULL,
    };
    slot_search_switch(search, autocluster);
}
