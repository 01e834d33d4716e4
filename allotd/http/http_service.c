/* http_service.c - allotd's HTTP service, and its routes. */
#include "allotd/http/site.h"
#include "allotd/services/collection.h"

static const struct {
    const char *path;
    route_handler *serve;
    listing *list;
} routes[] = {
    { "/", serve_overview, NULL },
    { "/groups", serve_listing_page, list_groups },
    { "/submitters", serve_listing_page, list_submitters },
    { "/nodes", serve_listing_page, list_nodes },
    { "/idle", serve_listing_page, list_idle_jobs },
    { "/why", serve_why_page, NULL },
    { "/refresh.js", serve_refresh_script, NULL },
    { "/healthz", serve_health, NULL },
    { "/metrics", serve_metrics, NULL },
    { "/api/v1/pool", serve_pool_json, NULL },
    { "/api/v1/groups", serve_listing_json, list_groups },
    { "/api/v1/submitters", serve_listing_json, list_submitters },
    { "/api/v1/nodes", serve_listing_json, list_nodes },
    { "/api/v1/idle", serve_listing_json, list_idle_jobs },
    { "/api/v1/why", serve_why_json, NULL },
};

/* All other pages show the queue, the ledger or the last cycle. */
static bool is_for_standby(route_handler *serve)
{
    return serve == serve_health || serve == serve_metrics || serve == serve_refresh_script;
}

static void route(void *site, struct http_request *request)
{
    const struct server *server = ((struct site *)site)->server;

    for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
        if (strcmp(http_path(request), routes[i].path) == 0) {
            if (server_service(server, &job_service) != NULL || is_for_standby(routes[i].serve))
                routes[i].serve(site, request, routes[i].list);
            else
                http_answer_text(request, HTTP_SERVUNAVAIL, server_standby_reason(server));
            return;
        }
    }
    http_answer_text(request, HTTP_NOTFOUND, "There is no such page.");
}

const struct decision *site_decision(const struct site *site)
{
    static const struct decision none;
    const struct decision *last = manager_last_decision(site->manager);

    return last != NULL ? last : &none;
}

bool site_has_decided(const struct site *site)
{
    return manager_last_decision(site->manager) != NULL;
}

static void decided(void *site, const struct decision *decision)
{
    metrics_note_decision(site, decision);
}

static void *start(struct server *server, struct allot_err *err)
{
    struct site *site = xmalloc(sizeof(*site));

    *site = (struct site){ .server = server,
                           .manager = server_manager(server),
                           .totals.machines.ignore_case = true,
                           .totals.absent_machines.ignore_case = true };
    if (config_int(server_config(server), KNOB_HTTP_PORT) == 0)
        return site;
    site->endpoint = endpoint_open(server_events(server), server_config(server), route, site, err);
    if (site->endpoint == NULL) {
        free(site);
        return NULL;
    }
    collection_listen(server_service(server, &collector_service), pool_totals_note_ad,
                      &site->totals);
    manager_listen(site->manager, decided, site);
    manager_count_unused(site->manager);
    return site;
}

static void stop(void *self)
{
    struct site *site = self;

    endpoint_close(site->endpoint);
    pool_totals_free(&site->totals);
    free(site);
}

static void *prepare(void *self, const struct config *next, struct allot_err *err)
{
    return endpoint_prepare(((struct site *)self)->endpoint, next, err);
}

static void commit(void *self, void *prepared)
{
    endpoint_commit(((struct site *)self)->endpoint, prepared);
}

static void discard(void *prepared)
{
    endpoint_abort(prepared);
}

const struct service http_service = {
    .name = "http",
    .start = start,
    .stop = stop,
    .prepare = prepare,
    .commit = commit,
    .abort = discard,
};
