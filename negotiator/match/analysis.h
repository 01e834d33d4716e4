/* analysis.h - why a job matches what it does, clause by clause. It visits every slot. */
#ifndef ALLOT_NEGOTIATOR_MATCH_ANALYSIS_H
#define ALLOT_NEGOTIATOR_MATCH_ANALYSIS_H

#include "base/map.h"
#include "negotiator/match/match_index.h"

enum clause_origin {
    CLAUSE_OF_JOB,       /* a part of the job's Requirements */
    CLAUSE_OF_SLOT,      /* a part of some slots' Requirements or START */
    CLAUSE_OF_RESOURCES, /* a request is more than the slot has in all */
    CLAUSE_OF_PROTOCOL,  /* the job's queue cannot claim the slot */
    CLAUSE_OF_STATE,     /* the slot is disconnected or draining */
};

struct clause_finding {
    enum clause_origin origin;
    char *attribute;      /* where the clause is written, such as "START" */
    char *text;           /* the clause */
    char *resource;       /* "memory", "GPUs" and so on, if it asks for enough of one; or NULL */
    size_t rejects;       /* slots for which it is not true */
    size_t rejects_alone; /* those of them that nothing else rules out */
    char *suggestion;     /* such as "RequestMemory = 4096 would match 12 slots", or NULL */
};

/* Counts static and partitionable slots, each as if none of its jobs were running. */
struct match_analysis {
    size_t slots;
    size_t accepting;                   /* slots that no clause rules out */
    bool reads_clock;                   /* a clause that rules out a slot does */
    size_t available;                   /* slots that match as they are now */
    VEC(struct clause_finding) clauses; /* those that reject any slot, the most first */
};

/* Both are for use during a cycle. Of a query, they read the job and the protocols. */
struct match_analysis match_index_analyse(struct match_index *index, const struct job_query *query);
/* The same for one slot as it is now, with only what is free. */
struct match_analysis match_index_analyse_slot(struct match_index *index,
                                               const struct job_query *query, slot_id slot);
void match_analysis_free(struct match_analysis *analysis);

/*
 * For what match_index_would_accept() gave. Adds as keys what keeps the job off that slot as it is
 * now: the resources that are short, or else such as "START".
 */
void match_index_name_obstacles(struct match_index *index, const struct job_query *query,
                                const struct placement *placement, struct map *obstacles);

#endif
