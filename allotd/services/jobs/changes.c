/* changes.c - `allot rm`, `hold`, `release`, `qedit` and `prio`. */
#include <inttypes.h>
#include <sys/param.h>

#include "allotd/services/jobs/selection.h"
#include "allotd/services/jobs/sweep.h"
#include "pool/attr_names.h"
#include "queue/job_edit.h"
#include "queue/leases.h"

enum {
    REASON_BYTES_MAX = 1024
};

static const struct {
    const char *command;
    const char *past;
} words[POLICY_ACTION_COUNT] = {
    [POLICY_REMOVE] = { "rm", "removed" },
    [POLICY_HOLD] = { "hold", "held" },
    [POLICY_RELEASE] = { "release", "released" },
};

enum change_result {
    JOB_CHANGED,
    JOB_DENIED,   /* it is another's */
    JOB_UNSUITED, /* by its status */
    JOB_REFUSED,  /* by the submit requirements */
    CHANGE_RESULT_COUNT,
};

struct change {
    struct jobs *jobs;
    struct call *call;
    struct selection selection;
    enum change_result (*apply)(struct change *change, struct job *job);
    const char *past;
    int64_t counts[CHANGE_RESULT_COUNT];

    struct policy_verdict verdict;

    const struct ad *edits;
    struct allot_err first_refusal;
    strvec warnings;
};

static enum change_result apply_verdict(struct change *change, struct job *job)
{
    return jobs_apply(change->jobs, job, &change->verdict) ? JOB_CHANGED : JOB_UNSUITED;
}

/* Gives up on the node of a job that has been removed. */
static enum change_result force_out(struct change *change, struct job *job)
{
    struct lease *lease =
        job->status == JOB_REMOVED ? lease_find(change->jobs->leases, job->claim->name) : NULL;

    if (lease == NULL || lease->state == LEASE_DELIVERING)
        return JOB_UNSUITED;
    lease_abandon(lease, "it was removed by force");
    return JOB_CHANGED;
}

/* The caller releases the sums. */
static const struct ad *add_to(const struct ad *job, const struct ad *steps)
{
    struct ad_builder *sums = ad_begin(ad_store_of(job));
    struct ad_attr attr;

    for (struct ad_cursor cursor = { .ad = steps }; ad_next(&cursor, &attr);) {
        const char *name = attr.name->spelling;
        double sum = ad_real(job, name, 0) + ad_real(steps, name, 0);

        ad_set_int(sums, name, (int64_t)MIN(MAX(sum, INT32_MIN), INT32_MAX));
    }
    return ad_finish(sums);
}

static enum change_result edit(struct change *change, struct job *job)
{
    struct jobs *jobs = change->jobs;
    const struct ad *edits;
    struct allot_err err;
    int rc;

    if (job->status == JOB_REMOVED)
        return JOB_UNSUITED;
    edits = ad_bool(call_fields(change->call), ATTR_IS_RELATIVE, false)
                ? add_to(job->ad, change->edits)
                : ad_keep(change->edits);
    rc = job_edit(jobs->queue, job, edits, jobs_now(jobs), &change->warnings, &err);
    ad_release(edits);
    if (rc < 0 && change->counts[JOB_REFUSED] == 0)
        err_set(&change->first_refusal, "job " JOB_ID_FORMAT ": %s", JOB_ID_ARGS(job->id),
                err.text);
    return rc < 0 ? JOB_REFUSED : JOB_CHANGED;
}

static void visit(void *context, struct job *job)
{
    struct change *change = context;
    const struct ad *view = selection_view(&change->selection, job->ad);

    if (view == NULL)
        return;
    ad_release(view);
    change->counts[selection_controls(&change->selection, job->ad) ? change->apply(change, job)
                                                                   : JOB_DENIED]++;
}

static void log_it(const struct change *change)
{
    const char *job = ad_string(call_fields(change->call), ATTR_JOB);
    const char *owner = change->selection.owner;
    int64_t changed = change->counts[JOB_CHANGED];

    log_change(change->call, "%s %" PRId64 " job%s%s%s%s%s", change->past, changed,
               changed == 1 ? "" : "s", job != NULL ? ": " : "", job != NULL ? job : "",
               owner != NULL ? " of " : "", owner != NULL ? owner : "");
}

