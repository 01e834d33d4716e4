/*
 * roster.h - one moment of what the managers keep under state/ in etcd.
 *
 *     epoch            the last that was won
 *     lead             the same, under its holder's lease
 *     head/FILE        see etcd_log.h
 *     manager/LEASE    a manager's record of itself, as JSON, under its lease
 */
#ifndef ALLOT_PROTO_ETCD_ROSTER_H
#define ALLOT_PROTO_ETCD_ROSTER_H

#include "proto/etcd/etcd_log.h"

enum {
    SHARED_JOURNALS = 2
};

/* No text is NULL. */
struct manager_record {
    int64_t lease;
    const char *name;
    int64_t batches;      /* the sum of its journals' numbers */
    const char *obstacle; /* why its files are not following the log; else empty */
    int64_t seed_id;      /* 0 unless it asks for a seed, */
    int seed_journal;     /* of this one */

    /* What its owner says. */
    bool is_warm;    /* it has the pool's ads */
    int64_t senders; /* how many it has heard from */
    const char *warning;
    const char *negotiator_ad;
};

struct roster {
    int64_t last_epoch;
    int64_t lead_lease; /* 0 if nobody leads */
    struct log_head heads[SHARED_JOURNALS];
    VEC(struct manager_record) managers;
    struct json_t *texts;
};

struct roster *roster_read(struct etcd *etcd, struct journal *const journals[SHARED_JOURNALS],
                           struct allot_err *err);
void roster_destroy(struct roster *roster); /* accepts NULL */

/* NULL if there is none, as for the lease 0. */
const struct manager_record *roster_find(const struct roster *roster, int64_t lease);
/* As in a record, for the heads. */
int64_t roster_batches(const struct roster *roster);
/* Whether this one is a standby that could take over at once. */
bool roster_is_ready(const struct roster *roster, const struct manager_record *manager);

/* The caller frees the text, which is the same for the same record. */
char *roster_print_record(const struct manager_record *record);
int roster_put_record(struct etcd *etcd, int64_t lease, const char *text, struct allot_err *err);
/* Tries for the lead, unless the heads have moved. The next roster tells who has it. */
int roster_claim(struct etcd *etcd, const struct roster *roster,
                 struct journal *const journals[SHARED_JOURNALS], int64_t lease,
                 struct allot_err *err);

#endif
