#include "proto/tls/dialer.h"

#include <bsd/stdlib.h>
#include <event2/event.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "pool/attr_names.h"
#include "proto/tls/route.h"
#include "proto/verbs.h"

enum {
    PAUSE_FIRST_MS = 100,
    PAUSE_MAX_MS = 5000,
    PAIRED_PAUSE_MAX_MS = 1000, /* a standby should have its nodes when it is needed */
    STEADY_LINK_S = 10,         /* a link that closes sooner does not shorten the pauses */
    EXPIRY_CHECK_S = 24 * 3600,
};

/* One link, and the tries to have it. */
struct dialled_line {
    struct dialer *dialer;
    size_t host; /* in a pair, the only one that it dials */
    struct route route;
    struct link *link;
    bool is_up; /* the link has opened */
    double opened_at;
    uint32_t pause_ms;
    char *complaint; /* the last one logged, so that an outage takes one line */
    struct event *redial;
};

struct dialer {
    struct link_options options;
    const struct dialer_handlers *handlers;
    void *context;
    struct credentials *credentials;
    addressvec hosts; /* for the next round of each route */
    VEC(struct dialled_line *) lines;
    bool is_paired;
    struct dialled_line *leader; /* may be NULL */
    int64_t epoch;               /* the last leader's */
    bool is_stopping;
    struct event *expiry_check;
};

static void pause_and_redial(struct dialled_line *line)
{
    uint32_t most_ms = line->dialer->is_paired ? PAIRED_PAUSE_MAX_MS : PAUSE_MAX_MS;
    uint32_t wait_ms = line->pause_ms / 2 + arc4random_uniform(line->pause_ms / 2);
    struct timeval delay = { wait_ms / 1000, wait_ms % 1000 * 1000L };

    line->pause_ms = line->pause_ms * 2 < most_ms ? line->pause_ms * 2 : most_ms;
    evtimer_add(line->redial, &delay);
}

static void try_next(struct dialled_line *line)
{
    const char *failures;

    line->link = route_next(&line->route, &line->dialer->options, line);
    if (line->link != NULL)
        return;
    failures = buf_text(&line->route.failures);
    if (failures[0] != '\0' &&
        (line->complaint == NULL || strcmp(line->complaint, failures) != 0)) {
        log_warning("cannot connect to %s; will keep trying", failures);
        free(line->complaint);
        line->complaint = xstrdup(failures);
    }
    pause_and_redial(line);
}

static void dial(evutil_socket_t fd, short what, void *argument)
{
    struct dialled_line *line = argument;
    struct dialer *dialer = line->dialer;
    struct allot_err err;

    (void)fd;
    (void)what;
    if (credentials_refresh(dialer->credentials, &err) < 0)
        log_error("keeping the old certificates: %s", err.text);
    route_free(&line->route);
    for (size_t i = 0; i < dialer->hosts.count; i++) {
        if (!dialer->is_paired || i == line->host)
            vec_push(&line->route.hosts, dialer->hosts.items[i]);
    }
    try_next(line);
}

static void add_line(struct dialer *dialer, size_t host)
{
    struct dialled_line *line = xmalloc(sizeof(*line));

    *line = (struct dialled_line){
        .dialer = dialer,
        .host = host,
        .pause_ms = PAUSE_FIRST_MS,
        .redial = must_alloc(evtimer_new(dialer->options.events, dial, line)),
    };
    vec_push(&dialer->lines, line);
    event_active(line->redial, EV_TIMEOUT, 0);
}

