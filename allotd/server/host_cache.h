/* host_cache.h - the names of the addresses that connect, for ALLOW_* and DENY_*. */
#ifndef ALLOT_ALLOTD_SERVER_HOST_CACHE_H
#define ALLOT_ALLOTD_SERVER_HOST_CACHE_H

#include "proto/peer.h"

struct event_base;
struct host_cache;

/* A lookup has ended, so host_cache_find() now knows this address. */
typedef void host_listener(void *context, const char *address);

struct host_cache *host_cache_create(struct event_base *events, host_listener *listener,
                                     void *context);
/* Waits for the lookups that are under way, and tells nobody of them. */
void host_cache_destroy(struct host_cache *cache);

/*
 * Fills in the host of the peer's address, or returns false and begins a lookup. A name that is
 * some minutes old is still given, while it is looked up again.
 */
bool host_cache_find(struct host_cache *cache, struct peer *peer);

#endif
