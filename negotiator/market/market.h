/*
 * market.h - the slots on offer, and the best of them for a job.
 *
 * A market lives from cycle to cycle as a cache: one built afresh gives the same answers. It may
 * run on a worker thread, since it only reads ads. Ties go to the slot whose name sorts first.
 *
 *     market_follow(); market_begin(); { market_find(); market_take(); }... market_end();
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_MARKET_H
#define ALLOT_NEGOTIATOR_MARKET_MARKET_H

#include "negotiator/market/policy.h"
#include "negotiator/market/slot.h"

struct market;

/* Borrows the policy. A new policy needs a new market. */
struct market *market_create(const struct market_policy *policy);
void market_destroy(struct market *market); /* accepts NULL */
/* For evaluator_define(), and for the cycle's own expressions. */
struct evaluator *market_evaluator(struct market *market);

/* Between cycles. */

/* Told of each slot that changed, to keep totals by. `before` or `after` may be NULL. */
typedef void slot_observer(void *context, const struct market_slot *before,
                           const struct market_slot *after);

/* False once the market has missed a snapshot: make a new one. A new market follows any. */
bool market_can_follow(const struct market *market, const struct snapshot *snapshot);
/* Does nothing for the snapshot that it already has. `observe` may be NULL. */
void market_follow(struct market *market, const struct snapshot *snapshot, int64_t now,
                   slot_observer *observe, void *context);

/* NULL if there is none, or NEGOTIATOR_SLOT_CONSTRAINT hides it. Valid until the next follow. */
const struct market_slot *market_slot(const struct market *market, slot_id slot);
/* Above every slot's id. */
size_t market_id_count(const struct market *market);
/* In no particular order. Borrowed until the next follow. */
struct slot_list market_partitionable_slots(const struct market *market);
/* Those that are not claimed and advertise free cores, whatever this cycle has taken since. */
struct slot_list market_open_slots(const struct market *market);
struct slot_list market_children(const struct market *market, slot_id partitionable);
/* The partitionable slot that a dynamic one was carved from, or NO_SLOT. */
slot_id market_parent(const struct market *market, slot_id dynamic);

/* A cycle. Whatever it takes or holds is given back at its end. */

void market_begin(struct market *market, int64_t now, uint64_t seed);
void market_end(struct market *market);

enum eviction_kind {
    EVICT_BY_RANK,
    EVICT_BY_PRIORITY,
};

struct victim {
    slot_id slot;
    enum eviction_kind kind;
};

/* A job on a slot. */
struct placement {
    slot_id slot;         /* for a carved job, the partitionable slot */
    double weight;        /* what the job's submitter is charged */
    struct amounts taken; /* all that the slot has, unless it is partitionable */
    bool waits;           /* for evictions: its own victims', or those of an earlier placement */
    const struct victim *victims; /* borrowed until the next search */
    size_t victim_count;
};

enum {
    JOB_BINDINGS_MAX = 16,
    HOLDER_BINDINGS_MAX = 8,
};

/*
 * A job that looks for a slot. The market finds for itself which jobs are alike, so a bid is cheap
 * to make and to repeat. The callbacks may be NULL. They may read the market and use its evaluator,
 * but must not search or take. No string of a binding changes during the cycle.
 * They see only some candidates, in no stated order.
 */
struct bid {
    struct ad_view job; /* the ad lasts to the cycle's end; SubmitterUserPrio etc. are bindings */
    unsigned protocols; /* the enum claim_protocol bits that the job's queue speaks */
    double max_weight;  /* INFINITY for no bound */
    const char *submitter; /* who is never preempted by priority for this job */
    bool rank_only;        /* no preemption by priority */

    void *context;
    /* Has the last word on a placement that is otherwise good, with all of its victims. */
    bool (*allows)(void *context, const struct placement *placement);
    /* Whether the job may use what market_hold() has set aside on this slot. NULL means no. */
    bool (*may_use_held)(void *context, slot_id slot);
    /* Writes RemoteUserPrio etc., which depend only on the slot's incumbent. Returns how many. */
    size_t (*describe_holder)(void *context, const struct market_slot *slot,
                              struct ad_binding bindings[HOLDER_BINDINGS_MAX]);
};

