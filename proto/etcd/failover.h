/*
 * failover.h - one manager's part in a pair: it follows the journals until it wins the lead, and
 * then is their log. Two threads of its own keep the lease and read the roster, so that neither a
 * busy event loop nor a long copy loses the lead.
 *
 * The journals are the failover's while it is LEAD_STANDBY, and else its owner's.
 */
#ifndef ALLOT_PROTO_ETCD_FAILOVER_H
#define ALLOT_PROTO_ETCD_FAILOVER_H

#include "proto/etcd/lead.h"
#include "proto/etcd/roster.h"

struct failover;

/* Borrows all three. */
struct failover *failover_create(const struct etcd_settings *settings, const char *name,
                                 struct journal *const journals[SHARED_JOURNALS]);
/* Gives the lease back. Nothing may be writing to the journals. Accepts NULL. */
void failover_destroy(struct failover *failover);

struct failover_status {
    enum lead_state state;
    int64_t lease;
    int64_t epoch;               /* the last that it won */
    struct allot_err lapse;      /* why that has lapsed */
    struct allot_err obstacle;   /* as in its record */
    struct allot_err etcd_fault; /* empty unless the roster cannot be read */
};

/*
 * For the event loop, which must call this several times a second. If a newer roster has been read,
 * or none could be, destroys `*roster` and puts that or NULL in its place.
 */
void failover_poll(struct failover *failover, struct failover_status *status,
                   struct roster **roster);
/* Copies the owner's part of its record. */
void failover_describe(struct failover *failover, const struct manager_record *own);

/* Both are for any thread. */
bool failover_holds_lead(struct failover *failover);
void failover_give_up(struct failover *failover, const char *why);
/* From LEAD_ENDED, once nothing uses the journals. */
void failover_rejoin(struct failover *failover);

#endif
