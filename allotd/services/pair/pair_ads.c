#include "allotd/services/pair/pair_ads.h"

#include <string.h>

#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

#define LACKS_ADS "it has not heard from the whole pool yet"

static struct ad_builder *begin_had_ad(const struct pair_ads *ads, const char *name, bool leads)
{
    struct ad_builder *ad = ad_begin(server_store(ads->server));
    const char *at = strchr(name, '@');

    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_HAD);
    ad_set_string(ad, ATTR_NAME, name);
    ad_set_string(ad, ATTR_MACHINE, at != NULL ? at + 1 : name);
    ad_set_string(ad, ATTR_HAD_CONTROLLEE_NAME, "NEGOTIATOR");
    ad_set_bool(ad, ATTR_HAD_IS_ACTIVE, leads);
    return ad;
}

static void show_manager(const struct pair_ads *ads, const struct roster *roster, size_t index,
                         const char *list)
{
    const struct manager_record *manager = &roster->managers.items[index];
    bool leads = manager->lease == roster->lead_lease;
    bool is_ready = roster_is_ready(roster, manager);
    struct ad_builder *ad = begin_had_ad(ads, manager->name, leads);
    int64_t behind = leads ? 0 : roster_batches(roster) - manager->batches;
    const char *reason = manager->obstacle[0] != '\0' ? manager->obstacle
                         : !manager->is_warm          ? LACKS_ADS
                                                      : manager->warning;

    ad_set_string(ad, ATTR_HAD_LIST, list);
    ad_set_int(ad, ATTR_HAD_INDEX, (int64_t)index);
    ad_set_int(ad, ATTR_HAD_SELF_ID, (int64_t)index);
    ad_set_string(ad, ATTR_STATE, leads ? "leader" : is_ready ? "standby" : "unready");
    ad_set_int(ad, ATTR_EPOCH, roster->last_epoch);
    ad_set_int(ad, ATTR_BATCHES_BEHIND, behind > 0 ? behind : 0);
    if (reason[0] != '\0')
        ad_set_string(ad, ATTR_REASON, reason);
    collection_publish(ads->collection, ad);
}

/* Without etcd, nothing is known of the other. */
static void show_self(const struct pair_ads *ads)
{
    const char *reason = server_standby_reason(ads->server);
    struct ad_builder *ad = begin_had_ad(ads, server_name(ads->server), reason == NULL);

    ad_set_string(ad, ATTR_STATE, reason == NULL ? "leader" : "unready");
    if (reason != NULL)
        ad_set_string(ad, ATTR_REASON, reason);
    collection_publish(ads->collection, ad);
}

/* After a restart a manager has two records, until its old lease runs out. Either is shown. */
static void show_managers(struct pair_ads *ads, const struct roster *roster)
{
    size_t count = roster != NULL ? roster->managers.count : 0;
    struct map shown = { 0 };
    struct buf list = { 0 };

    for (size_t i = 0; i < count; i++) {
        map_entry(&shown, roster->managers.items[i].name);
        buf_printf(&list, "%s%s", i > 0 ? "," : "", roster->managers.items[i].name);
    }
    for (size_t i = 0; i < count; i++)
        show_manager(ads, roster, i, buf_text(&list));
    if (!map_has(&shown, server_name(ads->server))) {
        map_entry(&shown, server_name(ads->server));
        show_self(ads);
    }
    map_foreach (earlier, &ads->managers) {
        if (!map_has(&shown, earlier->key))
            collection_withdraw(ads->collection, ADTYPE_HAD, earlier->key);
    }
    map_free(&ads->managers, NULL);
    ads->managers = shown;
    buf_free(&list);
}

static void forget_leader(struct pair_ads *ads)
{
    free(ads->leader);
    free(ads->leaders_ad);
    ads->leader = ads->leaders_ad = NULL;
}

/* `leader` is NULL unless that is another manager, which has an ad. */
static void show_leader(struct pair_ads *ads, const struct manager_record *leader)
{
    struct ad_builder *ad;
    struct span text;
    size_t line = 0;

    if (ads->leader != NULL && leader != NULL &&
        strcmp(leader->negotiator_ad, ads->leaders_ad) == 0)
        return;
    if (ads->leader != NULL && (leader == NULL || strcmp(leader->name, ads->leader) != 0))
        collection_withdraw(ads->collection, ADTYPE_NEGOTIATOR, ads->leader);
    forget_leader(ads);
    if (leader == NULL)
        return;
    ads->leader = xstrdup(leader->name);
    ads->leaders_ad = xstrdup(leader->negotiator_ad);
    ad = ad_begin(server_store(ads->server));
    text = span_of(leader->negotiator_ad);
    if (ad_set_lines(ad, &text, SYNTAX_NEW, &line, NULL) < 0)
        ad_abandon(ad);
    else
        collection_publish(ads->collection, ad);
}

void pair_ads_update(struct pair_ads *ads)
{
    const struct lead_term *term = server_lead_term(ads->server);

    show_managers(ads, term->roster);
    /* That we are cut off from etcd is no reason to have HTCondor's collectors drop the leader. */
    if (term->roster != NULL)
        show_leader(ads, lead_term_other_leader(term));
}

void pair_ads_free(struct pair_ads *ads)
{
    map_free(&ads->managers, NULL);
    forget_leader(ads);
}
