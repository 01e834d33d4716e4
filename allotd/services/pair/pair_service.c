#include "allotd/services/pair/pair_service.h"

#include <event2/event.h>
#include <sys/param.h>

#include "allotd/services/negotiation.h"
#include "allotd/services/pair/pair_ads.h"
#include "allotd/services/pair/pair_checks.h"
#include "base/clock.h"
#include "base/log.h"
#include "classad/print.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"
#include "queue/rules.h"

enum {
    TICK_US = 250000
};

struct pair {
    struct server *server;
    struct lead_term *term; /* NULL for a manager that is alone, and then the rest is zero */
    struct pair_ads ads;
    struct pair_checks *checks;
    struct event *tick;
    double started_at;
    int64_t htcondor_ads; /* without dynamic slots, which come and go */
    bool is_warm;
    int64_t marked_epoch;
};

static bool is_lasting(const struct ad *ad)
{
    return ad != NULL && !ad_bool(ad, ATTR_DYNAMIC_SLOT, false);
}

static void on_ad_change(void *self, const struct ad_change *change)
{
    if (change->origin == ORIGIN_HTCONDOR && (change->before == NULL || change->after == NULL))
        ((struct pair *)self)->htcondor_ads +=
            is_lasting(change->after) - is_lasting(change->before);
}

static int64_t count_senders(const struct pair *pair)
{
    return pair->htcondor_ads + (int64_t)server_counters(pair->server)->nodes_connected;
}

/* The machines of its last run are back, and it has heard from as many as the other manager has. */
static bool has_pools_ads(const struct pair *pair)
{
    const struct manager *manager = server_manager(pair->server);
    const struct roster *roster = pair->term->roster;

    if (manager_awaits_machines(manager))
        return false;
    if (clock_steady() >= pair->started_at + manager_longest_wait_s(manager))
        return true;
    if (roster == NULL)
        return pair->term->status.etcd_fault.text[0] != '\0' && count_senders(pair) > 0;
    vec_foreach (other, &roster->managers) {
        if (other->senders > count_senders(pair))
            return false;
    }
    return true;
}

static void describe_self(const struct pair *pair)
{
    const struct stored_ad *own = collector_find(collection_collector(pair->ads.collection),
                                                 ADTYPE_NEGOTIATOR, server_name(pair->server));
    struct buf ad = { 0 };

    if (own != NULL)
        ad_print_exact(&ad, own->ad, NULL);
    failover_describe(pair->term->failover,
                      &(struct manager_record){ .is_warm = pair->is_warm,
                                                .senders = count_senders(pair),
                                                .warning = pair_checks_spool_warning(pair->checks),
                                                .negotiator_ad = buf_text(&ad) });
    buf_free(&ad);
}

static void on_tick(evutil_socket_t fd, short what, void *self)
{
    struct pair *pair = self;

    (void)fd;
    (void)what;
    if (!pair->is_warm && has_pools_ads(pair)) {
        log_info("this manager has the pool's ads, and answers queries");
        pair->is_warm = true;
        collection_set_incomplete(pair->ads.collection, false);
    }
    describe_self(pair);
    pair_ads_update(&pair->ads);
}

static void lead_changed(void *self)
{
    struct pair *pair = self;

    if (server_leads(pair->server) && pair->marked_epoch != pair->term->status.epoch) {
        pair->marked_epoch = pair->term->status.epoch;
        pair_checks_mark_spool(pair->checks);
    }
    on_tick(-1, 0, pair);
}

struct pair_figures pair_figures(const struct server *server)
{
    const struct pair *pair = server_service(server, &pair_service);
    struct pair_figures figures = { .leads = server_leads(server) };
    const struct roster *roster;

    if (pair->term == NULL)
        return figures;
    roster = pair->term->roster;
    figures.epoch = roster != NULL ? roster->last_epoch : pair->term->status.epoch;
    figures.etcd_members = pair->term->settings->endpoints.count;
    figures.healthy_etcd_members = pair_checks_healthy_members(pair->checks);
    for (size_t i = 0; roster != NULL && i < roster->managers.count; i++) {
        const struct manager_record *manager = &roster->managers.items[i];

        figures.ready_standbys += roster_is_ready(roster, manager);
        if (manager->lease != roster->lead_lease)
            figures.batches_behind =
                MAX(figures.batches_behind, roster_batches(roster) - manager->batches);
    }
    return figures;
}

