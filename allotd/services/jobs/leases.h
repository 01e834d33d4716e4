/*
 * leases.h - how far each claim has got with its node, and how long it may go unheard.
 *
 * Every claim in the queue has a lease. Whenever no slot ad shows the claim, its lease has an open
 * offer, so that cycles count it against quotas and limits all the same.
 */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_LEASES_H
#define ALLOT_ALLOTD_SERVICES_JOBS_LEASES_H

#include <bsd/sys/queue.h>

#include "allotd/services/jobs/jobs.h"
#include "queue/claim.h"

enum lease_state {
    LEASE_RECORDING,  /* the claim is on its way to the disk */
    LEASE_RECORDED,   /* to be offered when the node has listed its claims */
    LEASE_OUT,        /* the node has it, or may have */
    LEASE_DELIVERING, /* the job has ended, and its output is being written */
    LEASE_RESTING,    /* refused; the job stays out of the cycles for a moment */
};

struct lease {
    LIST_ENTRY(lease) siblings;
    struct jobs *jobs;
    struct lessee *node;
    struct job *job;
    enum lease_state state;
    struct open_offer *offer; /* NULL while slot ads show the claim */
    struct event *timer;      /* ends a rest, or the wait for a node that is away */
    char *refusal;            /* why it rests */
    bool is_listed;           /* a mark, while a node's list is read */
};

/* A node that has claims or a connection. */
struct lessee {
    LIST_HEAD(, lease) leases;
    struct link *link; /* from its list of claims until it disconnects */
};

/* Sets `jobs->leases`, with the claims that the queue remembers, whose nodes are all away. */
void leases_start(struct jobs *jobs);
void leases_destroy(struct leases *leases);

/* For a job that has just got its claim. */
struct lease *lease_create(struct jobs *jobs, struct job *job, enum lease_state state);
/* NULL if there is none; the name may be NULL too. */
struct lease *lease_find(const struct leases *leases, const char *claim_name);
/* Ends the claim and frees the lease. The caller commits. */
void lease_end(struct lease *lease, const struct claim_report *report);
/* The same, for a claim whose node has nothing to report. */
void lease_drop(struct lease *lease, const char *reason);
/* The same, for a fault that would come again: the job is held. */
void lease_hold(struct lease *lease, const char *reason, enum hold_code code);

/* Slot ads show the claim now. */
void lease_close_offer(struct lease *lease);
/* They do not. */
void lease_charge(struct lease *lease);
/* The node has not taken the claim. */
void lease_refuse(struct lease *lease, const char *reason);
/* Has the node stop a job that is held or removed. It may free the lease, and the job. */
void lease_stop(struct lease *lease);

/* Finds or adds the node, which has listed its claims on this link. NULL if it had before. */
struct lessee *leases_node_back(struct leases *leases, const char *name, struct link *link,
                                struct allot_err *err);
void leases_node_gone(struct leases *leases, const char *name);

/* What a callback holds in place of a lease, which may end before it is called. */
struct ticket;
struct ticket *ticket_for(const struct lease *lease);
/* Frees the ticket. NULL if the lease has ended. */
struct lease *ticket_redeem(struct ticket *ticket);

#endif
