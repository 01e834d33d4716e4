/*
 * shadow_pool.h - shadow mode: cycles on the slots, jobs and priorities of a pool that HTCondor's
 * central manager runs. Their matches are reported, and go nowhere.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SHADOW_SHADOW_POOL_H
#define ALLOT_ALLOTD_HTCONDOR_SHADOW_SHADOW_POOL_H

#include "allotd/htcondor/common/htcondor.h"

struct shadow *shadow_create(struct htcondor *htcondor);
void shadow_destroy(struct shadow *shadow);
/* Reads the knobs, and has the pool read at once. */
void shadow_configure(struct shadow *shadow);
void shadow_tick(struct shadow *shadow, double now);
/* Answers VERB_SHADOW. */
void shadow_report(struct shadow *shadow, struct call *call);

#endif
