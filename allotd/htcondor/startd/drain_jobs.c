#include "allotd/htcondor/startd/drain_jobs.h"

#include "allotd/htcondor/startd/startd_command.h"
#include "base/clock.h"
#include "pool/attr_names.h"
#include "proto/drain_verbs.h"

/* The values of ResumeOnCompletion. */
enum completion {
    COMPLETION_STAY,
    COMPLETION_RESUME,
    COMPLETION_EXIT,
};

struct drain_command {
    const struct ad *request;
    drain_answered *answered;
    void *context;
};

static void send_request(void *context, struct wire *wire)
{
    wire_put_ad(wire, ((struct drain_command *)context)->request, NULL);
    wire_end_message(wire);
}

static int hear_result(void *context, struct wire *wire, struct allot_err *err)
{
    const struct drain_command *drain = context;
    const struct ad *reply = wire_get_ad(wire, ad_store_of(drain->request), err);
    int rc = reply != NULL ? 1 : -1;

    if (reply != NULL && !ad_bool(reply, ATTR_RESULT, false))
        rc = err_set(err, "%s",
                     ad_has(reply, ATTR_ERROR_STRING) ? ad_text(reply, ATTR_ERROR_STRING)
                                                      : "refused");
    ad_release(reply);
    return rc;
}

static void on_done(void *context, const char *failure)
{
    struct drain_command *drain = context;

    drain->answered(drain->context, failure);
    ad_release(drain->request);
    free(drain);
}

static int copy_expression(struct ad_builder *request, const char *name, const char *text,
                           struct allot_err *err)
{
    return text != NULL ? ad_set_text(request, name, span_of(text), SYNTAX_OLD, err) : 0;
}

static int fill_drain(struct ad_builder *request, const struct ad *fields, struct allot_err *err)
{
    const char *completion = ad_text(fields, ATTR_ON_COMPLETION);

    ad_set_int(request, ATTR_HOW_FAST, ad_int(fields, ATTR_HOW_FAST, DRAIN_SPEED_GRACEFUL));
    ad_set_int(request, ATTR_RESUME_ON_COMPLETION,
               strcmp(completion, ON_COMPLETION_RESUME) == 0 ? COMPLETION_RESUME
               : strcmp(completion, ON_COMPLETION_EXIT) == 0 ? COMPLETION_EXIT
                                                             : COMPLETION_STAY);
    if (ad_string(fields, ATTR_REASON) != NULL)
        ad_set_string(request, ATTR_DRAIN_REASON, ad_string(fields, ATTR_REASON));
    if (copy_expression(request, ATTR_CHECK_EXPR, ad_string(fields, ATTR_CHECK), err) < 0)
        return -1;
    return copy_expression(request, ATTR_START_EXPR, ad_string(fields, ATTR_START), err);
}

/* A startd checks no expression for this, so we do, and name the drain that we saw. */
static int fill_cancel(const struct htcondor *htcondor, struct ad_builder *request,
                       const struct ad *fields, const struct ad *slot, struct allot_err *err)
{
    const char *text = ad_string(fields, ATTR_CHECK);
    const struct expr *check;
    bool holds;

    if (text == NULL)
        return 0;
    check = expr_parse(htcondor->store, span_of(text), SYNTAX_OLD, err);
    if (check == NULL)
        return -1;
    evaluator_set_time(htcondor->evaluator, clock_epoch());
    holds = value_is_true(eval_expr(htcondor->evaluator, check, slot, NULL));
    expr_release(check);
    ad_set_string(request, ATTR_REQUEST_ID, ad_text(slot, ATTR_DRAINING_REQUEST_ID));
    return holds ? 0 : err_set(err, "the check is not true");
}

void drain_jobs(void *self, const struct ad *slot, const char *verb, const struct ad *fields,
                drain_answered *answered, void *context)
{
    static const struct rpc_handlers handlers = { send_request, hear_result, on_done };
    const struct htcondor *htcondor = self;
    bool cancels = strcmp(verb, VERB_DRAIN_CANCEL) == 0;
    struct ad_builder *request = ad_begin(htcondor->store);
    struct drain_command *drain = xmalloc(sizeof(*drain));
    struct allot_err err;
    int rc = cancels ? fill_cancel(htcondor, request, fields, slot, &err)
                     : fill_drain(request, fields, &err);

    *drain = (struct drain_command){ ad_finish(request), answered, context };
    if (rc < 0 ||
        startd_command(htcondor, htcondor->drains, slot, cancels ? CANCEL_DRAIN_JOBS : DRAIN_JOBS,
                       &handlers, drain, &err) < 0)
        on_done(drain, err.text);
}