static void handle_hand_over(void *self, struct call *call)
{
    struct pair *pair = self;
    struct ad_builder *fields;

    if (server_redirects(pair->server, call))
        return;
    if (pair->term == NULL) {
        call_fail(call, "this pool has one manager, since ETCD_ENDPOINTS is not set");
    } else if (pair_figures(pair->server).ready_standbys == 0) {
        call_fail(call, "no standby is ready to take over; see `allot managers`");
    } else {
        log_change(call, "hands the lead over");
        fields = ad_begin(server_store(pair->server));
        ad_set_int(fields, ATTR_EPOCH, pair->term->status.epoch);
        call_reply(call, (struct payload){ .fields = fields });
        lead_term_hand_over(pair->term);
    }
}

/* It is answered once a term has begun, so a command can wait for that. */
static void handle_leader(void *self, struct call *call)
{
    struct pair *pair = self;
    const struct manager_record *other =
        pair->term != NULL ? lead_term_other_leader(pair->term) : NULL;
    struct ad_builder *fields;

    if (other == NULL && server_redirects(pair->server, call))
        return;
    fields = ad_begin(server_store(pair->server));
    ad_set_string(fields, ATTR_NAME, other != NULL ? other->name : server_name(pair->server));
    if (pair->term != NULL)
        ad_set_int(fields, ATTR_EPOCH,
                   other != NULL ? pair->term->roster->last_epoch : pair->term->status.epoch);
    call_reply(call, (struct payload){ .fields = fields });
}

/* No queue reads them on a standby, which must not learn of a fault only as it takes over. */
static int check_queue_rules(const struct server *server, const struct config *config,
                             struct allot_err *err)
{
    struct queue_rules *rules;

    if (!server_is_paired(server))
        return 0;
    if ((rules = queue_rules_create(config, server_store(server), err)) == NULL)
        return -1;
    queue_rules_destroy(rules);
    return 0;
}

static void *prepare(void *self, const struct config *next, struct allot_err *err)
{
    return check_queue_rules(((struct pair *)self)->server, next, err) == 0 ? self : NULL;
}

static void discard(void *prepared)
{
    (void)prepared;
}

static void *start(struct server *server, struct allot_err *err)
{
    struct pair *pair;

    if (check_queue_rules(server, server_config(server), err) < 0)
        return NULL;
    pair = xmalloc(sizeof(*pair));
    *pair = (struct pair){ server, .term = server_lead_term(server) };
    if (pair->term == NULL)
        return pair;
    pair->ads =
        (struct pair_ads){ server, .collection = server_service(server, &collector_service) };
    pair->checks = pair_checks_create(server);
    pair->started_at = clock_steady();
    pair->tick = must_alloc(event_new(server_events(server), -1, EV_PERSIST, on_tick, pair));
    evtimer_add(pair->tick, &(struct timeval){ .tv_usec = TICK_US });
    collection_listen(pair->ads.collection, on_ad_change, pair);
    collection_set_incomplete(pair->ads.collection, true);
    return pair;
}

static void stop(void *self)
{
    struct pair *pair = self;

    if (pair->term != NULL) {
        event_free(pair->tick);
        pair_checks_destroy(pair->checks);
        pair_ads_free(&pair->ads);
    }
    free(pair);
}

static const struct verb verbs[] = {
    { .name = VERB_LEADER, .needs = PERMIT_READ, .handle = handle_leader },
    { .name = VERB_HAND_OVER, .needs = PERMIT_ADMINISTRATOR, .handle = handle_hand_over },
    { 0 },
};

const struct service pair_service = {
    .name = "pair",
    .verbs = verbs,
    .start = start,
    .stop = stop,
    .prepare = prepare,
    .abort = discard,
    .lead_changed = lead_changed,
};
