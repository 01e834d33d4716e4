/* affinity.c - which jobs are pinned, and telling the caller when their CPUs change. */
#include <math.h>

#include "node/model.h"

/* How far a job may pass its request before it counts as taking others' cores. */
static const double OVERUSE_CORES = 0.5;

static bool may_be_pinned(const struct claim_state *claim_state)
{
    return claim_state->pin.width == 0 && claim_has_started(claim_state) &&
           !claim_state->claim.in_background && !claim_state->claim.oversubscribed;
}

static void add_pin(struct node *node, struct claim_state *claim_state)
{
    pinning_add(node->pinning, &claim_state->pin,
                (size_t)ceil(claim_state->claim.amounts.of[RESOURCE_CPUS]));
}

void affinity_review(struct node *node)
{
    if (node->pinning == NULL)
        return;
    vec_foreach (claim_state, &node->claims) {
        if (node->settings->pins_jobs && may_be_pinned(*claim_state))
            add_pin(node, *claim_state);
    }
    pinning_plan(node->pinning);
    vec_foreach (claim_state, &node->claims) {
        if ((*claim_state)->pin.moved)
            node_act(node, ACTION_PIN, *claim_state);
        (*claim_state)->pin.moved = false;
    }
}

void affinity_watch_load(struct node *node, struct claim_state *claim_state)
{
    const struct node_claim *claim = &claim_state->claim;

    if (node->pinning != NULL && node->lacks_cpu_weights && may_be_pinned(claim_state) &&
        claim->usage.load > claim->amounts.of[RESOURCE_CPUS] + OVERUSE_CORES) {
        add_pin(node, claim_state);
        affinity_review(node);
    }
}

bool node_job_may_use_cpu(const struct node *node, const struct node_claim *claim, size_t cpu)
{
    const struct pin *pin = &claim_state_of(claim)->pin;

    return pin->width == 0 || pinning_holder(node->pinning, cpu) == pin;
}
