#include "allotd/htcondor/collector/forwarder.h"

#include <event2/event.h>
#include <math.h>

#include "allotd/htcondor/collector/ad_commands.h"
#include "allotd/htcondor/collector/ad_queries.h"
#include "allotd/htcondor/collector/offline_merge.h"
#include "allotd/htcondor/common/family.h"
#include "allotd/htcondor/common/host_lookup.h"
#include "base/clock.h"
#include "base/log.h"
#include "collector/ad_types.h"
#include "collector/query.h"
#include "config/daemon_role.h"
#include "pool/attr_names.h"

#define RETRY_S 5.0
/* Our own ads change with each cycle. They go this often, or each NEGOTIATOR_INTERVAL if sooner. */
#define OWN_ADS_GAP_S 20.0

enum {
    SIGN_OFF_TIMEOUT_S = 2
};

enum ad_news {
    NEWS_UPDATED,
    NEWS_GONE,
    NEWS_MARKED, /* a cycle of ours has marked the copy of an offline slot */
};

struct queued_ad {
    struct stored_ad stored; /* whose ads it keeps */
    enum ad_news news;
};

struct view_collector {
    struct forwarder *forwarder;
    char *host;
    struct lookup *lookup;
    struct cedar_connection *connection;
    bool is_open;
    bool has_sent;
    bool has_failed;
    double retry_at;
    struct map queue; /* by the ad's key, the oldest first */
};

struct forwarder {
    struct htcondor *htcondor;
    struct map types;
    VEC(struct view_collector *) views;
    struct queued_ad *opening; /* the first on each connection */
    bool sends_own_ads;
    double own_ads_due_at;
};

static void queued_ad_destroy(void *value)
{
    struct queued_ad *queued = value;

    if (queued == NULL)
        return;
    ad_release(queued->stored.ad);
    ad_release(queued->stored.secrets);
    free(queued);
}

static void enqueue(struct view_collector *view, const struct ad *ad, const struct ad *secrets,
                    enum ad_news news)
{
    struct queued_ad queued = { { .ad = ad_keep(ad), .secrets = ad_keep(secrets) }, news };
    char *key = key_of_ad(ad_text(ad, ATTR_MY_TYPE), ad);

    queued_ad_destroy(map_put(&view->queue, key, xmemdup(&queued, sizeof(queued))));
    free(key);
}

static void add_everything(struct view_collector *view)
{
    const struct forwarder *forwarder = view->forwarder;

    map_foreach (type, &forwarder->types) {
        struct query_terms terms = { .type = type->key };
        struct query *query = query_begin(forwarder->htcondor->collector, &terms);
        const struct stored_ad *found;
        enum query_step step;

        while ((step = query_next(query, &found)) != QUERY_DONE) {
            if (step == QUERY_FOUND)
                enqueue(view, found->ad, found->secrets, NEWS_UPDATED);
        }
        query_end(query);
    }
}

static struct ad_builder *begin_invalidation(const struct ad *ad)
{
    /* HTCondor wants these to be there, though they do not count. */
    static const char *const addresses[] = { ATTR_MY_ADDRESS, ATTR_SCHEDD_IP_ADDR };
    struct ad_builder *builder = ad_begin(ad_store_of(ad));

    ad_set_string(builder, ATTR_MY_TYPE, ADTYPE_QUERY);
    ad_set_string(builder, ATTR_TARGET_TYPE, ad_text(ad, ATTR_MY_TYPE));
    key_copy(ad_text(ad, ATTR_MY_TYPE), ad, builder);
    for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
        if (ad_string(ad, addresses[i]) != NULL)
            ad_set_string(builder, addresses[i], ad_string(ad, addresses[i]));
    }
    return builder;
}

static const struct ad *outgoing_ad(const struct htcondor *htcondor, const struct queued_ad *queued)
{
    const struct ad *whole = stored_with_secrets(&queued->stored);
    struct ad_builder *builder = queued->news == NEWS_GONE     ? begin_invalidation(whole)
                                 : queued->news == NEWS_MARKED ? offline_merge_begin(whole)
                                                               : ad_begin_copy(whole);
    char *path = xasprintf("%s%s ", ad_text(whole, ATTR_ALLOT_FORWARDED_BY), htcondor->instance);

    ad_set_string(builder, ATTR_ALLOT_FORWARDED_BY, path);
    if (htcondor->forwarder->sends_own_ads) {
        ad_unset(builder, ATTR_CLASS_AD_LIFETIME);
        ad_unset(builder, ATTR_LAST_HEARD_FROM);
    }
    ad_release(whole);
    free(path);
    return ad_finish(builder);
}

