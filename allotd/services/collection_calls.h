/* collection_calls.h - the collector's requests, for the table in collection.c. */
#ifndef ALLOT_ALLOTD_SERVICES_COLLECTION_CALLS_H
#define ALLOT_ALLOTD_SERVICES_COLLECTION_CALLS_H

#include "allotd/services/collection.h"

void collection_handle_update(void *collection, struct call *call);
void collection_handle_merge(void *collection, struct call *call);
void collection_handle_invalidate(void *collection, struct call *call);
void collection_handle_query(void *collection, struct call *call);

struct server *collection_server(const struct collection *collection);

#endif
