#include "proto/etcd/replica.h"

#include <inttypes.h>

enum {
    TRIMS_PER_LOG = 4, /* while as much is written as is kept */
    COMPACTION_GAP_MAX_S = 300,
};

void replica_free(struct replica *replica)
{
    seed_end(&replica->receiving);
    seed_end(&replica->sending);
}

/*
 * Only a file that has nothing which the log lacks, or has had. The log of a pair that was founded
 * from older files catches up by number, so one that was found to be ahead stays refused.
 */
static bool may_be_replaced(struct replica *replica, int index, const struct log_head *head)
{
    struct journal_position file = journal_position(replica->journals[index]);

    replica->is_ahead[index] |=
        file.number > 0 &&
        (file.origin != head->at.origin || file.epoch == 0 || file.number > head->at.number);
    return !replica->is_ahead[index];
}

/* Returns as journal_replay() does. */
static int follow_log(struct replica *replica, int index, const struct log_head *head,
                      struct allot_err *err)
{
    struct journal *journal = replica->journals[index];
    struct journal_position at = journal_position(journal);
    int64_t version = journal_version(journal);
    int rc = JOURNAL_DIVERGES;

    if (head->version == 0 || (at.stamp == head->at.stamp && head->version <= version))
        return 0;
    if (head->version != version)
        return err_set(err,
                       "the journal of %s is of schema version %" PRId64
                       ", and this release has version %" PRId64,
                       etcd_log_name(journal), head->version, version);
    if (at.origin == head->at.origin)
        rc = etcd_log_follow(replica->etcd, journal, head, err);
    if (rc == JOURNAL_DIVERGES && !may_be_replaced(replica, index, head))
        return err_set(err,
                       "%s has changes that etcd lacks: move it away to get the leader's, or give "
                       "both managers a new ETCD_PREFIX and start this one first",
                       journal_path(journal));
    return rc;
}

/* A new leader knows nothing of the last one's seed, and the values of an old lease have gone. */
static int get_seed(struct replica *replica, const struct roster *roster, int index, int64_t lease,
                    struct allot_err *err)
{
    struct journal *journal = replica->journals[index];
    struct seed *seed = &replica->receiving;

    if (roster->lead_lease == 0 || lease == 0)
        return err_set(err, "its %s is behind the journal in etcd, and needs a leader's copy",
                       etcd_log_name(journal));
    if (seed->id == 0 || seed->lease != lease || replica->received_journal != index ||
        replica->receiving_epoch != roster->last_epoch) {
        replica->received_journal = index;
        replica->receiving_epoch = roster->last_epoch;
        if (seed_ask(seed, replica->etcd, journal, lease, err) < 0)
            return -1;
    } else if (seed_receive(seed, replica->etcd, journal, err) < 0) {
        return -1;
    }
    return err_set(err, "it is copying %s from the leader", etcd_log_name(journal));
}

int replica_follow(struct replica *replica, const struct roster *roster, int64_t lease,
                   struct allot_err *err)
{
    seed_end(&replica->sending);
    for (int i = 0; i < SHARED_JOURNALS; i++) {
        int rc = follow_log(replica, i, &roster->heads[i], err);

        if (rc < 0)
            return rc == JOURNAL_DIVERGES ? get_seed(replica, roster, i, lease, err) : -1;
    }
    seed_end(&replica->receiving);
    return 0;
}

/* To one standby at a time: the one that is being served, or else the first that asks. */
static int send_seed(struct replica *replica, const struct roster *roster, struct allot_err *err)
{
    const struct manager_record *asker = NULL;
    struct seed *seed = &replica->sending;
    int64_t done = seed->done;
    int rc;

    vec_foreach (manager, &roster->managers) {
        if (manager->seed_id != 0 && (asker == NULL || manager->seed_id == seed->id))
            asker = manager;
    }
    if (asker == NULL) {
        seed_end(seed);
        return 0;
    }
    rc = seed_send(seed, replica->etcd, replica->journals[asker->seed_journal], asker->seed_id,
                   asker->lease, err);
    replica->garbage_bytes += seed->done >= done ? seed->done - done : seed->done;
    return rc;
}

static int trim(struct replica *replica, const struct roster *roster, struct allot_err *err)
{
    for (size_t i = 0; i < SHARED_JOURNALS; i++) {
        int64_t end = roster->heads[i].at.offset;
        int64_t grown = end - replica->trimmed_at[i];

        if (end <= replica->kept_bytes || grown < replica->kept_bytes / TRIMS_PER_LOG)
            continue;
        if (etcd_log_trim(replica->etcd, replica->journals[i], roster->last_epoch,
                          end - replica->kept_bytes, err) < 0)
            return -1;
        replica->trimmed_at[i] = end;
        replica->garbage_bytes += grown;
    }
    return 0;
}

int replica_serve(struct replica *replica, const struct roster *roster, double now,
                  struct allot_err *err)
{
    if (trim(replica, roster, err) < 0)
        return -1;
    /* It fails if nothing has been written since the last one, and a later one makes up for it. */
    if (replica->garbage_bytes >= replica->kept_bytes / TRIMS_PER_LOG ||
        now >= replica->compacted_at + COMPACTION_GAP_MAX_S) {
        etcd_compact(replica->etcd, NULL);
        replica->garbage_bytes = 0;
        replica->compacted_at = now;
    }
    return send_seed(replica, roster, err);
}
