/*
 * leases.h - how far each claim has got with its node, and how long it may go unheard.
 *
 * A pure state machine: it reads jobs and their claims, changes neither, and has its owner do what
 * must be done. Times are by the steady clock. docs/protocol-jobs.md has the rules.
 *
 *     RECORDING --on disk--> RECORDED --node has listed its claims--> OUT --ended--> DELIVERING
 *
 * Whenever no slot ad shows a claim, its lease has a charge, so that cycles count it all the same.
 */
#ifndef ALLOT_QUEUE_LEASES_H
#define ALLOT_QUEUE_LEASES_H

#include <bsd/sys/queue.h>

#include "queue/claim.h"

enum lease_state {
    LEASE_RECORDING,  /* the claim is on its way to the disk */
    LEASE_RECORDED,   /* to be sent when the node has listed its claims */
    LEASE_OUT,        /* the node has it, or may have */
    LEASE_DELIVERING, /* the job has ended, and its output or its end is being written */
};

/* Anyone may read the first three, and the owner may replace one charge with another. */
struct lease {
    struct job *job;
    enum lease_state state;
    void *charge;

    struct leases *leases;
    struct leased_node *node;
    LIST_ENTRY(lease) on_node;
    TAILQ_ENTRY(lease) recording;
    uint64_t serial;
    double expires_at; /* INFINITY unless it is out, and its node away */
    bool is_listed;    /* a mark, while a node's list is read */
};

enum charge_end {
    CHARGE_SHOWN,   /* the node has the claim, and its ads show it */
    CHARGE_REFUSED, /* the slot has not taken it */
    CHARGE_VOID,    /* the claim has ended in some other way */
};

/* None may call the leases, except that `send` may close the lease that it is given. */
struct lease_effects {
    /* To a node that has listed its claims. Its answer is lease_accepted() or lease_refused(). */
    void (*send)(void *owner, struct lease *lease);
    /* Likewise: stop the job, which is held or removed. */
    void (*stop)(void *owner, struct lease *lease);
    /* Returns the charge. */
    void *(*charge)(void *owner, struct lease *lease);
    void (*discharge)(void *owner, void *charge, enum charge_end end);
    /* The lease has gone with no report from its node: end the job's claim. */
    void (*lost)(void *owner, struct job *job, const char *reason);
    /* The job's node is away. Returns how many seconds to wait for it. */
    double (*away)(void *owner, struct job *job);
};

struct leases *leases_create(const struct lease_effects *effects, void *owner);
/* Has no effects. */
void leases_destroy(struct leases *leases);

/* For a job that has just got its claim, from a match that is charged. */
struct lease *lease_open(struct leases *leases, struct job *job, void *charge);
/* For a claim that a node may have from before, and has yet to list. */
struct lease *lease_resume(struct leases *leases, struct job *job, bool ads_show_it, double now);
/* NULL if there is none; the name may be NULL too. */
struct lease *lease_find(const struct leases *leases, const char *claim_name);

/* Stands for all claims so far, or is 0 if all of them are on disk. */
uint64_t leases_unrecorded(const struct leases *leases);
/* The claims that this number stood for are on disk. Sends one of them, or is false if none is
 * left. */
bool leases_send_recorded(struct leases *leases, uint64_t number);

/* Each of these may free the lease. */
void lease_accepted(struct lease *lease);
void lease_refused(struct lease *lease, const char *reason);
/* Its job has been held or removed. */
void lease_cancel(struct lease *lease);
/* Gives up on its node. */
void lease_abandon(struct lease *lease, const char *reason);
/* Its node has reported the end. It no longer expires. */
void lease_begin_delivery(struct lease *lease);
/* Frees it, before the owner ends the claim. */
void lease_close(struct lease *lease);

void leases_node_connected(struct leases *leases, const char *name);
/* Whether it has listed its claims on its present connection. */
bool leases_node_has_listed(const struct leases *leases, const char *name);
/* Once a connection. Its claims that are not among `names` are lost. */
void leases_node_lists(struct leases *leases, const char *name, const strvec *names);
void leases_node_disconnected(struct leases *leases, const char *name, bool has_ads, double now);
/* One of its slot ads has gone. Those of a node that is away expire sooner than its leases. */
void leases_node_lost_ad(struct leases *leases, const char *name);

/* When a lease may next expire, or INFINITY. It may be early. */
double leases_due_at(const struct leases *leases);
void leases_advance(struct leases *leases, double now);

#endif
