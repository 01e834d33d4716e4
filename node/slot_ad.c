/* slot_ad.c - a slot's ad: what expressions see of it, and the figures that only others read. */
#include <sys/param.h>

#include "classad/print.h"
#include "node/model.h"
#include "pool/attr_names.h"

static void publish_preemptor(const struct node *node, const struct claim_state *preemptor,
                              struct ad_builder *ad)
{
    const char *user = claim_user(node, preemptor);

    ad_set_string(ad, ATTR_PREEMPTING_USER, user);
    ad_set_string(ad, ATTR_PREEMPTING_OWNER, user);
    ad_set_string(ad, ATTR_PREEMPTING_JOB_ID, preemptor->job_id);
    ad_set_real(ad, ATTR_PREEMPTING_RANK, preemptor->rank);
    if (strcmp(user, preemptor->submitter) != 0)
        ad_set_string(ad, ATTR_PREEMPTING_ACCOUNTING_GROUP, preemptor->submitter);
    if (preemptor->limits != NULL)
        ad_set_string(ad, ATTR_PREEMPTING_CONCURRENCY_LIMITS, preemptor->limits);
}

static void publish_job(const struct node *node, const struct claim_state *claim_state,
                        struct ad_builder *ad)
{
    struct ad_attr attr;

    ad_set_int(ad, ATTR_RETIREMENT_TIME_REMAINING,
               claim_is_leaving(claim_state) ? 0 : MAX(claim_state->retires_at - node->now, 0));
    for (size_t i = 0; i < node->resources->count; i++)
        ad_set_value(ad, node->resource_attrs[i].total_slot,
                     amount_value(claim_state->claim.amounts.of[i]));
    if (claim_state->public_id != NULL)
        ad_set_string(ad, ATTR_PUBLIC_CLAIM_ID, claim_state->public_id);
    if (claim_state->preemptor != NULL)
        publish_preemptor(node, claim_state->preemptor, ad);
    /* Only plain values, and none in place of the slot's own: a job must not rewrite policy. */
    vec_foreach (name, &node->settings->job_attributes) {
        if (ad_find(claim_state->claim.job, ad_key(*name), &attr) && attr.is_constant &&
            !ad_has(claim_state->partition->common, *name))
            ad_set_attr(ad, *name, &attr);
    }
}

enum child_list {
    CHILD_NAME,
    CHILD_STATE,
    CHILD_ACTIVITY,
    CHILD_USER,
    CHILD_CPUS,
    CHILD_MEMORY,
    CHILD_DISK,
    CHILD_LIST_COUNT,
};

static void publish_children(const struct node *node, const struct partition *partition,
                             struct ad_builder *ad)
{
    static const char *const names[CHILD_LIST_COUNT] = {
        [CHILD_NAME] = ATTR_CHILD_NAME,         [CHILD_STATE] = ATTR_CHILD_STATE,
        [CHILD_ACTIVITY] = ATTR_CHILD_ACTIVITY, [CHILD_USER] = ATTR_CHILD_REMOTE_USER,
        [CHILD_CPUS] = ATTR_CHILD_CPUS,         [CHILD_MEMORY] = ATTR_CHILD_MEMORY,
        [CHILD_DISK] = ATTR_CHILD_DISK,
    };
    struct buf lists[CHILD_LIST_COUNT] = { 0 };

    vec_foreach (each, &partition->children) {
        const struct slot *child = *each;

        if (child->claim_state == NULL)
            continue;
        const double *amounts = child->claim_state->claim.amounts.of;
        const struct value items[CHILD_LIST_COUNT] = {
            [CHILD_NAME] = value_string(child->name),
            [CHILD_STATE] = value_string(slot_state_name(child->state)),
            [CHILD_ACTIVITY] = value_string(slot_activity_name(child->activity)),
            [CHILD_USER] = value_string(claim_user(node, child->claim_state)),
            [CHILD_CPUS] = amount_value(amounts[RESOURCE_CPUS]),
            [CHILD_MEMORY] = amount_value(amounts[RESOURCE_MEMORY]),
            [CHILD_DISK] = amount_value(amounts[RESOURCE_DISK]),
        };

        for (size_t i = 0; i < CHILD_LIST_COUNT; i++) {
            buf_puts(&lists[i], lists[i].len > 0 ? "," : "");
            value_print(&lists[i], items[i], SYNTAX_OLD);
        }
    }
    for (size_t i = 0; i < CHILD_LIST_COUNT; i++) {
        ad_set_formula(ad, names[i], "{ %s }", buf_text(&lists[i]));
        buf_free(&lists[i]);
    }
}

static void publish_partition(struct node *node, const struct partition *partition,
                              struct ad_builder *ad)
{
    double load = 0;

    vec_foreach (each, &node->partitions)
        load += each->load;
    ad_set_value(ad, ATTR_TOTAL_CONDOR_LOAD_AVG, load_value(load));
    ad_set_value(ad, ATTR_TOTAL_LOAD_AVG, load_value(node->measured.load));
    ad_set_int(ad, ATTR_JOB_STARTS, (int64_t)node->job_starts);
    drain_publish_outlook(node, ad);
    unused_publish(node, partition, ad);
    if (partition->extra_limit != NULL) {
        ad_set_value(ad, ATTR_EXTRA_CPUS, amount_value(partition->extra_cpus));
        ad_set_string(ad, ATTR_EXTRA_CPUS_LIMIT, partition->extra_limit);
    }
    if (partition->partitionable && node->lists_children)
        publish_children(node, partition, ad);
}

const struct ad *slot_ad_make(struct node *node, const struct slot *slot)
{
    struct ad_builder *ad;
    struct slot_view seen;

    slot_view_fill(node, slot, NULL, &seen);
    ad = ad_begin_child(seen.view.ad);
    if (slot->claim_state != NULL)
        publish_job(node, slot->claim_state, ad);
    for (size_t i = 0; i < seen.view.count; i++)
        ad_set_value(ad, seen.bindings[i].key.text, seen.bindings[i].value);
    ad_set_int(ad, ATTR_MY_CURRENT_TIME, node->now);
    devices_publish(node, slot, ad);
    if (slot == &slot->partition->slot)
        publish_partition(node, slot->partition, ad);
    return ad_finish(ad);
}
