/*
 * accept_queue.h - sockets that have been accepted and are not yet worth a handshake. It waits for
 * the first byte, which tells the protocol, and then lets clients in a few at a time, so that a
 * whole pool that reconnects at once does not hold up those who are already served.
 */
#ifndef ALLOT_ALLOTD_SERVER_ACCEPT_QUEUE_H
#define ALLOT_ALLOTD_SERVER_ACCEPT_QUEUE_H

#include <sys/socket.h>

#include "allotd/server/server.h"

struct accept_queue;

/* Takes over the socket. `origin` has its address and, if the rules need that, its host. */
typedef void accept_handler(void *context, int fd, const struct peer *origin, bool speaks_tls);

struct accept_queue *accept_queue_create(struct server *server, accept_handler *leave,
                                         void *context);
/* Closes all that wait. */
void accept_queue_destroy(struct accept_queue *queue);

/* Takes over a non-blocking socket. */
void accept_queue_add(struct accept_queue *queue, int fd, const struct sockaddr *from);
size_t accept_queue_count(const struct accept_queue *queue);
/* Closes the oldest at the stage where most wait, so that a crowd costs no newcomer its place. */
void accept_queue_evict(struct accept_queue *queue, const char *why);

/* Counts and logs a connection that ended before it was trusted. */
void note_refused_connection(struct server *server, const char *address, const char *why);

#endif
