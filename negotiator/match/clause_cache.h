/*
 * clause_cache.h - whether a job and a slot accept each other, from what was found for their like.
 *
 * Both Requirements are split into clauses. A clause has a classifier for jobs and one for slots,
 * and is evaluated once for each pair of classes, when first needed, into a bitset. So one
 * attribute that is nearly unique slows only the clause that reads it.
 *
 * The first clause that refuses very often, and parts the slots into some tens of classes as their
 * site does, becomes the filter. Each of its classes is a bit, so that a search can pass over all
 * the slots that it is known to refuse without looking at them. Its bitsets are filled ahead of
 * need.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_CLAUSE_CACHE_H
#define ALLOT_NEGOTIATOR_MATCH_CLAUSE_CACHE_H

#include "negotiator/match/classifier.h"
#include "negotiator/match/clause.h"
#include "negotiator/match/slot_record.h"

/* The clauses of one Requirements. All ads that have the same share one. */
struct clause_set;

/* What a clause can cost a cycle. */
enum clause_cost {
    COST_EVALUATIONS,
    COST_NEW_JOB_CLASSES,
    COST_COUNT,
};

/* What is kept of a job's ad, as the same job comes back for many turns. */
struct known_job {
    struct class_handle handle;
    struct clause_set *clause_set; /* NULL until it is needed */
};

struct clause_cache {
    const struct match_index *index;
    struct classifiers job_classifiers;
    struct classifiers slot_classifiers;
    /* Has every job attribute that any answer has depended on. Its classes are the autoclusters. */
    struct classifier *autoclusters;
    /* The enum term_reads bits that refusals have depended on, since the caller zeroed them. */
    unsigned refusal_reads;
    unsigned other_reads; /* the same for acceptances, and for demands that vary */
    /* Has every slot attribute that any clause has read. */
    struct classifier *slot_reads;
    const struct name_set *refusal_names; /* what the last refusal read of the slot; may be NULL */
    bool refuses_any_job;                 /* the last refusal read nothing but the slot */
    bool is_full;                         /* its classifiers have had no room for a name */
    size_t bytes;
    struct clause_entry *filter; /* NULL until there is one */
    struct classifier *filter_classifier;

    const struct ad_view *job;
    struct known_job *known_job;    /* of that */
    struct class_handle job_handle; /* of that view */
    bool asks_slot_first;

    struct numbering job_numbers; /* of the ads' serials */
    VEC(struct known_job) known_jobs;
    struct map entries; /* by side and text */
    struct numbering clause_set_numbers;
    VEC(struct clause_set *) clause_sets;
    struct name_set followed; /* the job attributes that were split into clauses */
    clausevec clauses;
    wordvec words;
    const struct clause_entry *worst[COST_COUNT]; /* each in the cycle that it names */
};

void clause_cache_init(struct clause_cache *clause_cache, const struct match_index *index);
void clause_cache_free(struct clause_cache *clause_cache);
size_t clause_cache_bytes(const struct clause_cache *clause_cache);

/* Borrows the view. Call again whenever it changes. */
void clause_cache_set_job(struct clause_cache *clause_cache, const struct ad_view *job);
/* The same, for a view that differs only in its bindings. */
void clause_cache_rebind_job(struct clause_cache *clause_cache, const struct ad_view *job);

/* As if it had read these itself. False, with nothing done, if they would be too many. */
bool clause_cache_learn_reads(struct clause_cache *clause_cache, const struct name_set *of_jobs,
                              const struct name_set *of_slots);

/* The least of a standard resource that the job's Requirements want of any slot. */
double clause_cache_floor(struct clause_cache *clause_cache, size_t resource,
                          const struct ad_view *slot);

/* Valid as long as the slot keeps its ad. */
struct clause_set *clause_cache_clause_set_of(struct clause_cache *clause_cache,
                                              const struct slot_record *record);

/* One way of seeing a slot. */
struct slot_subject {
    const struct slot_record *record;
    struct ad_view view;
    struct clause_set *clause_set;
    struct class_handles handles;
};

/* Gives what both_accept() would. */
bool clause_cache_accept(struct clause_cache *clause_cache, const struct slot_subject *slot);

/* A quick look that touches neither ad. False says nothing. */
bool clause_cache_known_to_refuse(struct clause_cache *clause_cache,
                                  const struct clause_set *clause_set,
                                  struct class_handles handles);

enum {
    FILTER_BITS = 63
};

/* The bit of the slots that the filter says nothing of. */
#define UNFILTERED ((uint64_t)1 << 62)

/* One bit, which stays the same as long as the slot keeps its ad. There must be a filter. */
uint64_t clause_cache_filter_bit(struct clause_cache *clause_cache,
                                 const struct slot_subject *slot);
/* The bits of the slots that are known to refuse the job. */
uint64_t clause_cache_filtered_out(struct clause_cache *clause_cache);
/*
 * Evaluates the filter on threads for the jobs that wait, or for as many as take about so many
 * bytes. Each of the samples, of which there is at least one, has a filter bit of its own.
 * Afterwards no job is set.
 */
void clause_cache_fill_filter(struct clause_cache *clause_cache, const struct slot_subject *samples,
                              size_t count, size_t bytes_allowed);

struct costly_clause {
    const char *clause; /* NULL if the count is 0 */
    size_t count;
};

/* The clause that brought this cycle the most of a cost. */
struct costly_clause clause_cache_worst(const struct clause_cache *clause_cache,
                                        enum clause_cost cost);

#endif
