/* demand.h - each submitter's line of idle jobs, and how much the groups want. */
#ifndef ALLOT_NEGOTIATOR_SHARES_DEMAND_H
#define ALLOT_NEGOTIATOR_SHARES_DEMAND_H

#include "negotiator/shares/autocluster_cache.h"

/* After usage_enrol(). Jobs that get no turn get their reason. */
void demand_line_up(struct cycle *cycle);

/*
 * The next job of the autocluster at this place in the line has a match, or else reserved room.
 * The autocluster moves back to where its following job belongs.
 */
void demand_note_served(struct submitter *submitter, size_t place, bool is_matched);

/* Settles why the autocluster's jobs stay idle. Copies the subject. */
void autocluster_blame(struct cycle *cycle, struct autocluster *autocluster, struct reason reason);

#endif
