/* changes.c - `allot rm`, `hold` and `release`. */
#include <inttypes.h>

#include "allotd/services/jobs/selection.h"
#include "allotd/services/jobs/sweep.h"
#include "pool/attr_names.h"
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

struct change {
    struct jobs *jobs;
    struct call *call;
    struct selection selection;
    struct policy_verdict verdict;
    bool is_forced;
    int64_t changed;
    int64_t denied;
    int64_t unsuited; /* by their status */
};

/* Gives up on the node of a job that has been removed. */
static bool force_out(struct jobs *jobs, struct job *job)
{
    struct lease *lease =
        job->status == JOB_REMOVED ? lease_find(jobs->leases, job->claim->name) : NULL;

    if (lease == NULL || lease->state == LEASE_DELIVERING)
        return false;
    lease_abandon(lease, "it was removed by force");
    return true;
}

static void visit(void *context, struct job *job)
{
    struct change *change = context;
    const struct ad *view = selection_view(&change->selection, job->ad);

    if (view == NULL)
        return;
    ad_release(view);
    if (!selection_controls(&change->selection, job->ad))
        change->denied++;
    else if (change->is_forced ? force_out(change->jobs, job)
                               : jobs_apply(change->jobs, job, &change->verdict))
        change->changed++;
    else
        change->unsuited++;
}

static void log_it(const struct change *change)
{
    const char *job = ad_string(call_fields(change->call), ATTR_JOB);
    const char *owner = change->selection.owner;

    log_change(change->call, "%s %" PRId64 " job%s%s%s%s%s", words[change->verdict.action].past,
               change->changed, change->changed == 1 ? "" : "s", job != NULL ? ": " : "",
               job != NULL ? job : "", owner != NULL ? " of " : "", owner != NULL ? owner : "");
}

static void finish(void *context, const char *failure)
{
    struct change *change = context;
    struct ad_builder *fields;

    if (change->changed > 0) {
        log_it(change);
        manager_trigger(change->jobs->manager);
    }
    if (failure != NULL && change->changed > 0) {
        call_fail(change->call,
                  "the change is made, but a restart would undo it until allotd can write %s",
                  failure);
    } else {
        fields = ad_begin(server_store(change->jobs->server));
        ad_set_int(fields, ATTR_CHANGED, change->changed);
        ad_set_int(fields, ATTR_DENIED, change->denied);
        ad_set_int(fields, ATTR_UNSUITED, change->unsuited);
        call_reply(change->call, (struct payload){ .fields = fields });
    }
    selection_free(&change->selection);
    free(change->verdict.reason);
    free(change);
}

static void start_change(struct jobs *jobs, struct call *call, enum policy_action action)
{
    static const struct sweeper sweeper = { visit, finish };
    const struct ad *fields = call_fields(call);
    const char *reason = ad_string(fields, ATTR_REASON);
    const char *who = call_peer(call)->name;
    struct selection selection;
    struct change *change;

    if (reason != NULL && strlen(reason) > REASON_BYTES_MAX) {
        call_fail(call, "the reason is longer than %d bytes", REASON_BYTES_MAX);
        return;
    }
    /* A field that is left out by mistake must not empty the queue. */
    if (!ad_has(fields, ATTR_JOB) && !ad_has(fields, ATTR_CONSTRAINT) &&
        ad_string(fields, ATTR_OWNER) == NULL) {
        call_fail(call, "give the field Job, Owner or Constraint");
        return;
    }
    if (!selection_read(&selection, call))
        return;
    change = xmalloc(sizeof(*change));
    *change = (struct change){
        .jobs = jobs,
        .call = call,
        .selection = selection,
        .verdict = { .action = action,
                     .reason = reason != NULL ? xasprintf("%s (by user %s)", reason, who)
                                              : xasprintf("via allot %s (by user %s)",
                                                          words[action].command, who),
                     .code = HOLD_BY_USER,
                     .subcode = ad_int(fields, ATTR_SUB_CODE, 0) },
        .is_forced = action == POLICY_REMOVE && ad_bool(fields, ATTR_FORCE, false),
    };
    sweep_start(jobs, selection.range, &sweeper, change);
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
