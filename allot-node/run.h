/*
 * run.h - one claim as the agent carries it out: input in, the job's processes, output and the end
 * back to allotd. docs/protocol-jobs.md has the rules. Whoever calls in here from the event loop
 * calls agent_settle() afterwards.
 */
#ifndef ALLOT_ALLOT_NODE_RUN_H
#define ALLOT_ALLOT_NODE_RUN_H

#include "allot-node/agent.h"
#include "node/linux/shepherd.h"
#include "pool/hold_code.h"

#define LEASE_RAN_OUT "its lease ran out while the node could not reach allotd"

enum {
    RETRY_PAUSE_S = 5
};

enum run_stage {
    RUN_WAITING, /* for the model's word */
    RUN_FETCHING,
    RUN_RUNNING,
    RUN_ENDED, /* the slot is free, and `ending` is to be reported */
};

struct run {
    struct agent *agent;
    const struct ad *offer; /* its fields */
    const char *id;         /* both in `offer` */
    const char *job_id;
    const struct ad *job;     /* NULL for a run that an earlier agent ended */
    struct node_claim *claim; /* NULL once it has ended */
    enum run_stage stage;
    char *dir;
    struct local_account account; /* whose rights its job has, once it has a folder */
    char *stop_reason; /* what to report if it is evicted, where the model does not know */
    bool is_forgotten; /* allotd has no use for it */
    struct event *lease_timer;

    advec files; /* its input until it ends, and then its output */
    size_t file_at;
    int64_t offset;
    bool is_awaiting; /* an answer from allotd, so it cannot be freed */
    enum run_stage asked_in;
    struct event *retry_timer;
    int64_t input_mtime; /* given to every input file, to tell which the job has changed */

    struct event *shepherd; /* on its socket, whose closing kills the job */
    int64_t started_at;     /* 0 if it has not */
    double launched_at;     /* by the steady clock */
    struct meter_reading usage;
    const struct ad *of_match; /* MATCH_* and MachineAttr* for the job's ad, once it is launched */

    const struct ad *ending;       /* the fields of claim-end */
    const struct ad *measurements; /* and its body */
};

/* run.c */
/* If so, it is safe as the name of a folder and a cgroup. */
bool is_claim_name(const char *name);
/* Adds it to the agent's. NULL if the fields name no claim, or one that is known. */
struct run *run_create(struct agent *agent, const struct ad *fields, struct allot_err *err);
/* Leaves its folder. Accepts NULL. */
void run_free(struct run *run);
/* By the ad's Claim. NULL if there is none. */
struct run *run_find(struct agent *agent, const struct ad *ad);
void run_obey(struct run *run, enum action_kind action);
void run_stop(struct run *run, const char *reason, bool at_once);
/* These two may free the run. The second takes its next step, if it can take one now. */
void run_forget(struct run *run);
void run_proceed(struct run *run);

/* Fields with the run's Claim. */
struct ad_builder *run_fields(const struct run *run);
/* The reply goes to input_received() or output_acknowledged(). A failure is tried again. */
void run_request(struct run *run, const char *verb, struct payload payload);
void run_add_to_list(const struct run *run, struct buf *body);
/* allotd has confirmed the claim on a new connection. */
void run_resume(struct run *run);

/* lease.c */
/* The connection has been lost. */
void run_start_lease(struct run *run);
/* By the steady clock: when the job must be gone, unless allotd is heard from before. */
double run_deadline(const struct run *run);

/* input_transfer.c */
/* Reads the body of an offer. */
int input_accept(struct run *run, struct span body, struct allot_err *err);
/* Returns true if all is there. Otherwise it has asked for more, must wait, or has ended the run.
 */
bool input_fetch(struct run *run);
void input_received(struct run *run, struct span bytes);

/* job_process.c */
void job_launch(struct run *run);
void job_signal(struct run *run, bool kills);
void job_pin(struct run *run);
/* What has been measured, for the caller to release. */
const struct ad *job_measurements(const struct run *run);
void run_send_update(struct run *run);

/* ending.c: each of the first four frees the slot, and records what to report */
void run_end_reported(struct run *run, const struct shepherd_report *report);
void run_end_held(struct run *run, enum hold_code code, int subcode, const char *reason);
void run_end_evicted(struct run *run, const char *reason);
void run_end_by_node_fault(struct run *run, const char *fault);
/* For `ended` in a shepherd's task. */
void run_record_in_shepherd(void *context, const struct shepherd_report *report);
/* Output that was listed can no longer be read. */
void run_lose_output(struct run *run, int error_number, const char *reason);

/* end_record.c: of `ending`, `measurements` and `files` */
int end_record_write(const struct run *run, struct allot_err *err);
/* False if there is none. */
bool end_record_read(struct run *run);
/* Takes up the runs that ended under an earlier agent, and clears away what is left of others. */
void runs_recover(struct agent *agent);
void run_remove_folder(const struct run *run);

/* fault_pause.c */
void fault_note(const struct run *run, const char *fault);
/* Fails while the node takes no job of this submitter. */
int fault_check(const struct agent *agent, const char *submitter, struct allot_err *err);

/* output_transfer.c */
/* Makes `files` the job's output: its streams, and with `all` its files too. Sets errno. */
int output_list(struct run *run, bool all, struct allot_err *err);
/* Sends the next piece of output, or after the last one the end. */
void output_send(struct run *run);
void output_acknowledged(struct run *run);

#endif
