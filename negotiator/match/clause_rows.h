/*
 * clause_rows.h - clauses evaluated for many jobs on the same few slots, shared among threads.
 *
 * This is work done ahead of need, so it may stop anywhere. A row stops at the first result that is
 * costly or that a cache could not keep, and no user pays more than half of what they have left.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_CLAUSE_ROWS_H
#define ALLOT_NEGOTIATOR_MATCH_CLAUSE_ROWS_H

#include "negotiator/match/classifier.h"
#include "negotiator/match/slot_record.h"

enum {
    ROW_SLOTS_MAX = 64
};

struct clause_row {
    const struct term *term;
    bool is_of_job;
    struct ad_view job;
    /* A result that read anything else is not kept. */
    const struct name_set *job_names;
    const struct name_set *slot_names;

    /* What was found, for the first so many slots. */
    size_t count;
    uint64_t holds; /* a bit for each */
    bool reads_clock;
    int64_t steps_left; /* of those that the job's account advanced */
};

/* Neither the results nor the charges depend on the number of threads. */
void clause_rows_evaluate(const struct match_index *index, struct clause_row *rows, size_t count,
                          const struct ad_view *slots, size_t slot_count);

#endif
