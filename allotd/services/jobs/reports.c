/* reports.c - what nodes say about their claims. docs/protocol-jobs.md has the rules. */
#include <inttypes.h>
#include <math.h>

#include "allotd/services/accountant_service.h"
#include "allotd/services/jobs/delivery.h"
#include "allotd/services/jobs/dispatch.h"
#include "allotd/services/jobs/sweep.h"
#include "base/log.h"
#include "pool/attr_names.h"

enum {
    COSTLY_END_STEPS = 500000 /* from which the log names the owner */
};

/* The node forgets the claim on hearing this, so whatever ended it must be on disk first. */
static void answer_gone(void *call, const char *failure)
{
    struct ad_builder *fields;

    if (failure != NULL) {
        answer_when_stored(call, failure);
        return;
    }
    fields = ad_begin(ad_store_of(call_fields(call)));
    ad_set_bool(fields, ATTR_GONE, true);
    call_reply(call, (struct payload){ .fields = fields });
}

/* The caller's own lease of that claim. Otherwise NULL, and the call is taken care of. */
static struct lease *lease_of(struct jobs *jobs, struct call *call)
{
    struct lease *lease = lease_find(jobs->leases, ad_string(call_fields(call), ATTR_CLAIM));

    if (lease != NULL && strcmp(lease->job->claim->node, call_peer(call)->name) != 0)
        call_deny(call, "the claim is another node's");
    else if (lease != NULL && lease->state == LEASE_DELIVERING)
        call_fail(call, "the job's end is still being recorded");
    else if (lease == NULL || lease->state != LEASE_OUT)
        queue_commit(jobs->queue, answer_gone, call);
    else
        return lease;
    return NULL;
}

void handle_claim_input(void *self, struct call *call)
{
    struct jobs *jobs = self;
    struct lease *lease = lease_of(jobs, call);
    struct buf bytes = { 0 };
    struct allot_err err;

    if (lease == NULL)
        return;
    if (claim_read_input(jobs->queue, lease->job, ad_int(call_fields(call), ATTR_FILE, 0),
                         ad_int(call_fields(call), ATTR_OFFSET, 0), &bytes, &err) == 0) {
        call_reply(call, (struct payload){ .body = body_of(&bytes) });
    } else {
        /* It is no fault of the job's, so the node asks again. */
        log_error("cannot read the input of job " JOB_ID_FORMAT ": %s", JOB_ID_ARGS(lease->job->id),
                  err.text);
        call_fail(call, "%s", err.text);
    }
    buf_free(&bytes);
}

void handle_claim_output(void *self, struct call *call)
{
    struct jobs *jobs = self;
    struct lease *lease = lease_of(jobs, call);
    struct file_piece piece;
    struct allot_err err;

    if (lease == NULL)
        return;
    claim_stop_clock(jobs->queue, lease->job->claim, jobs_now(jobs));
    if (file_piece_read(call_fields(call), call_body(call), &piece, &err) == 0 &&
        claim_add_output(jobs->queue, lease->job, &piece, answer_when_stored, call, &err) == 0)
        return;
    err_prefix(&err, "cannot take the job's output");
    dispatcher_hold(jobs->dispatcher, lease, err.text, HOLD_OUTPUT_FAILED);
    queue_commit(jobs->queue, answer_gone, call);
}

/* A node of release 1.0 says it only at the end. */
static double read_wall_s(const struct ad *fields, const struct job *job, int64_t now)
{
    int64_t started_at =
        job->claim->has_started ? ad_int(job->ad, ATTR_JOB_CURRENT_START_DATE, now) : now;
    double wall_s = ad_real(fields, ATTR_WALL_SECONDS, (double)now - (double)started_at);

    return wall_s > 0 && wall_s < INT32_MAX ? wall_s : 0;
}

