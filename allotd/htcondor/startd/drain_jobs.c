#include "allotd/htcondor/startd/drain_jobs.h"

#include <bsd/sys/queue.h>

#include "allotd/htcondor/common/htcondor.h"
#include "base/clock.h"
#include "proto/drain_verbs.h"

#define ADMIN_CAPABILITY "_condor_PrivRemoteAdminCapability"

/* The values of ResumeOnCompletion. */
enum completion {
    COMPLETION_STAY,
    COMPLETION_RESUME,
    COMPLETION_EXIT,
};

struct drain {
    LIST_ENTRY(drain) entry;
    struct cedar_connection *connection;
    const struct ad *request;
    bool is_accepted;
    startd_answered *answered;
    void *context;
};

struct drains {
    LIST_HEAD(, drain) under_way;
};

static void on_opened(void *context, struct wire *wire)
{
    wire_put_ad(wire, ((struct drain *)context)->request, NULL);
    wire_end_message(wire);
}

static void on_heard(void *context, struct wire *wire)
{
    struct drain *drain = context;
    struct allot_err err;
    const struct ad *reply = wire_get_ad(wire, ad_store_of(drain->request), &err);

    if (reply != NULL) {
        drain->is_accepted = ad_bool(reply, "Result", false);
        err_set(&err, "%s",
                ad_has(reply, "ErrorString") ? ad_text(reply, "ErrorString") : "refused");
    }
    cedar_finish(drain->connection, drain->is_accepted ? NULL : err.text);
    ad_release(reply);
}

static void on_closed(void *context, const char *failure)
{
    struct drain *drain = context;

    if (!drain->is_accepted && failure == NULL)
        failure = "its startd hung up";
    drain->answered(drain->context, drain->is_accepted ? NULL : failure);
    LIST_REMOVE(drain, entry);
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
    const char *completion = ad_text(fields, "OnCompletion");

    ad_set_int(request, "HowFast", ad_int(fields, "HowFast", DRAIN_SPEED_GRACEFUL));
    ad_set_int(request, "ResumeOnCompletion",
               strcmp(completion, ON_COMPLETION_RESUME) == 0 ? COMPLETION_RESUME
               : strcmp(completion, ON_COMPLETION_EXIT) == 0 ? COMPLETION_EXIT
                                                             : COMPLETION_STAY);
    if (ad_string(fields, "Reason") != NULL)
        ad_set_string(request, "DrainReason", ad_string(fields, "Reason"));
    if (copy_expression(request, "CheckExpr", ad_string(fields, "Check"), err) < 0)
        return -1;
    return copy_expression(request, "StartExpr", ad_string(fields, "Start"), err);
}

/* A startd checks no expression for this, so we do, and name the drain that we saw. */
static int fill_cancel(const struct htcondor *htcondor, struct ad_builder *request,
                       const struct ad *fields, const struct ad *slot, struct allot_err *err)
{
    const char *text = ad_string(fields, "Check");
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
    ad_set_string(request, "RequestID", ad_text(slot, "DrainingRequestId"));
    return holds ? 0 : err_set(err, "the check is not true");
}

/* With it we need no credentials that the startd accepts. Each of its ads may carry it. */
static const char *find_capability(const struct htcondor *htcondor, const struct ad *slot)
{
    const struct stored_ad *stored =
        collector_find(htcondor->collector, "Machine", ad_text(slot, "Name"));

    if (stored == NULL || *ad_text(stored->secrets, ADMIN_CAPABILITY) == '\0')
        stored = collector_find(htcondor->collector, "StartD", ad_text(slot, "Machine"));
    return stored != NULL ? ad_text(stored->secrets, ADMIN_CAPABILITY) : NULL;
}

void startd_drain(struct htcondor *htcondor, const struct ad *slot, const char *verb,
                  const struct ad *fields, startd_answered *answered, void *context)
{
    static const struct cedar_handlers handlers = {
        .opened = on_opened,
        .heard = on_heard,
        .closed = on_closed,
    };
    bool cancels = strcmp(verb, VERB_DRAIN_CANCEL) == 0;
    struct outgoing_command outgoing = { cancels ? CANCEL_DRAIN_JOBS : DRAIN_JOBS,
                                         .capability = find_capability(htcondor, slot) };
    struct ad_builder *request = ad_begin(htcondor->store);
    struct allot_err err = { "it is HTCondor's, and HTCONDOR_PROTOCOL is false" };
    struct drain *drain;
    struct sinful to;

    if (!htcondor->is_serving || sinful_parse(ad_text(slot, "MyAddress"), &to, &err) < 0 ||
        (cancels ? fill_cancel(htcondor, request, fields, slot, &err)
                 : fill_drain(request, fields, &err)) < 0) {
        ad_abandon(request);
        answered(context, err.text);
        return;
    }
    drain = xmalloc(sizeof(*drain));
    *drain =
        (struct drain){ .request = ad_finish(request), .answered = answered, .context = context };
    drain->connection = cedar_dial(&htcondor->options, &to, outgoing, &handlers, drain);
    LIST_INSERT_HEAD(&htcondor->drains->under_way, drain, entry);
}

struct drains *drains_create(void)
{
    return xcalloc(1, sizeof(struct drains));
}

void drains_destroy(struct drains *drains)
{
    struct drain *drain, *next;

    LIST_FOREACH_SAFE (drain, &drains->under_way, entry, next) {
        cedar_destroy(drain->connection);
        on_closed(drain, "allotd is stopping");
    }
    free(drains);
}
