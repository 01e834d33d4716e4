/*
 * drain.c - emptying a node on request.
 *
 * A drain waits for the regular jobs that it found. None is evicted before the last has retired,
 * since that would gain nothing. Background jobs, and backfill that the drain's own START admits,
 * fill the gaps until then, and retire afterwards.
 */
#include <sys/param.h>

#include "node/model.h"
#include "pool/attr_names.h"

static bool is_waited_for(const struct claim_state *claim_state)
{
    return !claim_state->accepted_while_draining && !claim_state->claim.in_background;
}

/* A drain that leads nowhere has no reason to turn its backfill away. */
static bool admits_backfill(const struct node_drain *drain)
{
    return drain->start != NULL && (!drain->is_closing || drain->then == THEN_STAY_DRAINED);
}

void drain_clear(struct node_drain *drain)
{
    free(drain->start);
    free(drain->reason);
    *drain = (struct node_drain){ 0 };
}

int node_drain(struct node *node, const struct drain_request *request, int64_t now,
               struct allot_err *err)
{
    if (request->start != NULL && expr_check(span_of(request->start), SYNTAX_OLD, err) < 0)
        return err_prefix(err, "the drain's START");
    node_set_time(node, now);
    drain_clear(&node->drain);
    node->drain = (struct node_drain){
        .is_ordered = true,
        .then = request->then,
        .start = request->start != NULL ? xstrdup(request->start) : NULL,
        .reason = xstrdup(request->reason),
    };
    machine_ads_rebuild(node);
    vec_foreach (claim_state, &node->claims) {
        (*claim_state)->accepted_while_draining = false;
        evict_read_promises(node, *claim_state);
        if (request->speed == DRAIN_SPEED_FAST || !claim_has_started(*claim_state))
            evict_kill(node, *claim_state, STOP_DRAINED);
        else if (request->speed == DRAIN_SPEED_QUICK)
            evict_vacate(node, *claim_state, STOP_DRAINED);
    }
    node_review(node);
    return 0;
}

int node_cancel_drain(struct node *node, int64_t now, struct allot_err *err)
{
    if (!node->drain.is_ordered)
        return err_set(err, node_is_draining(node) ? "the node is at the end of its lifetime"
                                                   : "the node is not draining");
    node_set_time(node, now);
    drain_clear(&node->drain);
    machine_ads_rebuild(node);
    node_review(node);
    return 0;
}

void drain_review(struct node *node)
{
    struct node_drain *drain = &node->drain;
    bool is_waiting = false;

    if (!drain->is_ordered)
        return;
    drain->evict_at = INT64_MIN;
    vec_foreach (claim_state, &node->claims) {
        if (is_waited_for(*claim_state)) {
            is_waiting = true;
            if (!claim_is_leaving(*claim_state))
                drain->evict_at = MAX(drain->evict_at, (*claim_state)->retires_at);
        }
    }
    if (node->claims.count == 0 && drain->then == THEN_RESUME) {
        drain_clear(drain);
        machine_ads_rebuild(node);
    } else if (!is_waiting && !drain->is_closing) {
        drain->is_closing = true;
        machine_ads_rebuild(node);
    }
}

int64_t drain_deadline(const struct node *node, const struct claim_state *claim_state)
{
    const struct node_drain *drain = &node->drain;

    if (!drain->is_ordered)
        return NEVER;
    if (is_waited_for(claim_state))
        return MAX(drain->evict_at, claim_state->retires_at);
    if (!drain->is_closing || (claim_state->accepted_while_draining && admits_backfill(drain)))
        return NEVER;
    return claim_state->retires_at;
}

void drain_publish(const struct node *node, const struct ad *regular, struct ad_builder *ad)
{
    const struct node_drain *drain = &node->drain;
    const char *backfill = admits_backfill(drain) ? drain->start : "false";
    struct ad_attr start;

    ad_set_bool(ad, ATTR_DRAINING, node_is_draining(node));
    if (node_is_draining(node))
        ad_set_string(ad, ATTR_DRAIN_REASON, drain->is_ordered ? drain->reason : "end of lifetime");
    if (node->lifetime.phase == LIFE_CLOSED) {
        ad_set_bool(ad, ATTR_START, false);
    } else if (drain->is_ordered && !drain->is_closing &&
               node->settings->background_resource != NULL &&
               ad_find(regular, node->settings->keys[KEY_START], &start)) {
        ad_set_attr(ad, ATTR_REGULAR_START, &start);
        ad_set_formula(ad, ATTR_DRAIN_START, "%s", backfill);
        ad_set_formula(ad, ATTR_START, "(IsBackgroundJob && RegularStart) || DrainStart");
    } else if (drain->is_ordered) {
        ad_set_formula(ad, ATTR_START, "%s", backfill);
    }
}

/* If every job were to use all its retirement and vacate time, and then lose its work. */
void drain_publish_outlook(const struct node *node, struct ad_builder *ad)
{
    int64_t retired_at = node->now;
    int64_t vacate_time = 0;
    double cores = 0;
    double quick_badput = 0;

    vec_foreach (each, &node->claims) {
        const struct claim_state *claim_state = *each;
        double width = claim_state->claim.amounts.of[RESOURCE_CPUS];

        if (!claim_has_started(claim_state))
            continue;
        if (!claim_is_leaving(claim_state))
            retired_at = MAX(retired_at, claim_state->retires_at);
        vacate_time = MAX(vacate_time, claim_state->vacate_time);
        cores += width;
        quick_badput +=
            width * (double)(node->now - claim_state->claim.started_at + claim_state->vacate_time);
    }
    ad_set_int(ad, ATTR_EXPECTED_MACHINE_QUICK_DRAINING_COMPLETION, node->now + vacate_time);
    ad_set_int(ad, ATTR_EXPECTED_MACHINE_QUICK_DRAINING_BADPUT, (int64_t)quick_badput);
    ad_set_int(ad, ATTR_EXPECTED_MACHINE_GRACEFUL_DRAINING_COMPLETION, retired_at + vacate_time);
    ad_set_int(ad, ATTR_EXPECTED_MACHINE_GRACEFUL_DRAINING_BADPUT,
               (int64_t)(quick_badput + cores * (double)(retired_at - node->now)));
}

bool node_satisfies(struct node *node, const struct expr *condition, int64_t now)
{
    struct slot_view slot;
    struct ad_view nobody = { 0 };

    node_set_time(node, now);
    vec_foreach (partition, &node->partitions) {
        slot_view_fill_whole(node, &partition->slot, NULL, &slot);
        if (!value_is_true(
                eval_term(node->settings->evaluator, expr_term(condition), &slot.view, &nobody)))
            return false;
    }
    return true;
}
