/* dashboard.c - the pages. They run no script, and reload themselves. */
#include <math.h>

#include "accountant/usage_report.h"
#include "allotd/http/site.h"
#include "allotd/services/accountant_service.h"
#include "base/clock.h"
#include "report/escape.h"
#include "report/page.h"
#include "report/units.h"

enum {
    RELOAD_S = 30,
    OVERVIEW_ROWS = 8,
    OVERVIEW_GROUPS = 200,
    CHARTED_GROUPS = 12,
    PAGE_ROWS = 100,
    HISTORY_STEPS = 288,
};

/* Links are relative, so that a proxy may serve the pages under any path. */
static const struct section {
    const char *link;
    const char *title;
    listing *list;
} sections[] = {
    { "./", "Pool", NULL },
    { "idle", "Idle jobs", list_idle_jobs },
    { "nodes", "Nodes", list_nodes },
    { "submitters", "Submitters", list_submitters },
};

static const char style[] =
    "<style>nav{display:flex;flex-wrap:wrap;gap:6px 20px;align-items:center;margin-bottom:16px}"
    "nav a{font-weight:600;text-decoration:none}nav form{margin-left:auto}"
    "input,button{font:inherit;padding:4px 10px;border:1px solid var(--grid);border-radius:6px;"
    "background:var(--paper);color:inherit}pre{margin:0;padding:16px;white-space:pre-wrap}"
    ".notice{padding:10px 16px;border-left:4px solid #e69f00}</style>\n";

static void begin(struct buf *out, const char *title, const char *subtitle, bool reloads)
{
    page_open_head(out, title);
    buf_printf(out, "<link rel=\"icon\" href=\"data:,\">\n%s", style);
    if (reloads)
        buf_printf(out, "<meta http-equiv=\"refresh\" content=\"%d\">\n", RELOAD_S);
    page_open_body(out, title, subtitle);
    buf_puts(out, "<nav>");
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
        buf_printf(out, "<a href=\"%s\">%s</a>", sections[i].link, sections[i].title);
    buf_puts(out,
             "<form action=\"why\"><input name=\"subject\" aria-label=\"Job, group or node\" "
             "placeholder=\"Job, group or node\" required> <button>Why?</button></form></nav>\n");
}

static void end(struct buf *out, struct http_request *request, int status)
{
    page_end(out);
    http_answer(request, status, TYPE_HTML, out);
}

static void write_notice(struct buf *out, const char *text)
{
    buf_puts(out, "<p class=\"card notice\">");
    escape_html(out, text);
    buf_puts(out, "</p>\n");
}

static void write_glance(struct buf *out, const struct site *site)
{
    const struct machine_totals *pool = &site->totals.pool;
    const struct page_figure figures[] = {
        { "Cores", .value = (double)pool->cores },
        { "Allocated", pool->cores > 0 ? (double)pool->claimed_cores / (double)pool->cores : NAN, 1,
          .is_percent = true },
        { "Nodes", .value = (double)map_count(&site->totals.machines) },
        { "Running jobs", .value = (double)pool->claimed_slots },
        { "Idle jobs", .value = (double)count_idle_jobs(site_decision(site)) },
    };

    if (manager_delay(site->manager) != NULL)
        write_notice(out, manager_delay(site->manager));
    if (site_decision(site)->paused)
        write_notice(out, "Matching is paused. `allot resume` starts it again.");
    page_figures(out, figures, ARRAY_SIZE(figures));
}

static void draw_pledges(struct buf *out, const struct decision *decision)
{
    const char *names[CHARTED_GROUPS];
    double used[CHARTED_GROUPS], pledged[CHARTED_GROUPS];
    const struct chart_series series[] = { { "In use", used, SERIES_COLOURED },
                                           { "Pledge", pledged, SERIES_REFERENCE } };
    struct chart chart = {
        CHART_BARS,       "Groups against their pledges",     "cores",
        .series = series, .series_count = ARRAY_SIZE(series), .categories = names
    };

    vec_foreach (group, &decision->groups) {
        if (group->depth == 1 && chart.points < CHARTED_GROUPS) {
            names[chart.points] = group->name;
            used[chart.points] = group->subtree_used;
            pledged[chart.points++] = group->subtree_quota;
        }
    }
    if (chart.points > 0)
        page_chart(out, &chart);
}

static void draw_unused(struct buf *out, const struct decision *decision)
{
    const char *names[UNUSED_KIND_COUNT];
    double cores[UNUSED_KIND_COUNT];
    struct chart_series series = { "Unused", cores, SERIES_GREY };
    struct chart chart = { CHART_BARS,        "Unused cores by reason", "cores",
                           .series = &series, .series_count = 1,        .categories = names };

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++) {
        if (decision->unused_cores[kind] > 0) {
            names[chart.points] = unused_label(kind);
            cores[chart.points++] = decision->unused_cores[kind];
        }
    }
    if (chart.points > 0)
        page_chart(out, &chart);
}

