/* policy_table.h - the policies that knobs turn on, and what they remember between cycles. */
#ifndef ALLOT_NEGOTIATOR_POLICY_POLICY_TABLE_H
#define ALLOT_NEGOTIATOR_POLICY_POLICY_TABLE_H

#include "negotiator/shares/cycle_state.h"

struct policy_table;

struct policy_table *policy_table_load(const struct config *config, struct ad_store *store,
                                       strvec *warnings);
void policy_table_destroy(struct policy_table *table);

/* What all policies remember. It lies in the arena of the decision that it was made for. */
struct policy_memory;
struct policy_runs;

/* `memory` may be NULL, and may be from another table. The result lasts for the cycle. */
struct policy_runs *policies_before_matches(const struct policy_table *table, struct cycle *cycle,
                                            const struct policy_memory *memory);
const struct policy_memory *policies_after_matches(struct policy_runs *runs, struct cycle *cycle);

#endif
