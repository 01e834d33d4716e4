#include "allotd/services/accounting_ads.h"

#include "allotd/server/timer.h"
#include "allotd/services/collection.h"
#include "allotd/services/negotiation.h"
#include "base/pace.h"
#include "manager/accounting_ad.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "report/units.h"

enum {
    ALL_PUBLISHED_GAP_S = 10,
    PUBLISHED_FOR_S = DAY_S, /* after a submitter's last use, as condor_userprio shows them */
};

struct accounting_ads {
    struct server *server;
    struct manager *manager;
    struct collection *collection;
    struct map unpublished; /* the names of submitters */
    struct event *next_slice;
    double all_published_at;
};

static const struct ledger *current_ledger(const struct accounting_ads *ads)
{
    return manager_ledger(ads->manager, moment_now());
}

static struct ad_builder *describe(const struct accounting_ads *ads,
                                   const struct ledger_entry *entry)
{
    struct ad_builder *ad = accounting_ad(current_ledger(ads), entry, manager_policy(ads->manager),
                                          server_store(ads->server));

    ad_set_string(ad, ATTR_NEGOTIATOR_NAME, server_name(ads->server));
    return ad;
}

static bool is_shown(const struct accounting_ads *ads, const struct ledger_entry *entry)
{
    return !entry->is_group || entry->group == NULL ||
           policy_find_group(manager_policy(ads->manager), entry->name) != NULL;
}

void accounting_ads_publish_one(struct accounting_ads *ads, const char *name)
{
    const struct ledger_entry *entry = ledger_find(current_ledger(ads), name);

    if (entry == NULL)
        collection_withdraw(ads->collection, ADTYPE_ACCOUNTING, name);
    else if (is_shown(ads, entry))
        collection_publish(ads->collection, describe(ads, entry));
}

bool accounting_ads_publish_more(struct accounting_ads *ads)
{
    double until = clock_steady() + PACE_SLICE_S;

    map_foreach (name, &ads->unpublished) {
        if (clock_steady() >= until) {
            timer_set_at(ads->next_slice, -INFINITY);
            return false;
        }
        accounting_ads_publish_one(ads, name->key);
        map_remove(&ads->unpublished, name->key);
    }
    return true;
}

static void on_next_slice(evutil_socket_t fd, short what, void *ads)
{
    (void)fd;
    (void)what;
    accounting_ads_publish_more(ads);
}

static void publish_since(struct accounting_ads *ads, int64_t active_since)
{
    const struct ledger *ledger = current_ledger(ads);

    map_foreach (item, ledger_groups(ledger)) {
        if (is_shown(ads, item->value))
            collection_publish(ads->collection, describe(ads, item->value));
    }
    map_foreach (item, ledger_submitters(ledger)) {
        const struct ledger_entry *submitter = item->value;

        if (submitter->unsaved || submitter->last_used >= active_since)
            map_entry(&ads->unpublished, submitter->name);
    }
    accounting_ads_publish_more(ads);
}

void accounting_ads_publish(struct accounting_ads *ads)
{
    publish_since(ads, ledger_clock(current_ledger(ads)) - PUBLISHED_FOR_S);
}

void accounting_ads_publish_all(struct accounting_ads *ads)
{
    if (clock_steady() < ads->all_published_at + ALL_PUBLISHED_GAP_S)
        return;
    ads->all_published_at = clock_steady();
    publish_since(ads, INT64_MIN);
}

void accounting_ads_withdraw_all(struct accounting_ads *ads)
{
    map_foreach (item, ledger_groups(current_ledger(ads)))
        collection_withdraw(ads->collection, ADTYPE_ACCOUNTING, item->key);
    map_foreach (item, ledger_submitters(current_ledger(ads)))
        collection_withdraw(ads->collection, ADTYPE_ACCOUNTING, item->key);
}

struct account_walk account_walk_begin(struct accounting_ads *ads)
{
    const struct ledger *ledger = current_ledger(ads);
    struct account_walk walk = { 0 };

    map_foreach (item, ledger_groups(ledger)) {
        if (is_shown(ads, item->value))
            vec_push(&walk.groups, ad_finish(describe(ads, item->value)));
    }
    map_foreach (item, ledger_submitters(ledger))
        vec_push(&walk.submitters, xstrdup(item->key));
    return walk;
}

const struct ad *account_walk_next(struct accounting_ads *ads, struct account_walk *walk)
{
    if (walk->next < walk->groups.count)
        return ad_keep(walk->groups.items[walk->next++]);
    while (walk->next - walk->groups.count < walk->submitters.count) {
        const struct ledger_entry *entry =
            map_get(ledger_submitters(current_ledger(ads)),
                    walk->submitters.items[walk->next++ - walk->groups.count]);

        if (entry != NULL)
            return ad_finish(describe(ads, entry));
    }
    return NULL;
}

void account_walk_free(struct account_walk *walk)
{
    advec_free(&walk->groups);
    strvec_free(&walk->submitters);
}

struct accounting_ads *accounting_ads_create(struct server *server)
{
    struct accounting_ads *ads = xmalloc(sizeof(*ads));

    *ads = (struct accounting_ads){
        .server = server,
        .manager = server_manager(server),
        .collection = server_service(server, &collector_service),
        .next_slice = must_alloc(evtimer_new(server_events(server), on_next_slice, ads)),
        .all_published_at = -HUGE_VAL,
    };
    return ads;
}

void accounting_ads_destroy(struct accounting_ads *ads)
{
    event_free(ads->next_slice);
    map_free(&ads->unpublished, NULL);
    free(ads);
}
