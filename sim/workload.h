/* workload.h - where jobs come from: generated streams, and a trace. They submit by timers. */
#ifndef ALLOT_SIM_WORKLOAD_H
#define ALLOT_SIM_WORKLOAD_H

#include "sim/node_plans.h"
#include "sim/sim_queue.h"
#include "submit/admission.h"

/* Borrowed by both sources. Jobs too large for any node are left out, and noted in the result. */
struct workload_setup {
    const struct scenario *scenario;
    const struct config *config;
    struct ad_store *store;
    const struct node_plans *plans;
    struct sim_queue *queue;
    struct admission *admission;
    struct sim_result *result;
    struct virtual_clock *clock;
    uint64_t seed;
};

/* Ends `ad`, and adds it to the queue as the site's JOB_TRANSFORM_* leave it. */
struct job_template *workload_add_template(const struct workload_setup *setup,
                                           struct ad_builder *ad);

struct job_streams;

struct job_streams *job_streams_load(const struct workload_setup *setup, struct allot_err *err);
void job_streams_destroy(struct job_streams *streams); /* accepts NULL */

struct trace;

/* Empty if the scenario names none. A bad line is counted and noted, and is no failure. */
struct trace *trace_load(const struct workload_setup *setup, struct allot_err *err);
void trace_destroy(struct trace *trace); /* accepts NULL */
/* Until its last job would end if none waited. 0 if it is empty. */
double trace_length(const struct trace *trace);
double trace_longest_run(const struct trace *trace);
size_t trace_job_count(const struct trace *trace);
double trace_last_submit(const struct trace *trace);

#endif
