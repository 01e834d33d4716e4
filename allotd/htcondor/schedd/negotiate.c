#include "allotd/htcondor/schedd/negotiate.h"

#include "base/clock.h"
#include "pool/attr_names.h"

#define TIMER_SLACK_S 0.1

enum {
    LIST_LENGTH = 500,
    /* For one submitter. The schedd lists the most urgent first. */
    REQUESTS_MAX = 50000,
};

struct schedd_connection {
    const struct htcondor *htcondor;
    const char *name;
    const struct negotiate_handlers *handlers;
    void *context;
    struct cedar_connection *cedar;
    bool is_open;
    size_t rounds;
    double waiting_since; /* 0 if it owes us nothing */

    bool is_listing;
    double asked_at;
    advec requests;
    size_t heard_in_list;
};

static void await_message(struct schedd_connection *connection, bool awaits)
{
    connection->waiting_since = awaits ? clock_steady() : 0;
    cedar_set_deadline(connection->cedar, awaits ? connection->htcondor->options.timeout_s : 0);
}

static void begin_round(struct schedd_connection *connection, struct negotiate_header header)
{
    struct ad_builder *opening = ad_begin(connection->htcondor->store);
    struct wire *wire = cedar_wire(connection->cedar);

    /* The first round's command was in the handshake. */
    if (connection->rounds++ > 0)
        wire_put_int(wire, NEGOTIATE);
    ad_set_string(opening, ATTR_OWNER, ad_text(header.submitter, ATTR_NAME));
    ad_set_string(opening, ATTR_SUBMITTER_TAG, ad_text(header.submitter, ATTR_SUBMITTER_TAG));
    ad_set_string(opening, ATTR_AUTO_CLUSTER_ATTRS, header.significant_attributes);
    ad_set_string(opening, ATTR_NEGOTIATOR_NAME, server_name(connection->htcondor->server));
    wire_send_ad(wire, opening);
}

void negotiate_begin_replies(struct schedd_connection *connection, struct negotiate_header header)
{
    begin_round(connection, header);
}

void negotiate_send_match(struct schedd_connection *connection, const struct match_message *message)
{
    struct wire *wire = cedar_wire(connection->cedar);

    wire_put_int(wire, PERMISSION_AND_AD);
    wire_put_string(wire, message->claim_ids);
    wire_put_ad(wire, message->ad, NULL);
    wire_end_message(wire);
}

/* The schedd cuts the text at the first bar, and finds the jobs by what follows. */
void negotiate_send_rejection(struct schedd_connection *connection, const struct ad *request,
                              const char *reason)
{
    struct wire *wire = cedar_wire(connection->cedar);
    struct job_id first = job_id_in(request);
    struct buf text = { 0 };

    for (; *reason != '\0'; reason++)
        buf_putc(&text, (char)(*reason == '|' ? '/' : *reason));
    buf_printf(&text, " |%lld|" JOB_ID_FORMAT "|",
               (long long)ad_int(request, ATTR_AUTO_CLUSTER_ID, -1), JOB_ID_ARGS(first));
    wire_put_int(wire, REJECTED_WITH_REASON);
    wire_put_string(wire, text.data);
    wire_end_message(wire);
    buf_free(&text);
}

void negotiate_end_replies(struct schedd_connection *connection)
{
    wire_send_int(cedar_wire(connection->cedar), END_NEGOTIATE);
}

static void ask_for_list(struct schedd_connection *connection)
{
    struct wire *wire = cedar_wire(connection->cedar);

    wire_put_int(wire, SEND_RESOURCE_REQUEST_LIST);
    wire_send_int(wire, LIST_LENGTH);
    connection->heard_in_list = 0;
    await_message(connection, true);
}

void negotiate_list(struct schedd_connection *connection, struct negotiate_header header)
{
    connection->is_listing = true;
    connection->asked_at = clock_steady();
    begin_round(connection, header);
    ask_for_list(connection);
}

