/*
 * cycle.h - one round of matchmaking.
 *
 * A cycle reads no clock, knob, file or socket, and changes no ad, store or reference count, so it
 * may run on any thread. Equal inputs and equal memory give equal decisions.
 */
#ifndef ALLOT_NEGOTIATOR_CYCLE_H
#define ALLOT_NEGOTIATOR_CYCLE_H

#include "negotiator/explain/question.h"
#include "negotiator/policy.h"
#include "pool/accounts.h"
#include "pool/decision.h"
#include "pool/request.h"

/* All of it is borrowed, and must stand still until the cycle ends. */
struct cycle_input {
    const struct snapshot *snapshot; /* cheapest if the memory saw the one before */
    const struct request *requests;  /* without the jobs that have an offer */
    size_t request_count;
    const struct offer *offers; /* matches that the snapshot does not show yet */
    size_t offer_count;
    const struct accounts *accounts; /* NULL if everybody is new */
    int64_t now;
    uint64_t seed;             /* for random() in expressions */
    bool count_unused;         /* fill in `unused_cores`, at the cost of a look at each free slot */
    double (*stopwatch)(void); /* such as clock_steady; only for `phase_seconds`; may be NULL */
    struct question *const *questions; /* the one thing that a cycle writes to: it answers them */
    size_t question_count;
    bool plans_reuse; /* fill in `reuse_stops`, at the cost of a look at each claim */
};

/*
 * What is carried from cycle to cycle: caches, smoothed demand, reserved room, the defrag budget.
 * It belongs to one thread at a time, follows one slot table, and holds no reference to any ad.
 */
struct cycle_memory;
struct match_index;

/* Borrows the policy, until it is replaced or the memory destroyed. */
struct cycle_memory *cycle_memory_create(const struct policy *policy);
void cycle_memory_destroy(struct cycle_memory *memory); /* accepts NULL */
/* Between cycles. Drops the caches, and keeps what the multicore policies have learnt. */
void cycle_memory_set_policy(struct cycle_memory *memory, const struct policy *policy);

/*
 * For match_index_significant_attributes(), match_index_complaint() and the like, between cycles. A
 * cycle may replace the match index with a new one.
 */
struct match_index *cycle_memory_match_index(struct cycle_memory *memory);
/* Calls `prepare` on each match index that the memory makes, before the match index sees a slot. */
void cycle_memory_on_new_match_index(struct cycle_memory *memory,
                                     void (*prepare)(struct match_index *));
/* Takes in the slots, as a cycle does first, so that the next function knows what they read. */
void cycle_memory_follow(struct cycle_memory *memory, const struct snapshot *snapshot, int64_t now);
/* Every job attribute that a cycle may read, sorted, for pool/autocluster.h. The caller frees them.
 */
strvec cycle_job_attributes(struct cycle_memory *memory);

/* Cannot fail: what is bad is set aside with a reason. The caller destroys the decision. */
struct decision *cycle_run(struct cycle_memory *memory, const struct cycle_input *input);

#endif
