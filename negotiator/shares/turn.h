/* turn.h - a submitter's turn: one job gets an idle slot, else a busy one, else reserved room. */
#ifndef ALLOT_NEGOTIATOR_SHARES_TURN_H
#define ALLOT_NEGOTIATOR_SHARES_TURN_H

#include "negotiator/shares/autocluster_cache.h"

struct turn {
    struct cycle *cycle;
    struct submitter *submitter;
    size_t *cursor;    /* in the submitter's line: what comes before it has been tried */
    double slice_room; /* the most that an idle slot may cost, as far as the pie goes */
    unsigned ways;     /* the enum way bits that may be tried */
    bool is_regrouped; /* no quota binds it */
    bool is_overdue;   /* see overdue.h */

    /* The turn sets these when a job has an idle slot, but cannot afford it: */
    bool outgrew_slice; /* a larger slice might help */
    bool wants_more;    /* only a larger allocation could */
};

/* Serves the first job from the cursor on that can be served. False if there is none. */
bool turn_take(struct turn *turn);
/* The autocluster that a turn would try first, or NULL. Moves the cursor to it. */
struct autocluster *turn_next_autocluster(const struct submitter *submitter, size_t *cursor);

#endif
