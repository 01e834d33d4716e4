/*
 * ending.c - how a run has ended, and whose doing that was. A job is held only for a fault of its
 * own. For one of the node's it goes back to the queue.
 */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/wait.h>

#include "allot-node/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "node/linux/scratch.h"
#include "pool/attr_names.h"

/* A job that has used this much of its own disk has itself to blame for a full one. */
static const double DISK_USED_UP = 0.9;

static void set_outcome(struct ad_builder *ending, const char *outcome, const char *reason)
{
    ad_set_string(ending, ATTR_OUTCOME, outcome);
    ad_set_string(ending, ATTR_REASON, reason);
}

/* These five set the outcome, and make `files` the output that goes with it. */

static void set_evicted(struct run *run, struct ad_builder *ending, const char *reason)
{
    set_outcome(ending, "Evicted", run->stop_reason != NULL ? run->stop_reason : reason);
    advec_free(&run->files);
}

static void set_node_fault(struct run *run, struct ad_builder *ending, const char *fault)
{
    char *reason = xasprintf("a fault on %s: %s", run->agent->name, fault);

    set_outcome(ending, "Evicted", reason);
    ad_set_bool(ending, ATTR_NODE_FAULT, true);
    advec_free(&run->files);
    free(reason);
}

static void set_held(struct run *run, struct ad_builder *ending, enum hold_code code, int subcode,
                     const char *fault)
{
    char *reason = xasprintf("On %s: %s", run->agent->name, fault);

    set_outcome(ending, "Held", reason);
    ad_set_int(ending, ATTR_HOLD_REASON_CODE, code);
    ad_set_int(ending, ATTR_HOLD_REASON_SUB_CODE, subcode);
    if (run->stage != RUN_RUNNING || run->started_at == 0 || output_list(run, false, NULL) < 0)
        advec_free(&run->files);
    free(reason);
}

static void set_exited(struct run *run, struct ad_builder *ending, int wait_status)
{
    struct allot_err err;

    if (output_list(run, true, &err) == 0) {
        ad_set_string(ending, ATTR_OUTCOME, "Exited");
        if (WIFSIGNALED(wait_status))
            ad_set_int(ending, ATTR_EXIT_SIGNAL, WTERMSIG(wait_status));
        else
            ad_set_int(ending, ATTR_EXIT_CODE, WEXITSTATUS(wait_status));
    } else if (is_machine_error(errno)) {
        set_node_fault(run, ending, err.text);
    } else {
        set_held(run, ending, HOLD_OUTPUT_FAILED, errno, err.text);
    }
}

static void set_reported(struct run *run, struct ad_builder *ending,
                         const struct shepherd_report *report)
{
    static const char FULL[] = "the job failed, and the scratch disk is full";
    const struct node_claim *claim = run->claim;
    enum stop_cause cause = report->was_stopped ? claim->stop_cause : STOP_NONE;
    struct allot_err why;

    if (report->usage.out_of_memory || cause == STOP_OVER_MEMORY) {
        err_set(&why, "the job went over its memory of %.0f MB; raise request_memory",
                claim->amounts.of[RESOURCE_MEMORY]);
        set_held(run, ending, HOLD_OVER_REQUEST, HOLD_SUBCODE_MEMORY, why.text);
    } else if (cause == STOP_OVER_DISK) {
        err_set(&why, "the job went over its disk of %.0f KB, with %.0f KB; raise request_disk",
                claim->amounts.of[RESOURCE_DISK], claim->usage.disk_kb);
        set_held(run, ending, HOLD_OVER_REQUEST, HOLD_SUBCODE_DISK, why.text);
    } else if (cause != STOP_NONE) {
        set_evicted(run, ending, stop_cause_text(cause));
    } else if (report->was_stopped) {
        set_evicted(run, ending, report->is_overdue ? LEASE_RAN_OUT : "allot-node has died");
    } else if (report->wait_status == 0 || scratch_free_kb(run->dir) >= DISK_FULL_BELOW_KB) {
        set_exited(run, ending, report->wait_status);
    } else if (report->usage.disk_kb >= DISK_USED_UP * claim->amounts.of[RESOURCE_DISK]) {
        set_held(run, ending, HOLD_OUTPUT_FAILED, ENOSPC, FULL);
    } else {
        set_node_fault(run, ending, FULL);
    }
}

