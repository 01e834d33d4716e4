/* why_service.h - explanations from the live pool. Each runs a cycle, and is that cycle's own. */
#ifndef ALLOT_ALLOTD_SERVICES_WHY_SERVICE_H
#define ALLOT_ALLOTD_SERVICES_WHY_SERVICE_H

#include "pool/job_id.h"

struct explainer; /* server_service(server, &why_service) */

/*
 * Has `failure` or the other two, all borrowed. Called once: now, or before any service stops.
 * `is_busy` if the same question may be answered later.
 */
typedef void why_receiver(void *context, const char *text, const char *json, const char *failure,
                          bool is_busy);

/* `kind` is "job", "group", "machine", "submitter", or NULL for whichever has that name. */
void why_ask(struct explainer *explainer, const char *kind, const char *subject,
             why_receiver *receive, void *context);

/* A job in a queue that is not allotd's own. */
struct remote_job {
    char *name; /* QUEUE#CLUSTER.PROC */
    enum job_status status;
    bool is_ambiguous;  /* another queue has a job of that id */
    const char *detail; /* where it runs, why it is held, or the other names; may be "" */
    char *listed_as;    /* for struct question; NULL unless cycles see it as waiting */
};

/* Borrows the job, which is NULL if there is none. */
typedef void remote_job_receiver(void *context, const struct remote_job *job);

struct remote_queues {
    /* Calls `receive` once, now or later. */
    void (*find_job)(void *self, const char *subject, remote_job_receiver *receive, void *context);
    /* A sentence to end every answer with, or NULL. The caller frees it. */
    char *(*warning)(void *self);
};

/* NULL withdraws them as allotd stops, and fails the questions that they then answer. */
void why_set_remote_queues(struct explainer *explainer, const struct remote_queues *queues,
                           void *self);

#endif
