#include "allotd/http/endpoint.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "base/log.h"
#include "proto/address.h"
#include "proto/tls/https_context.h"

enum {
    HEADERS_BYTES_MAX = 16 * 1024,
    IDLE_TIMEOUT_S = 15,
    REST_US = 250000,
    HTTP_MISDIRECTED = 421,
};

struct endpoint {
    struct evhttp *http;
    struct evconnlistener *listener; /* which `http` owns */
    SSL_CTX *tls;                    /* NULL for plain HTTP */
    bool is_loopback;
    http_handler *handle;
    void *context;
};

struct http_request {
    struct evhttp_request *wire;
    struct evkeyvalq parameters;
};

struct endpoint_config {
    SSL_CTX *tls;
};

struct endpoint_config *endpoint_prepare(const struct endpoint *endpoint,
                                         const struct config *config, struct allot_err *err)
{
    struct endpoint_config next = { 0 };

    if (endpoint != NULL && https_context_load(config, &next.tls, err) < 0)
        return NULL;
    return xmemdup(&next, sizeof(next));
}

void endpoint_commit(struct endpoint *endpoint, struct endpoint_config *next)
{
    if (endpoint != NULL) {
        SSL_CTX_free(endpoint->tls);
        endpoint->tls = next->tls;
    }
    free(next);
}

void endpoint_abort(struct endpoint_config *next)
{
    SSL_CTX_free(next->tls);
    free(next);
}

static void on_rested(evutil_socket_t fd, short what, void *listener)
{
    (void)fd, (void)what;
    evconnlistener_enable(listener);
}

/* Also what to do when accept() fails, since the socket stays readable and the loop would spin. */
static void rest(struct evconnlistener *listener, void *unused)
{
    (void)unused;
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_rested, listener,
                    &(struct timeval){ .tv_usec = REST_US });
}

/* Nodes need the other half. The lowest free descriptor tells how many are taken. */
static bool half_the_descriptors_are_taken(int any)
{
    int lowest_free = fcntl(any, F_DUPFD_CLOEXEC, 0);

    if (lowest_free >= 0)
        close(lowest_free);
    return lowest_free < 0 || lowest_free > getdtablesize() / 2;
}

static struct bufferevent *on_connection(struct event_base *events, void *context)
{
    struct endpoint *endpoint = context;

    if (half_the_descriptors_are_taken(evconnlistener_get_fd(endpoint->listener)))
        rest(endpoint->listener, NULL);
    if (endpoint->tls == NULL)
        return NULL; /* which asks libevent for a plain one */
    return must_alloc(bufferevent_openssl_socket_new(events, -1, must_alloc(SSL_new(endpoint->tls)),
                                                     BUFFEREVENT_SSL_ACCEPTING,
                                                     BEV_OPT_CLOSE_ON_FREE));
}

/* Or any web page could read the loopback port, by pointing a name of its own at it. */
static bool names_this_machine(const char *host)
{
    return host == NULL || host[0] == '[' || address_is_numeric(host) ||
           strcasecmp(host, "localhost") == 0;
}

static int parse_parameters(const char *query, struct evkeyvalq *parameters)
{
    if (evhttp_parse_query_str(query != NULL ? query : "", parameters) < 0)
        return -1;
    for (struct evkeyval *pair = parameters->tqh_first; pair != NULL; pair = pair->next.tqe_next) {
        struct span value = span_trim(span_of(pair->value));

        memmove(pair->value, value.data, value.len);
        pair->value[value.len] = '\0';
    }
    return 0;
}