static void reply(const struct change *change)
{
    struct ad_builder *fields = ad_begin(server_store(change->jobs->server));
    struct buf warnings = { 0 };

    ad_set_int(fields, ATTR_CHANGED, change->counts[JOB_CHANGED]);
    ad_set_int(fields, ATTR_DENIED, change->counts[JOB_DENIED]);
    ad_set_int(fields, ATTR_UNSUITED, change->counts[JOB_UNSUITED]);
    if (change->counts[JOB_REFUSED] > 0) {
        ad_set_int(fields, ATTR_REFUSED, change->counts[JOB_REFUSED]);
        ad_set_string(fields, ATTR_REASON, change->first_refusal.text);
    }
    vec_foreach (warning, &change->warnings)
        buf_printf(&warnings, "%s\n", *warning);
    call_reply(change->call, (struct payload){ fields, body_of(&warnings) });
    buf_free(&warnings);
}

static void change_destroy(struct change *change)
{
    selection_free(&change->selection);
    free(change->verdict.reason);
    ad_release(change->edits);
    strvec_free(&change->warnings);
    free(change);
}

static void finish(void *context, const char *failure)
{
    struct change *change = context;
    bool has_changed = change->counts[JOB_CHANGED] > 0;

    if (has_changed) {
        log_it(change);
        manager_trigger(change->jobs->manager);
    }
    if (failure != NULL && has_changed && server_is_paired(change->jobs->server))
        call_fail(change->call, "the change may not have been made: cannot write %s", failure);
    else if (failure != NULL && has_changed)
        call_fail(change->call,
                  "the change is made, but a restart would undo it until allotd can write %s",
                  failure);
    else
        reply(change);
    change_destroy(change);
}

static const struct sweeper sweeper = { visit, finish };

/* After a failure, the call has been ended. */
static struct change *change_create(struct jobs *jobs, struct call *call)
{
    const struct ad *fields = call_fields(call);
    struct change change = { .jobs = jobs, .call = call };

    /* A field that is left out by mistake must not empty the queue. */
    if (!ad_has(fields, ATTR_JOB) && !ad_has(fields, ATTR_CONSTRAINT) &&
        ad_string(fields, ATTR_OWNER) == NULL) {
        call_fail(call, "give the field Job, Owner or Constraint");
        return NULL;
    }
    return selection_read(&change.selection, call) ? xmemdup(&change, sizeof(change)) : NULL;
}

static void start_change(struct jobs *jobs, struct call *call, enum policy_action action)
{
    const struct ad *fields = call_fields(call);
    const char *reason = ad_string(fields, ATTR_REASON);
    const char *who = call_peer(call)->name;
    struct change *change;

    if (reason != NULL && strlen(reason) > REASON_BYTES_MAX) {
        call_fail(call, "the reason is longer than %d bytes", REASON_BYTES_MAX);
        return;
    }
    change = change_create(jobs, call);
    if (change == NULL)
        return;
    change->apply =
        action == POLICY_REMOVE && ad_bool(fields, ATTR_FORCE, false) ? force_out : apply_verdict;
    change->past = words[action].past;
    change->verdict = (struct policy_verdict){
        .action = action,
        .reason = reason != NULL
                      ? xasprintf("%s (by user %s)", reason, who)
                      : xasprintf("via allot %s (by user %s)", words[action].command, who),
        .code = HOLD_BY_USER,
        .subcode = ad_int(fields, ATTR_SUB_CODE, 0),
    };
    sweep_start(jobs, call_peer(change->call)->principal, change->selection.range, &sweeper,
                change);
}

void handle_job_remove(void *self, struct call *call)
{
    start_change(self, call, POLICY_REMOVE);
}

void handle_job_hold(void *self, struct call *call)
{
    start_change(self, call, POLICY_HOLD);
}

void handle_job_release(void *self, struct call *call)
{
    start_change(self, call, POLICY_RELEASE);
}

static int read_edits(struct change *change, struct allot_err *err)
{
    const struct jobs *jobs = change->jobs;
    struct body_reader body = { server_store(jobs->server), .rest = call_body(change->call) };

    if (body.rest.len > 0 && (change->edits = body_reader_next(&body, err)) == NULL)
        return -1;
    if (body.count == 0 || body.rest.len > 0)
        return err_set(err, "the body must be one ad, of the attributes to set");
    return job_edit_check(queue_rules(jobs->queue), change->edits,
                          peer_may(call_peer(change->call), PERMIT_ADMINISTRATOR), err);
}

void handle_job_edit(void *self, struct call *call)
{
    struct change *change = change_create(self, call);
    struct allot_err err;

    if (change == NULL)
        return;
    if (read_edits(change, &err) < 0) {
        call_fail(call, "%s", err.text);
        change_destroy(change);
        return;
    }
    change->apply = edit;
    change->past = "edited";
    sweep_start(self, call_peer(change->call)->principal, change->selection.range, &sweeper,
                change);
}
