/*
 * etcd.h - the calls of etcd's version 3 that Allot uses. They block, and are for one thread.
 *
 * Each tries the members in turn, so one that fails may have been carried out, and one that
 * succeeds may be carried out again later. Keys are given without the pool's prefix. Reads are
 * linearizable.
 */
#ifndef ALLOT_PROTO_ETCD_ETCD_H
#define ALLOT_PROTO_ETCD_ETCD_H

#include "base/buf.h"
#include "proto/etcd/etcd_settings.h"

enum {
    ETCD_VALUE_BYTES_MAX = 512 << 10 /* etcd takes 1.5 MiB by default, but others wait meanwhile */
};

struct etcd;

/* Borrows the settings. The timeout is for each member, and grows with the bytes of a call. */
struct etcd *etcd_create(const struct etcd_settings *settings, double timeout_s);
void etcd_destroy(struct etcd *etcd);

struct etcd_key {
    char text[96];
};

struct etcd_key etcd_key(const char *format, ...) PRINTF_LIKE(1, 2);
/* The first key past all that begin with `folder`, which ends in a slash. */
struct etcd_key etcd_key_after(const char *folder);

struct etcd_entry {
    struct etcd_key key;
    struct buf value;
    int64_t lease;
};

typedef VEC(struct etcd_entry) etcd_entryvec;
void etcd_entries_free(etcd_entryvec *entries);

/*
 * Appends those from `from` up to but not including `to`, in order; with `to` NULL, just that one.
 * `bytes` is how much they may come to, or 0 if that is little.
 */
int etcd_get(struct etcd *etcd, const char *from, const char *to, size_t bytes,
             etcd_entryvec *entries, struct allot_err *err);
int64_t etcd_count(struct etcd *etcd, const char *from, const char *to, struct allot_err *err);

struct etcd_txn;

struct etcd_txn *etcd_txn_begin(struct etcd *etcd);
/* With `value` NULL: if there is no such key. */
void etcd_txn_if(struct etcd_txn *txn, const char *key, const char *value);
/* The key goes when its `lease` does, unless that is 0. */
void etcd_txn_put(struct etcd_txn *txn, const char *key, struct span value, int64_t lease);
void etcd_txn_delete(struct etcd_txn *txn, const char *from, const char *to);
/* Frees it. Returns 1 if all conditions held and all was done, 0 if nothing was, or -1. */
int etcd_txn_commit(struct etcd_txn *txn, struct allot_err *err);

/* Both return the seconds that the lease now has, or -1. For one that has gone, that is 0. */
int64_t etcd_lease_grant(struct etcd *etcd, int64_t seconds, int64_t *lease, struct allot_err *err);
int64_t etcd_lease_renew(struct etcd *etcd, int64_t lease, struct allot_err *err);
/* One that has gone is no failure. */
int etcd_lease_revoke(struct etcd *etcd, int64_t lease, struct allot_err *err);

/* Has etcd forget what was deleted or overwritten before its last reply. */
int etcd_compact(struct etcd *etcd, struct allot_err *err);
/* Whether this one member answers, and is part of a quorum. */
int etcd_probe(struct etcd *etcd, size_t member, struct allot_err *err);

#endif
