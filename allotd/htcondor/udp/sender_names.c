#include "allotd/htcondor/udp/sender_names.h"

#include "base/clock.h"
#include "base/worker.h"

#define REMEMBERED_S 600.0

enum {
    SENDERS_MAX = 100000,
    WAITING_BYTES_MAX = 64 << 20,
};

struct named_sender {
    struct sender_names *names; /* NULL once it is abandoned */
    struct peer origin;         /* the resolver's, until it is named */
    bool is_named;
    double asked_at;
    VEC(struct buf) waiting;
};

struct sender_names {
    struct worker *resolver;
    named_message_handler *handle;
    void *context;
    struct map senders; /* by address, the oldest first */
    size_t waiting_bytes;
};

struct sender_names *sender_names_create(struct worker *resolver, named_message_handler *handle,
                                         void *context)
{
    return xmemdup(&(struct sender_names){ resolver, handle, .context = context },
                   sizeof(struct sender_names));
}

static void abandon(void *value)
{
    struct named_sender *sender = value;

    sender->names = NULL;
    if (sender->is_named)
        free(sender);
}

void sender_names_destroy(struct sender_names *names)
{
    map_free(&names->senders, abandon);
    free(names);
}

static void find_host(void *sender)
{
    address_find_host(&((struct named_sender *)sender)->origin);
}

static void on_named(void *task)
{
    struct named_sender *sender = task;
    struct sender_names *names = sender->names;

    sender->is_named = true;
    vec_foreach (message, &sender->waiting) {
        if (names != NULL) {
            names->waiting_bytes -= message->capacity;
            names->handle(names->context, &sender->origin, bytes_in(message));
        }
        buf_free(message);
    }
    vec_free(&sender->waiting);
    if (names == NULL)
        free(sender);
}

static void forget_old_names(struct sender_names *names, double now)
{
    map_foreach (entry, &names->senders) {
        const struct named_sender *sender = entry->value;

        if (!sender->is_named ||
            (map_count(&names->senders) < SENDERS_MAX && now < sender->asked_at + REMEMBERED_S))
            return;
        free(map_remove(&names->senders, entry->key));
    }
}

int sender_names_pass(struct sender_names *names, const struct peer *origin, struct span message,
                      struct allot_err *err)
{
    struct named_sender *sender;
    struct buf copy = { 0 };

    forget_old_names(names, clock_steady());
    sender = map_get(&names->senders, origin->address);
    if (sender != NULL && sender->is_named) {
        names->handle(names->context, &sender->origin, message);
        return 0;
    }
    if (names->waiting_bytes > WAITING_BYTES_MAX || map_count(&names->senders) > SENDERS_MAX)
        return err_set(err, "too many datagrams wait for DNS");
    if (sender == NULL) {
        sender = xmalloc(sizeof(*sender));
        *sender = (struct named_sender){ names, *origin, .asked_at = clock_steady() };
        map_put(&names->senders, origin->address, sender);
        worker_submit(names->resolver, find_host, on_named, sender);
    }
    buf_add(&copy, message.data, message.len);
    names->waiting_bytes += copy.capacity;
    vec_push(&sender->waiting, copy);
    return 0;
}