static int command_of(const struct queued_ad *queued)
{
    if (queued->news == NEWS_MARKED)
        return MERGE_STARTD_AD;
    return ad_command_rule(queued->news == NEWS_GONE ? AD_INVALIDATE : AD_UPDATE,
                           ad_text(queued->stored.ad, ATTR_MY_TYPE))
        .number;
}

static void send_queued(struct view_collector *view, const struct queued_ad *queued,
                        struct wire *wire)
{
    const struct ad *ad = outgoing_ad(view->forwarder->htcondor, queued);

    /* The first one's command was in the handshake. */
    if (view->has_sent)
        wire_put_int(wire, command_of(queued));
    view->has_sent = true;
    wire_put_ad(wire, ad, NULL);
    ad_release(ad);
    if (queued->news == NEWS_UPDATED &&
        strcasecmp(ad_text(queued->stored.ad, ATTR_MY_TYPE), ADTYPE_SLOT) == 0) {
        ad = stored_claims(&queued->stored);
        wire_put_ad(wire, ad, NULL);
        ad_release(ad);
    }
    wire_end_message(wire);
}

static void on_room(void *context, struct wire *wire)
{
    struct view_collector *view = context;

    while (view->queue.first != NULL && !cedar_is_congested(view->connection)) {
        struct queued_ad *queued = map_remove(&view->queue, view->queue.first->key);

        send_queued(view, queued, wire);
        queued_ad_destroy(queued);
    }
    if (view->queue.first != NULL)
        cedar_await_room(view->connection);
}

static void on_opened(void *context, struct wire *wire)
{
    struct view_collector *view = context;

    log_info("forwarding ads to %s", view->host);
    view->is_open = true;
    view->has_failed = false;
    cedar_set_deadline(view->connection, 0);
    send_queued(view, view->forwarder->opening, wire);
    add_everything(view);
    on_room(view, wire);
}

static void on_closed(void *context, const char *failure)
{
    struct view_collector *view = context;

    if (!view->has_failed)
        log_warning("cannot forward ads to %s: %s", view->host,
                    failure != NULL ? failure : "it hung up");
    view->connection = NULL;
    view->is_open = view->has_sent = false;
    view->has_failed = true;
    view->retry_at = clock_steady() + RETRY_S;
    map_free(&view->queue, queued_ad_destroy);
}

static struct outgoing_command opening_command(const struct forwarder *forwarder,
                                               const struct sinful *to)
{
    return (struct outgoing_command){
        .command = command_of(forwarder->opening),
        .capability = family_session_for(forwarder->htcondor, to),
    };
}

/* A tree's collectors often share one CONDOR_VIEW_HOST, which HTCondor's root passes over. */
static bool is_own_address(const struct htcondor *htcondor, const struct sinful *numeric)
{
    return daemon_role_of(server_config(htcondor->server)) == DAEMON_ROLE_MANAGER &&
           numeric->address.port == server_port(htcondor->server) &&
           (numeric->endpoint[0] == '\0' || strcmp(numeric->endpoint, "collector") == 0) &&
           address_is_local(numeric->address.host);
}

static void on_found(void *context, const struct sinful *numeric, const char *failure)
{
    static const struct cedar_handlers handlers = {
        .opened = on_opened,
        .has_room = on_room,
        .closed = on_closed,
    };
    struct view_collector *view = context;

    view->lookup = NULL;
    if (numeric == NULL) {
        on_closed(view, failure);
        return;
    }
    if (is_own_address(view->forwarder->htcondor, numeric)) {
        view->retry_at = INFINITY;
        return;
    }
    view->connection = cedar_dial(&view->forwarder->htcondor->options, numeric,
                                  opening_command(view->forwarder, numeric), &handlers, view);
}

void forwarder_tick(struct forwarder *forwarder, double now)
{
    const struct config *config = server_config(forwarder->htcondor->server);
    bool is_due = forwarder->sends_own_ads && now >= forwarder->own_ads_due_at;

    if (is_due)
        forwarder->own_ads_due_at =
            now + fmin(OWN_ADS_GAP_S, config_real(config, KNOB_NEGOTIATOR_INTERVAL));
    vec_foreach (each, &forwarder->views) {
        struct view_collector *view = *each;

        if (view->connection == NULL && view->lookup == NULL && now >= view->retry_at)
            view->lookup = lookup_begin(forwarder->htcondor, view->host, on_found, view);
        if (view->is_open && is_due)
            cedar_await_room(view->connection);
    }
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    struct forwarder *forwarder = context;
    const struct ad *ad = change->after != NULL ? change->after : change->before;
    enum ad_news news = change->after != NULL ? NEWS_UPDATED : NEWS_GONE;

    if (forwarder->sends_own_ads && offline_merge_is_due(change))
        news = NEWS_MARKED;
    else if (forwarder->views.count == 0 || !map_has(&forwarder->types, ad_text(ad, ATTR_MY_TYPE)))
        return;
    vec_foreach (view, &forwarder->views) {
        if (!(*view)->is_open)
            continue;
        enqueue(*view, ad, change->secrets, news);
        if (!forwarder->sends_own_ads || change->before == NULL || news != NEWS_UPDATED)
            cedar_await_room((*view)->connection);
    }
}

