#include "proto/cedar/connector.h"

#include <bsd/stdlib.h>
#include <bsd/string.h>
#include <errno.h>
#include <event2/event.h>
#include <math.h>
#include <netdb.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/text.h"

struct connector {
    struct event_base *events;
    const struct routing *routing;
    socket_handler *done;
    void *context;
    strvec contacts;      /* if there are any, the addresses do not count */
    addressvec addresses; /* the best first */
    size_t ways;          /* the number of the one or the other */
    size_t tried;
    struct timeval patience; /* for each */
    struct buf failures;

    /* The attempt under way. */
    struct event *event;
    int fd;
    void *request;
};

void routing_configure(struct routing *routing, const struct config *config)
{
    const char *name = config_string(config, KNOB_PRIVATE_NETWORK_NAME);

    routing->protocols = ip_protocols_read(config, KNOB_PREFER_OUTBOUND_IPV4);
    strlcpy(routing->private_network, name != NULL ? name : "", sizeof(routing->private_network));
}

static void end_attempt(struct connector *connector)
{
    if (connector->event != NULL)
        event_free(connector->event);
    if (connector->fd >= 0)
        close(connector->fd);
    if (connector->request != NULL)
        connector->routing->ccb->cancel(connector->request);
    connector->event = NULL;
    connector->fd = -1;
    connector->request = NULL;
}

void connector_cancel(struct connector *connector)
{
    if (connector == NULL)
        return;
    end_attempt(connector);
    strvec_free(&connector->contacts);
    vec_free(&connector->addresses);
    buf_free(&connector->failures);
    free(connector);
}

static void conclude(struct connector *connector, int fd)
{
    socket_handler *done = connector->done;
    void *context = connector->context;
    char *failures = buf_take(&connector->failures);

    connector_cancel(connector);
    done(context, fd, fd < 0 ? failures : NULL);
    free(failures);
}

static void note_failure(struct connector *connector, const char *failure)
{
    struct buf *text = &connector->failures;
    size_t way = connector->tried - 1;

    buf_puts(text, text->len > 0 ? "; " : "");
    if (connector->contacts.count > 0)
        buf_printf(text, "through the broker %.*s: %s",
                   (int)strcspn(connector->contacts.items[way], "?#"),
                   connector->contacts.items[way], failure);
    else
        buf_printf(text, "cannot connect to %s: %s", connector->addresses.items[way].text, failure);
}

static void try_next(struct connector *connector);

static void on_outcome(void *context, int fd, const char *failure)
{
    struct connector *connector = context;

    if (fd >= 0) {
        conclude(connector, fd);
        return;
    }
    note_failure(connector, failure);
    end_attempt(connector);
    try_next(connector);
}

static void on_dialled_back(void *context, int fd, const char *failure)
{
    ((struct connector *)context)->request = NULL;
    on_outcome(context, fd, failure);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    struct connector *connector = context;
    int error = ETIMEDOUT;

    if ((what & EV_WRITE) != 0 &&
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) }) < 0)
        error = errno;
    if (error == 0)
        connector->fd = -1;
    on_outcome(connector, error == 0 ? fd : -1, strerror(error));
}

static void on_no_way_left(evutil_socket_t fd, short what, void *connector)
{
    (void)fd;
    (void)what;
    conclude(connector, -1);
}

static int begin_connecting(struct connector *connector, const struct address *to,
                            struct allot_err *err)
{
    struct addrinfo *found;
    int rc = 0;

    if (!address_is_numeric(to->host))
        return err_set(err, "it is not a numeric address");
    if ((found = address_resolve(to->host, to->port, err)) == NULL)
        return -1;
    connector->fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connector->fd < 0 ||
        (connect(connector->fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS))
        rc = err_set(err, "%s", strerror(errno));
    freeaddrinfo(found);
    return rc;
}

static int ask_broker(struct connector *connector, const char *contact, struct allot_err *err)
{
    const struct ccb_caller *ccb = connector->routing->ccb;

    if (ccb == NULL)
        return err_set(err, "allotd takes no connections from HTCondor's daemons now");
    connector->request = ccb->request(ccb->self, contact, on_dialled_back, connector, err);
    return connector->request != NULL ? 0 : -1;
}

static void try_next(struct connector *connector)
{
    struct allot_err err;

    while (connector->tried < connector->ways) {
        size_t way = connector->tried++;
        int rc = connector->contacts.count > 0
                     ? ask_broker(connector, connector->contacts.items[way], &err)
                     : begin_connecting(connector, &connector->addresses.items[way], &err);

        if (rc == 0) {
            connector->event =
                must_alloc(event_new(connector->events, connector->fd,
                                     connector->fd >= 0 ? EV_WRITE : 0, on_event, connector));
            event_add(connector->event, &connector->patience);
            return;
        }
        note_failure(connector, err.text);
        end_attempt(connector);
    }
    connector->event = must_alloc(evtimer_new(connector->events, on_no_way_left, connector));
    event_active(connector->event, EV_TIMEOUT, 0);
}

/* So that the brokers share the load. */
static void shuffle(strvec *contacts)
{
    for (size_t i = contacts->count; i > 1; i--) {
        size_t other = arc4random_uniform((uint32_t)i);
        char *contact = contacts->items[other];

        contacts->items[other] = contacts->items[i - 1];
        contacts->items[i - 1] = contact;
    }
}

struct connector *connector_start(struct event_base *events, const struct routing *routing,
                                  const struct sinful *to, double timeout_s, socket_handler *done,
                                  void *context)
{
    struct connector *connector = xmalloc(sizeof(*connector));
    double each_s;

    *connector = (struct connector){
        .events = events,
        .routing = routing,
        .done = done,
        .context = context,
        .contacts = text_split(to->ccb_contacts, " "),
        .addresses = sinful_addresses(to),
        .fd = -1,
    };
    shuffle(&connector->contacts);
    addresses_rank(&connector->addresses, routing->protocols);
    connector->ways =
        connector->contacts.count > 0 ? connector->contacts.count : connector->addresses.count;
    if (connector->ways == 0)
        buf_puts(&connector->failures, "ENABLE_IPV4 and ENABLE_IPV6 allow none of its addresses");
    each_s = timeout_s / fmax((double)connector->ways, 1);
    connector->patience = (struct timeval){ (time_t)each_s, (suseconds_t)(fmod(each_s, 1) * 1e6) };
    try_next(connector);
    return connector;
}