static void take_request(struct schedd_connection *connection, struct wire *wire)
{
    struct ad_builder *builder = ad_begin(connection->htcondor->store);
    struct allot_err err;
    const struct ad *job;
    int rc;

    /* The cycle sorts jobs by this. Unless the schedd sends it, it keeps the schedd's order. */
    ad_set_int(builder, ATTR_JOB_PRIO, -(int64_t)connection->requests.count);
    rc = wire_get_attributes(wire, builder, &err);
    job = ad_finish(builder);
    if (rc < 0) {
        log_refusal("passing over a request of the schedd %s: %s", connection->name, err.text);
        ad_release(job);
        return;
    }
    if (rc > 0)
        log_refusal("job " JOB_ID_FORMAT " of %s has attributes that count as error: %s",
                    JOB_ID_ARGS(job_id_in(job)), connection->name, err.text);
    vec_push(&connection->requests, job);
}

static void on_heard(void *context, struct wire *wire)
{
    struct schedd_connection *connection = context;
    int64_t word = wire_get_int(wire);
    advec requests;

    if (!connection->is_listing || (word != JOB_INFO && word != NO_MORE_JOBS)) {
        connection->is_open = false;
        cedar_finish(connection->cedar, "it spoke out of turn");
        return;
    }
    if (word == JOB_INFO) {
        take_request(connection, wire);
        if (++connection->heard_in_list < LIST_LENGTH)
            return;
        if (connection->requests.count < REQUESTS_MAX &&
            clock_steady() < connection->asked_at + connection->htcondor->options.timeout_s) {
            ask_for_list(connection);
            return;
        }
    }
    /* An empty list ends the round by itself. */
    if (connection->heard_in_list > 0)
        wire_send_int(wire, END_NEGOTIATE);
    await_message(connection, false);
    connection->is_listing = false;
    requests = connection->requests;
    connection->requests = (advec){ 0 };
    connection->handlers->listed(connection->context, &requests);
}

static void on_opened(void *context, struct wire *wire)
{
    struct schedd_connection *connection = context;

    (void)wire;
    connection->is_open = true;
    await_message(connection, false);
    connection->handlers->opened(connection->context);
}

static void on_room(void *context, struct wire *wire)
{
    struct schedd_connection *connection = context;

    (void)wire;
    connection->handlers->has_room(connection->context);
}

static void on_closed(void *context, const char *failure)
{
    struct schedd_connection ended = *(struct schedd_connection *)context;
    bool has_timed_out = negotiate_silence_s(&ended, clock_steady()) >=
                         ended.htcondor->options.timeout_s - TIMER_SLACK_S;

    free(context);
    /* A hang-up is a reset where the schedd had not read all, so the failure does not tell. */
    if (!ended.is_open || has_timed_out || ended.requests.count > 0)
        ended.handlers->closed(ended.context, failure != NULL ? failure : "it hung up");
    else if (ended.is_listing && ended.rounds == 1)
        ended.handlers->refused(ended.context);
    else
        ended.handlers->closed(ended.context, NULL);
    advec_free(&ended.requests);
}

struct schedd_connection *negotiate_connect(const struct htcondor *htcondor, const char *name,
                                            const char *address, const char *capability,
                                            const struct negotiate_handlers *handlers,
                                            void *context, struct allot_err *err)
{
    static const struct cedar_handlers on_wire = {
        .opened = on_opened,
        .heard = on_heard,
        .has_room = on_room,
        .closed = on_closed,
    };
    struct outgoing_command outgoing = { NEGOTIATE, .capability = capability };
    struct schedd_connection *connection;
    struct sinful to;

    if (sinful_parse(address, &to, err) < 0)
        return NULL;
    connection = xmalloc(sizeof(*connection));
    *connection = (struct schedd_connection){ htcondor, name, handlers, context,
                                              .waiting_since = clock_steady() };
    connection->cedar = cedar_dial(&htcondor->options, &to, outgoing, &on_wire, connection);
    return connection;
}

void negotiate_disconnect(struct schedd_connection *connection)
{
    if (connection == NULL)
        return;
    cedar_destroy(connection->cedar);
    advec_free(&connection->requests);
    free(connection);
}

bool negotiate_is_ready(const struct schedd_connection *connection)
{
    return connection->is_open && !connection->is_listing;
}

bool negotiate_is_congested(const struct schedd_connection *connection)
{
    return cedar_is_congested(connection->cedar);
}

void negotiate_await_room(struct schedd_connection *connection)
{
    cedar_await_room(connection->cedar);
}

double negotiate_silence_s(const struct schedd_connection *connection, double now)
{
    return connection->waiting_since != 0 ? now - connection->waiting_since : 0;
}
