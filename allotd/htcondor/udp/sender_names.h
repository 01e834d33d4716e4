/*
 * sender_names.h - the host names of those who send datagrams, for rules that need them. DNS is too
 * slow to ask for each message, so a name is remembered, and messages wait while it is looked up.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_UDP_SENDER_NAMES_H
#define ALLOT_ALLOTD_HTCONDOR_UDP_SENDER_NAMES_H

#include "allotd/htcondor/common/htcondor.h"

/* `origin` has its address and its host. */
typedef void named_message_handler(void *context, const struct peer *origin, struct span message);

struct sender_names;

struct sender_names *sender_names_create(struct worker *resolver, named_message_handler *handle,
                                         void *context);
/* Drops the messages that wait. */
void sender_names_destroy(struct sender_names *names);

/* Has it handled, now or later, after its sender's earlier ones. Fails if too much is waiting. */
int sender_names_pass(struct sender_names *names, const struct peer *origin, struct span message,
                      struct allot_err *err);

#endif
