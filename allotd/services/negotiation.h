/* negotiation.h - allotd's manager, run by its clocks, with each cycle on a worker thread. */
#ifndef ALLOT_ALLOTD_SERVICES_NEGOTIATION_H
#define ALLOT_ALLOTD_SERVICES_NEGOTIATION_H

#include "allotd/server/server.h"
#include "manager/manager.h"

/* For the services that start later. It calls none of them once the daemon has begun to stop. */
struct manager *server_manager(const struct server *server);
struct moment moment_now(void);

typedef void ad_describer(void *self, struct ad_builder *ad);
/* Lets a service add to the Negotiator ad, which is published after each cycle. */
void negotiation_add_describer(struct server *server, ad_describer *describe, void *self);

#endif