/* Of several that apply, the first. */
enum search_result {
    SEARCH_FOUND,
    SEARCH_TOO_HEAVY, /* a slot matches, but costs more than max_weight */
    SEARCH_HELD,      /* a slot matches, but its room is held */
    SEARCH_REFUSED,   /* a slot matches, but `allows` said no */
    SEARCH_NO_MATCH,
};

/* The best idle slot. After SEARCH_TOO_HEAVY, `best` is the best one without that bound. */
enum search_result market_find(struct market *market, const struct bid *bid,
                               struct placement *best);
/* The best placement that needs evictions. Ask only when market_find() found nothing. */
enum search_result market_find_eviction(struct market *market, const struct bid *bid,
                                        struct placement *best);
/* As market_find(), for one slot. */
enum search_result market_try(struct market *market, const struct bid *bid, slot_id slot,
                              struct placement *placement);
/* Carves or uses up the slot, and takes the victims off offer. */
void market_take(struct market *market, const struct placement *placement);
/*
 * Takes, without asking either side, what an earlier cycle offered and the ads do not show yet.
 * Slots that are gone are passed over.
 */
void market_take_pending(struct market *market, const struct ad *job, slot_id slot,
                         struct slot_list victims);

/* What is left of a slot now, held room included. */
struct amounts market_free(const struct market *market, slot_id slot);
/* The slot as expressions now see it. Borrowed until it is next taken from. */
struct ad_view market_view(const struct market *market, slot_id slot);
/*
 * Whether a partitionable slot would match once enough of its jobs had ended. If so, `placement`
 * is what the job would then take and cost.
 */
bool market_would_accept(struct market *market, const struct bid *bid, slot_id slot,
                         struct placement *placement);
/* Whether the job would accept the slot if that were empty, whatever the slot thinks of the job. */
bool market_would_suit(struct market *market, const struct bid *bid, slot_id slot);
/* Every slot but the dynamic ones, in no order. */
struct slot_list market_whole_slots(const struct market *market);
/* Sets room aside, in addition to what is held already. It may be more than is free yet. */
void market_hold(struct market *market, slot_id slot, const struct amounts *room);
/* Gives held room back, as when the job that it was held for has taken it. */
void market_release(struct market *market, slot_id slot, const struct amounts *room);
/* Takes a slot off offer, as when it is about to drain. */
void market_close(struct market *market, slot_id slot);

/* Why market_find() gave SEARCH_NO_MATCH. Of several that apply, the first. */
enum mismatch {
    MISMATCH_BAD_REQUEST, /* a Request<R> is negative or no number, or all are 0 */
    MISMATCH_FRAGMENTED,  /* slots that would accept it have enough free cores, but none alone */
    MISMATCH_BUSY,        /* slots would accept it if they were free */
    MISMATCH_PROTOCOL,    /* its queue can claim no slot, or none of those that would accept it */
    MISMATCH_REJECTED,    /* no slot would accept it, even if free */
};

/* Cheap enough for every job of a cycle. analysis.h has the long answer. */
enum mismatch market_mismatch(struct market *market, const struct bid *bid);

/* What makes matching slow, as a sentence for the log, or NULL. Borrowed until the next cycle. */
const char *market_complaint(const struct market *market);

/*
 * The job attributes that the slots and the policy may read, and those that matchmaking always
 * does, sorted. pool/shape.h groups jobs by them. A cycle may find more, as where START uses
 * eval(), so ask again after each. Borrowed until the next call.
 */
const strvec *market_job_attributes(struct market *market);
/*
 * Gives equal numbers, each below `count`, only to jobs that are sure to be alike to every slot and
 * in the attributes that `also` names. Where a slot's expressions defeat foresight, none are.
 */
void market_sort_jobs(struct market *market, const strvec *also, const struct ad *const *jobs,
                      size_t count, uint32_t *shapes);

#endif
