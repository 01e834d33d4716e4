/* simulation.h - one scenario under one policy: the real cycle, ledger and node model in virtual time. */
#ifndef ALLOT_SIM_SIMULATION_H
#define ALLOT_SIM_SIMULATION_H

#include "sim/sim_result.h"
#include "sim/scenario.h"

/* Either function may be NULL. */
struct sim_observer {
    void (*progressed)(void *context, double fraction_done);
    void (*matched)(void *context, int64_t elapsed_s, const struct match *match);
    void *context;
};

/* Equal files give equal results. The caller destroys the result, whose `policy` is not set. */
struct sim_result *sim_run(const struct scenario *scenario, const struct sim_observer *observer,
                           struct allot_err *err);

#endif
