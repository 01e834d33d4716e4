#include "manager/ended_runs.h"

#include "accountant/ledger.h"
#include "pool/attr_names.h"
#include "pool/resources.h"

/* Between two cycles. Any more are not learnt from. */
enum {
    ENDED_RUNS_MAX = 100000
};

struct ended_run {
    struct job_profile job; /* it owns the submitter's name */
    double run_s;
    int64_t started_at; /* if the end is not known yet; else 0 */
};

static void add_run(struct ended_runs *ended, struct ended_run run)
{
    if (ended->runs.count >= ENDED_RUNS_MAX || run.job.submitter == NULL ||
        !ledger_name_is_valid(run.job.submitter))
        return;
    run.job.submitter = xstrdup(run.job.submitter);
    vec_push(&ended->runs, run);
}

void ended_runs_free(struct ended_runs *ended)
{
    vec_foreach (run, &ended->runs)
        free((char *)run->job.submitter);
    vec_free(&ended->runs);
}

void ended_runs_add(struct ended_runs *ended, const struct match *match, const struct ad *job,
                    double run_s)
{
    struct job_profile profile = {
        .submitter = match->submitter,
        .cores = match->cores,
        .memory = match->amount_count > RESOURCE_MEMORY ? match->amounts[RESOURCE_MEMORY] : 0,
        .stated_s = ad_real(job, ATTR_MAX_RUNTIME, 0),
    };

    add_run(ended, (struct ended_run){ profile, .run_s = run_s });
}

void ended_runs_note_slot(struct ended_runs *ended, const struct ad_change *change)
{
    const struct ad *slot = change->before;
    int64_t started_at, next_started_at;
    const char *group;

    if (slot == NULL || change->origin == ORIGIN_ALLOT)
        return;
    started_at = ad_int(slot, ATTR_JOB_START, 0);
    next_started_at = change->after != NULL ? ad_int(change->after, ATTR_JOB_START, 0) : 0;
    if (started_at <= 0 || started_at == next_started_at)
        return;
    group = ad_string(slot, ATTR_ACCOUNTING_GROUP);
    add_run(ended,
            (struct ended_run){
                .job = { .submitter = group != NULL ? group : ad_string(slot, ATTR_REMOTE_USER),
                         .cores = ad_real(slot, ATTR_CPUS, 1),
                         .memory = ad_real(slot, ATTR_MEMORY, 0) },
                .run_s = (double)next_started_at - (double)started_at,
                .started_at = next_started_at > 0 ? 0 : started_at,
            });
}

void ended_runs_teach(struct ended_runs *ended, struct run_time_table *table, int64_t now)
{
    vec_foreach (run, &ended->runs) {
        double run_s = run->started_at > 0 ? (double)now - (double)run->started_at : run->run_s;

        if (run_s >= 0)
            run_times_learn(table, &run->job, run_s);
    }
    ended_runs_free(ended);
}
