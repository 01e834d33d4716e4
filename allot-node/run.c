/* run.c - a claim's stages, and its requests to allotd. */
#include "allot-node/run.h"

#include "base/clock.h"
#include "base/log.h"
#include "node/linux/scratch.h"
#include "node/linux/slot_users.h"
#include "pool/attr_names.h"

enum {
    CLAIM_DIGITS = 16
};

static void on_retry(evutil_socket_t fd, short what, void *context)
{
    struct agent *agent = ((struct run *)context)->agent;

    (void)fd, (void)what;
    run_proceed(context);
    agent_settle(agent);
}

static void on_lease_over(evutil_socket_t fd, short what, void *context)
{
    struct run *run = context;

    (void)fd, (void)what;
    run_stop(run, LEASE_RAN_OUT, true);
    agent_settle(run->agent);
}

bool is_claim_name(const char *name)
{
    return strlen(name) == CLAIM_DIGITS && strspn(name, "0123456789abcdefABCDEF") == CLAIM_DIGITS;
}

struct run *run_create(struct agent *agent, const struct ad *fields, struct allot_err *err)
{
    const char *id = ad_string(fields, ATTR_CLAIM);
    const char *job_id = ad_string(fields, ATTR_JOB_ID);
    struct run *run;

    if (id == NULL || job_id == NULL || !is_claim_name(id) || map_has(&agent->runs, id)) {
        err_set(err, "a claim needs a JobId, and a new name of %d hexadecimal digits",
                CLAIM_DIGITS);
        return NULL;
    }
    run = xcalloc(1, sizeof(*run));
    run->agent = agent;
    run->offer = ad_keep(fields);
    run->id = id;
    run->job_id = job_id;
    run->dir = host_claim_dir(&agent->host, id);
    run->account = agent->host.account;
    run->lease_timer = timer_new(agent->events, on_lease_over, run);
    run->retry_timer = timer_new(agent->events, on_retry, run);
    map_put(&agent->runs, id, run);
    return run;
}

void run_free(struct run *run)
{
    if (run == NULL)
        return;
    map_remove(&run->agent->runs, run->id);
    watch_close(&run->shepherd);
    event_free(run->lease_timer);
    event_free(run->retry_timer);
    advec_free(&run->files);
    ad_release(run->offer);
    ad_release(run->job);
    ad_release(run->of_match);
    ad_release(run->ending);
    ad_release(run->measurements);
    free(run->stop_reason);
    free(run->dir);
    free(run);
}

struct run *run_find(struct agent *agent, const struct ad *ad)
{
    const char *id = ad_string(ad, ATTR_CLAIM);

    return id != NULL ? map_get(&agent->runs, id) : NULL;
}

void run_proceed(struct run *run)
{
    if (run->is_awaiting)
        return;
    /* An offer that was long on its way may be another node's by now. */
    if (run->stage == RUN_FETCHING && !run->is_forgotten && input_fetch(run) &&
        clock_steady() < run_deadline(run))
        job_launch(run);
    if (run->stage != RUN_ENDED)
        return;
    if (run->is_forgotten) {
        run_remove_folder(run);
        run_free(run);
    } else if (run->agent->is_listed) {
        output_send(run);
    }
}

static void begin(struct run *run)
{
    struct allot_err err;

    run->stage = RUN_FETCHING;
    if (slot_user_find(run->agent->config, run->claim->slot_name, &run->account, &err) < 0 ||
        scratch_create(run->dir, run->account, &err) < 0)
        run_end_by_node_fault(run, err.text);
}

void run_obey(struct run *run, enum action_kind action)
{
    if (action == ACTION_START)
        begin(run);
    else if (action == ACTION_PIN)
        job_pin(run);
    else if (run->stage == RUN_RUNNING)
        job_signal(run, action == ACTION_KILL);
    else
        run_end_evicted(run, stop_cause_text(run->claim->stop_cause));
    run_proceed(run);
}

void run_stop(struct run *run, const char *reason, bool at_once)
{
    if (run->claim == NULL)
        return;
    if (run->stop_reason == NULL)
        run->stop_reason = xstrdup(reason);
    node_stop_job(run->agent->node, run->claim, at_once, agent_now(run->agent));
}

void run_forget(struct run *run)
{
    run->is_forgotten = true;
    run_stop(run, "allotd no longer knows its claim", true);
    run_proceed(run);
}

struct ad_builder *run_fields(const struct run *run)
{
    struct ad_builder *fields = ad_begin(run->agent->store);

    ad_set_string(fields, ATTR_CLAIM, run->id);
    return fields;
}

static void on_answer(void *context, const struct message *answer)
{
    struct run *run = context;
    struct agent *agent = run->agent;

    if (answer->kind == MESSAGE_PART)
        return;
    run->is_awaiting = false;
    if (answer->kind == MESSAGE_FAILURE) {
        if (!answer_was_lost(answer))
            log_warning("job %s: allotd says: %.*s", run->job_id, SPAN_ARGS(answer->body));
        timer_start(run->retry_timer, RETRY_PAUSE_S);
        return;
    }
    if (ad_bool(answer->fields, ATTR_GONE, false)) {
        run_forget(run);
    } else {
        /* A run that was stopped while it asked for input has no use for the reply. */
        if (run->asked_in == run->stage && run->stage == RUN_FETCHING)
            input_received(run, answer->body);
        else if (run->asked_in == run->stage)
            output_acknowledged(run);
        run_proceed(run);
    }
    agent_settle(agent);
}

void run_request(struct run *run, const char *verb, struct payload payload)
{
    run->is_awaiting = true;
    run->asked_in = run->stage;
    link_request(dialer_link(run->agent->dialer), verb, payload, on_answer, run);
}

void run_add_to_list(const struct run *run, struct buf *body)
{
    const char *global_id = ad_string(run->offer, ATTR_GLOBAL_JOB_ID);
    const char *state = run->started_at != 0 ? "Running" : "Accepted";
    struct ad_builder *builder = run_fields(run);
    const struct ad *ad;

    ad_set_string(builder, ATTR_JOB_ID, run->job_id);
    if (global_id != NULL)
        ad_set_string(builder, ATTR_GLOBAL_JOB_ID, global_id);
    ad_set_string(builder, ATTR_STATE, run->stage == RUN_ENDED ? "Ended" : state);
    ad = ad_finish(builder);
    if (!run->is_forgotten)
        body_add_ad(body, ad, NULL);
    ad_release(ad);
}

void run_resume(struct run *run)
{
    evtimer_del(run->lease_timer);
    /* This may be another allotd, which has none of the output that was sent. */
    if (run->stage == RUN_ENDED) {
        run->file_at = 0;
        run->offset = 0;
    }
    run_send_update(run);
    run_proceed(run);
}
