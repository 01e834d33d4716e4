/* reservation_service.c - an ad for each slot with a reservation, for `allot status -held`. */
#include "allotd/services/collection.h"
#include "allotd/services/negotiation.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

struct reservation_ads {
    struct manager *manager;
    struct collection *collection;
    struct ad_store *store;
    struct map slots; /* the names of those that have an ad */
};

static struct ad_builder *describe(const struct reservation *reservation, struct ad_store *store)
{
    struct ad_builder *ad = ad_begin(store);
    const char *at = strchr(reservation->slot_name, '@');
    char *job = xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(reservation->job));

    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_HELD_ROOM);
    ad_set_string(ad, ATTR_NAME, reservation->slot_name);
    ad_set_string(ad, ATTR_MACHINE, at != NULL ? at + 1 : reservation->slot_name);
    ad_set_string(ad, ATTR_SUBMITTER, reservation->submitter);
    ad_set_string(ad, ATTR_ACCOUNTING_GROUP, reservation->group);
    ad_set_string(ad, ATTR_JOB_ID, job);
    ad_set_real(ad, ATTR_IDLE_CPUS, reservation->idle_cores);
    ad_set_real(ad, ATTR_NEEDED_CPUS, reservation->needed_cores);
    ad_set_int(ad, ATTR_HELD_SINCE, reservation->since);
    if (reservation->ready_at != 0)
        ad_set_int(ad, ATTR_READY_AT, reservation->ready_at);
    free(job);
    return ad;
}

static void decided(void *self, const struct decision *decision)
{
    struct reservation_ads *ads = self;
    struct map standing = { 0 };

    vec_foreach (reservation, &decision->reservations) {
        collection_publish(ads->collection, describe(reservation, ads->store));
        map_entry(&standing, reservation->slot_name);
    }
    map_foreach (slot, &ads->slots) {
        if (!map_has(&standing, slot->key))
            collection_withdraw(ads->collection, ADTYPE_HELD_ROOM, slot->key);
    }
    map_free(&ads->slots, NULL);
    ads->slots = standing;
}

static void *start(struct server *server, struct allot_err *err)
{
    struct reservation_ads *ads = xcalloc(1, sizeof(*ads));

    (void)err;
    ads->collection = server_service(server, &collector_service);
    ads->store = server_store(server);
    ads->manager = server_manager(server);
    manager_listen(ads->manager, decided, ads);
    return ads;
}

static void stop(void *self)
{
    struct reservation_ads *ads = self;

    decided(ads, &(struct decision){ 0 });
    manager_unlisten(ads->manager, ads);
    free(ads);
}

const struct service reservation_service = {
    .name = "reservations", .needs_lead = true, .start = start, .stop = stop
};
