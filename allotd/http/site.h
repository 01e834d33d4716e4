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
bool site_has_decided(const struct site *site);

/* Links to what `allot why` says, each to be followed by a name. */
#define WHY_GROUP "why?kind=group&subject="
#define WHY_JOB "why?kind=job&subject="
#define WHY_MACHINE "why?kind=machine&subject="
#define WHY_SUBMITTER "why?kind=submitter&subject="

/* listings.c: tables that a page shows and the API gives as JSON. The caller destroys them. */

struct listing_range {
    const char *containing; /* only rows whose name has this in it; never NULL */
    const char *state;      /* only nodes in this state, unless it is "" */
    size_t offset;
    size_t limit;
    size_t total;    /* set by the listing: the rows that there are, in range or not */
    bool is_unknown; /* set by the listing: its rows come from a cycle, and none has run */
};

typedef struct table *listing(const struct site *site, struct listing_range *range);
listing list_groups, list_submitters, list_nodes;

struct listing_range listing_range_of(const struct http_request *request, size_t usual_limit);
/* Counts a row, and says whether it is in range. */
bool listing_takes_row(struct listing_range *range);

/* idle_listing.c. Its filter is a job's id, or a part of an owner's or a submitter's name. */
listing list_idle_jobs;
bool names_a_job(const char *text);
uint64_t count_idle_jobs(const struct decision *decision);

/* Each answers the request, now or later. */
typedef void route_handler(struct site *site, struct http_request *request, listing *list);
/* overview.c, dashboard.c and frame.c */
route_handler serve_overview, serve_listing_page, serve_why_page, serve_refresh_script;
/* api.c */
route_handler serve_health, serve_pool_json, serve_listing_json, serve_why_json;
/* As why_ask(), with "" for any kind. */
void site_ask_why(struct site *site, const char *kind, const char *subject, why_receiver *receive,
                  void *context);
/* metrics.c */
route_handler serve_metrics;
void metrics_note_decision(struct site *site, const struct decision *decision);

#endif
