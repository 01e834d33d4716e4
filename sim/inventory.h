/* inventory.h - the machines that a scenario describes, by type or by a dump. */
#ifndef ALLOT_SIM_INVENTORY_H
#define ALLOT_SIM_INVENTORY_H

#include "node/node.h"
#include "sim/result.h"
#include "sim/scenario.h"

/* How to make one node, and when. Times are from the start of the run. */
struct node_plan {
    const struct node_settings *settings;
    struct machine machine; /* owns its name and attributes */
    bool from_dump;         /* then the attributes are the dumped slot */
    int64_t joins_at;
    int64_t leaves_at; /* or UNSET_TIME */
    int64_t first_age; /* so that nodes with one lifetime do not all end together */
};

struct inventory {
    VEC(struct node_plan) plans;
    VEC(struct node_settings *) settings;
    double cores;
    int64_t dumped_at; /* 0 without a dump */
};

/* Start from `{ 0 }`, and free it after a failure too. */
int inventory_load(struct inventory *inventory, const struct scenario *scenario,
                   const struct config *config, struct ad_store *store, struct allot_err *err);
void inventory_free(struct inventory *inventory);

/* Whether some machine, when empty, has this much. */
bool inventory_has_room(const struct inventory *inventory, const double size[STANDARD_RESOURCES]);

struct node *plan_build(const struct node_plan *plan, int64_t now, struct allot_err *err);

#endif