static void dial_every_host(struct dialer *dialer)
{
    for (size_t host = 0; host < dialer->hosts.count; host++) {
        bool has_line = false;

        vec_foreach (line, &dialer->lines)
            has_line |= (*line)->host == host;
        if (!has_line)
            add_line(dialer, host);
    }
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

/* What was asked of the last leader may never be answered, so its link goes first. */
static void hear_epoch(struct dialled_line *line, const struct ad *fields)
{
    struct dialer *dialer = line->dialer;
    int64_t epoch = ad_int(fields, ATTR_EPOCH, 0);

    if (line == dialer->leader || (epoch == 0 && ad_has(fields, ATTR_EPOCH)))
        return;
    if (epoch != 0 && epoch < dialer->epoch) {
        log_warning("refusing %s as the leader: its epoch is %" PRId64 ", and %" PRId64
                    " has begun",
                    route_host(&line->route), epoch, dialer->epoch);
        link_close(line->link, "the node knows of a later epoch");
        return;
    }
    if (epoch == 0 && dialer->leader != NULL && dialer->epoch != 0) {
        log_warning("refusing %s as the leader: it runs without etcd, and %s leads a pair",
                    route_host(&line->route), route_host(&dialer->leader->route));
        link_close(line->link, "the node follows the leader of a pair");
        return;
    }
    if (dialer->leader != NULL)
        link_destroy(dialer->leader->link, "another manager leads");
    if (epoch != 0)
        log_info("%s leads, in epoch %" PRId64, route_host(&line->route), epoch);
    dialer->leader = line;
    dialer->epoch = epoch;
    dialer->handlers->found(dialer->context);
}

static void on_opened(void *context, struct link *link)
{
    struct dialled_line *line = context;
    struct dialer *dialer = line->dialer;

    log_info("connected to %s", route_host(&line->route));
    line->is_up = true;
    line->opened_at = clock_steady();
    free(line->complaint);
    line->complaint = NULL;
    if (!dialer->is_paired && ad_has(link_greeting(link), ATTR_EPOCH)) {
        dialer->is_paired = true;
        line->host = line->route.next_host - 1;
        dial_every_host(dialer);
    }
    dialer->handlers->connected(dialer->context);
    hear_epoch(line, link_greeting(link));
}

static void on_called(void *context, struct call *call)
{
    struct dialled_line *line = context;

    if (strcmp(call_verb(call), VERB_LEAD) == 0) {
        hear_epoch(line, call_fields(call));
        call_reply(call, NO_PAYLOAD);
    } else if (line == line->dialer->leader) {
        line->dialer->handlers->called(line->dialer->context, call);
    } else {
        call_fail(call, "the node does not take this manager for the leader");
    }
}

static void on_closed(void *context, struct link *link, const char *why)
{
    struct dialled_line *line = context;
    struct dialer *dialer = line->dialer;
    bool was_up = line->is_up;

    (void)link;
    line->link = NULL;
    line->is_up = false;
    if (line == dialer->leader) {
        dialer->leader = NULL;
        dialer->handlers->lost(dialer->context);
    }
    if (dialer->is_stopping)
        return;
    if (!was_up) {
        route_failed(&line->route, why);
        try_next(line);
        return;
    }
    log_warning("lost the connection to %s: %s", route_host(&line->route), why);
    if (clock_steady() - line->opened_at >= STEADY_LINK_S)
        line->pause_ms = PAUSE_FIRST_MS;
    pause_and_redial(line);
}

static const struct link_handlers own_handlers = { on_opened, on_called, NULL, on_closed };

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
    if (dialer->leader == NULL)
        dialer->epoch = 0;
    if (dialer->is_paired)
        dial_every_host(dialer);
    event_active(dialer->expiry_check, EV_TIMEOUT, 0);
    return 0;
}

struct dialer *dialer_create(struct event_base *events, struct ad_store *store,
                             const struct config *config, const struct dialer_handlers *handlers,
                             void *context, struct allot_err *err)
{
    struct dialer *dialer = xmalloc(sizeof(*dialer));

    *dialer = (struct dialer){
        .options = { .events = events, .store = store, .handlers = &own_handlers },
        .handlers = handlers,
        .context = context,
        .expiry_check = must_alloc(event_new(events, -1, EV_PERSIST, check_expiry, dialer)),
    };
    evtimer_add(dialer->expiry_check, &(struct timeval){ .tv_sec = EXPIRY_CHECK_S });
    if (dialer_reload(dialer, config, err) < 0) {
        dialer_destroy(dialer);
        return NULL;
    }
    add_line(dialer, 0);
    return dialer;
}

void dialer_destroy(struct dialer *dialer)
{
    if (dialer == NULL)
        return;
    dialer->is_stopping = true;
    vec_foreach (line, &dialer->lines) {
        if ((*line)->link != NULL)
            link_destroy((*line)->link, "the node is stopping");
    }
    vec_foreach (line, &dialer->lines) {
        event_free((*line)->redial);
        route_free(&(*line)->route);
        free((*line)->complaint);
        free(*line);
    }
    vec_free(&dialer->lines);
    event_free(dialer->expiry_check);
    vec_free(&dialer->hosts);
    credentials_destroy(dialer->credentials);
    free(dialer);
}

const char *dialer_name(const struct dialer *dialer)
{
    return credentials_name(dialer->credentials);
}

static bool is_open(const struct dialled_line *line)
{
    return line != NULL && line->link != NULL && link_is_open(line->link);
}

struct link *dialer_link(const struct dialer *dialer)
{
    return is_open(dialer->leader) ? dialer->leader->link : NULL;
}

int64_t dialer_epoch(const struct dialer *dialer)
{
    return dialer->epoch;
}

bool dialer_is_connected(const struct dialer *dialer)
{
    vec_foreach (line, &dialer->lines) {
        if (is_open(*line))
            return true;
    }
    return false;
}

void dialer_request_all(struct dialer *dialer, const char *verb, struct payload payload,
                        link_answered *answered, void *context)
{
    const struct ad *fields = payload.fields != NULL ? ad_finish(payload.fields) : NULL;

    vec_foreach (line, &dialer->lines) {
        if (!is_open(*line))
            continue;
        payload.fields = fields != NULL ? ad_begin_copy(fields) : NULL;
        link_request((*line)->link, verb, payload, answered, context);
    }
    ad_release(fields);
}
