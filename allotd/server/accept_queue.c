#include "allotd/server/accept_queue.h"

#include <bsd/sys/queue.h>
#include <event2/event.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include "allotd/server/host_cache.h"
#include "proto/address.h"

enum {
    /* For how long handshakes may take the event loop in one turn, and what each kind takes. */
    TURN_US = 4000,
    TLS_HANDSHAKE_US = 2000,
    CEDAR_HANDSHAKE_US = 250,

    DNS_TIMEOUT_S = 10,
};

enum accept_stage {
    STAGE_SILENT,
    STAGE_RESOLVING,
    STAGE_READY,
    STAGE_COUNT,
};

struct queued_socket {
    TAILQ_ENTRY(queued_socket) entry;
    struct accept_queue *queue;
    enum accept_stage stage;
    int fd;
    bool speaks_tls;
    struct event *first_byte; /* and then the timer of the DNS */
    struct peer origin;
};

struct accept_queue {
    struct server *server;
    accept_handler *leave;
    void *context;
    TAILQ_HEAD(, queued_socket) stages[STAGE_COUNT]; /* oldest first */
    size_t counts[STAGE_COUNT];
    struct host_cache *hosts;
    struct event *admission;
};

void note_refused_connection(struct server *server, const char *address, const char *why)
{
    server_counters(server)->connections_refused++;
    log_refusal("refused a connection from %s: %s", address, why);
}

static void move_to(struct queued_socket *queued, enum accept_stage stage)
{
    TAILQ_REMOVE(&queued->queue->stages[queued->stage], queued, entry);
    TAILQ_INSERT_TAIL(&queued->queue->stages[stage], queued, entry);
    queued->queue->counts[queued->stage]--;
    queued->queue->counts[stage]++;
    queued->stage = stage;
}

static void forget(struct queued_socket *queued)
{
    TAILQ_REMOVE(&queued->queue->stages[queued->stage], queued, entry);
    queued->queue->counts[queued->stage]--;
    event_free(queued->first_byte);
    free(queued);
}

/* `why` is NULL if there is nothing to log. */
static void turn_away(struct queued_socket *queued, const char *why)
{
    int fd = queued->fd;

    if (why != NULL)
        note_refused_connection(queued->queue->server, queued->origin.address, why);
    forget(queued);
    close(fd);
}

static void let_in(struct queued_socket *queued)
{
    struct queued_socket leaving = *queued;

    forget(queued);
    leaving.queue->leave(leaving.queue->context, leaving.fd, &leaving.origin, leaving.speaks_tls);
}

static bool has_hung_up(const struct queued_socket *queued)
{
    return poll(&(struct pollfd){ .fd = queued->fd, .events = POLLRDHUP }, 1, 0) > 0;
}

static void admit_next_turn(struct accept_queue *queue)
{
    evtimer_add(queue->admission, &(struct timeval){ 0 });
}

static void admit_some(evutil_socket_t fd, short what, void *context)
{
    struct accept_queue *queue = context;
    struct queued_socket *queued;
    struct queued_socket *next;
    int spent_us = 0;

    (void)fd;
    (void)what;
    TAILQ_FOREACH_SAFE (queued, &queue->stages[STAGE_READY], entry, next) {
        /* One of HTCondor's commands may have come whole, with no handshake. */
        if (queued->speaks_tls && has_hung_up(queued)) {
            turn_away(queued, "it left before the handshake");
        } else if (spent_us < TURN_US) {
            spent_us += queued->speaks_tls ? TLS_HANDSHAKE_US : CEDAR_HANDSHAKE_US;
            let_in(queued);
        } else {
            admit_next_turn(queue);
            return;
        }
    }
}

static void become_ready(struct queued_socket *queued)
{
    event_del(queued->first_byte);
    move_to(queued, STAGE_READY);
    admit_next_turn(queued->queue);
}