static void on_request(struct evhttp_request *wire, void *context)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(wire));
    struct http_request *request = xcalloc(1, sizeof(*request));
    struct endpoint *endpoint = context;

    /* libevent goes on reading while it answers, however much a client sends ahead. */
    bufferevent_setwatermark(evhttp_connection_get_bufferevent(evhttp_request_get_connection(wire)),
                             EV_READ, 0, (size_t)2 * HEADERS_BYTES_MAX);
    request->wire = wire;
    if (parse_parameters(query, &request->parameters) < 0)
        http_answer_text(request, HTTP_BADREQUEST, "The query string is malformed.");
    else if (endpoint->is_loopback && !names_this_machine(evhttp_request_get_host(wire)))
        http_answer_text(request, HTTP_MISDIRECTED, "Ask for localhost, or for an address.");
    else
        endpoint->handle(endpoint->context, request);
}

static int bind_port(struct endpoint *endpoint, struct event_base *events,
                     const struct config *config, struct allot_err *err)
{
    const char *host = config_string(config, KNOB_HTTP_ADDRESS);
    struct addrinfo *found;
    struct address address;

    if (host == NULL || !address_is_numeric(host))
        return config_fail(config, KNOB_HTTP_ADDRESS, err, "expected an IPv4 or IPv6 address");
    address_set(&address, host, (uint16_t)config_int(config, KNOB_HTTP_PORT));
    found = address_resolve(host, address.port, err);
    if (found == NULL)
        return -1;
    endpoint->is_loopback = text_starts(host, "127.") || strcmp(host, "::1") == 0;
    endpoint->listener = evconnlistener_new_bind(
        events, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1,
        found->ai_addr, (int)found->ai_addrlen);
    if (endpoint->listener == NULL)
        config_fail(config, KNOB_HTTP_PORT, err, "cannot listen on %s: %s", address.text,
                    strerror(errno));
    freeaddrinfo(found);
    if (endpoint->listener == NULL)
        return -1;
    evconnlistener_set_error_cb(endpoint->listener, rest);
    must_alloc(evhttp_bind_listener(endpoint->http, endpoint->listener));
    log_info("the dashboard is at http%s://%s/", endpoint->tls != NULL ? "s" : "", address.text);
    return 0;
}

struct endpoint *endpoint_open(struct event_base *events, const struct config *config,
                               http_handler *handle, void *context, struct allot_err *err)
{
    struct endpoint *endpoint = xmalloc(sizeof(*endpoint));

    *endpoint =
        (struct endpoint){ must_alloc(evhttp_new(events)), .handle = handle, .context = context };
    evhttp_set_allowed_methods(endpoint->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(endpoint->http, HEADERS_BYTES_MAX);
    evhttp_set_max_body_size(endpoint->http, 0);
    evhttp_set_timeout(endpoint->http, IDLE_TIMEOUT_S);
    evhttp_set_bevcb(endpoint->http, on_connection, endpoint);
    evhttp_set_gencb(endpoint->http, on_request, endpoint);
    if (https_context_load(config, &endpoint->tls, err) == 0 &&
        bind_port(endpoint, events, config, err) == 0)
        return endpoint;
    endpoint_close(endpoint);
    return NULL;
}

void endpoint_close(struct endpoint *endpoint)
{
    if (endpoint == NULL)
        return;
    evhttp_free(endpoint->http);
    SSL_CTX_free(endpoint->tls);
    free(endpoint);
}

const char *http_path(const struct http_request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request->wire));

    return path != NULL ? path : "";
}

const char *http_parameter(const struct http_request *request, const char *name)
{
    const char *value = evhttp_find_header(&request->parameters, name);

    return value != NULL ? value : "";
}

void http_answer(struct http_request *request, int status, const char *type, struct buf *body)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request->wire);

    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(
        headers, "Content-Security-Policy",
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        "script-src 'self'; connect-src 'self'");
    if (evhttp_request_get_command(request->wire) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request->wire), buf_text(body), body->len);
    evhttp_send_reply(request->wire, status, NULL, NULL);
    evhttp_clear_headers(&request->parameters);
    buf_free(body);
    free(request);
}

void http_answer_text(struct http_request *request, int status, const char *line)
{
    struct buf body = { 0 };

    buf_printf(&body, "%s\n", line);
    http_answer(request, status, TYPE_TEXT, &body);
}
