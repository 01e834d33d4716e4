#include "proto/tls/client.h"

#include <event2/event.h>

#include "proto/tls/route.h"

struct client {
    struct link_options options;
    struct route route;
    struct link *link; /* NULL once it has closed */
    const struct ad *greeting;
    struct allot_err ending;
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

static void on_opened(void *context, struct link *link)
{
    struct client *client = context;

    client->greeting = ad_keep(link_greeting(link));
}

static void on_called(void *context, struct call *call)
{
    (void)context;
    call_fail(call, "a command serves no requests");
}

static void on_closed(void *context, struct link *link, const char *why)
{
    struct client *client = context;

    (void)link;
    client->link = NULL;
    err_set(&client->ending, "%s", why);
}

static const struct link_handlers handlers = {
    .opened = on_opened,
    .called = on_called,
    .closed = on_closed,
};

static int open_first(struct client *client, struct allot_err *err)
{
    while ((client->link = route_next(&client->route, &client->options, client)) != NULL) {
        while (client->link != NULL && client->greeting == NULL)
            event_base_loop(client->options.events, EVLOOP_ONCE);
        if (client->greeting != NULL)
            return 0;
        route_failed(&client->route, client->ending.text);
    }
    return err_set(err, "cannot connect to %s", buf_text(&client->route.failures));
}

struct client *client_connect(const char *hosts, const struct credentials *credentials,
                              int timeout_s, struct ad_store *store, struct allot_err *err)
{
    struct client *client = xcalloc(1, sizeof(*client));

    client->options = (struct link_options){
        .events = must_alloc(event_base_new()),
        .store = store,
        .credentials = credentials,
        .timeout_s = timeout_s,
        .handlers = &handlers,
    };
    if (address_parse_list(hosts, &client->route.hosts, err) == 0 && open_first(client, err) == 0)
        return client;
    client_close(client);
    return NULL;
}

void client_close(struct client *client)
{
    if (client == NULL)
        return;
    if (client->link != NULL)
        link_destroy(client->link, "the command has ended");
    ad_release(client->greeting);
    route_free(&client->route);
    event_base_free(client->options.events);
    free(client);
}

const struct ad *client_greeting(const struct client *client)
{
    return client->greeting;
}

static int report_loss(const struct client *client, struct span why, struct allot_err *err)
{
    return err_set(err, "lost the connection to %s: %.*s", route_host(&client->route),
                   SPAN_ARGS(why));
}

static void on_answer(void *context, const struct message *answer)
{
    struct client_request *exchange = context;

    exchange->ended = answer->kind != MESSAGE_PART;
    if (exchange->rc < 0)
        return;
    if (answer_was_lost(answer))
        exchange->rc = report_loss(exchange->client, answer->body, exchange->err);
    else if (answer->kind == MESSAGE_FAILURE)
        exchange->rc = err_set(exchange->err, "%.*s", SPAN_ARGS(answer->body));
    else if (exchange->receive != NULL)
        exchange->rc = exchange->receive(exchange->context, answer, exchange->err);
    if (exchange->rc < 0 && !exchange->ended)
        link_close(exchange->client->link, "the command gave up");
}

int client_call(struct client *client, const char *verb, struct payload payload,
                client_receiver *receive, void *context, struct allot_err *err)
{
    struct client_request exchange = { client, receive, context, err, false, 0 };

    if (client->link == NULL) {
        ad_abandon(payload.fields);
        return report_loss(client, span_of(client->ending.text), err);
    }
    link_request(client->link, verb, payload, on_answer, &exchange);
    while (!exchange.ended)
        event_base_loop(client->options.events, EVLOOP_ONCE);
    return exchange.rc;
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
