/*
 * job_memo.h - whether what was found for an autocluster still holds, judged by the few slots that
 * have changed since. This is what keeps a cycle cheap while thousands of autoclusters wait.
 *
 * Say that no idle slot matched some jobs, which take 4 cores, and that `a` would accept them if it
 * were free. Then a job ends on `b`, which now has 1 core free. That is too little, so still no
 * slot matches; and `a` has not changed, so the reason is the same. No expression is evaluated.
 *
 * Nothing is noted that has depended on the clock, on random() or on a binding of the job, such as
 * SubmitterUserPrio; nor in an index's first cycle, which may well be its last.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_JOB_MEMO_H
#define ALLOT_NEGOTIATOR_MATCH_JOB_MEMO_H

#include "negotiator/match/examiner.h"

enum {
    CHANGES_LOGGED = 1024,
    CHANGED_SLOTS_MAX = 64, /* with more, a search is as quick */
};

/* A slot that has changed, as it is now. */
struct changed_slot {
    slot_id slot;
    unsigned offered_by; /* its protocol while it is on offer, else 0 */
    float free[STANDARD_RESOURCES];
    uint64_t consumption_bit;
    uint32_t profile; /* 0 unless it is a whole slot */
    bool has_new_profile;
};

struct profiled_slot {
    uint32_t profile;
    uint32_t since; /* the change of the pool that gave it */
};

/* The search cache's side of all memos. Start from `{ 0 }`. */
struct memo_context {
    uint32_t epoch; /* memos of another are void; 0 until the first */
    uint64_t epoch_cycle;
    uint64_t basis;                     /* of the profiles */
    VEC(struct profiled_slot) profiled; /* by slot id */
    uint64_t profiled_at;               /* they are current up to this change */
    slot_id log[CHANGES_LOGGED];        /* by the number of the change, in a ring */

    /* The slots that changed between these two changes. */
    uint64_t listed_from, listed_to;
    struct changed_slot changed[CHANGED_SLOTS_MAX];
    size_t changed_count; /* above the maximum if they are too many */
};

struct search_cache;

/* False says nothing. */
bool memo_finds_no_idle_slot(struct search_cache *cache, const struct job_query *query);
/* Whether the slot would refuse the job if it were free. False says nothing. */
bool memo_knows_refusal(struct search_cache *cache, const struct job_query *query, slot_id slot);
void memo_note_refusal(struct search_cache *cache, const struct job_query *query, slot_id slot);

enum memo_standing {
    MEMO_IS_VOID,
    MEMO_NEEDS_RECOUNT, /* slots would take the job, but their free cores must be counted again */
    MEMO_STANDS,
};

/* False if the next function is sure to give MEMO_IS_VOID. */
bool memo_may_have_diagnosis(struct search_cache *cache, struct job_memo *memo);
/* Of the memo's diagnosis. `free_cores` is what partitionable slots have free in all. */
enum memo_standing memo_check_diagnosis(struct search_cache *cache, const struct job_query *query,
                                        double free_cores);
/* For that recount. */
enum acceptance memo_acceptance(struct search_cache *cache, const struct job_query *query,
                                slot_id slot);

/* For findings about the examiner's job that read neither the clock nor anything unrepeatable. */
void memo_note_no_idle_slot(struct search_cache *cache, const struct job_query *query);
void memo_note_diagnosis(struct search_cache *cache, const struct job_query *query,
                         struct diagnosis diagnosis, double cores);

#endif
