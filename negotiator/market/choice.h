/*
 * choice.h - the rules by which one slot matches a job and beats another, evaluated in full.
 *
 * Nothing here is cached. A searcher's task is to apply these rules to as few slots as it can.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_CHOICE_H
#define ALLOT_NEGOTIATOR_MARKET_CHOICE_H

#include "negotiator/market/book.h"

/* The highest wins, on each in turn. */
enum rank {
    RANK_THRIFT, /* minus the standard jobs that no longer fit, or minus the weight evicted */
    RANK_PRE_JOB,
    RANK_JOB,
    RANK_POST_JOB,
    RANK_BY_SLOT_RANK, /* 1 for preemption by rank, 0 for any other match */
    RANK_PREEMPTION,
    RANK_COUNT,
};

struct score {
    double ranks[RANK_COUNT]; /* never NAN */
    const char *name;
};

/* Negative if `a` is the better. */
static inline int score_compare(const struct score *a, const struct score *b)
{
    for (size_t i = 0; i < RANK_COUNT; i++) {
        if (a->ranks[i] != b->ranks[i])
            return a->ranks[i] > b->ranks[i] ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

/* A search for the best placement of one bid. */
struct choice {
    struct market *market;
    const struct bid *bid;
    double max_weight; /* counts in place of the bid's */
    enum search_result result;
    struct score score; /* of `best`, once the result is SEARCH_FOUND */
    struct placement *best;
};

static inline bool choice_is_improved_by(const struct choice *choice, const struct score *score)
{
    return choice->result != SEARCH_FOUND || score_compare(score, &choice->score) < 0;
}

/* Sums of fractional weights are not exact, so the bound gives a little. */
static inline double choice_weight_bound(const struct choice *choice)
{
    return choice->max_weight + 1e-9;
}

/* Keeps the placement if it is the best so far, and the bid permits it. */
void choice_weigh(struct choice *choice, const struct placement *placement,
                  const struct score *score, const struct amounts *available);

/* A job as one slot sees it: in Requirements, what the slot would give stands in for a request. */
struct demand {
    struct amounts taken; /* zeros unless the slot is partitionable */
    struct ad_view job;
    struct ad_binding bindings[JOB_BINDINGS_MAX + RESOURCES_MAX];
};

/* False if the slot cannot be carved for such a job, whatever it has free. */
bool demand_on(const struct market *market, const struct listing *listing,
               const struct ad_view *slot, const struct ad_view *job, struct demand *demand);
/* Whether the job's own requests are amounts, as far as that is known without a slot. */
bool requests_are_sound(const struct market *market, const struct ad_view *job);

struct ad_key requirements_key(const struct market *market, const struct listing *listing);
/* Whether both Requirements are true. */
bool both_accept(const struct market *market, const struct listing *listing,
                 const struct ad_view *slot, const struct ad_view *job);

/* Fills in the ranks from RANK_PRE_JOB up to `end` or RANK_POST_JOB, and zeroes the others. */
struct score score_match(const struct market *market, const struct listing *listing,
                         const struct ad_view *slot, const struct ad_view *job, enum rank end);
/* MY is the slot. What is no number is the lowest. */
double rank_by(const struct market *market, const struct expr *rank, const struct ad_view *slot,
               const struct ad_view *job);

static inline bool listing_is_on_offer(const struct listing *listing)
{
    return listing->is_idle && !listing_is_gone(listing);
}

/* Weighs an idle slot that is known to match. `score` may lack its RANK_THRIFT. */
void choice_weigh_idle(struct choice *choice, const struct listing *listing,
                       const struct amounts *taken, struct score score);
/* Weighs the slot if it is idle and matches. */
void choice_try_idle(struct choice *choice, const struct listing *listing);

#endif
