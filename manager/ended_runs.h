/* ended_runs.h - jobs that have left their slots, kept until no cycle reads the learned run times.
 */
#ifndef ALLOT_MANAGER_ENDED_RUNS_H
#define ALLOT_MANAGER_ENDED_RUNS_H

#include "collector/collector.h"
#include "pool/decision.h"
#include "pool/run_times.h"

/* Start from `{ 0 }`. */
struct ended_runs {
    VEC(struct ended_run) runs;
};

void ended_runs_free(struct ended_runs *ended);

/* For a queue that knows how long its job ran. */
void ended_runs_add(struct ended_runs *ended, const struct match *match, const struct ad *job,
                    double run_s);
/* A schedd tells of no end, but its job has ended when a startd's slot no longer shows it. */
void ended_runs_note_slot(struct ended_runs *ended, const struct ad_change *change);
/* Empties the list into the table. A job that no other has followed is taken to have ended now. */
void ended_runs_teach(struct ended_runs *ended, struct run_time_table *table, int64_t now);

#endif
