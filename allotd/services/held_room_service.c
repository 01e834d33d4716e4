/* held_room_service.c - an ad for each slot whose room is held, for `allot status -held`. */
#include "allotd/services/collection.h"
#include "allotd/services/negotiation.h"

#define HELD_ROOM_TYPE "HeldRoom"

struct held_room {
    struct collection *collection;
    struct ad_store *store;
    struct map slots; /* the names of those that have an ad */
};

static struct ad_builder *describe(const struct reservation *reservation, struct ad_store *store)
{
    struct ad_builder *ad = ad_begin(store);
    const char *at = strchr(reservation->slot_name, '@');
    char *job = xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(reservation->job));

    ad_set_string(ad, "MyType", HELD_ROOM_TYPE);
    ad_set_string(ad, "Name", reservation->slot_name);
    ad_set_string(ad, "Machine", at != NULL ? at + 1 : reservation->slot_name);
    ad_set_string(ad, "Submitter", reservation->submitter);
    ad_set_string(ad, "AccountingGroup", reservation->group);
    ad_set_string(ad, "JobId", job);
    ad_set_real(ad, "IdleCpus", reservation->idle_cores);
    ad_set_real(ad, "NeededCpus", reservation->needed_cores);
    ad_set_int(ad, "HeldSince", reservation->since);
    if (reservation->ready_at != 0)
        ad_set_int(ad, "ReadyAt", reservation->ready_at);
    free(job);
    return ad;
}

static void decided(void *self, const struct decision *decision)
{
    struct held_room *room = self;
    struct map held = { 0 };

    vec_foreach (reservation, &decision->reservations) {
        collection_publish(room->collection, describe(reservation, room->store));
        map_entry(&held, reservation->slot_name);
    }
    map_foreach (slot, &room->slots) {
        if (!map_has(&held, slot->key))
            collection_withdraw(room->collection, HELD_ROOM_TYPE, slot->key);
    }
    map_free(&room->slots, NULL);
    room->slots = held;
}

static void *start(struct server *server, struct allot_err *err)
{
    struct held_room *room = xcalloc(1, sizeof(*room));

    (void)err;
    room->collection = server_service(server, &collector_service);
    room->store = server_store(server);
    manager_listen(server_manager(server), decided, room);
    return room;
}

static void stop(void *self)
{
    struct held_room *room = self;

    map_free(&room->slots, NULL);
    free(room);
}

const struct service held_room_service = { .name = "held room", .start = start, .stop = stop };
