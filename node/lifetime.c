/*
 * lifetime.c - a node that must be gone by a certain time.
 *
 * A job must fit the time left, and one that states no run time is taken to need all of the final
 * drain. Once that has begun, the node closes as soon as it has no regular job.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "node/model.h"
#include "pool/attr_names.h"

void lifetime_plan(struct node *node)
{
    const struct node_settings *settings = node->settings;
    struct lifetime *lifetime = &node->lifetime;

    lifetime->ends_at = lifetime->drains_at = NEVER;
    if (settings->lifetime > 0) {
        lifetime->ends_at = node->born_at + settings->lifetime;
        lifetime->drains_at = lifetime->ends_at - MIN(settings->lifetime_drain, settings->lifetime);
    }
}

static bool has_regular_job(const struct node *node)
{
    vec_foreach (claim_state, &node->claims) {
        if (!(*claim_state)->claim.in_background)
            return true;
    }
    return false;
}

void lifetime_review(struct node *node)
{
    struct lifetime *lifetime = &node->lifetime;
    bool is_over = node->now >= lifetime->ends_at;
    enum life_phase phase = LIFE_OPEN;

    if (node->now >= lifetime->drains_at)
        phase = !is_over && has_regular_job(node) ? LIFE_DRAINING : LIFE_CLOSED;
    if (phase != lifetime->phase) {
        lifetime->phase = phase;
        machine_ads_rebuild(node);
    }
    if (is_over) {
        vec_foreach (claim_state, &node->claims)
            evict_kill(node, *claim_state, STOP_LIFETIME);
    }
    node_wake_by(node, lifetime->drains_at);
    node_wake_by(node, lifetime->ends_at);
}

void lifetime_publish(const struct node *node, struct ad_builder *ad, struct buf *requirements)
{
    const struct lifetime *lifetime = &node->lifetime;

    if (lifetime->ends_at == NEVER) {
        ad_set_int(ad, ATTR_TIME_TO_LIVE, INT32_MAX);
        return;
    }
    ad_set_int(ad, ATTR_NODE_END_TIME, lifetime->ends_at);
    ad_set_formula(ad, ATTR_TIME_TO_LIVE, "NodeEndTime - time()");
    ad_set_formula(
        ad, ATTR_FITS_LIFETIME,
        "((StatedRunTime ?: 0) > 0 ? StatedRunTime : IsBackgroundJob =?= true ? 0 : %" PRId64
        ") < TimeToLive",
        lifetime->ends_at - lifetime->drains_at);
    buf_puts(requirements, " && FitsLifetime");
}
