/*
 * ccb_server.h - the connection broker. A *target*, which cannot be dialled, keeps a connection
 * here. A caller sends its own address and a secret connect id, the broker relays both, and the
 * target dials the caller. Nothing else passes through.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_CCB_CCB_SERVER_H
#define ALLOT_ALLOTD_HTCONDOR_CCB_CCB_SERVER_H

#include "allotd/htcondor/command/command.h"

struct ccb_server *ccb_server_create(struct htcondor *htcondor);
/* After the command server, which holds the connections. */
void ccb_server_destroy(struct ccb_server *server);
void ccb_server_configure(struct ccb_server *server);
void ccb_server_tick(struct ccb_server *server, double now);
/* Adds its counts to the Collector ad. */
void ccb_server_describe(const struct ccb_server *server, struct ad_builder *ad);
void ccb_server_register(command_table *table);

/* Whether BROKER#ID names this broker. */
bool ccb_server_owns(const struct ccb_server *server, const char *contact);

struct ccb_request {
    const char *target_id;
    const char *connect_id;
    const char *return_address;
    const char *caller_name;
};

/* `failure` is NULL if the target says that it has dialled. */
typedef void relay_done(void *context, const char *failure);

struct ccb_relay;

/* Calls `done` later, after which the relay is gone. NULL with `err` filled if it cannot begin. */
struct ccb_relay *ccb_relay_begin(struct ccb_server *server, const struct ccb_request *request,
                                  relay_done *done, void *context, struct allot_err *err);
/* Keeps `done` from being called. Accepts NULL. */
void ccb_relay_abandon(struct ccb_relay *relay);

#endif
