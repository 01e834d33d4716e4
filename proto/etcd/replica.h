/*
 * replica.h - what a manager does for its journals each time that it has read the roster. The
 * standby brings its files up to the heads. The leader seeds it, and keeps etcd small.
 */
#ifndef ALLOT_PROTO_ETCD_REPLICA_H
#define ALLOT_PROTO_ETCD_REPLICA_H

#include "proto/etcd/roster.h"
#include "proto/etcd/seed.h"

/* Set the first three members, which it borrows, and zero the rest. */
struct replica {
    struct etcd *etcd;
    struct journal *const *journals;
    int64_t kept_bytes; /* of each log */

    bool is_ahead[SHARED_JOURNALS];
    struct seed receiving;
    int received_journal;
    int64_t receiving_epoch;

    struct seed sending;
    int64_t trimmed_at[SHARED_JOURNALS]; /* the heads' offsets then */
    int64_t garbage_bytes;
    double compacted_at;
};

void replica_free(struct replica *replica);

/* Fails, with the reason, unless the files are now at the heads or there are no heads yet. */
int replica_follow(struct replica *replica, const struct roster *roster, int64_t lease,
                   struct allot_err *err);
/* Reads no more of the journals than their names, so their writers may be at work. */
int replica_serve(struct replica *replica, const struct roster *roster, double now,
                  struct allot_err *err);

#endif
