/* calls.c - what allotd asks of a node. */
#include "allot-node/run.h"
#include "base/log.h"
#include "pool/attr_names.h"
#include "proto/drain_verbs.h"
#include "proto/job_verbs.h"

/* One that has ended since the match has left its room, which is all that the offer needs. */
static void find_victims(const struct agent *agent, const char *slots, struct job_offer *offer)
{
    strvec names = text_split(slots != NULL ? slots : "", " ");
    struct node_claim **victims = xcalloc(names.count + 1, sizeof(*victims));

    vec_foreach (name, &names) {
        victims[offer->victim_count] = node_find_claim(agent->node, *name);
        offer->victim_count += victims[offer->victim_count] != NULL;
    }
    offer->victims = victims;
    strvec_free(&names);
}

static int claim_room(struct run *run, struct allot_err *err)
{
    struct agent *agent = run->agent;
    struct job_offer offer = {
        .slot_name = ad_string(run->offer, ATTR_SLOT),
        .job = run->job,
        .public_id = run->id,
        .submitter = ad_string(run->offer, ATTR_SUBMITTER),
        .group = ad_string(run->offer, ATTR_GROUP),
        .negotiating_group = ad_string(run->offer, ATTR_NEGOTIATING_GROUP),
        .autoregroup = ad_bool(run->offer, ATTR_AUTOREGROUP, false),
        .limits = ad_string(run->offer, ATTR_CONCURRENCY_LIMITS),
        .context = run,
    };

    if (offer.slot_name == NULL || offer.submitter == NULL ||
        !job_id_parse(run->job_id, &offer.id) || ad_string(run->offer, ATTR_EXECUTABLE) == NULL)
        return err_set(err, "the offer lacks its Slot, Submitter, JobId or Executable");
    if (fault_check(agent, offer.submitter, err) < 0)
        return -1;
    agent_measure(agent);
    find_victims(agent, ad_string(run->offer, ATTR_EVICT), &offer);
    run->claim = node_offer(agent->node, &offer, agent_now(agent), err);
    free((void *)offer.victims);
    return run->claim != NULL ? 0 : -1;
}

static void answer_offer(struct agent *agent, struct call *call)
{
    struct allot_err err;
    struct run *run = run_create(agent, call_fields(call), &err);
    struct ad_builder *reply;

    if (run == NULL || input_accept(run, call_body(call), &err) < 0 || claim_room(run, &err) < 0) {
        log_info("refused job %s: %s", run != NULL ? run->job_id : "?", err.text);
        run_free(run);
        call_fail(call, "%s", err.text);
        return;
    }
    reply = ad_begin(agent->store);
    if (run->claim->slot_name != NULL)
        ad_set_string(reply, ATTR_SLOT, run->claim->slot_name);
    /* allotd takes the reply to mean that the ads show the claim. */
    session_publish(agent);
    call_reply(call, (struct payload){ .fields = reply });
}

static void answer_stop(struct agent *agent, struct call *call)
{
    struct run *run = run_find(agent, call_fields(call));
    const char *reason = ad_string(call_fields(call), ATTR_REASON);

    if (run != NULL)
        run_stop(run, reason != NULL ? reason : stop_cause_text(STOP_ORDERED), false);
    call_reply(call, NO_PAYLOAD);
}

static int check_condition(struct agent *agent, const struct ad *fields, struct allot_err *err)
{
    const char *text = ad_string(fields, ATTR_CHECK);
    const struct expr *condition;
    bool holds;

    if (agent->is_stopping || agent->has_finished)
        return err_set(err, "the node is stopping");
    if (text == NULL)
        return 0;
    condition = expr_parse(agent->store, span_of(text), SYNTAX_OLD, err);
    if (condition == NULL)
        return err_prefix(err, "the drain's check");
    holds = node_satisfies(agent->node, condition, agent_now(agent));
    expr_release(condition);
    return holds ? 0 : err_set(err, "%s is not true of every slot", text);
}

static int begin_drain(struct agent *agent, const struct ad *fields, struct allot_err *err)
{
    const char *then = ad_string(fields, ATTR_ON_COMPLETION);
    const char *reason = ad_string(fields, ATTR_REASON);
    int64_t speed = ad_int(fields, ATTR_HOW_FAST, DRAIN_SPEED_GRACEFUL);
    struct drain_request request = {
        .speed = (enum drain_speed)speed,
        .start = ad_string(fields, ATTR_START),
        .reason = reason != NULL ? reason : "by command",
    };

    if (speed != DRAIN_SPEED_GRACEFUL && speed != DRAIN_SPEED_QUICK && speed != DRAIN_SPEED_FAST)
        return err_set(err, "HowFast must be 0, 10 or 20");
    if (then != NULL && strcmp(then, ON_COMPLETION_RESUME) == 0)
        request.then = THEN_RESUME;
    else if (then != NULL && strcmp(then, ON_COMPLETION_EXIT) == 0)
        request.then = THEN_EXIT;
    else if (then != NULL)
        return err_set(err, "OnCompletion must be \"resume\" or \"exit\"");
    if (node_drain(agent->node, &request, agent_now(agent), err) < 0)
        return -1;
    log_info("draining: %s", request.reason);
    return 0;
}

static int cancel_drain(struct agent *agent, struct allot_err *err)
{
    if (node_cancel_drain(agent->node, agent_now(agent), err) < 0)
        return -1;
    log_info("the drain is cancelled");
    return 0;
}

static void answer_drain(struct agent *agent, struct call *call)
{
    const struct ad *fields = call_fields(call);
    bool cancels = strcmp(call_verb(call), VERB_DRAIN_CANCEL) == 0;
    struct allot_err err;

    if (check_condition(agent, fields, &err) < 0 ||
        (cancels ? cancel_drain(agent, &err) : begin_drain(agent, fields, &err)) < 0) {
        call_fail(call, "%s", err.text);
        return;
    }
    session_publish(agent);
    call_reply(call, NO_PAYLOAD);
}

void agent_answer(struct agent *agent, struct call *call)
{
    static const struct {
        const char *verb;
        void (*answer)(struct agent *agent, struct call *call);
    } verbs[] = {
        { VERB_CLAIM_OFFER, answer_offer },
        { VERB_CLAIM_STOP, answer_stop },
        { VERB_DRAIN, answer_drain },
        { VERB_DRAIN_CANCEL, answer_drain },
    };

    for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
        if (strcmp(call_verb(call), verbs[i].verb) == 0) {
            verbs[i].answer(agent, call);
            agent_settle(agent);
            return;
        }
    }
    call_fail(call, "a node does not know the request \"%s\"", call_verb(call));
}
