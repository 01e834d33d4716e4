#include "allotd/http/attention.h"

#include <math.h>

#include "allotd/http/frame.h"
#include "allotd/http/group_standing.h"
#include "allotd/http/node_states.h"
#include "report/escape.h"
#include "report/units.h"

enum {
    NAMES_MAX = 5 /* so that the cards stay on the first screen */
};

static void print_amount(struct buf *out, double amount)
{
    number_print(out, amount, amount < 10 && amount != round(amount) ? 1 : 0);
}

/* `total` is NAN if it is not known. */
static void open_card(struct buf *out, const char *title, double total)
{
    buf_printf(out, "<section class=\"card\"><h2><span>%s</span> <span>", title);
    if (!isnan(total))
        print_amount(out, total);
    buf_printf(out, "</span></h2>\n%s<ul>\n",
               isnan(total) ? "<p>They are " NOT_KNOWN_YET ".</p>"
               : total == 0 ? "<p>None.</p>"
                            : "");
}

static void close_card(struct buf *out, size_t count, const char *link)
{
    buf_puts(out, "</ul>");
    if (count > NAMES_MAX)
        buf_printf(out, "<p><a href=\"%s\">%zu more</a></p>", link, count - NAMES_MAX);
    buf_puts(out, "</section>\n");
}

/* The caller goes on with the item's figure. `part` is the length of its bar, from 0 to 1. */
static void open_item(struct buf *out, const char *name, const char *link, double part)
{
    buf_printf(out, "<li style=\"--part:%.1f%%\"><span>", 100 * part);
    if (link != NULL) {
        buf_puts(out, "<a href=\"");
        escape_html(out, link);
        escape_url(out, name);
        buf_puts(out, "\">");
    }
    escape_html(out, name);
    buf_printf(out, "%s</span> <span>", link != NULL ? "</a>" : "");
}

static void close_item(struct buf *out, const char *words)
{
    buf_printf(out, "%s</span></li>\n", words);
}

static int compare_amounts(const void *left, const void *right)
{
    const double *a = *(const double *const *)left, *b = *(const double *const *)right;

    return *a != *b ? COMPARE(*b, *a) : COMPARE(a, b);
}

static void write_unused_cores(struct buf *out, const struct site *site)
{
    const double *cores = site_decision(site)->unused_cores, *ranked[UNUSED_KIND_COUNT];
    double total = 0;

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++) {
        ranked[kind] = &cores[kind];
        total += cores[kind];
    }
    qsort(ranked, ARRAY_SIZE(ranked), sizeof(*ranked), compare_amounts);
    open_card(out, "Unused cores by reason", site_has_decided(site) ? total : NAN);
    for (size_t i = 0; i<UNUSED_KIND_COUNT && * ranked[i]> 0; i++) {
        open_item(out, unused_label((enum unused_kind)(ranked[i] - cores)), NULL,
                  *ranked[i] / total);
        print_amount(out, *ranked[i]);
        close_item(out, "");
    }
    close_card(out, 0, NULL);
}

static void write_short_groups(struct buf *out, const struct site *site)
{
    groupvec groups = groups_by_shortfall(site_decision(site));
    size_t count = 0;

    while (count < groups.count && group_is_short(groups.items[count]))
        count++;
    open_card(out, "Groups short of their pledge", site_has_decided(site) ? (double)count : NAN);
    for (size_t i = 0; i < count && i < NAMES_MAX; i++) {
        double shortfall = group_shortfall(groups.items[i]);

        open_item(out, groups.items[i]->name, WHY_GROUP,
                  shortfall / group_shortfall(groups.items[0]));
        print_amount(out, shortfall);
        close_item(out, " short");
    }
    close_card(out, count, "groups");
    vec_free(&groups);
}

static void write_troubled_nodes(struct buf *out, const struct site *site)
{
    node_rowvec nodes = node_rows(site, "");
    size_t count = 0;

    while (count < nodes.count && node_state_is_trouble(nodes.items[count].state))
        count++;
    open_card(out, "Nodes down or refusing",
              count > 0 || site_has_decided(site) ? (double)count : NAN);
    for (size_t i = 0; i < count && i < NAMES_MAX; i++) {
        open_item(out, nodes.items[i].name, WHY_MACHINE, 0);
        close_item(out, node_state_name(nodes.items[i].state));
    }
    close_card(out, count, "nodes");
    vec_free(&nodes);
}

void attention_write(struct buf *out, const struct site *site)
{
    buf_puts(out, "<div class=\"attention\">\n");
    write_unused_cores(out, site);
    write_short_groups(out, site);
    write_troubled_nodes(out, site);
    buf_puts(out, "</div>\n");
}
