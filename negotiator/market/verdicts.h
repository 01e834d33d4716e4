/*
 * verdicts.h - whether a job and a slot accept each other, from what was found for their like.
 *
 * Both Requirements are split into clauses. A clause has a lens for jobs and one for slots, and is
 * evaluated once for each pair of classes, when first needed, into a bitset. So one attribute that
 * is nearly unique slows only the clause that reads it.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_VERDICTS_H
#define ALLOT_NEGOTIATOR_MARKET_VERDICTS_H

#include "negotiator/market/book.h"
#include "negotiator/market/clause.h"
#include "negotiator/market/lens.h"

/* The clauses of one Requirements. All ads that have the same share one. */
struct family;

/* What a clause can cost a cycle. */
enum burden {
    BURDEN_EVALUATIONS,
    BURDEN_NEW_JOB_CLASSES,
    BURDEN_COUNT,
};

struct verdicts {
    const struct market *market;
    struct lenses *lenses;
    /* Has every job attribute that any answer has depended on. Its classes are the shapes. */
    struct lens *shape_lens;
    /* The enum term_reads bits that refusals have depended on, since the caller zeroed them. */
    unsigned refusal_reads;
    bool refuses_any_job; /* the last refusal read nothing but the slot */
    size_t bytes;

    const struct ad_view *job;
    struct family *job_family;
    struct seat job_seat;
    bool asks_slot_first;

    struct map tests; /* by side and text */
    struct numbering family_numbers;
    VEC(struct family *) families;
    struct name_set followed; /* the job attributes that were split into clauses */
    clausevec clauses;
    wordvec words;
    const struct test *worst[BURDEN_COUNT]; /* each in the cycle that it names */
};

void verdicts_init(struct verdicts *verdicts, const struct market *market, struct lenses *lenses);
void verdicts_free(struct verdicts *verdicts);

/* Borrows the view. Call again whenever it changes. */
void verdicts_set_job(struct verdicts *verdicts, const struct ad_view *job);
/* The same, for a view that differs only in its bindings. */
void verdicts_rebind_job(struct verdicts *verdicts, const struct ad_view *job);

/* The least of a standard resource that the job's Requirements want of any slot, as shown on one.
 */
double verdicts_floor(struct verdicts *verdicts, size_t resource, const struct ad_view *slot);

/* Valid as long as the slot keeps its ad. */
struct family *verdicts_family_of(struct verdicts *verdicts, const struct listing *listing);

/* One way of seeing a slot. */
struct subject {
    const struct listing *listing;
    struct ad_view view;
    struct family *family;
    struct seat *seat;
};

/* Gives what both_accept() would. */
bool verdicts_accept(struct verdicts *verdicts, const struct subject *slot);

/* A quick look that touches neither ad. False says nothing. */
bool verdicts_known_to_refuse(struct verdicts *verdicts, const struct family *family,
                              struct seat seat);

struct culprit {
    const char *clause; /* NULL if the count is 0 */
    size_t count;
};

/* The clause that brought this cycle the most of a burden. */
struct culprit verdicts_worst(const struct verdicts *verdicts, enum burden burden);

#endif
