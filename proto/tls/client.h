/* client.h - a blocking connection to allotd, for commands. The program must ignore SIGPIPE. */
#ifndef ALLOT_PROTO_TLS_CLIENT_H
#define ALLOT_PROTO_TLS_CLIENT_H

#include "proto/message.h"
#include "proto/tls/credentials.h"

struct client;

/* Connects to the first of `hosts` that answers. Borrows the store, and the credentials until then.
 */
struct client *client_connect(const char *hosts, const struct credentials *credentials,
                              int timeout_s, struct ad_store *store, struct allot_err *err);
void client_close(struct client *client); /* accepts NULL */

/* What the daemon said on connecting: our Name and Role, its Version, and its UidDomain. */
const struct ad *client_greeting(const struct client *client);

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
