/*
 * expiry.h - what is due to expire, at a constant cost for each renewal. Things with the same
 * lifetime expire in the order they were renewed, so each lifetime needs only a queue.
 */
#ifndef ALLOT_COLLECTOR_EXPIRY_H
#define ALLOT_COLLECTOR_EXPIRY_H

#include <sys/queue.h>

#include "base/hashset.h"

/* Lives inside what expires. Start from `{ 0 }`. */
struct expiring {
    TAILQ_ENTRY(expiring) link;
    struct lifetime_queue *queue;
    double deadline;
};

/* Start from `{ 0 }`. */
struct expiry {
    struct hashset queues;
};

/* `now` never goes back. */
void expiry_renew(struct expiry *expiry, struct expiring *item, int64_t lifetime_s, double now);
void expiry_cancel(struct expiry *expiry, struct expiring *item);
/* Calls `expire` for each item that is due, which must cancel it. Returns how many there were. */
size_t expiry_run(struct expiry *expiry, double now,
                  void (*expire)(void *context, struct expiring *item), void *context);
/* Cancel every item first. */
void expiry_free(struct expiry *expiry);

#endif
