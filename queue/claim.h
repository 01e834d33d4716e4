/* claim.h - one attempt to run a job, from its match to its end. Talking to the node is not here.
 */
#ifndef ALLOT_QUEUE_CLAIM_H
#define ALLOT_QUEUE_CLAIM_H

#include "pool/decision.h"
#include "queue/queue.h"
#include "queue/spool.h"

enum {
    CLAIM_NAME_LEN = 16
};

struct claim {
    char name[CLAIM_NAME_LEN + 1];
    char *node;
    /* After a restart it has only the slot's name, the submitter, limits, weight and cores. */
    struct match *match;
    int64_t lease_s; /* as its node is told, whatever becomes of the job's ad and the knob */
    bool has_started;
    bool is_known_to_run; /* its node has said so, and is still connected */
    double wall_s;        /* how long it had run when that last changed, or was said again */
    int64_t wall_at;      /* and when that was, less the steps of the clock */
    int64_t input_bytes;  /* sent to the node */
    struct upload output;
};

/* For a job that is waiting. Copies the match. With no `name`, the claim gets a new one. */
void job_claim(struct queue *queue, struct job *job, const struct match *match, const char *node,
               const char *name);

/* How long the job is known to have run. */
double claim_wall_s(const struct queue *queue, const struct claim *claim, int64_t now);
/* The job has ended, or its node is away: that time stands still until the next update. */
void claim_stop_clock(const struct queue *queue, struct claim *claim, int64_t now);

/* What a node tells of a claim. All is borrowed. */
struct claim_report {
    const char *slot;       /* NULL if the job has not started */
    double wall_s;          /* how long it has run, by the node's steady clock */
    const struct ad *usage; /* may be NULL */

    /* Only for an end. */
    enum claim_outcome {
        CLAIM_EVICTED, /* also one that was refused, lost or never offered */
        CLAIM_EXITED,
        CLAIM_HELD,
    } outcome;
    int64_t ended_at; /* by our own clock; 0 for now */
    bool by_signal;
    int64_t exit_status;        /* the code, or the signal */
    struct hold_reason reason;  /* only the text for an eviction */
    bool is_delivered;          /* the spool need not keep the output */
    const char *delivery_error; /* NULL unless delivery was tried and failed */
};

/* Notes the job's start and its usage. True if that left something to commit. */
bool claim_update(struct queue *queue, struct job *job, const struct claim_report *report,
                  int64_t now);
/* Appends a piece of the job's input to `out`. */
int claim_read_input(struct queue *queue, struct job *job, int64_t file, int64_t offset,
                     struct buf *out, struct allot_err *err);
/* Unless it fails at once, `done` hears whether the piece is on disk. */
int claim_add_output(struct queue *queue, struct job *job, const struct file_piece *piece,
                     batch_done *done, void *context, struct allot_err *err);
/* Frees the claim. The job waits again, is held, or leaves the queue; its new status is returned.
 */
enum job_status claim_end(struct queue *queue, struct job *job, const struct claim_report *report,
                          int64_t now);

#endif
