/* drain_service.h - how drains reach machines that allot-node does not run. */
#ifndef ALLOT_ALLOTD_SERVICES_DRAIN_SERVICE_H
#define ALLOT_ALLOTD_SERVICES_DRAIN_SERVICE_H

#include "classad/ad.h"

struct drain_relay; /* server_service(server, &drain_service) */

/* Called exactly once, perhaps at once. `failure` is NULL if it was done. */
typedef void drain_answered(void *context, const char *failure);
/* Passes on one of the messages of proto/drain_verbs.h to the startd of this slot. */
typedef void startd_drainer(void *self, const struct ad *slot, const char *verb,
                            const struct ad *fields, drain_answered *answered, void *context);

void drain_relay_set_startds(struct drain_relay *relay, startd_drainer *drain, void *self);

#endif
