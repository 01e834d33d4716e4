/* shared_port.h - a daemon's end of condor_shared_port, which passes on the sockets it accepts. */
#ifndef ALLOT_ALLOTD_SERVER_SHARED_PORT_H
#define ALLOT_ALLOTD_SERVER_SHARED_PORT_H

#include <sys/socket.h>

#include "config/config.h"

struct event_base;
struct shared_port;

/* Takes over a client's socket, which is non-blocking. */
typedef void socket_receiver(void *context, int fd, const struct sockaddr *from);

struct shared_port *shared_port_create(struct event_base *events, socket_receiver *receive,
                                       void *context);
void shared_port_destroy(struct shared_port *port); /* accepts NULL */

/* Without a master: takes this name in DAEMON_SOCKET_DIR. Returns the socket to listen on, or -1.
 */
int shared_port_bind(struct shared_port *port, const struct config *config, const char *id,
                     struct allot_err *err);
/* Takes over a connection from condor_shared_port, and waits for the socket that it brings. */
void shared_port_adopt(struct shared_port *port, int fd);

#endif