/* Borrows from the call's fields. The caller releases `usage`, which is left out if it is bad. */
static struct claim_report read_progress(const struct call *call, const struct job *job,
                                         int64_t now)
{
    const struct ad *fields = call_fields(call);
    struct claim_report report = { .wall_s = read_wall_s(fields, job, now) };
    advec ads = { 0 };

    if (ad_has(fields, ATTR_START_DATE))
        report.slot = ad_string(fields, ATTR_SLOT);
    if (body_load_ads(ad_store_of(fields), call_body(call), &ads, NULL) == 0 && ads.count > 0)
        report.usage = ad_keep(ads.items[0]);
    advec_free(&ads);
    return report;
}

void handle_claim_update(void *self, struct call *call)
{
    struct jobs *jobs = self;
    struct lease *lease = lease_of(jobs, call);
    int64_t now = jobs_now(jobs);
    struct claim_report report;

    if (lease == NULL)
        return;
    report = read_progress(call, lease->job, now);
    if (claim_update(jobs->queue, lease->job, &report, now))
        queue_commit(jobs->queue, NULL, NULL);
    ad_release(report.usage);
    call_reply(call, NO_PAYLOAD);
}

/* A claim's end, while its output is written and it waits for its owner's turn. */
struct ending {
    struct jobs *jobs;
    struct lease *lease;
    struct call *call;
    struct claim_report report;
    struct allot_err delivery_error;
};

/* A node's dates are only compared with each other, and its clock may have stepped between them. */
static int64_t read_end_date(const struct ad *fields, const struct job *job, double wall_s,
                             int64_t now)
{
    double ended_at = ad_real(fields, ATTR_END_DATE, 0);
    double ago_s = ad_real(fields, ATTR_MY_CURRENT_TIME, ended_at) - ended_at;
    double began =
        ad_real(job->ad, job->claim->has_started ? ATTR_JOB_CURRENT_START_DATE : ATTR_Q_DATE, 0);

    return now - (int64_t)fmax(fmin(ago_s, (double)now - fmax(began, 0) - wall_s), 0);
}

static void read_outcome(const struct ad *fields, struct claim_report *report)
{
    const char *outcome = ad_string(fields, ATTR_OUTCOME);
    const char *reason = ad_string(fields, ATTR_REASON);

    if (outcome != NULL && strcmp(outcome, "Exited") == 0)
        report->outcome = CLAIM_EXITED;
    else if (outcome != NULL && strcmp(outcome, "Held") == 0)
        report->outcome = CLAIM_HELD;
    report->by_signal = ad_has(fields, ATTR_EXIT_SIGNAL);
    report->exit_status = ad_int(fields, report->by_signal ? ATTR_EXIT_SIGNAL : ATTR_EXIT_CODE, 0);
    report->reason = (struct hold_reason){
        .text = reason != NULL ? reason : "the node gave no reason",
        .code = ad_int(fields, ATTR_HOLD_REASON_CODE, 0),
        .subcode = ad_int(fields, ATTR_HOLD_REASON_SUB_CODE, 0),
    };
}

static void log_end(const struct job *job, const struct claim_report *report)
{
    if (report->outcome == CLAIM_EXITED)
        log_info("job " JOB_ID_FORMAT " exited on %s with %s %" PRId64, JOB_ID_ARGS(job->id),
                 job->claim->node, report->by_signal ? "signal" : "status", report->exit_status);
    else
        log_info("job " JOB_ID_FORMAT " %s %s: %s", JOB_ID_ARGS(job->id),
                 report->outcome == CLAIM_HELD ? "is held by" : "was evicted from",
                 job->claim->node, report->reason.text);
    if (report->delivery_error != NULL)
        log_warning("the output of job " JOB_ID_FORMAT " waits to be fetched: %s",
                    JOB_ID_ARGS(job->id), report->delivery_error);
}

/* From the slot that was matched, since the one that ran the job has gone. 0 if unknown. */
static double benchmark_of(const struct jobs *jobs, const struct lease *lease)
{
    const struct ad *slot = jobs_slot(jobs, lease->job->claim->match->slot_name);
    const char *attribute = config_string(server_config(jobs->server), KNOB_BENCHMARK_ATTRIBUTE);

    return slot != NULL && attribute != NULL ? ad_real(slot, attribute, 0) : 0;
}

