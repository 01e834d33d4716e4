/* jobs.h - what the files of allotd's job service share. All of it is the event loop's. */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_JOBS_H
#define ALLOT_ALLOTD_SERVICES_JOBS_JOBS_H

#include "allotd/services/negotiation.h"
#include "queue/queue.h"

struct jobs {
    struct server *server;
    const struct collector *collector;
    struct manager *manager;
    struct queue *queue;
    struct dispatcher *dispatcher;
    struct leases *leases; /* the dispatcher's */
    struct submits *submits;
    struct delivery *delivery;
    struct spool_sweep *spool_sweep;
    struct sweeps *sweeps;
    struct periodic *periodic;
    struct event *trim_timer;
    struct map logged_costs;
    double clock_offset;
    bool is_stopping;
};

/* The time, for the queue, which hears first of any step in the clock. */
int64_t jobs_now(struct jobs *jobs);

/* The collector's ad of that slot, borrowed, or NULL. */
const struct ad *jobs_slot(const struct jobs *jobs, const char *name);
/* Says once for each owner what follows from the cost of these expressions of the job's. */
void jobs_log_cost(struct jobs *jobs, const char *expressions, const char *consequence,
                   const struct ad *job, const struct term *costliest);
/* A batch_done whose context is a call: replies with nothing, or fails it with the cause. */
void answer_when_stored(void *call, const char *failure);

/* The verbs. Their `self` is the struct jobs. */

/* submits.c */
struct submits *submits_create(void);
void submits_destroy(struct submits *submits); /* all links have closed */
void submits_link_closed(void *self, struct link *link);
void handle_submit_begin(void *self, struct call *call);
void handle_submit_jobs(void *self, struct call *call);
void handle_submit_file(void *self, struct call *call);
void handle_submit_commit(void *self, struct call *call);

/* job_queries.c */
void handle_job_query(void *self, struct call *call);
void handle_job_history(void *self, struct call *call);

/* changes.c */
void handle_job_remove(void *self, struct call *call);
void handle_job_hold(void *self, struct call *call);
void handle_job_release(void *self, struct call *call);
void handle_job_edit(void *self, struct call *call);

/* output_fetch.c */
void handle_job_fetch(void *self, struct call *call);

/* reconnect.c */
void handle_claim_list(void *self, struct call *call);
void handle_claim_renew(void *self, struct call *call);

/* reports.c */
void handle_claim_input(void *self, struct call *call);
void handle_claim_update(void *self, struct call *call);
void handle_claim_output(void *self, struct call *call);
void handle_claim_end(void *self, struct call *call);

#endif
