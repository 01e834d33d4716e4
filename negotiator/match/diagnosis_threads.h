/*
 * diagnosis_threads.h - the diagnoses of many jobs, shared among threads.
 *
 * Each thread has an examiner of its own, with its own bitsets for every clause, and keeps it from
 * cycle to cycle. That must learn the slots for itself, so threads pay only where jobs are many.
 *
 * This is work done ahead of need: a job that a thread cannot answer for is left to the search
 * cache. No user pays more than half of what they have left.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_DIAGNOSIS_THREADS_H
#define ALLOT_NEGOTIATOR_MATCH_DIAGNOSIS_THREADS_H

#include "negotiator/match/match_index.h"

struct diagnosis_thread;
struct search_cache;

/* Start from `{ 0 }`. */
typedef VEC(struct diagnosis_thread *) diagnosis_threadvec;

void diagnosis_threads_free(diagnosis_threadvec *threads);

/* How many are worth it for so many jobs. With 1, do without. */
size_t diagnosis_threads_for(const struct match_index *index, size_t jobs);
/* Fills in `is_diagnosed` and what follows it. The cache must have taken in the changes. */
void diagnosis_threads_run(struct search_cache *cache, struct unmatched_job *jobs, size_t count);

#endif
