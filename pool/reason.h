/* reason.h - why jobs stay idle and cores unused, as the cycle records it while it decides. */
#ifndef ALLOT_POOL_REASON_H
#define ALLOT_POOL_REASON_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* Beside each kind: its subject, and what `used`, `limit` and `needed` then count. */
enum reason_kind {
    REASON_BAD_JOB,        /* the fault */
    REASON_CONSTRAINT,     /* the knob that hides the job */
    REASON_PAUSED,         /* the group; NULL for the whole pool */
    REASON_NO_SLOTS,       /* the pool is empty */
    REASON_PROTOCOL,       /* no slot speaks the protocol of the job's queue */
    REASON_NO_MATCH,       /* no slot would take the job, even if it were free */
    REASON_DRAINING,       /* a slot that suits the job, but drains */
    REASON_DISCONNECTED,   /* the same, but its node has been out of touch `since` */
    REASON_REFUSING,       /* the same, but it refuses all jobs */
    REASON_POOL_FULL,      /* slots that would take the job are busy */
    REASON_FRAGMENTED,     /* cores: `limit` are free, but no slot has the `needed` */
    REASON_ROOM_UNFIT,     /* what else is in the way on the slots that have the `needed` cores */
    REASON_PRIORITY,       /* the submitter; weight: others were owed the room first */
    REASON_QUOTA,          /* the group; weight */
    REASON_SURPLUS_CLOSED, /* the group; weight: wider jobs wait for the surplus */
    REASON_CEILING,        /* the submitter; weight */
    REASON_CONCURRENCY_LIMIT, /* the limit; its own units */
    REASON_ROOM_RESERVED,     /* the submitter for whom the free cores are held */
    REASON_AWAITING_ROOM,     /* the slot; cores: `used` of the `needed` are free and held */
    REASON_BACK_OFF, /* a slot that would take the job, but has lately refused one like it */
    REASON_OFFLINE,  /* an offline slot that would take the job, and is marked to be woken */
    REASON_COSTLY,   /* the user and the clause, whose evaluation has used up its part of a cycle */
    REASON_KIND_COUNT,
};

struct reason {
    enum reason_kind kind;
    const char *subject; /* may be NULL */
    double used;
    double limit;
    double needed;
    int64_t since;
    bool is_never; /* the job needs more than the whole quota, ceiling or limit */
};

/* A fixed word for JSON and metrics, such as "quota". */
const char *reason_name(enum reason_kind kind);
/* Appends a few words with the figures, such as "quota of atlas: 2000 of 2000 in use". */
void reason_print(struct buf *out, const struct reason *reason);

enum unused_kind {
    UNUSED_CLAIMED_IDLE,
    UNUSED_DRAINING,
    UNUSED_OWNER,
    UNUSED_LOW_MEMORY,
    UNUSED_LOW_DISK,
    UNUSED_RESERVED,  /* kept for a job that does not fit yet */
    UNUSED_POLICY,    /* a quota, ceiling, limit or pause stops the jobs that would fit */
    UNUSED_NO_MATCH,  /* jobs wait, and none matches */
    UNUSED_NO_DEMAND, /* no job waits */
    UNUSED_DISCONNECTED,
    UNUSED_REFUSING, /* the slot would take no job at all */
    UNUSED_KIND_COUNT,
};

/* A fixed word for JSON and metrics, such as "low_memory", and words for people. */
const char *unused_name(enum unused_kind kind);
const char *unused_label(enum unused_kind kind);
const char *unused_meaning(enum unused_kind kind);

#endif
