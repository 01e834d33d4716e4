/* slot_search.h - a job as the match index sees it: with its submitter's figures, and its limits as
 * callbacks.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_SLOT_SEARCH_H
#define ALLOT_NEGOTIATOR_SHARES_SLOT_SEARCH_H

#include "negotiator/shares/autocluster_cache.h"

enum {
    SUBMITTER_BINDINGS_MAX = 8
};

/* The context of the query's callbacks. It points into itself, so it must not be copied. */
struct slot_search {
    struct cycle *cycle;
    struct autocluster *autocluster;
    bool is_regrouped;               /* it competes in the root's pie, where no quota binds it */
    struct limit_use refusing_limit; /* of those that have ruled out a slot, the first by name */
    struct job_query query;
    struct ad_binding bindings[SUBMITTER_BINDINGS_MAX];
};

/* For idle slots of any weight, with the figures as they are now. */
void slot_search_init(struct slot_search *search, struct cycle *cycle,
                      struct autocluster *autocluster, bool is_regrouped);

/* The same for another autocluster of that submitter, while its figures have not changed. */
void slot_search_switch(struct slot_search *search, struct autocluster *autocluster);

/* The job's ConcurrencyLimits on this slot, or NULL. Borrowed until the next evaluation. */
const char *slot_search_limits_on(const struct slot_search *search, slot_id slot);
/* Whether limits that depend on the slot leave room there. It serves as a query's `allows`. */
bool slot_search_within_limits(void *context, const struct placement *placement);

#endif
