/*
 * etcd_log.h - a journal's log in etcd: its entries end to end, cut into values.
 *
 *     log/FILE/OFFSET    the bytes from that offset on; each entry begins a new value
 *     state/head/FILE    the position after the last whole entry
 *
 * An entry counts once the head has passed it. The head moves with the entry's last value, and each
 * write requires both the epoch and the head that the writer knew, so it can be repeated safely.
 */
#ifndef ALLOT_PROTO_ETCD_ETCD_LOG_H
#define ALLOT_PROTO_ETCD_ETCD_LOG_H

#include "proto/etcd/etcd.h"
#include "store/journal.h"

/* Holds the epoch, under the leader's lease. */
#define LEAD_KEY "state/lead"

struct log_head {
    int64_t version; /* of the schema; 0 if there is no log yet */
    struct journal_position at;
};

/* FILE, in the keys. */
const char *etcd_log_name(const struct journal *journal);
/* Fills in `head` if the entry is this journal's. Fails if that is malformed. */
int etcd_log_read_head(const struct journal *journal, const struct etcd_entry *entry,
                       struct log_head *head, struct allot_err *err);
/* Makes the transaction require this epoch. */
void etcd_log_fence(struct etcd_txn *txn, int64_t epoch);

/* For the transaction that wins the lead: continues the log at `head`, or begins one. */
void etcd_log_take_over(struct etcd_txn *txn, const struct journal *journal,
                        const struct log_head *head);

enum {
    LOG_IS_FENCED = -2
};

/*
 * Writes the entry's value that begins at `*done`, and moves that on. Returns 0, -1 if it may be
 * tried again, or LOG_IS_FENCED if the epoch is over.
 */
int etcd_log_append(struct etcd *etcd, const struct journal *journal,
                    const struct journal_position *from, const struct journal_position *to,
                    struct span entry, size_t *done, struct allot_err *err);
/* Replays up to `head`, and returns as journal_replay(). A log trimmed too far diverges. */
int etcd_log_follow(struct etcd *etcd, struct journal *journal, const struct log_head *head,
                    struct allot_err *err);
/* Deletes the values that begin before `offset`. */
int etcd_log_trim(struct etcd *etcd, const struct journal *journal, int64_t epoch, int64_t offset,
                  struct allot_err *err);

#endif
