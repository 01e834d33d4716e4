/* overview.c - the pool's own page: what needs attention first, then groups, jobs and nodes. */
#include <math.h>

#include "accountant/usage_report.h"
#include "allotd/http/attention.h"
#include "allotd/http/frame.h"
#include "allotd/http/group_standing.h"
#include "allotd/services/accountant_service.h"
#include "base/clock.h"
#include "report/page.h"
#include "report/units.h"

enum {
    EXTRACT_ROWS = 8,
    GROUP_ROWS = 200,
    CHARTED_GROUPS = 20,
    HISTORY_STEPS = 288,
};

static void write_figures(struct buf *out, const struct site *site)
{
    const struct machine_totals *pool = &site->totals.pool;
    const struct page_figure figures[] = {
        { "Cores", .value = (double)pool->cores },
        { "Claimed", pool->cores > 0 ? (double)pool->claimed_cores / (double)pool->cores : NAN, 1,
          .is_percent = true },
        { "Nodes", .value = (double)map_count(&site->totals.machines) },
        { "Running jobs", .value = (double)pool->claimed_slots },
        { "Idle jobs", site_has_decided(site) ? (double)count_idle_jobs(site_decision(site)) : NAN,
          .otherwise = NOT_KNOWN_YET },
    };

    page_figures(out, figures, ARRAY_SIZE(figures));
}

static void draw_pledges(struct buf *out, const struct decision *decision)
{
    groupvec groups = groups_by_shortfall(decision);
    const char *names[CHARTED_GROUPS + 1];
    double used[CHARTED_GROUPS + 1], pledged[CHARTED_GROUPS + 1];
    const struct chart_series series[] = { { "In use", used, SERIES_COLOURED },
                                           { "Pledge", pledged, SERIES_REFERENCE } };
    struct chart chart = { CHART_BARS,
                           "Groups against their pledges",
                           weights_are_cores(decision) ? "cores" : "slot weight",
                           .series = series,
                           .series_count = ARRAY_SIZE(series),
                           .categories = names };
    size_t topmost = 0;
    char *note = NULL;

    vec_foreach (group, &groups) {
        topmost += (*group)->depth == 1;
        if ((*group)->depth == 1 && chart.points < CHARTED_GROUPS &&
            (*group)->subtree_quota + (*group)->subtree_used > 0) {
            names[chart.points] = (*group)->name;
            used[chart.points] = (*group)->subtree_used;
            pledged[chart.points++] = (*group)->subtree_quota;
        }
    }
    if (topmost > chart.points)
        chart.note = note =
            xasprintf("Those that lack most come first. Of the %zu top-level groups, %zu more are "
                      "in the table, and lack no more than these.",
                      topmost, topmost - chart.points);
    if (topmost > 0 && decision->groups.items[0].own_used > 0) {
        names[chart.points] = "no group";
        used[chart.points] = decision->groups.items[0].own_used;
        pledged[chart.points++] = NAN;
    }
    if (topmost > 0)
        page_chart(out, &chart);
    free(note);
    vec_free(&groups);
}

static void write_extract(struct buf *out, const struct site *site, listing *list, size_t rows)
{
    struct listing_range range = { "", "", .limit = rows };
    struct table *table = list(site, &range);

    page_heading(out, frame_section(list)->title);
    if (range.total > 0)
        page_table(out, table);
    else
        page_paragraph(out, range.is_unknown ? "They are " NOT_KNOWN_YET "." : "None.");
    if (range.total > range.limit)
        buf_printf(out, "<p><a href=\"%s\">All %zu rows</a></p>\n", frame_section(list)->link,
                   range.total);
    table_destroy(table);
}

struct overview_request {
    struct site *site;
    struct http_request *request;
};

static void write_overview(void *context, const struct history *history, const char *failure)
{
    struct overview_request *page = context;
    const struct site *site = page->site;
    struct buf out = { 0 };

    frame_begin(&out, "Allot", true);
    frame_begin_content(&out, site);
    write_figures(&out, site);
    attention_write(&out, site);
    draw_pledges(&out, site_decision(site));
    if (failure != NULL)
        frame_notice(&out, failure);
    else
        history_chart(history, &out);
    if (site_decision(site)->groups.count > 1)
        write_extract(&out, site, list_groups, GROUP_ROWS);
    write_extract(&out, site, list_idle_jobs, EXTRACT_ROWS);
    write_extract(&out, site, list_nodes, EXTRACT_ROWS);
    frame_end(&out, page->request, HTTP_OK);
    free(page);
}

void serve_overview(struct site *site, struct http_request *request, listing *list)
{
    struct history_query last_day = { .since = clock_epoch() - DAY_S, .steps = HISTORY_STEPS };
    struct overview_request page = { site, request };

    (void)list;
    accountant_history(server_service(site->server, &accountant_service), &last_day, write_overview,
                       xmemdup(&page, sizeof(page)));
}
