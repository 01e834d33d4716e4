/*
 * policy_row.h - what a policy is to the table: some knobs, up to two steps in each cycle, and a
 * memory from one cycle to the next.
 */
#ifndef ALLOT_NEGOTIATOR_POLICY_POLICY_ROW_H
#define ALLOT_NEGOTIATOR_POLICY_POLICY_ROW_H

#include "negotiator/shares/cycle_state.h"

#define NEW_GROUP UINT32_MAX

/* One policy in one cycle. */
struct policy_run {
    const void *rules;
    const void *memory;            /* what it left in the last cycle that was kept, or NULL */
    void *next_memory;             /* for it to set. All of it must lie in the decision's arena */
    double elapsed_s;              /* since that cycle */
    const uint32_t *earlier_index; /* by group: the index that it had in that cycle, or NEW_GROUP */
};

struct policy_row {
    /* NULL while its knobs leave the policy off. */
    void *(*load)(const struct config *config, struct ad_store *store, strvec *warnings);
    void (*unload)(void *rules);
    /* Quotas and demand are known, and nothing is allocated or matched yet. */
    void (*before_matches)(struct cycle *cycle, struct policy_run *run);
    /* May be NULL. */
    void (*after_matches)(struct cycle *cycle, struct policy_run *run);
};

extern const struct policy_row defrag_policy;
extern const struct policy_row pledge_policy;
extern const struct policy_row surplus_switch_policy;

#endif
