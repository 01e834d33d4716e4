/* turn.h - a submitter's turn: one job gets an idle slot, else a busy one, else room reserved for
 * it.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_TURN_H
#define ALLOT_NEGOTIATOR_SHARES_TURN_H

#include "negotiator/shares/cycle_state.h"

struct turn {
    struct cycle *cycle;
    struct submitter *submitter;
    double slice_room; /* the most that an idle slot may cost, as far as the pie goes */
    unsigned ways;     /* the enum way bits that may be tried */
    bool is_regrouped; /* no quota binds it */
};

/*
 * Serves the first job from the submitter's cursor on that can be served, and moves the cursor to
 * it. False if there is none. Sets the submitter's `outgrew_slice` if a larger slice might help.
 */
bool turn_take(const struct turn *turn);

/* The autocluster of the job that a turn would try first, or NULL. Moves the cursor to it. */
const struct autocluster *turn_next_autocluster(struct submitter *submitter);

#endif
