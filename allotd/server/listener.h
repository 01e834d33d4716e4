/*
 * listener.h - where allotd is reached: at the sockets that its master gave it, else behind
 * condor_shared_port, else at its port on the addresses that NETWORK_INTERFACE names.
 */
#ifndef ALLOT_ALLOTD_SERVER_LISTENER_H
#define ALLOT_ALLOTD_SERVER_LISTENER_H

#include "allotd/server/invocation.h"
#include "allotd/server/shared_port.h"

struct event_base;
struct listener;

struct listener *listener_create(struct event_base *events, const struct config *config,
                                 const struct invocation *invocation, socket_receiver *accepted,
                                 void *context, struct allot_err *err);
void listener_destroy(struct listener *listener); /* accepts NULL */

uint16_t listener_port(const struct listener *listener);

#endif