static void write_rows(struct buf *out, const struct site *site, listing *list,
                       struct listing_range *range)
{
    struct table *table = list(site, range);

    if (table_rows(table) > 0)
        page_table(out, table);
    table_destroy(table);
}

static void write_extract(struct buf *out, const struct site *site, const struct section *section)
{
    struct listing_range range = { "", .limit = OVERVIEW_ROWS };

    page_heading(out, section->title);
    write_rows(out, site, section->list, &range);
    if (range.total == 0)
        page_paragraph(out, "None.");
    if (range.total > range.limit)
        buf_printf(out, "<p><a href=\"%s\">All %zu rows</a></p>\n", section->link, range.total);
}

struct overview_request {
    struct site *site;
    struct http_request *request;
};

static void write_overview(void *context, const struct history *history, const char *failure)
{
    struct overview_request *overview = context;
    const struct site *site = overview->site;
    const struct decision *decision = site_decision(site);
    char *subtitle = xasprintf("Cycle %llu took %.1f ms, %lld s ago. Click a name to ask why.",
                               (unsigned long long)decision->cycle,
                               1000 * manager_counters(site->manager).last_seconds,
                               (long long)(clock_epoch() - decision->now));
    struct buf out = { 0 };

    begin(&out, "Allot", decision->cycle > 0 ? subtitle : "No cycle has run yet.", true);
    write_glance(&out, site);
    draw_pledges(&out, decision);
    write_rows(&out, site, list_groups, &(struct listing_range){ "", .limit = OVERVIEW_GROUPS });
    if (failure != NULL)
        write_notice(&out, failure);
    else
        history_chart(history, &out);
    draw_unused(&out, decision);
    write_extract(&out, site, &sections[1]);
    write_extract(&out, site, &sections[2]);
    end(&out, overview->request, HTTP_OK);
    free(subtitle);
    free(overview);
}

void serve_overview(struct site *site, struct http_request *request, listing *list)
{
    struct history_query last_day = { .since = clock_epoch() - DAY_S, .steps = HISTORY_STEPS };
    struct overview_request overview = { site, request };

    (void)list;
    accountant_history(server_service(site->server, &accountant_service), &last_day, write_overview,
                       xmemdup(&overview, sizeof(overview)));
}

static void write_paging(struct buf *out, const struct listing_range *range)
{
    char *sought = must_alloc(evhttp_uriencode(range->containing, -1, false));
    size_t left = range->total > range->offset ? range->total - range->offset : 0;
    size_t shown = left < range->limit ? left : range->limit;

    if (shown == 0)
        buf_puts(out, "<p>None.");
    else
        buf_printf(out, "<p>Rows %zu to %zu of %zu.", range->offset + 1, range->offset + shown,
                   range->total);
    if (range->offset > 0)
        buf_printf(out, " <a href=\"?q=%s&amp;offset=%zu\">Previous</a>", sought,
                   range->offset > range->limit ? range->offset - range->limit : 0);
    if (shown < left)
        buf_printf(out, " <a href=\"?q=%s&amp;offset=%zu\">Next</a>", sought,
                   range->offset + shown);
    buf_puts(out, "</p>\n");
    free(sought);
}

void serve_listing_page(struct site *site, struct http_request *request, listing *list)
{
    struct listing_range range = listing_range_of(request, PAGE_ROWS);
    const struct section *section = sections;
    struct buf out = { 0 };

    while (section->list != list)
        section++;
    begin(&out, section->title, NULL, false);
    buf_printf(&out,
               "<form><input name=\"q\" aria-label=\"Filter\" placeholder=\"Part of a %s's name\" "
               "value=\"",
               list == list_nodes ? "node" : "submitter");
    escape_html(&out, range.containing);
    buf_puts(&out, "\"> <button>Filter</button></form>\n");
    write_rows(&out, site, list, &range);
    write_paging(&out, &range);
    end(&out, request, HTTP_OK);
}

static void write_why(void *request, const char *text, const char *json, const char *failure,
                      bool is_busy)
{
    char *title = xasprintf("Why: %s", http_parameter(request, "subject"));
    struct buf out = { 0 };

    (void)json;
    begin(&out, title, NULL, false);
    if (failure != NULL) {
        write_notice(&out, failure);
    } else {
        buf_puts(&out, "<div class=\"card\"><pre>");
        escape_html(&out, text);
        buf_puts(&out, "</pre></div>\n");
    }
    end(&out, request, failure == NULL ? HTTP_OK : is_busy ? HTTP_SERVUNAVAIL : HTTP_NOTFOUND);
    free(title);
}

void serve_why_page(struct site *site, struct http_request *request, listing *list)
{
    (void)list;
    site_ask_why(site, request, write_why);
}
