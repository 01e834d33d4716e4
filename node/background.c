/* background.c - jobs that ask for one core, and run on all that the regular jobs leave. */
#include <math.h>

#include "node/model.h"

/* The label costs a unit of the resource, and without the label none is to be had. */
void background_publish(const struct node *node, struct ad_builder *ad, struct buf *requirements)
{
    const char *resource = node->settings->background_resource;
    char *consumption;

    if (resource == NULL)
        return;
    consumption = xasprintf("Consumption%s", resource);
    ad_set_formula(ad, consumption,
                   "IsBackgroundJob =?= true ? max({ 1, TARGET.Request%s ?: 1 }) : 0", resource);
    buf_printf(requirements,
               " && (IsBackgroundJob =?= true ? MY.%s >= 1 : (TARGET.Request%s ?: 0) == 0)",
               resource, resource);
    free(consumption);
}

/* So that the error of measuring does not lift a job that kept two cores busy to the next rung. */
static const double LADDER_TOLERANCE = 0.01;

double node_effective_cores(const struct node *node, const struct node_claim *claim,
                            double cpu_seconds, double wall_seconds)
{
    double machine = node->total.of[RESOURCE_CPUS];
    double used;

    if (!claim->in_background || wall_seconds <= 0)
        return claim->amounts.of[RESOURCE_CPUS];
    used = cpu_seconds / wall_seconds * (1 - LADDER_TOLERANCE);
    vec_foreach (rung, &node->settings->core_ladder) {
        if (*rung >= used)
            return fmin(*rung, machine);
    }
    return fmin(fmax(ceil(used), 1), machine);
}
