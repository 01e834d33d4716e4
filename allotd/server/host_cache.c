#include "allotd/server/host_cache.h"

#include <string.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/worker.h"
#include "proto/address.h"

enum {
    RESOLVERS = 4,
    FRESH_S = 300,
    NAMELESS_FRESH_S = 10, /* the DNS may just have been down */
    ADDRESSES_MAX = 100000,
};

struct cached_host {
    struct peer peer; /* only its address and host */
    double stale_at;  /* 0 until the first answer */
    bool is_wanted;   /* it is waiting for a resolver, or has one */
};

struct resolver {
    struct host_cache *cache;
    struct worker *worker; /* NULL until it is needed */
    struct peer asked;     /* the worker's, while it is busy */
    bool is_busy;
};

struct host_cache {
    struct event_base *events;
    host_listener *listener; /* NULL once it is ending */
    void *context;
    struct map hosts;   /* by address, the oldest first */
    struct map waiting; /* the addresses that no resolver has yet */
    struct resolver resolvers[RESOLVERS];
};

struct host_cache *host_cache_create(struct event_base *events, host_listener *listener,
                                     void *context)
{
    return xmemdup(
        &(struct host_cache){ .events = events, .listener = listener, .context = context },
        sizeof(struct host_cache));
}

void host_cache_destroy(struct host_cache *cache)
{
    cache->listener = NULL;
    for (size_t i = 0; i < RESOLVERS; i++)
        worker_destroy(cache->resolvers[i].worker);
    map_free(&cache->hosts, free);
    map_free(&cache->waiting, NULL);
    free(cache);
}

static void look_up(void *resolver)
{
    address_find_host(&((struct resolver *)resolver)->asked);
}

static void employ_resolvers(struct host_cache *cache);

static void take_answer(void *context)
{
    struct resolver *resolver = context;
    struct host_cache *cache = resolver->cache;
    const struct peer answer = resolver->asked;
    struct cached_host *host = map_get(&cache->hosts, answer.address);

    resolver->is_busy = false;
    if (cache->listener == NULL)
        return;
    if (host != NULL) {
        *host = (struct cached_host){
            answer, clock_steady() + (answer.host[0] != '\0' ? FRESH_S : NAMELESS_FRESH_S), false
        };
        cache->listener(cache->context, answer.address);
    }
    employ_resolvers(cache);
}

static void employ_resolvers(struct host_cache *cache)
{
    for (size_t i = 0; i < RESOLVERS && cache->waiting.first != NULL; i++) {
        struct resolver *resolver = &cache->resolvers[i];
        const struct cached_host *host = cache->waiting.first->value;

        if (resolver->is_busy)
            continue;
        *resolver = (struct resolver){ cache,
                                       resolver->worker != NULL ? resolver->worker
                                                                : worker_create(cache->events),
                                       host->peer, true };
        map_remove(&cache->waiting, host->peer.address);
        worker_submit(resolver->worker, look_up, take_answer, resolver);
    }
}

static struct cached_host *add_host(struct host_cache *cache, const struct peer *peer)
{
    struct cached_host *host = xmemdup(&(struct cached_host){ .peer = *peer }, sizeof(*host));

    if (map_count(&cache->hosts) >= ADDRESSES_MAX) {
        struct cached_host *oldest = cache->hosts.first->value;

        map_remove(&cache->waiting, oldest->peer.address);
        free(map_remove(&cache->hosts, oldest->peer.address));
    }
    map_put(&cache->hosts, peer->address, host);
    return host;
}

bool host_cache_find(struct host_cache *cache, struct peer *peer)
{
    struct cached_host *host = map_get(&cache->hosts, peer->address);

    if (host == NULL)
        host = add_host(cache, peer);
    if (!host->is_wanted && clock_steady() >= host->stale_at) {
        host->is_wanted = true;
        map_put(&cache->waiting, peer->address, host);
        employ_resolvers(cache);
    }
    memcpy(peer->host, host->peer.host, sizeof(peer->host));
    return host->stale_at != 0;
}
