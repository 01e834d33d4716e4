#include "allotd/server/accept_queue.h"

#include <bsd/sys/queue.h>
#include <event2/event.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include "base/worker.h"
#include "proto/address.h"

enum {
    HANDSHAKES_PER_TURN = 2 /* each takes the event loop for one to five milliseconds */
};

enum stage {
    STAGE_SILENT,
    STAGE_RESOLVING, /* the resolver's thread has its origin */
    STAGE_READY,
    STAGE_COUNT,
};

struct visitor {
    TAILQ_ENTRY(visitor) entry;
    struct lobby *lobby;
    enum stage stage;
    int fd;
    bool speaks_tls;
    struct event *first_byte;
    struct peer origin;
};

struct lobby {
    struct server *server;
    lobby_exit *leave;
    void *context;
    TAILQ_HEAD(, visitor) stages[STAGE_COUNT]; /* oldest first */
    size_t count;
    struct worker *resolver;
    struct event *admission;
};

void note_refused_connection(struct server *server, const char *address, const char *why)
{
    server_counters(server)->connections_refused++;
    log_refusal("refused a connection from %s: %s", address, why);
}

static void move_to(struct visitor *visitor, enum stage stage)
{
    TAILQ_REMOVE(&visitor->lobby->stages[visitor->stage], visitor, entry);
    TAILQ_INSERT_TAIL(&visitor->lobby->stages[stage], visitor, entry);
    visitor->stage = stage;
}

static void forget(struct visitor *visitor)
{
    TAILQ_REMOVE(&visitor->lobby->stages[visitor->stage], visitor, entry);
    visitor->lobby->count--;
    event_free(visitor->first_byte);
    free(visitor);
}

/* `why` is NULL if there is nothing to log. */
static void turn_away(struct visitor *visitor, const char *why)
{
    int fd = visitor->fd;

    if (why != NULL)
        note_refused_connection(visitor->lobby->server, visitor->origin.address, why);
    forget(visitor);
    close(fd);
}

static void let_in(struct visitor *visitor)
{
    struct visitor leaving = *visitor;

    forget(visitor);
    leaving.lobby->leave(leaving.lobby->context, leaving.fd, &leaving.origin, leaving.speaks_tls);
}

static bool has_hung_up(const struct visitor *visitor)
{
    return poll(&(struct pollfd){ .fd = visitor->fd, .events = POLLRDHUP }, 1, 0) > 0;
}

static void admit_next_turn(struct lobby *lobby)
{
    evtimer_add(lobby->admission, &(struct timeval){ 0 });
}

static void admit_some(evutil_socket_t fd, short what, void *context)
{
    struct lobby *lobby = context;
    struct visitor *visitor;
    struct visitor *next;
    int admitted = 0;

    (void)fd;
    (void)what;
    TAILQ_FOREACH_SAFE (visitor, &lobby->stages[STAGE_READY], entry, next) {
        if (has_hung_up(visitor)) {
            turn_away(visitor, "it left before the handshake");
        } else if (admitted++ < HANDSHAKES_PER_TURN) {
            let_in(visitor);
        } else {
            admit_next_turn(lobby);
            return;
        }
    }
}

static void become_ready(void *context)
{
    struct visitor *visitor = context;

    if (visitor->speaks_tls) {
        move_to(visitor, STAGE_READY);
        admit_next_turn(visitor->lobby);
    } else {
        let_in(visitor);
    }
}

static void find_host(void *visitor)
{
    address_find_host(&((struct visitor *)visitor)->origin);
}

static void on_first_byte(evutil_socket_t fd, short what, void *context)
{
    struct visitor *visitor = context;
    unsigned char first;

    /* A monitor that only probes the port is not worth a line in the log. */
    if ((what & EV_READ) == 0 || recv(fd, &first, 1, MSG_PEEK) != 1) {
        turn_away(visitor, (what & EV_READ) == 0 ? "it sent nothing" : NULL);
        return;
    }
    visitor->speaks_tls = first == SSL3_RT_HANDSHAKE;
    if (access_needs_hosts(server_access(visitor->lobby->server))) {
        move_to(visitor, STAGE_RESOLVING);
        worker_submit(visitor->lobby->resolver, find_host, become_ready, visitor);
    } else {
        become_ready(visitor);
    }
}

void lobby_enter(struct lobby *lobby, int fd, const struct sockaddr *from)
{
    struct visitor *visitor = xmalloc(sizeof(*visitor));
    int64_t timeout_s = config_int(server_config(lobby->server), "PEER_TIMEOUT");

    *visitor = (struct visitor){
        .lobby = lobby,
        .stage = STAGE_SILENT,
        .fd = fd,
        .first_byte = must_alloc(
            event_new(server_events(lobby->server), fd, EV_READ, on_first_byte, visitor)),
    };
    address_numeric(from, visitor->origin.address);
    TAILQ_INSERT_TAIL(&lobby->stages[STAGE_SILENT], visitor, entry);
    lobby->count++;
    event_add(visitor->first_byte, &(struct timeval){ .tv_sec = (timeout_s + 1) / 2 });
}

size_t lobby_count(const struct lobby *lobby)
{
    return lobby->count;
}

void lobby_evict(struct lobby *lobby, const char *why)
{
    struct visitor *oldest = TAILQ_FIRST(&lobby->stages[STAGE_SILENT]);

    if (oldest != NULL)
        turn_away(oldest, why);
}

struct lobby *lobby_create(struct server *server, lobby_exit *leave, void *context)
{
    struct lobby *lobby = xmalloc(sizeof(*lobby));

    *lobby = (struct lobby){
        .server = server,
        .leave = leave,
        .context = context,
        .resolver = worker_create(server_events(server)),
        .admission = must_alloc(evtimer_new(server_events(server), admit_some, lobby)),
    };
    for (size_t i = 0; i < STAGE_COUNT; i++)
        TAILQ_INIT(&lobby->stages[i]);
    return lobby;
}

void lobby_destroy(struct lobby *lobby)
{
    worker_destroy(lobby->resolver);
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        struct visitor *visitor;
        struct visitor *next;

        TAILQ_FOREACH_SAFE (visitor, &lobby->stages[i], entry, next)
            turn_away(visitor, NULL);
    }
    event_free(lobby->admission);
    free(lobby);
}
