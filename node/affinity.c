/* affinity.c - which jobs are pinned, and telling the caller when their CPUs change. */
#include <math.h>

#include "node/model.h"

/* How far a job may pass its request before it counts as taking others' cores. */
static const double OVERUSE_CORES = 0.5;

static bool may_be_pinned(const struct tenant *tenant)
{
    return tenant->pin.width == 0 && tenant_has_started(tenant) && !tenant->claim.in_background &&
           !tenant->claim.oversubscribed;
}

static void add_pin(struct node *node, struct tenant *tenant)
{
    pin_board_add(node->pin_board, &tenant->pin,
                  (size_t)ceil(tenant->claim.amounts.of[RESOURCE_CPUS]));
}

void affinity_review(struct node *node)
{
    if (node->pin_board == NULL)
        return;
    vec_foreach (tenant, &node->tenants) {
        if (node->settings->pins_jobs && may_be_pinned(*tenant))
            add_pin(node, *tenant);
    }
    pin_board_plan(node->pin_board);
    vec_foreach (tenant, &node->tenants) {
        if ((*tenant)->pin.moved)
            node_act(node, ACTION_PIN, *tenant);
        (*tenant)->pin.moved = false;
    }
}

void affinity_watch_load(struct node *node, struct tenant *tenant)
{
    const struct claim *claim = &tenant->claim;

    if (node->pin_board != NULL && node->lacks_cpu_weights && may_be_pinned(tenant) &&
        claim->usage.load > claim->amounts.of[RESOURCE_CPUS] + OVERUSE_CORES) {
        add_pin(node, tenant);
        affinity_review(node);
    }
}

bool node_job_may_use_cpu(const struct node *node, const struct claim *claim, size_t cpu)
{
    const struct pin *pin = &tenant_of(claim)->pin;

    return pin->width == 0 || pin_board_holder(node->pin_board, cpu) == pin;
}
