#include "proto/etcd/gateway.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/clock.h"

enum {
    REPLY_BYTES_MAX = 64 << 20,
    TLS_FILES_KEPT_S = 10, /* reading them costs more than a connection that is refused */
};

struct gateway {
    const struct etcd_settings *settings;
    const struct etcd_endpoint *endpoint;
    struct event_base *events;
    struct event *deadline;
    struct evhttp_connection *connection; /* may be NULL */
    SSL_CTX *tls;                         /* likewise */
    double tls_loaded_at;

    /* Of the request that is under way. */
    bool has_ended;
    int status;
    json_t *reply;
    const char *fault; /* static; why no status came */
};

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct gateway *gateway = context;

    (void)fd;
    (void)what;
    gateway->has_ended = true;
    gateway->fault = "it did not answer in time";
}

struct gateway *gateway_create(const struct etcd_settings *settings, size_t member)
{
    struct gateway *gateway = xmalloc(sizeof(*gateway));

    *gateway = (struct gateway){
        .settings = settings,
        .endpoint = &settings->endpoints.items[member],
        .events = must_alloc(event_base_new()),
    };
    gateway->deadline = must_alloc(evtimer_new(gateway->events, on_deadline, gateway));
    return gateway;
}

static void disconnect(struct gateway *gateway)
{
    if (gateway->connection != NULL)
        evhttp_connection_free(gateway->connection);
    gateway->connection = NULL;
    event_base_loop(gateway->events, EVLOOP_NONBLOCK); /* which closes the socket */
    ERR_clear_error();
}

void gateway_destroy(struct gateway *gateway)
{
    disconnect(gateway);
    SSL_CTX_free(gateway->tls);
    event_free(gateway->deadline);
    event_base_free(gateway->events);
    free(gateway);
}

static struct bufferevent *open_tls(struct gateway *gateway, struct allot_err *err)
{
    const char *host = gateway->endpoint->address.host;
    SSL *session;

    if (gateway->tls == NULL || clock_steady() > gateway->tls_loaded_at + TLS_FILES_KEPT_S) {
        SSL_CTX_free(gateway->tls);
        gateway->tls_loaded_at = clock_steady();
        if ((gateway->tls = etcd_settings_load_tls(gateway->settings, err)) == NULL)
            return NULL;
    }
    session = must_alloc(SSL_new(gateway->tls));
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host))
        X509_VERIFY_PARAM_set1_host(SSL_get0_param(session), host, 0);
    return must_alloc(bufferevent_openssl_socket_new(
        gateway->events, -1, session, BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE));
}

static int connect_if_needed(struct gateway *gateway, struct allot_err *err)
{
    const struct etcd_endpoint *endpoint = gateway->endpoint;
    struct bufferevent *stream = NULL;

    if (gateway->connection != NULL)
        return 0;
    if (endpoint->uses_tls && (stream = open_tls(gateway, err)) == NULL)
        return -1;
    gateway->connection = must_alloc(evhttp_connection_base_bufferevent_new(
        gateway->events, NULL, stream, endpoint->address.host, endpoint->address.port));
    evhttp_connection_set_max_body_size(gateway->connection, REPLY_BYTES_MAX);
    return 0;
}

/* NULL if TLS has no complaint. */
static const char *tls_fault(const struct gateway *gateway)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(gateway->connection);
    unsigned long error;

    while (gateway->endpoint->uses_tls && (error = bufferevent_get_openssl_error(stream)) != 0) {
        if (ERR_GET_LIB(error) == ERR_LIB_SSL)
            return ERR_reason_error_string(error);
    }
    return NULL;
}

static void on_reply(struct evhttp_request *request, void *context)
{
    struct gateway *gateway = context;
    struct evbuffer *body;

    gateway->has_ended = true;
    gateway->status = request != NULL ? evhttp_request_get_response_code(request) : 0;
    if (request == NULL || gateway->status == 0) {
        gateway->fault = tls_fault(gateway);
        return;
    }
    body = evhttp_request_get_input_buffer(request);
    gateway->reply =
        json_loadb((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), 0, NULL);
}

static void exchange(struct gateway *gateway, const char *path, struct span body, double timeout_s)
{
    int64_t timeout_us = (int64_t)(timeout_s * 1e6);
    struct timeval timeout = { timeout_us / 1000000, timeout_us % 1000000 };
    struct evhttp_request *request = must_alloc(evhttp_request_new(on_reply, gateway));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    evhttp_add_header(headers, "Host", gateway->endpoint->address.text);
    /* A member that is cut off from the others then says so at once. */
    evhttp_add_header(headers, "Grpc-Metadata-Hasleader", "true");
    evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.len);
    if (evhttp_make_request(gateway->connection, request, EVHTTP_REQ_POST, path) < 0)
        return;
    setsockopt(bufferevent_getfd(evhttp_connection_get_bufferevent(gateway->connection)),
               IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    evtimer_add(gateway->deadline, &timeout);
    while (!gateway->has_ended)
        event_base_loop(gateway->events, EVLOOP_ONCE);
    evtimer_del(gateway->deadline);
}

/* A call that streams, as a lease's renewal does, wraps its result or its error. */
static const char *complaint_in(const json_t *reply)
{
    const json_t *error = json_object_get(reply, "error");

    return json_string_value(json_is_object(error) ? json_object_get(error, "message") : error);
}

json_t *gateway_post(struct gateway *gateway, const char *path, struct span request,
                     double timeout_s, int *status, struct allot_err *err)
{
    const char *member = gateway->endpoint->address.text;
    json_t *result;

    gateway->has_ended = false;
    gateway->status = *status = 0;
    gateway->reply = NULL;
    gateway->fault = NULL;
    if (connect_if_needed(gateway, err) < 0)
        return NULL;
    exchange(gateway, path, request, timeout_s);
    *status = gateway->status;
    result = json_object_get(gateway->reply, "result");
    if (result == NULL)
        result = gateway->reply;
    if (*status == HTTP_OK && json_object_get(result, "header") != NULL) {
        json_incref(result);
        json_decref(gateway->reply);
        return result;
    }
    if (complaint_in(gateway->reply) != NULL)
        err_set(err, "%s: %s", member, complaint_in(gateway->reply));
    else if (*status != 0)
        err_set(err, "%s: it is no etcd of release 3.4 or later (HTTP status %d)", member, *status);
    else
        err_set(err, "%s: %s", member, gateway->fault != NULL ? gateway->fault : "no connection");
    json_decref(gateway->reply);
    disconnect(gateway);
    return NULL;
}
