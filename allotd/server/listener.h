/* listener.h - allotd's port, on the addresses that NETWORK_INTERFACE names. */
#ifndef ALLOT_ALLOTD_SERVER_LISTENER_H
#define ALLOT_ALLOTD_SERVER_LISTENER_H

#include <sys/socket.h>

#include "config/config.h"

struct event_base;
struct listener;

/* Takes over a non-blocking socket. */
typedef void listener_accepted(void *context, int fd, const struct sockaddr *from);

struct listener *listener_create(struct event_base *events, const struct config *config,
                                 listener_accepted *accepted, void *context, struct allot_err *err);
void listener_destroy(struct listener *listener); /* accepts NULL */

uint16_t listener_port(const struct listener *listener);

#endif