static void on_host_found(void *context, const char *address)
{
    struct accept_queue *queue = context;
    struct queued_socket *queued, *next;

    TAILQ_FOREACH_SAFE (queued, &queue->stages[STAGE_RESOLVING], entry, next) {
        if (strcmp(queued->origin.address, address) == 0 &&
            host_cache_find(queue->hosts, &queued->origin))
            become_ready(queued);
    }
}

/* With no name it might escape a DENY_*, so it cannot just go on. */
static void on_dns_timeout(evutil_socket_t fd, short what, void *queued)
{
    (void)fd;
    (void)what;
    turn_away(queued, "the DNS did not give its name in time");
}

static void await_host(struct queued_socket *queued)
{
    move_to(queued, STAGE_RESOLVING);
    evtimer_assign(queued->first_byte, server_events(queued->queue->server), on_dns_timeout,
                   queued);
    evtimer_add(queued->first_byte, &(struct timeval){ .tv_sec = DNS_TIMEOUT_S });
}

static void on_first_byte(evutil_socket_t fd, short what, void *context)
{
    struct queued_socket *queued = context;
    unsigned char first;

    /* A monitor that only probes the port is not worth a line in the log. */
    if ((what & EV_READ) == 0 || recv(fd, &first, 1, MSG_PEEK) != 1) {
        turn_away(queued, (what & EV_READ) == 0 ? "it sent nothing" : NULL);
        return;
    }
    queued->speaks_tls = first == SSL3_RT_HANDSHAKE;
    if (access_needs_hosts(server_access(queued->queue->server)) &&
        !host_cache_find(queued->queue->hosts, &queued->origin))
        await_host(queued);
    else
        become_ready(queued);
}

void accept_queue_add(struct accept_queue *queue, int fd, const struct sockaddr *from)
{
    struct queued_socket *queued = xmalloc(sizeof(*queued));
    int64_t timeout_s = config_int(server_config(queue->server), KNOB_PEER_TIMEOUT);

    *queued = (struct queued_socket){
        .queue = queue,
        .stage = STAGE_SILENT,
        .fd = fd,
        .first_byte =
            must_alloc(event_new(server_events(queue->server), fd, EV_READ, on_first_byte, queued)),
    };
    address_numeric(from, queued->origin.address);
    TAILQ_INSERT_TAIL(&queue->stages[STAGE_SILENT], queued, entry);
    queue->counts[STAGE_SILENT]++;
    event_add(queued->first_byte, &(struct timeval){ .tv_sec = (timeout_s + 1) / 2 });
}

size_t accept_queue_count(const struct accept_queue *queue)
{
    return queue->counts[STAGE_SILENT] + queue->counts[STAGE_RESOLVING] +
           queue->counts[STAGE_READY];
}

void accept_queue_evict(struct accept_queue *queue, const char *why)
{
    size_t fullest = 0;

    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (queue->counts[i] > queue->counts[fullest])
            fullest = i;
    }
    if (queue->counts[fullest] > 0)
        turn_away(TAILQ_FIRST(&queue->stages[fullest]), why);
}

struct accept_queue *accept_queue_create(struct server *server, accept_handler *leave,
                                         void *context)
{
    struct accept_queue *queue = xmalloc(sizeof(*queue));

    *queue = (struct accept_queue){
        .server = server,
        .leave = leave,
        .context = context,
        .hosts = host_cache_create(server_events(server), on_host_found, queue),
        .admission = must_alloc(evtimer_new(server_events(server), admit_some, queue)),
    };
    for (size_t i = 0; i < STAGE_COUNT; i++)
        TAILQ_INIT(&queue->stages[i]);
    return queue;
}

void accept_queue_destroy(struct accept_queue *queue)
{
    host_cache_destroy(queue->hosts);
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        struct queued_socket *queued;
        struct queued_socket *next;

        TAILQ_FOREACH_SAFE (queued, &queue->stages[i], entry, next)
            turn_away(queued, NULL);
    }
    event_free(queue->admission);
    free(queue);
}
