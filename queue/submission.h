/*
 * submission.h - one submit on its way in. Its jobs enter the queue together, once they are all on
 * disk, or not at all. After any failure, the only thing left to do is submission_abandon().
 */
#ifndef ALLOT_QUEUE_SUBMISSION_H
#define ALLOT_QUEUE_SUBMISSION_H

#include "queue/queue.h"
#include "queue/spool.h"

enum {
    SUBMISSION_CLUSTERS_MAX = 10000,
    SUBMISSION_FILES_MAX = 1000000,
};

/* Who submits, as the daemon has established it. The texts are copied. */
struct submit_origin {
    const char *owner;
    const char *account; /* see job_account(); may be NULL */
    const char *address;
    const char *token; /* of two submits with the same, the second fails to commit; may be NULL */
};

struct submission;

/* The first cluster of the submit that was committed with this owner and token, or 0. */
int32_t submission_find(struct queue *queue, const struct submit_origin *submitter);

/* Sets aside consecutive ids for so many clusters. */
struct submission *submission_begin(struct queue *queue, const struct submit_origin *submitter,
                                    int64_t clusters, int64_t now, struct allot_err *err);
void submission_abandon(struct submission *submission); /* accepts NULL */
int32_t submission_first_cluster(const struct submission *submission);

/*
 * An ad with a ClusterId begins the next cluster. Any other is that cluster's next job, and holds
 * what differs from it. Attributes that are the queue's to set are left out.
 */
int submission_add_ad(struct submission *submission, const struct ad *ad, struct allot_err *err);
size_t submission_job_count(const struct submission *submission);
/* The reasons of the SUBMIT_REQUIREMENTs that only warn. */
const strvec *submission_warnings(const struct submission *submission);

/* A piece of a cluster's input, named by its absolute path on the submitter's machine. */
int submission_add_piece(struct submission *submission, int64_t cluster,
                         const struct file_piece *piece, struct allot_err *err);
/* Whether so much input has gathered in memory that it is time for submission_flush(). */
bool submission_is_heavy(struct submission *submission);
/* Until `done` is called, nothing may be done with the submission but to abandon it. */
void submission_flush(struct submission *submission, batch_done *done, void *context);

/* Whether it is whole: it has a cluster, each cluster has a job, and the journal can take it. */
int submission_check(const struct submission *submission, struct allot_err *err);
/* Ends a whole submission. When `done` hears of success, the jobs are in the queue. */
void submission_commit(struct submission *submission, batch_done *done, void *context);

#endif
