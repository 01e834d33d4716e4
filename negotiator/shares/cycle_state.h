/* cycle_state.h - what the parts of one cycle work on. cycle.c fills it in. */
#ifndef ALLOT_NEGOTIATOR_SHARES_CYCLE_STATE_H
#define ALLOT_NEGOTIATOR_SHARES_CYCLE_STATE_H

#include "negotiator/match/match_index.h"
#include "negotiator/shares/share_rules.h"
#include "negotiator/shares/submitter.h"
#include "negotiator/shares/work_accounts.h"
#include "pool/cycle_input.h"

struct cycle {
    const struct share_rules *rules;
    const struct cycle_input *input;
    struct decision *decision;
    struct match_index *index;
    struct evaluator *ev;
    const struct ad_key *keys; /* by enum attribute_key */
    struct arena *scratch;     /* lasts until the cycle ends */
    struct pool_usage *usage;
    struct autocluster_cache *autocluster_cache;
    struct work_accounts *work;

    /* NULL unless room may be reserved. */
    struct reservations *reservations;
    struct slot_forecasts *forecasts;
    struct room_wait *room_waits; /* by the index of a submitter */

    struct group *groups; /* the root first */
    size_t group_count;
    struct submitter *const *submitters; /* by name */
    size_t submitter_count;
    struct autocluster *const *autoclusters; /* in the order of the decision's outcomes */
    size_t autocluster_count;

    const struct reason *last_reason; /* demand.c: thousands of autoclusters may share one */
};

static inline const char *cycle_keep_text(const struct cycle *cycle, const char *text)
{
    return text != NULL ? arena_strdup(&cycle->decision->arena, text) : NULL;
}

#endif
