#include "proto/tls/client.h"

#include <event2/event.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "pool/attr_names.h"
#include "proto/tls/manager_choice.h"

enum {
    RECONNECT_PAUSE_US = 100000
};

struct client {
    struct link_options options;
    addressvec hosts;
    struct manager_link *manager;
    const struct ad *greeting; /* the first */
    double patience_s;
    double gives_up_at; /* INFINITY while calls succeed */
    bool has_called;    /* on this connection */
    bool was_lost;      /* these two are of the last call */
    bool was_redirected;
};

/* One request, while its answer comes in. */
struct client_request {
    struct client *client;
    client_receiver *receive;
    void *context;
    struct allot_err *err;
    bool ended;
    int rc;
};

struct client *client_connect(const char *hosts, const struct credentials *credentials,
                              int timeout_s, struct ad_store *store, struct allot_err *err)
{
    struct client *client = xcalloc(1, sizeof(*client));

    client->options = (struct link_options){
        .events = must_alloc(event_base_new()),
        .store = store,
        .credentials = credentials,
        .timeout_s = timeout_s,
        .handlers = &manager_link_handlers,
    };
    client->gives_up_at = INFINITY;
    if (address_parse_list(hosts, &client->hosts, err) < 0 ||
        (client->manager = manager_choose(&client->hosts, NULL, &client->options, err)) == NULL) {
        client_close(client);
        return NULL;
    }
    client->greeting = ad_keep(link_greeting(client->manager->link));
    return client;
}

void client_close(struct client *client)
{
    if (client == NULL)
        return;
    manager_link_destroy(client->manager);
    ad_release(client->greeting);
    vec_free(&client->hosts);
    event_base_free(client->options.events);
    free(client);
}

const struct ad *client_greeting(const struct client *client)
{
    return client->greeting;
}

void client_set_patience(struct client *client, double seconds)
{
    client->patience_s = seconds;
}

bool client_is_paired(const struct client *client)
{
    return ad_has(client->greeting, ATTR_EPOCH);
}

bool client_was_cut_off(const struct client *client)
{
    return client->was_lost || client->was_redirected;
}

/* A leader sends on a query for ads that it lacks, and would be chosen again. */
static const char *host_to_shun(const struct client *client)
{
    const struct manager_link *manager = client->manager;
    bool is_leader =
        manager->link != NULL && ad_int(link_greeting(manager->link), ATTR_EPOCH, 0) > 0;

    return is_leader && client->was_redirected ? route_host(&manager->route) : NULL;
}

int client_reconnect(struct client *client, struct allot_err *err)
{
    struct manager_link *next = NULL;

    client->gives_up_at = fmin(client->gives_up_at, clock_steady() + client->patience_s);
    while (next == NULL && clock_steady() < client->gives_up_at) {
        usleep(RECONNECT_PAUSE_US);
        next = manager_choose(&client->hosts, host_to_shun(client), &client->options, err);
    }
    if (next == NULL)
        return -1;
    manager_link_destroy(client->manager);
    client->manager = next;
    client->has_called = client->was_lost = client->was_redirected = false;
    return 0;
}

static int report_loss(struct client *client, struct span why, struct allot_err *err)
{
    client->was_lost = true;
    return err_set(err, "lost the connection to %s: %.*s", route_host(&client->manager->route),
                   SPAN_ARGS(why));
}

static void on_answer(void *context, const struct message *answer)
{
    struct client_request *exchange = context;
    struct client *client = exchange->client;

    exchange->ended = answer->kind != MESSAGE_PART;
    if (exchange->rc < 0)
        return;
    client->was_redirected = ad_bool(answer->fields, ATTR_IS_REDIRECTED, false);
    if (answer_was_lost(answer))
        exchange->rc = report_loss(client, answer->body, exchange->err);
    else if (answer->kind == MESSAGE_FAILURE)
        exchange->rc = err_set(exchange->err, "%.*s", SPAN_ARGS(answer->body));
    else if (exchange->receive != NULL)
        exchange->rc = exchange->receive(exchange->context, answer, exchange->err);
    if (exchange->rc < 0 && !exchange->ended)
        link_close(client->manager->link, "the command gave up");
}

/* `fields` may be NULL. */
static int call_once(struct client_request exchange, const char *verb, const struct ad *fields,
                     struct span body)
{
    struct client *client = exchange.client;
    struct link *link = client->manager->link;

    client->has_called = true;
    client->was_lost = client->was_redirected = false;
    if (link == NULL)
        return report_loss(client, span_of(client->manager->ending.text), exchange.err);
    link_request(link, verb,
                 (struct payload){ fields != NULL ? ad_begin_copy(fields) : NULL, body }, on_answer,
                 &exchange);
    while (!exchange.ended)
        event_base_loop(client->options.events, EVLOOP_ONCE);
    return exchange.rc;
}

int client_call(struct client *client, const char *verb, struct payload payload,
                client_receiver *receive, void *context, struct allot_err *err)
{
    struct client_request exchange = { client, receive, context, err, false, 0 };
    const struct ad *fields = payload.fields != NULL ? ad_finish(payload.fields) : NULL;
    bool is_first = !client->has_called;
    int rc;

    do
        rc = call_once(exchange, verb, fields, payload.body);
    while (client->was_redirected && is_first && client_reconnect(client, err) == 0);
    ad_release(fields);
    if (rc == 0)
        client->gives_up_at = INFINITY;
    return rc;
}

static int keep_fields(void *fields, const struct message *answer, struct allot_err *err)
{
    (void)err;
    if (answer->kind == MESSAGE_REPLY)
        *(const struct ad **)fields = ad_keep(answer->fields);
    return 0;
}

const struct ad *client_ask(struct client *client, const char *verb, struct payload payload,
                            struct allot_err *err)
{
    const struct ad *fields = NULL;

    client_call(client, verb, payload, keep_fields, &fields, err);
    return fields;
}

struct ad_sink {
    ad_receiver *receive;
    void *context;
};

static int pass_ads(void *context, const struct message *answer, struct allot_err *err)
{
    const struct ad_sink *sink = context;

    return body_read_ads(ad_store_of(answer->fields), answer->body, sink->receive, sink->context,
                         err);
}

int client_call_ads(struct client *client, const char *verb, struct payload payload,
                    ad_receiver *receive, void *context, struct allot_err *err)
{
    struct ad_sink sink = { receive, context };

    return client_call(client, verb, payload, pass_ads, &sink, err);
}

static int append_bytes(void *out, const struct message *answer, struct allot_err *err)
{
    (void)err;
    buf_add(out, answer->body.data, answer->body.len);
    return 0;
}

int client_call_bytes(struct client *client, const char *verb, struct payload payload,
                      struct buf *out, struct allot_err *err)
{
    return client_call(client, verb, payload, append_bytes, out, err);
}
