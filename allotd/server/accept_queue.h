/*
 * accept_queue.h - sockets that have been accepted and are not yet worth a handshake. It waits for
 * the first byte, which tells the protocol, and then lets TLS clients in a few at a time, so that a
 * whole pool that reconnects at once does not hold up those who are already served.
 */
#ifndef ALLOT_ALLOTD_SERVER_ACCEPT_QUEUE_H
#define ALLOT_ALLOTD_SERVER_ACCEPT_QUEUE_H

#include <sys/socket.h>

#include "allotd/server/server.h"

struct lobby;

/* Takes over the socket. `origin` has its address and, if the rules need that, its host. */
typedef void lobby_exit(void *context, int fd, const struct peer *origin, bool speaks_tls);

struct lobby *lobby_create(struct server *server, lobby_exit *leave, void *context);
/* Closes all that wait. */
void lobby_destroy(struct lobby *lobby);

/* Takes over a non-blocking socket. */
void lobby_enter(struct lobby *lobby, int fd, const struct sockaddr *from);
size_t lobby_count(const struct lobby *lobby);
/* Closes the socket that has been silent for longest, if there is one. */
void lobby_evict(struct lobby *lobby, const char *why);

/* Counts and logs a connection that ended before it was trusted. */
void note_refused_connection(struct server *server, const char *address, const char *why);

#endif
