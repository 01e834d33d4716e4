/*
 * choice.h - the rules by which one slot matches a job and beats another, evaluated in full.
 *
 * Nothing here is cached. A searcher's task is to apply these rules to as few slots as it can.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_CHOICE_H
#define ALLOT_NEGOTIATOR_MATCH_CHOICE_H

#include "negotiator/match/slot_record.h"

/* The highest wins, on each in turn. */
enum rank {
    RANK_WASTE_AVOIDED, /* minus the standard jobs that no longer fit, or minus the weight evicted
                         */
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

/* A search for the best placement of one query. */
struct choice {
    struct match_index *index;
    const struct job_query *query;
    double max_weight; /* counts in place of the query's */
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

/* Whether the query permits it. If not, that is all that choice_weigh() would note. */
bool choice_permits(struct choice *choice, const struct placement *placement,
                    const struct amounts *available);
/* Keeps the placement if it is the best so far, and the query permits it. */
void choice_weigh(struct choice *choice, const struct placement *placement,
                  const struct score *score, const struct amounts *available);

/* A job as one slot sees it: in Requirements, what the slot would give stands in for a request. */
struct slot_demand {
    struct amounts taken; /* zeros unless the slot is partitionable */
    struct ad_view job;
    struct ad_binding bindings[JOB_BINDINGS_MAX + RESOURCES_MAX];
};

/* False if the slot cannot be carved for such a job, whatever it has free. */
bool demand_on(const struct match_index *index, const struct slot_record *record,
               const struct ad_view *slot, const struct ad_view *job, struct slot_demand *demand);
/* Whether the job's own requests are amounts, as far as that is known without a slot. */
bool requests_are_sound(const struct match_index *index, const struct ad_view *job);

struct ad_key requirements_key(const struct match_index *index, const struct slot_record *record);
/* Whether both Requirements are true. */
bool both_accept(const struct match_index *index, const struct slot_record *record,
                 const struct ad_view *slot, const struct ad_view *job);

/* Fills in the ranks from RANK_PRE_JOB up to `end` or RANK_POST_JOB, and zeroes the others. */
struct score score_match(const struct match_index *index, const struct slot_record *record,
                         const struct ad_view *slot, const struct ad_view *job, enum rank end);
/* MY is the slot. What is no number is the lowest. */
double rank_by(const struct match_index *index, const struct expr *rank, const struct ad_view *slot,
               const struct ad_view *job);

static inline bool record_is_on_offer(const struct slot_record *record)
{
    return record->is_idle && !record_is_gone(record);
}

/* Weighs an idle slot that is known to match. `score` may lack its RANK_WASTE_AVOIDED. */
void choice_weigh_idle(struct choice *choice, const struct slot_record *record,
                       const struct amounts *taken, struct score score);
/* Weighs the slot if it is idle and matches. */
void choice_try_idle(struct choice *choice, const struct slot_record *record);

#endif
