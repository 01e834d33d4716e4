/* connections.h - each of allotd's sockets from its first byte on: who it is, and what it may do.
 */
#ifndef ALLOT_ALLOTD_SERVER_CONNECTIONS_H
#define ALLOT_ALLOTD_SERVER_CONNECTIONS_H

#include <sys/socket.h>

#include "allotd/server/server.h"

struct connections;

/* Takes over the credentials. Without any, it refuses TLS. */
struct connections *connections_create(struct server *server, struct credentials *credentials);
/* Closes them all. Accepts NULL. */
void connections_destroy(struct connections *all);

/* Takes over a non-blocking socket. */
void connections_accept(struct connections *all, int fd, const struct sockaddr *from);
/* Takes over the credentials, and judges everybody again by them and the server's new config. */
void connections_reload(struct connections *all, struct credentials *credentials);

struct link *connections_node(const struct connections *all, const char *node);

typedef void node_visitor(void *context, const char *node, struct link *link);
void connections_each_node(const struct connections *all, node_visitor *visit, void *context);
/* Closes those in Allot's protocol that have been greeted, at once. */
void connections_close_links(struct connections *all, const char *why);

#endif