/* Completes what is to be reported. */
static void describe(struct run *run, struct ad_builder *ending)
{
    ad_set_int(ending, ATTR_END_DATE, clock_epoch());
    ad_set_real(ending, ATTR_WALL_SECONDS, run->usage.wall_seconds);
    if (run->started_at != 0) {
        ad_set_string(ending, ATTR_SLOT, run->claim->slot_name);
        ad_set_int(ending, ATTR_START_DATE, run->started_at);
        run->measurements = job_measurements(run);
    }
    run->ending = ad_finish(ending);
}

static void announce(const struct run *run)
{
    const struct ad *ending = run->ending;
    bool is_held = strcmp(ad_text(ending, ATTR_OUTCOME), "Held") == 0;

    if (ad_has(ending, ATTR_REASON))
        log_info("job %s is %s: %s", run->job_id, is_held ? "held" : "evicted",
                 ad_text(ending, ATTR_REASON));
    else if (ad_has(ending, ATTR_EXIT_SIGNAL))
        log_info("job %s was killed by signal %" PRId64, run->job_id,
                 ad_int(ending, ATTR_EXIT_SIGNAL, 0));
    else
        log_info("job %s exited with status %" PRId64, run->job_id,
                 ad_int(ending, ATTR_EXIT_CODE, 0));
    if (ad_has(ending, ATTR_NODE_FAULT))
        fault_note(run, ad_text(ending, ATTR_REASON));
}

static void free_slot(struct run *run)
{
    announce(run);
    scratch_close(run->dir);
    run->stage = RUN_ENDED;
    run->file_at = 0;
    run->offset = 0;
    node_job_ended(run->agent->node, run->claim, agent_now(run->agent));
    run->claim = NULL;
}

/* A failure to record it, as on a full disk, matters only if the agent dies too. */
static void end(struct run *run, struct ad_builder *ending)
{
    struct allot_err err;

    describe(run, ending);
    if (run->started_at != 0 && !run->is_forgotten && end_record_write(run, &err) < 0)
        log_warning("job %s: %s", run->job_id, err.text);
    free_slot(run);
}

void run_end_held(struct run *run, enum hold_code code, int subcode, const char *reason)
{
    struct ad_builder *ending = run_fields(run);

    set_held(run, ending, code, subcode, reason);
    end(run, ending);
}

void run_end_evicted(struct run *run, const char *reason)
{
    struct ad_builder *ending = run_fields(run);

    set_evicted(run, ending, reason);
    end(run, ending);
}

void run_end_by_node_fault(struct run *run, const char *fault)
{
    struct ad_builder *ending = run_fields(run);

    set_node_fault(run, ending, fault);
    end(run, ending);
}

void run_record_in_shepherd(void *context, const struct shepherd_report *report)
{
    struct run *run = context;
    struct ad_builder *ending = run_fields(run);

    run->stage = RUN_RUNNING;
    run->started_at = clock_epoch() - llround(report->usage.wall_seconds);
    run->usage = report->usage;
    set_reported(run, ending, report);
    describe(run, ending);
    end_record_write(run, NULL);
}

/* Why a job was stopped, only the agent knows. */
void run_end_reported(struct run *run, const struct shepherd_report *report)
{
    if (!report->was_stopped && end_record_read(run)) {
        free_slot(run);
    } else if (report->news == NEWS_LOST) {
        run_end_evicted(run, "the process that watched over it was killed");
    } else {
        struct ad_builder *ending = run_fields(run);

        run->usage = report->usage;
        set_reported(run, ending, report);
        end(run, ending);
    }
}

/* The job may have made a file unreadable, but it cannot have changed one since it ended. */
void run_lose_output(struct run *run, int error_number, const char *reason)
{
    struct ad_builder *ending = ad_begin_copy(run->ending);

    if (error_number == EACCES)
        set_held(run, ending, HOLD_OUTPUT_FAILED, error_number, reason);
    else
        set_node_fault(run, ending, reason);
    ad_release(run->ending);
    run->ending = ad_finish(ending);
    run->file_at = 0;
    announce(run);
}
