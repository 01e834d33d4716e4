#include "report/page.h"

#include <math.h>

#include "report/escape.h"
#include "report/units.h"

static const char style[] =
    ":root{color-scheme:light dark;--desk:#f3f5f8;--paper:#fff;--ink:#1b2430;--soft:#5b6675;"
    "--grid:#e3e7ec;--accent:#0072b2}\n"
    "@media(prefers-color-scheme:dark){:root{--desk:#10151c;--paper:#1a2029;--ink:#e8ecf1;"
    "--soft:#a0abb9;--grid:#2e3743;--accent:#56b4e9}}\n"
    "body{margin:0 auto;padding:20px;max-width:962px;background:var(--desk);color:var(--ink);"
    "font:15px/1.5 system-ui,-apple-system,'Segoe UI',sans-serif;overflow-wrap:break-word}\n"
    "h1{margin:0;font-size:26px;line-height:1.25}h2{margin:28px 0 8px;font-size:20px}\n"
    "header p,footer,dt,th,.note{color:var(--soft)}header p{margin:4px 0 0}\n"
    "footer{margin-top:28px;font-size:13px}a{color:var(--accent)}\n"
    ".card{margin:16px 0;background:var(--paper);border:1px solid var(--grid);border-radius:10px;"
    "overflow-x:auto;break-inside:avoid}\n"
    ".card>svg{display:block;width:100%;height:auto}.card>.narrow{display:none}\n"
    ".note{margin:0;padding:8px 16px;border-top:1px solid var(--grid);font-size:13px}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:12px;margin:12px 0}\n"
    ".figures .card{flex:1 1 auto;min-width:76px;margin:0;padding:8px 16px}\n"
    "dd{margin:0;font-size:26px;font-weight:600;white-space:nowrap}\n"
    "dd.otherwise{font-size:18px;line-height:39px}\n"
    "table{width:100%;border-collapse:collapse}\n"
    "th,td{padding:7px 0 7px 16px;text-align:left}tr>:last-child{padding-right:16px}\n"
    "th{font-size:13px;font-weight:600}td{border-top:1px solid var(--grid);max-width:280px}\n"
    ".number{text-align:right;font-variant-numeric:tabular-nums}td.number{white-space:nowrap}\n"
    "@media screen and (max-width:760px){body{padding:12px}dd{font-size:20px}"
    ".figures{gap:8px}.figures .card{padding:6px 12px}dd.otherwise{line-height:30px}"
    ".card>.wide{display:none}.card>.narrow{display:block;max-width:460px}"
    "table,tbody{display:block}thead,td:empty{display:none}"
    "tbody tr{display:flex;flex-wrap:wrap;gap:0 14px;padding:8px 16px;font-size:14px}"
    "tr+tr{border-top:1px solid var(--grid)}tr>td{padding:0!important;border:0;max-width:100%}"
    "td:first-child{width:100%;font-weight:600;text-align:left}"
    "td[data-label]::before{content:attr(data-label)' ';color:var(--soft)}}\n";

static void write_element(struct buf *out, const char *tag, const char *text)
{
    buf_printf(out, "<%s>", tag);
    escape_html(out, text);
    buf_printf(out, "</%s>\n", tag);
}

void page_open_head(struct buf *out, const char *title)
{
    buf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    write_element(out, "title", title);
    buf_printf(out, "<style>\n%s</style>\n", style);
}

void page_open_body(struct buf *out, const char *title, const char *subtitle)
{
    buf_puts(out, "</head>\n<body>\n<header>\n");
    write_element(out, "h1", title);
    if (subtitle != NULL)
        write_element(out, "p", subtitle);
    buf_puts(out, "</header>\n");
}

void page_begin(struct buf *out, const char *title, const char *subtitle)
{
    page_open_head(out, title);
    page_open_body(out, title, subtitle);
}

void page_end(struct buf *out)
{
    buf_puts(out, "<footer>Allot " PACKAGE_VERSION "</footer>\n</body>\n</html>\n");
}

void page_heading(struct buf *out, const char *text)
{
    write_element(out, "h2", text);
}

void page_paragraph(struct buf *out, const char *text)
{
    write_element(out, "p", text);
}

void page_chart(struct buf *out, const struct chart *chart)
{
    buf_puts(out, "<div class=\"card\">\n");
    chart_write(chart, CHART_WIDE, out);
    chart_write(chart, CHART_NARROW, out);
    if (chart->note != NULL) {
        buf_puts(out, "<p class=\"note\">");
        escape_html(out, chart->note);
        buf_puts(out, "</p>\n");
    }
    buf_puts(out, "</div>\n");
}

void page_table(struct buf *out, const struct table *table)
{
    buf_puts(out, "<div class=\"card\">\n");
    table_write(table, TABLE_HTML, out);
    table_write_meanings(table, TABLE_HTML, out);
    buf_puts(out, "</div>\n");
}

static void write_figure_value(struct buf *out, const struct page_figure *figure)
{
    if (isfinite(figure->value)) {
        buf_puts(out, "<dd>");
        number_print(out, figure->is_percent ? 100 * figure->value : figure->value,
                     figure->decimals);
        buf_puts(out, figure->is_percent ? " %" : "");
    } else {
        buf_puts(out, "<dd class=\"otherwise\">");
        escape_html(out, figure->otherwise);
    }
    buf_puts(out, "</dd>");
}

void page_figures(struct buf *out, const struct page_figure *figures, size_t count)
{
    buf_puts(out, "<dl class=\"figures\">\n");
    for (const struct page_figure *figure = figures; figure < figures + count; figure++) {
        if (!isfinite(figure->value) && figure->otherwise == NULL)
            continue;
        buf_puts(out, "<div class=\"card\">");
        write_element(out, "dt", figure->label);
        write_figure_value(out, figure);
        buf_puts(out, "</div>\n");
    }
    buf_puts(out, "</dl>\n");
}
