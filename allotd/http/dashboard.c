/* dashboard.c - the pages of a listing, and of an answer to "why". */
#include "allotd/http/frame.h"
#include "allotd/http/node_states.h"
#include "report/escape.h"
#include "report/page.h"

enum {
    PAGE_ROWS = 100,
};

static void write_filter(struct buf *out, const struct site_section *section,
                         const struct listing_range *range)
{
    buf_printf(out, "<form><input name=\"q\" aria-label=\"Filter\" placeholder=\"%s\" value=\"",
               section->filter_hint);
    escape_html(out, range->containing);
    if (range->state[0] != '\0') {
        buf_puts(out, "\"><input type=\"hidden\" name=\"state\" value=\"");
        escape_html(out, range->state);
    }
    buf_puts(out, "\"> <button>Filter</button></form>\n");
}

/* Up to the end of the address's attribute. */
static void open_link(struct buf *out, const char *containing, const char *state, size_t offset)
{
    buf_puts(out, " <a href=\"?q=");
    escape_url(out, containing);
    buf_puts(out, state[0] != '\0' ? "&amp;state=" : "");
    escape_url(out, state);
    buf_printf(out, "&amp;offset=%zu\"", offset);
}

static void write_state_link(struct buf *out, const struct listing_range *range, const char *state,
                             size_t count)
{
    open_link(out, range->containing, state, 0);
    buf_printf(out, "%s>%zu %s</a>", strcasecmp(state, range->state) == 0 ? " aria-current" : "",
               count, state[0] != '\0' ? state : "in all");
}

static void write_node_states(struct buf *out, const struct site *site,
                              const struct listing_range *range)
{
    node_rowvec nodes = node_rows(site, range->containing);
    size_t counts[NODE_STATE_COUNT] = { 0 };

    vec_foreach (node, &nodes)
        counts[node->state]++;
    buf_puts(out, "<p class=\"states\">");
    write_state_link(out, range, "", nodes.count);
    for (enum node_state state = 0; state < NODE_STATE_COUNT; state++) {
        if (counts[state] > 0)
            write_state_link(out, range, node_state_name(state), counts[state]);
    }
    buf_puts(out, "</p>\n");
    vec_free(&nodes);
}

static void write_paging(struct buf *out, const struct listing_range *range)
{
    size_t left = range->total > range->offset ? range->total - range->offset : 0;
    size_t shown = left < range->limit ? left : range->limit;

    if (shown == 0)
        buf_puts(out, range->is_unknown ? "<p>They are " NOT_KNOWN_YET "." : "<p>None.");
    else
        buf_printf(out, "<p>Rows %zu to %zu of %zu.", range->offset + 1, range->offset + shown,
                   range->total);
    if (range->offset > 0) {
        open_link(out, range->containing, range->state,
                  range->offset > range->limit ? range->offset - range->limit : 0);
        buf_puts(out, ">Previous</a>");
    }
    if (shown < left) {
        open_link(out, range->containing, range->state, range->offset + shown);
        buf_puts(out, ">Next</a>");
    }
    buf_puts(out, "</p>\n");
}

struct why_page {
    struct site *site;
    struct http_request *request;
    const char *subject; /* the request's */
};

/* It is not refreshed, since each answer costs a cycle. */
static void write_why(void *context, const char *text, const char *json, const char *failure,
                      bool is_busy)
{
    struct why_page *page = context;
    char *title = xasprintf("Why: %s", page->subject);
    struct buf out = { 0 };

    (void)json;
    frame_begin(&out, title, false);
    frame_begin_content(&out, page->site);
    if (failure == NULL) {
        buf_puts(&out, "<div class=\"card\"><pre>");
        escape_html(&out, text);
        buf_puts(&out, "</pre></div>\n");
    } else if (manager_delay(page->site->manager) == NULL) {
        frame_notice(&out, failure);
    }
    frame_end(&out, page->request,
              failure == NULL ? HTTP_OK
              : is_busy       ? HTTP_SERVUNAVAIL
                              : HTTP_NOTFOUND);
    free(title);
    free(page);
}

static void answer_why(struct site *site, struct http_request *request, const char *kind,
                       const char *subject)
{
    struct why_page page = { site, request, subject };

    site_ask_why(site, kind, subject, write_why, xmemdup(&page, sizeof(page)));
}

void serve_listing_page(struct site *site, struct http_request *request, listing *list)
{
    struct listing_range range = listing_range_of(request, PAGE_ROWS);
    const struct site_section *section = frame_section(list);
    struct table *table = list(site, &range);
    struct buf out = { 0 };

    /* The job is not idle, or its schedd lists it under another. */
    if (list == list_idle_jobs && range.total == 0 && names_a_job(range.containing)) {
        table_destroy(table);
        answer_why(site, request, "job", range.containing);
        return;
    }
    frame_begin(&out, section->title, true);
    write_filter(&out, section, &range);
    frame_begin_content(&out, site);
    if (list == list_nodes)
        write_node_states(&out, site, &range);
    if (table_rows(table) > 0)
        page_table(&out, table);
    write_paging(&out, &range);
    table_destroy(table);
    frame_end(&out, request, HTTP_OK);
}

void serve_why_page(struct site *site, struct http_request *request, listing *list)
{
    (void)list;
    answer_why(site, request, http_parameter(request, "kind"), http_parameter(request, "subject"));
}
