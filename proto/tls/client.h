/* client.h - a blocking connection to allotd, for commands. The program must ignore SIGPIPE. */
#ifndef ALLOT_PROTO_TLS_CLIENT_H
#define ALLOT_PROTO_TLS_CLIENT_H

#include "proto/message.h"
#include "proto/tls/credentials.h"

struct client;

/* Connects to one of `hosts`, as manager_choice.h says. Borrows the store and the credentials. */
struct client *client_connect(const char *hosts, const struct credentials *credentials,
                              int timeout_s, struct ad_store *store, struct allot_err *err);
void client_close(struct client *client); /* accepts NULL */

/* What the daemon said on connecting: our Name and Role, its Version, and its UidDomain. */
const struct ad *client_greeting(const struct client *client);

/*
 * With a pair of managers, the first call on a connection goes from one to the other until it is
 * served, for this long; at first, not at all.
 */
void client_set_patience(struct client *client, double seconds);
bool client_is_paired(const struct client *client);
/* Whether the last call failed because its manager does not lead, or was lost. */
bool client_was_cut_off(const struct client *client);
/* Chooses a manager anew. Once the patience since the last call that succeeded is used up, fails,
 * and `err` keeps the last cause. */
int client_reconnect(struct client *client, struct allot_err *err);

/* Hears each part and then the reply. Returns 0, or -1 with `err` filled to give up. */
typedef int client_receiver(void *context, const struct message *answer, struct allot_err *err);

/* A failure's reason comes back in `err`. `receive` may be NULL. */
int client_call(struct client *client, const char *verb, struct payload payload,
                client_receiver *receive, void *context, struct allot_err *err);
/* For an answer that is all fields: returns the reply's, which the caller releases, or NULL. */
const struct ad *client_ask(struct client *client, const char *verb, struct payload payload,
                            struct allot_err *err);
/* For an answer whose bodies are ads. */
int client_call_ads(struct client *client, const char *verb, struct payload payload,
                    ad_receiver *receive, void *context, struct allot_err *err);
/* For an answer whose bodies are bytes: appends them all. */
int client_call_bytes(struct client *client, const char *verb, struct payload payload,
                      struct buf *out, struct allot_err *err);

#endif
