#include "collector/expiry.h"

#include "base/hash.h"
#include "base/vec.h"

struct lifetime_queue {
    TAILQ_HEAD(, expiring) items;
    int64_t lifetime_s;
};

static uint64_t hash_lifetime(int64_t lifetime_s)
{
    return hash_mix(0, (uint64_t)lifetime_s);
}

static bool has_lifetime(const void *queue, const void *lifetime_s)
{
    return ((const struct lifetime_queue *)queue)->lifetime_s == *(const int64_t *)lifetime_s;
}

void expiry_cancel(struct expiry *expiry, struct expiring *item)
{
    struct lifetime_queue *queue = item->queue;

    if (queue == NULL)
        return;
    TAILQ_REMOVE(&queue->items, item, link);
    item->queue = NULL;
    if (TAILQ_EMPTY(&queue->items)) {
        hashset_remove(&expiry->queues, hash_lifetime(queue->lifetime_s), queue);
        free(queue);
    }
}

void expiry_renew(struct expiry *expiry, struct expiring *item, int64_t lifetime_s, double now)
{
    uint64_t hash = hash_lifetime(lifetime_s);

    expiry_cancel(expiry, item);
    item->queue = hashset_find(&expiry->queues, hash, has_lifetime, &lifetime_s);
    if (item->queue == NULL) {
        item->queue = xmalloc(sizeof(*item->queue));
        item->queue->lifetime_s = lifetime_s;
        TAILQ_INIT(&item->queue->items);
        hashset_add(&expiry->queues, hash, item->queue);
    }
    item->deadline = now + (double)lifetime_s;
    TAILQ_INSERT_TAIL(&item->queue->items, item, link);
}

size_t expiry_run(struct expiry *expiry, double now,
                  void (*expire)(void *context, struct expiring *item), void *context)
{
    VEC(struct expiring *) due = { 0 };
    struct lifetime_queue *queue;
    size_t count;

    hashset_foreach (queue, &expiry->queues) {
        for (struct expiring *item = TAILQ_FIRST(&queue->items);
             item != NULL && item->deadline <= now; item = TAILQ_NEXT(item, link))
            vec_push(&due, item);
    }
    vec_foreach (item, &due)
        expire(context, *item);
    count = due.count;
    vec_free(&due);
    return count;
}

void expiry_free(struct expiry *expiry)
{
    hashset_free(&expiry->queues);
}
