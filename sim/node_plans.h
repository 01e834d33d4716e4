/* node_plans.h - the machines that a scenario describes, by type or by a dump. */
#ifndef ALLOT_SIM_NODE_PLANS_H
#define ALLOT_SIM_NODE_PLANS_H

#include "node/node.h"
#include "sim/scenario.h"
#include "sim/sim_result.h"

/* How to make one node, and when. Times are from the start of the run. */
struct node_plan {
    const struct node_settings *settings;
    struct machine machine; /* owns its name and attributes */
    bool from_dump;         /* then the attributes are the dumped slot */
    int64_t joins_at;
    int64_t leaves_at;      /* or UNSET_TIME */
    int64_t claim_worklife; /* of a startd; negative for ever */
    int64_t first_age;      /* so that nodes with one lifetime do not all end together */
};

struct node_plans {
    VEC(struct node_plan) each;
    VEC(struct node_settings *) settings;
    bool has_gpus;
    double cores;
    int64_t last_join;
    int64_t dumped_at; /* 0 without a dump */
};

/* Start from `{ 0 }`, and free it after a failure too. */
int node_plans_load(struct node_plans *plans, const struct scenario *scenario,
                    const struct config *config, struct ad_store *store, struct allot_err *err);
void node_plans_free(struct node_plans *plans);

/* Whether some machine, when empty, has this much. */
bool node_plans_have_room(const struct node_plans *plans, const double size[STANDARD_RESOURCES]);

struct node *node_plan_build(const struct node_plan *plan, int64_t now, struct allot_err *err);

#endif
