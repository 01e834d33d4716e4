/* site.h - what the pages, the API and the metrics share. All of it is the event loop's. */
#ifndef ALLOT_ALLOTD_HTTP_SITE_H
#define ALLOT_ALLOTD_HTTP_SITE_H

#include "allotd/http/endpoint.h"
#include "allotd/http/pool_totals.h"
#include "allotd/services/negotiation.h"
#include "allotd/services/why_service.h"
#include "report/table.h"

enum {
    WAIT_WIDTHS = 5,
    WAIT_BOUNDS = 8,
};

/* Of the built-in queue's jobs, from submit to match. */
struct wait_histogram {
    uint64_t within[WAIT_BOUNDS];
    uint64_t count;
    double seconds;
};

struct site {
    struct server *server;
    struct manager *manager;
    struct endpoint *endpoint; /* NULL if HTTP is off */
    struct pool_totals totals;
    double phase_seconds[PHASE_COUNT];
    struct wait_histogram waits[WAIT_WIDTHS];
};

/* The last decision, or an empty one. Borrowed until control returns to the event loop. */
const struct decision *site_decision(const struct site *site);

/* listings.c: tables that a page shows and the API gives as JSON. The caller destroys them. */

struct listing_range {
    const char *containing; /* only rows whose name has this in it; never NULL */
    size_t offset;
    size_t limit;
    size_t total; /* set by the listing: the rows that there are, in range or not */
};

typedef struct table *listing(const struct site *site, struct listing_range *range);
listing list_groups, list_submitters, list_nodes, list_idle_jobs;

struct listing_range listing_range_of(const struct http_request *request, size_t usual_limit);
uint64_t count_idle_jobs(const struct decision *decision);

/* Each answers the request, now or later. */
typedef void route_handler(struct site *site, struct http_request *request, listing *list);
/* dashboard.c */
route_handler serve_overview, serve_listing_page, serve_why_page;
/* api.c */
route_handler serve_health, serve_pool_json, serve_listing_json, serve_why_json;
/* Asks what the request's `kind` and `subject` say, with the request as the context. */
void site_ask_why(struct site *site, struct http_request *request, why_receiver *receive);
/* metrics.c */
route_handler serve_metrics;
void metrics_note_decision(struct site *site, const struct decision *decision);

#endif
