/* availability.h - what keeps all jobs off a static or partitionable slot. For use in a cycle. */
#ifndef ALLOT_NEGOTIATOR_MATCH_AVAILABILITY_H
#define ALLOT_NEGOTIATOR_MATCH_AVAILABILITY_H

#include "base/buf.h"
#include "negotiator/match/match_index.h"

/* Of several that apply, the first. */
enum availability {
    SLOT_DISCONNECTED,
    SLOT_DRAINING, /* or drained; it may still admit backfill */
    SLOT_REFUSING, /* a clause of its Requirements is not true, whatever the job and what is free */
    SLOT_AVAILABLE,
};

enum availability slot_availability(struct match_index *index, slot_id slot);
/* For one that is refusing, appends such as "START: NODE_IS_HEALTHY". */
void slot_refusal_print(struct buf *out, struct match_index *index, slot_id slot);
/* Whether it would take the job if it were available and free, as far as its ad tells. */
bool slot_suits_if_available(struct match_index *index, const struct job_query *query,
                             slot_id slot);
/* A partitionable slot that has a whole number of cores free, but fewer than this, refuses any job.
 */
int slot_least_cores(const struct match_index *index, slot_id slot);
/* Where its own conditions are: a disconnected slot's Requirements have been overwritten. */
struct ad_key slot_conditions_key(struct match_index *index, slot_id slot);

#endif
