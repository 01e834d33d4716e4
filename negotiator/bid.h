/* bid.h - a job as the market sees it: with its submitter's figures, and its limits as callbacks.
 */
#ifndef ALLOT_NEGOTIATOR_BID_H
#define ALLOT_NEGOTIATOR_BID_H

#include "negotiator/state.h"

enum {
    SUBMITTER_BINDINGS_MAX = 8
};

/* The context of the bid's callbacks. It points into itself, so it must not be copied. */
struct bidder {
    struct cycle *cycle;
    struct job_kind *kind;
    bool is_regrouped; /* it bids in the root's pie, where no quota binds it */
    struct bid bid;
    struct ad_binding bindings[SUBMITTER_BINDINGS_MAX];
};

/* For idle slots of any weight, with the figures as they are now. */
void bidder_init(struct bidder *bidder, struct cycle *cycle, struct job_kind *kind,
                 bool is_regrouped);

/* The job's ConcurrencyLimits on this slot, or NULL. Borrowed until the next evaluation. */
const char *bidder_limits_on(const struct bidder *bidder, slot_id slot);
/* Whether limits that depend on the slot leave room there. It serves as a bid's `allows`. */
bool bidder_within_limits(void *context, const struct placement *placement);

#endif
