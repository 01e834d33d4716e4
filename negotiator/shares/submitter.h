/*
 * submitter.h - somebody who holds slots or has idle jobs. Figures are in slot weight unless they
 * say so. Each block of fields names the one file that writes it.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_SUBMITTER_H
#define ALLOT_NEGOTIATOR_SHARES_SUBMITTER_H

#include "negotiator/shares/group.h"
#include "pool/accounts.h"
#include "pool/decision.h"

struct submitter {
    /* pool_usage.c. Only these four last beyond a cycle. */
    const char *name;
    uint32_t group_index;
    struct holding running; /* by the slots' ads */
    size_t autocluster_count;

    /* pool_usage.c */
    struct group *group;
    const char *reported_name; /* in the decision */
    uint32_t index;            /* in the decision */
    struct account account;
    double priority; /* effective */
    struct holding used;
    double
        reserved; /* for jobs that wait in reserved room: it counts as used, in this cycle only */
    double matched;

    /* demand.c. Jobs that get no turn are left out. */
    struct autocluster **line; /* in the order in which their next jobs are tried */
    size_t line_length;
    uint64_t idle_jobs;
    double idle_weight;

    /* pie.c */
    double share; /* by priority, after those who want less are satisfied */

    /* reservation.c */
    struct autocluster *blocked; /* its first job that found no room, and got none reserved */
};

static inline double submitter_load(const struct submitter *submitter)
{
    return submitter->used.weight + submitter->reserved;
}

static inline bool submitter_is_below_share(const struct submitter *submitter)
{
    return !weight_fits(submitter->share, submitter_load(submitter));
}

static inline double submitter_ceiling_room(const struct submitter *submitter)
{
    return submitter->account.ceiling >= 0 ? submitter->account.ceiling - submitter_load(submitter)
                                           : INFINITY;
}

#endif