static void drop_views(struct forwarder *forwarder)
{
    vec_foreach (view, &forwarder->views) {
        lookup_abandon((*view)->lookup);
        cedar_destroy((*view)->connection);
        map_free(&(*view)->queue, queued_ad_destroy);
        free((*view)->host);
        free(*view);
    }
    vec_free(&forwarder->views);
    map_free(&forwarder->types, NULL);
    queued_ad_destroy(forwarder->opening);
    forwarder->opening = NULL;
}

/* A handshake needs a command, and that a payload. This one removes an ad that nobody has. */
static struct queued_ad *make_opening(const struct htcondor *htcondor, const char *type)
{
    struct ad_builder *builder = ad_begin(htcondor->store);
    struct queued_ad queued = { .news = NEWS_GONE };

    ad_set_string(builder, ATTR_MY_TYPE, type);
    ad_set_string(builder, ATTR_NAME, htcondor->instance);
    ad_set_string(builder, ATTR_MY_ADDRESS, htcondor->address);
    queued.stored.ad = ad_finish(builder);
    return xmemdup(&queued, sizeof(queued));
}

void forwarder_configure(struct forwarder *forwarder)
{
    const struct config *config = server_config(forwarder->htcondor->server);
    bool is_own = forwarder->sends_own_ads;
    strvec hosts = is_own ? collector_hosts(config) : config_list(config, KNOB_CONDOR_VIEW_HOST);
    strvec types = is_own ? text_split(ADTYPE_NEGOTIATOR " " ADTYPE_ACCOUNTING " " ADTYPE_HAD, " ")
                          : config_list(config, KNOB_CONDOR_VIEW_CLASSAD_TYPES);

    drop_views(forwarder);
    vec_foreach (type, &types)
        map_entry(&forwarder->types, *type);
    if (forwarder->htcondor->is_serving && types.count > 0) {
        forwarder->opening = make_opening(forwarder->htcondor, types.items[0]);
        vec_foreach (host, &hosts) {
            struct view_collector view = { .forwarder = forwarder, .host = xstrdup(*host) };

            vec_push(&forwarder->views, xmemdup(&view, sizeof(view)));
        }
    }
    strvec_free(&hosts);
    strvec_free(&types);
}

struct forwarder *forwarder_create(struct htcondor *htcondor)
{
    struct forwarder *forwarder = xcalloc(1, sizeof(*forwarder));

    forwarder->htcondor = htcondor;
    forwarder->types.ignore_case = true;
    forwarder->sends_own_ads =
        daemon_role_of(server_config(htcondor->server)) == DAEMON_ROLE_NEGOTIATOR;
    collection_listen(htcondor->collection, on_ad_change, forwarder);
    return forwarder;
}

static void on_opened_to_sign_off(void *context, struct wire *wire)
{
    struct view_collector *view = context;
    const struct htcondor *htcondor = view->forwarder->htcondor;
    const struct stored_ad *own =
        collector_find(htcondor->collector, ADTYPE_NEGOTIATOR, server_name(htcondor->server));

    view->has_sent = false;
    if (own != NULL)
        send_queued(view, &(struct queued_ad){ *own, .news = NEWS_GONE }, wire);
    cedar_finish(view->connection, NULL);
}

/* Else schedds and tools would call us, and not a standby. allotd's own loop has ended. */
static void sign_off(struct forwarder *forwarder)
{
    static const struct cedar_handlers handlers = { .opened = on_opened_to_sign_off,
                                                    .closed = on_closed };
    struct cedar_options options = forwarder->htcondor->options;

    options.events = must_alloc(event_base_new());
    options.preparser = NULL;
    options.timeout_s = SIGN_OFF_TIMEOUT_S;
    vec_foreach (each, &forwarder->views) {
        struct view_collector *view = *each;
        struct sinful to;

        if (sinful_parse(view->host, &to, NULL) < 0 || sinful_resolve(&to, NULL) < 0)
            continue;
        cedar_destroy(view->connection);
        view->has_failed = true; /* a collector that stops with us is not worth a warning */
        view->connection =
            cedar_dial(&options, &to, opening_command(forwarder, &to), &handlers, view);
    }
    event_base_dispatch(options.events);
    event_base_free(options.events);
}

void forwarder_destroy(struct forwarder *forwarder)
{
    if (forwarder->sends_own_ads)
        sign_off(forwarder);
    drop_views(forwarder);
    free(forwarder);
}