/* A background job was charged for the cores that it asked for, and has used others. */
static void correct_usage(const struct jobs *jobs, const struct lease *lease,
                          const struct claim_report *report)
{
    struct accountant *accountant = server_service(jobs->server, &accountant_service);
    const struct match *match = lease->job->claim->match;
    double cores = report->usage != NULL ? ad_real(report->usage, ATTR_EFFECTIVE_CPUS, -1) : -1;

    if (accountant == NULL || !(cores >= 0 && cores < INT32_MAX))
        return;
    accountant_correct(accountant, &(struct correction){
                                       .submitter = match->submitter,
                                       .extra_cores = cores - match->cores,
                                       .benchmark_per_core = benchmark_of(jobs, lease),
                                       .started = report->ended_at - llround(report->wall_s),
                                       .ended = report->ended_at,
                                   });
}

static void end_claim(struct ending *ending)
{
    log_end(ending->lease->job, &ending->report);
    correct_usage(ending->jobs, ending->lease, &ending->report);
    if (ending->report.wall_s > 0)
        manager_note_run(ending->jobs->manager, ending->lease->job->claim->match,
                         ending->lease->job->ad, ending->report.wall_s);
    dispatcher_end(ending->jobs->dispatcher, ending->lease, &ending->report);
}

static void end_claim_and_note_cost(void *context, struct job *job)
{
    struct ending *ending = context;
    struct evaluator *ev = queue_rules(ending->jobs->queue)->evaluator;
    struct eval_account account = { .steps_left = INT64_MAX };
    const struct ad *ad = ad_keep(job->ad);

    evaluator_charge_to(ev, &account);
    end_claim(ending);
    evaluator_charge_to(ev, NULL);
    if (account.most_steps >= COSTLY_END_STEPS)
        jobs_log_cost(ending->jobs, "the exit policies", "are evaluated later", ad,
                      account.costliest);
    ad_release(ad);
}

static void finish_ending(void *context, const char *failure)
{
    struct ending *ending = context;

    answer_when_stored(ending->call, failure);
    ad_release(ending->report.usage);
    free(ending);
}

/* Its policies are its owner's expressions, so the end keeps that owner's pace, not the node's. */
static void await_turn(struct ending *ending)
{
    static const struct sweeper sweeper = { end_claim_and_note_cost, finish_ending };
    const struct job *job = ending->lease->job;

    sweep_start(ending->jobs, ad_text(job->ad, ATTR_OWNER), job->id, &sweeper, ending);
}

static void on_delivered(void *context, const char *failure)
{
    struct ending *ending = context;

    ending->report.is_delivered = failure == NULL;
    if (failure != NULL) {
        err_set(&ending->delivery_error, "%s", failure);
        ending->report.delivery_error = ending->delivery_error.text;
    }
    await_turn(ending);
}

/* Output comes first, so that it is in place when the job is seen to have left the queue. */
void handle_claim_end(void *self, struct call *call)
{
    struct jobs *jobs = self;
    struct lease *lease = lease_of(jobs, call);
    int64_t now = jobs_now(jobs);
    struct ending *ending;

    if (lease == NULL)
        return;
    claim_stop_clock(jobs->queue, lease->job->claim, now);
    ending = xmalloc(sizeof(*ending));
    *ending = (struct ending){ jobs, lease, call, .report = read_progress(call, lease->job, now) };
    ending->report.ended_at =
        read_end_date(call_fields(call), lease->job, ending->report.wall_s, now);
    read_outcome(call_fields(call), &ending->report);
    if (ending->report.outcome == CLAIM_EVICTED || lease->job->status == JOB_REMOVED) {
        end_claim(ending);
        queue_commit(jobs->queue, finish_ending, ending);
        return;
    }
    lease_begin_delivery(lease);
    if (job_account(lease->job->ad) != NULL)
        deliver_output(jobs->delivery, lease->job, on_delivered, ending);
    else
        await_turn(ending);
}
