/* shadow_report.h - what a cycle in shadow mode came to, as ads. */
#ifndef ALLOT_ALLOTD_HTCONDOR_SHADOW_SHADOW_REPORT_H
#define ALLOT_ALLOTD_HTCONDOR_SHADOW_SHADOW_REPORT_H

#include "allotd/htcondor/shadow/pool_reading.h"

/* Both append. The decision's queue N is the state's queue N - 1. */
void shadow_summarize(const struct htcondor *htcondor, const struct pool_state *state,
                      const struct decision *decision, advec *ads);
void shadow_list_matches(struct ad_store *store, const struct pool_state *state,
                         const struct decision *decision, advec *ads);

#endif
