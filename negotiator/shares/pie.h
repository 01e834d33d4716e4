/*
 * pie.h - fair shares among submitters, in inverse proportion to their effective priorities.
 *
 * HTCondor lets each submitter take its whole slice in turn. Here they take one job at a time, the
 * furthest behind first, so the division is fair even if the usable slots run out early.
 *
 * Say ann, bob and cat have priorities of 10, 10 and 20, and their group may use 50 cores. The
 * first spin cuts slices of 20, 20 and 10. Ann has only 5 jobs and leaves. The second spin cuts the
 * other 45 into 30 and 15. A job that fits no slice comes last, for whoever would be the least
 * ahead.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_PIE_H
#define ALLOT_NEGOTIATOR_SHARES_PIE_H

#include "negotiator/shares/cycle_state.h"

struct pie;

struct pie_plan {
    struct submitter *const *members;
    size_t member_count;
    double size;   /* what all members may hold together; INFINITY if no slices are to be cut */
    unsigned ways; /* the enum way bits that jobs may try */
    bool is_regrouped;
};

/* NULL if no member has a job left to try. A submitter is in one open pie at a time. */
struct pie *pie_open(struct cycle *cycle, const struct pie_plan *plan);
void pie_close(struct pie *pie); /* accepts NULL */

/* Serves one job. False once there is none that can be served. */
bool pie_serve(struct pie *pie);
bool pie_is_finished(const struct pie *pie);
/* Whether a job had an idle slot, but its group was not allocated enough for it. */
bool pie_wants_more(const struct pie *pie);
/* What the job whose turn it is will probably cost. */
double pie_next_weight(const struct pie *pie);

/* Sets the `share` of each of the group's members, from the group's entitlement. */
void pie_assign_shares(struct cycle *cycle, const struct group *group);

#endif
