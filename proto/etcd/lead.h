/*
 * lead.h - when a manager may act as the leader, and what it must do about its etcd lease.
 *
 * A pure state machine. Times are by the steady clock.
 *
 *     STANDBY --won--> HELD --late, or given up--> LAPSED --lease gone--> ENDED --rejoin--> STANDBY
 *
 * The lead is a key that is bound to the lease. etcd counts a lease from when it hears a renewal,
 * and this counts most of it from when that was sent, so the lead lapses here before another can
 * win it. One that has lapsed is never taken up again, but won anew under a new epoch.
 */
#ifndef ALLOT_PROTO_ETCD_LEAD_H
#define ALLOT_PROTO_ETCD_LEAD_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LEAD_HANG_S = 60, /* a leader whose event loop is silent for this long gives way */
    LEAD_DEFER_S = 2, /* for so long, a vacant lead is left to a manager that is better placed */
    LEAD_REST_S = 3,  /* and for so long, one that has had it leaves it to others */
};

enum lead_state {
    LEAD_STANDBY,
    LEAD_HELD,
    LEAD_LAPSED, /* etcd may still take us for the leader */
    LEAD_ENDED,  /* it does not; what ran under this epoch is to be stopped */
};

/* Start from `{ 0 }`. Anyone may read the first three. */
struct lead {
    enum lead_state state;
    int64_t lease; /* 0 if there is none */
    int64_t epoch; /* the last that was won */

    double lease_s;
    double renewed_at; /* when the last renewal that succeeded was sent */
    double alive_at;
    double rests_until;
    bool is_vacant;
    double vacant_since;
};

enum lease_chore {
    CHORE_NONE,
    CHORE_GRANT,
    CHORE_RENEW,
    CHORE_REVOKE,
};

/* Lets the lead lapse if its time is up, and returns the state. */
enum lead_state lead_advance(struct lead *lead, double now);
/* The event loop still runs. */
void lead_note_alive(struct lead *lead, double now);

enum lease_chore lead_next_chore(struct lead *lead, double now);
/* A request sent at `asked_at` has left the lease with so many seconds; 0 if it is gone. */
void lead_note_lease(struct lead *lead, int64_t lease, double seconds, double asked_at, double now);

/* As read from etcd: who has the lead, or 0 for nobody. If that is our lease, we have won. */
void lead_note_holder(struct lead *lead, int64_t lease, int64_t epoch, double now);
/* Whether to try for it, given files that are current. `defers` if another would do better. */
bool lead_may_claim(const struct lead *lead, bool defers, double now);

void lead_give_up(struct lead *lead);
/* From ENDED. */
void lead_rejoin(struct lead *lead, double now);

#endif
