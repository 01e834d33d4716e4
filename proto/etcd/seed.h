/*
 * seed.h - a copy of one of the leader's files, for a standby that the log cannot bring up to date.
 *
 * It goes through etcd, so that the managers need no trust in each other and no route. The standby
 * asks in its record, under a new id. The leader keeps a few values waiting at
 * seed/LEASE/ID/OFFSET, under the standby's lease, and the standby deletes each as it takes it.
 */
#ifndef ALLOT_PROTO_ETCD_SEED_H
#define ALLOT_PROTO_ETCD_SEED_H

#include "proto/etcd/etcd.h"
#include "store/journal.h"

/* Either end of one. Start from `{ 0 }`, which is none. */
struct seed {
    int64_t id;
    int64_t lease; /* the standby's */
    int64_t done;  /* bytes */
    int64_t size;
    int fd;
};

void seed_end(struct seed *seed);

/* The standby's end. Its owner then publishes the id. */
int seed_ask(struct seed *seed, struct etcd *etcd, const struct journal *journal, int64_t lease,
             struct allot_err *err);
/* Takes what is waiting. With the last of it, replaces the journal's file and ends the seed. */
int seed_receive(struct seed *seed, struct etcd *etcd, struct journal *journal,
                 struct allot_err *err);

/* The leader's end: begins if this is another id than before, and sends what there is room for. */
int seed_send(struct seed *seed, struct etcd *etcd, const struct journal *journal, int64_t id,
              int64_t lease, struct allot_err *err);

#endif
