/* collection.h - allotd's collector, as a service. */
#ifndef ALLOT_ALLOTD_SERVICES_COLLECTION_H
#define ALLOT_ALLOTD_SERVICES_COLLECTION_H

#include "allotd/server/server.h"
#include "collector/collector.h"

struct collection; /* server_service(server, &collector_service) */

struct collector *collection_collector(const struct collection *collection);

/* As collector_listen(), for any number of services. None is called once the daemon stops. */
void collection_listen(struct collection *collection, collector_listener *listener, void *context);
void collection_unlisten(struct collection *collection, void *context);

/* While this is set, the pool's daemons may not all have been heard from. */
void collection_set_incomplete(struct collection *collection, bool is_incomplete);
/*
 * Why a query for this type, or with NULL for any, is left to the other manager of a pair; or NULL.
 * Clients believe an empty answer.
 */
const char *collection_refusal(const struct collection *collection, const char *type);

/* An identity that has proved itself by TLS, and may replace any ad, as of now. */
struct ad_sender collection_sender(const char *identity, enum ad_origin origin);
/* Ends `ad`, and stores it as one of allotd's own. A failure is logged. */
void collection_publish(struct collection *collection, struct ad_builder *ad);
/* Removes allotd's own ad with this name, in this case, if there is one. */
void collection_withdraw(struct collection *collection, const char *type, const char *name);

#endif
