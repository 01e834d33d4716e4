/* simulation.h - one scenario under one policy: the real manager, collector and node model in
 * virtual time. */
#ifndef ALLOT_SIM_SIMULATION_H
#define ALLOT_SIM_SIMULATION_H

#include "sim/scenario.h"
#include "sim/sim_result.h"

/* Either function may be NULL. */
struct sim_observer {
    void (*progressed)(void *context, double fraction_done);
    /* Also for a job that a schedd starts without a match. */
    void (*matched)(void *context, int64_t elapsed_s, const struct match *match);
    void *context;
};

/*
 * Runs with SIM_SEED plus `repeat`; equal files and seeds give equal results. The caller destroys
 * the result, whose `policy` is not set.
 */
struct sim_result *sim_run(const struct scenario *scenario, uint64_t repeat,
                           const struct sim_observer *observer, struct allot_err *err);

#endif
