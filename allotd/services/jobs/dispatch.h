/*
 * dispatch.h - the queue as a job source: from a cycle's match to a claim that is on disk, and on
 * to the node. It carries out what the leases decide.
 */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_DISPATCH_H
#define ALLOT_ALLOTD_SERVICES_JOBS_DISPATCH_H

#include "allotd/services/jobs/jobs.h"
#include "queue/leases.h"

/* Takes up the claims that the queue remembers, whose nodes are all away. */
struct dispatcher *dispatcher_create(struct jobs *jobs);
void dispatcher_destroy(struct dispatcher *dispatcher);

struct leases *dispatcher_leases(const struct dispatcher *dispatcher);
/* Whether claims are waiting for a disk that has failed. */
bool dispatcher_is_stalled(const struct dispatcher *dispatcher);
void dispatcher_node_disconnected(struct dispatcher *dispatcher, const char *node);

/* Ends the lease and its claim. The caller commits. */
void dispatcher_end(struct dispatcher *dispatcher, struct lease *lease,
                    const struct claim_report *report);
/* The same, for a fault that would come again: the job is held. */
void dispatcher_hold(struct dispatcher *dispatcher, struct lease *lease, const char *reason,
                     enum hold_code code);

#endif
