#include "proto/tls/dialer.h"

#include <bsd/stdlib.h>
#include <event2/event.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "proto/tls/route.h"

enum {
    PAUSE_FIRST_MS = 100,
    PAUSE_MAX_MS = 5000,
    STEADY_LINK_S = 10, /* a link that closes sooner does not shorten the pauses */
    EXPIRY_CHECK_S = 24 * 3600,
};

struct dialer {
    struct link_options options;
    const struct link_handlers *handlers;
    void *context;
    struct credentials *credentials;
    addressvec hosts; /* for the next round of the route */
    struct route route;
    struct link *link;
    bool is_up; /* the link has opened */
    bool is_stopping;
    double opened_at;
    uint32_t pause_ms;
    char *complaint; /* the last one logged, so that an outage takes one line */
    struct event *redial;
    struct event *expiry_check;
};

static void pause_and_redial(struct dialer *dialer)
{
    uint32_t wait_ms = dialer->pause_ms / 2 + arc4random_uniform(dialer->pause_ms / 2);
    struct timeval delay = { wait_ms / 1000, wait_ms % 1000 * 1000L };

    dialer->pause_ms = dialer->pause_ms * 2 < PAUSE_MAX_MS ? dialer->pause_ms * 2 : PAUSE_MAX_MS;
    evtimer_add(dialer->redial, &delay);
}

static void try_next(struct dialer *dialer)
{
    const char *failures;

    dialer->link = route_next(&dialer->route, &dialer->options, dialer);
    if (dialer->link != NULL)
        return;
    failures = buf_text(&dialer->route.failures);
    if (dialer->complaint == NULL || strcmp(dialer->complaint, failures) != 0) {
        log_warning("cannot connect to %s; will keep trying", failures);
        free(dialer->complaint);
        dialer->complaint = xstrdup(failures);
    }
    pause_and_redial(dialer);
}

static void dial(evutil_socket_t fd, short what, void *argument)
{
    struct dialer *dialer = argument;
    struct allot_err err;

    (void)fd;
    (void)what;
    if (credentials_refresh(dialer->credentials, &err) < 0)
        log_error("keeping the old certificates: %s", err.text);
    route_free(&dialer->route);
    vec_foreach (host, &dialer->hosts)
        vec_push(&dialer->route.hosts, *host);
    try_next(dialer);
}

static void check_expiry(evutil_socket_t fd, short what, void *argument)
{
    struct dialer *dialer = argument;
    struct allot_err warning;

    (void)fd;
    (void)what;
    if (credentials_refresh(dialer->credentials, &warning) < 0 ||
        credentials_check_expiry(dialer->credentials, clock_epoch(), &warning) < 0)
        log_warning("%s", warning.text);
}

static void on_opened(void *context, struct link *link)
{
    struct dialer *dialer = context;

    log_info("connected to %s", route_host(&dialer->route));
    dialer->is_up = true;
    dialer->opened_at = clock_steady();
    free(dialer->complaint);
    dialer->complaint = NULL;
    if (dialer->handlers->opened != NULL)
        dialer->handlers->opened(dialer->context, link);
}

static void on_called(void *context, struct call *call)
{
    struct dialer *dialer = context;

    dialer->handlers->called(dialer->context, call);
}

static void on_drained(void *context, struct link *link)
{
    struct dialer *dialer = context;

    if (dialer->handlers->drained != NULL)
        dialer->handlers->drained(dialer->context, link);
}

static void on_closed(void *context, struct link *link, const char *why)
{
    struct dialer *dialer = context;
    bool was_up = dialer->is_up;

    dialer->link = NULL;
    dialer->is_up = false;
    if (was_up)
        dialer->handlers->closed(dialer->context, link, why);
    if (dialer->is_stopping)
        return;
    if (!was_up) {
        route_failed(&dialer->route, why);
        try_next(dialer);
        return;
    }
    log_warning("lost the connection to %s: %s", route_host(&dialer->route), why);
    if (clock_steady() - dialer->opened_at >= STEADY_LINK_S)
        dialer->pause_ms = PAUSE_FIRST_MS;
    pause_and_redial(dialer);
}

static const struct link_handlers own_handlers = { on_opened, on_called, on_drained, on_closed };

static int check_name(const struct dialer *dialer, const struct config *config, const char *name,
                      struct allot_err *err)
{
    if (!peer_name_is_valid(name))
        return config_fail(config, KNOB_TLS_NODE_CERT, err,
                           "its common name is no name for a node");
    if (dialer->credentials != NULL && strcmp(name, dialer_name(dialer)) != 0)
        return config_fail(config, KNOB_TLS_NODE_CERT, err,
                           "it is for %s, and a running node cannot change its name", name);
    return 0;
}

int dialer_reload(struct dialer *dialer, const struct config *config, struct allot_err *err)
{
    struct credentials *credentials = credentials_load(config, CREDENTIALS_NODE, err);
    addressvec hosts = { 0 };

    if (credentials == NULL || check_name(dialer, config, credentials_name(credentials), err) < 0 ||
        address_list_of(config, &hosts, err) < 0) {
        credentials_destroy(credentials);
        vec_free(&hosts);
        return -1;
    }
    credentials_destroy(dialer->credentials);
    vec_free(&dialer->hosts);
    dialer->options.credentials = dialer->credentials = credentials;
    dialer->options.timeout_s = (int)config_int(config, KNOB_PEER_TIMEOUT);
    dialer->hosts = hosts;
    event_active(dialer->expiry_check, EV_TIMEOUT, 0);
    return 0;
}

struct dialer *dialer_create(struct event_base *events, struct ad_store *store,
                             const struct config *config, const struct link_handlers *handlers,
                             void *context, struct allot_err *err)
{
    struct dialer *dialer = xmalloc(sizeof(*dialer));

    *dialer = (struct dialer){
        .options = { .events = events, .store = store, .handlers = &own_handlers },
        .handlers = handlers,
        .context = context,
        .pause_ms = PAUSE_FIRST_MS,
        .redial = must_alloc(evtimer_new(events, dial, dialer)),
        .expiry_check = must_alloc(event_new(events, -1, EV_PERSIST, check_expiry, dialer)),
    };
    evtimer_add(dialer->expiry_check, &(struct timeval){ .tv_sec = EXPIRY_CHECK_S });
    if (dialer_reload(dialer, config, err) < 0) {
        dialer_destroy(dialer);
        return NULL;
    }
    event_active(dialer->redial, EV_TIMEOUT, 0);
    return dialer;
}

void dialer_destroy(struct dialer *dialer)
{
    if (dialer == NULL)
        return;
    dialer->is_stopping = true;
    if (dialer->link != NULL)
        link_destroy(dialer->link, "the node is stopping");
    event_free(dialer->redial);
    event_free(dialer->expiry_check);
    route_free(&dialer->route);
    vec_free(&dialer->hosts);
    credentials_destroy(dialer->credentials);
    free(dialer->complaint);
    free(dialer);
}

const char *dialer_name(const struct dialer *dialer)
{
    return credentials_name(dialer->credentials);
}

struct link *dialer_link(const struct dialer *dialer)
{
    return dialer->link != NULL && link_is_open(dialer->link) ? dialer->link : NULL;
}
