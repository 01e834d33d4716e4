/* work.h - where jobs come from: generated streams, and a trace. Times are from the run's start. */
#ifndef ALLOT_SIM_WORK_H
#define ALLOT_SIM_WORK_H

#include "sim/backlog.h"
#include "sim/inventory.h"
#include "submit/admission.h"

/* Borrowed by both sources. Jobs too large for any node are left out, and noted in the result. */
struct work_setting {
    const struct scenario *scenario;
    const struct config *config;
    struct ad_store *store;
    const struct inventory *inventory;
    struct backlog *backlog;
    struct admission *admission;
    struct sim_result *result;
};

/* Ends `ad`, and adds it to the backlog as the site's JOB_TRANSFORM_* leave it. */
struct job_kind *work_add_kind(const struct work_setting *setting, struct ad_builder *ad);

struct streams;

struct streams *streams_load(const struct work_setting *setting, struct allot_err *err);
void streams_destroy(struct streams *streams); /* accepts NULL */
/* Submits what has come due. */
void streams_advance(struct streams *streams, int64_t elapsed_s);

struct trace;

/* Empty if the scenario names none. A bad line is counted and noted, and is no failure. */
struct trace *trace_load(const struct work_setting *setting, struct allot_err *err);
void trace_destroy(struct trace *trace); /* accepts NULL */
void trace_advance(struct trace *trace, int64_t elapsed_s);
/* Until its last job would end if none waited. 0 if it is empty. */
int64_t trace_length(const struct trace *trace);

#endif
