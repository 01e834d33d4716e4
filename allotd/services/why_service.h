/* why_service.h - explanations from the live pool. Each runs a cycle, and is that cycle's own. */
#ifndef ALLOT_ALLOTD_SERVICES_WHY_SERVICE_H
#define ALLOT_ALLOTD_SERVICES_WHY_SERVICE_H

struct why_desk; /* server_service(server, &why_service) */

/* Has `failure` or the other two, all borrowed. Called once: now, or before any service stops. */
typedef void why_receiver(void *context, const char *text, const char *json, const char *failure);

/* `kind` is "job", "group", "machine", or NULL for whichever has that name. */
void why_ask(struct why_desk *desk, const char *kind, const char *subject, why_receiver *receive,
             void *context);

#endif
