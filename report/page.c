#include "report/page.h"

#include <math.h>

#include "report/escape.h"
#include "report/units.h"

static const char style[] =
    ":root{color-scheme:light dark;--desk:#f3f5f8;--paper:#fff;--ink:#1b2430;--soft:#5b6675;"
    "--grid:#e3e7ec;--accent:#0072b2}\n"
    "@media(prefers-color-scheme:dark){:root{--desk:#10151c;--paper:#1a2029;--ink:#e8ecf1;"
    "--soft:#a0abb9;--grid:#2e3743;--accent:#56b4e9}}\n"
    "body{margin:0 auto;padding:28px 20px;max-width:962px;background:var(--desk);color:var(--ink);"
    "font:15px/1.5 system-ui,-apple-system,'Segoe UI',sans-serif}\n"
    "h1{margin:0;font-size:28px;line-height:1.25}h2{margin:32px 0 8px;font-size:20px}\n"
    "header{margin-bottom:20px}header p,footer,dt,th{color:var(--soft)}header p{margin:4px 0 0}\n"
    "footer{margin-top:28px;font-size:13px}a{color:var(--accent)}\n"
    ".card{margin:16px 0;background:var(--paper);border:1px solid var(--grid);border-radius:10px;"
    "overflow-x:auto;break-inside:avoid}\n"
    ".card>svg{display:block;width:100%;min-width:600px;height:auto}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:16px;margin:16px 0}\n"
    ".figures .card{flex:1 1 130px;margin:0;padding:12px 18px}\n"
    "dd{margin:0;font-size:28px;font-weight:600;white-space:nowrap}\n"
    "table{width:100%;border-collapse:collapse}\n"
    "th,td{padding:7px 14px;text-align:left}th{font-size:13px;font-weight:600}\n"
    "td{border-top:1px solid var(--grid);overflow-wrap:anywhere}\n"
    ".number{text-align:right;font-variant-numeric:tabular-nums}td.number{white-space:nowrap}\n";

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
    chart_write(chart, out);
    buf_puts(out, "</div>\n");
}

void page_table(struct buf *out, const struct table *table)
{
    buf_puts(out, "<div class=\"card\">\n");
    table_write(table, TABLE_HTML, out);
    buf_puts(out, "</div>\n");
}

void page_figures(struct buf *out, const struct page_figure *figures, size_t count)
{
    buf_puts(out, "<dl class=\"figures\">\n");
    for (const struct page_figure *figure = figures; figure < figures + count; figure++) {
        if (!isfinite(figure->value))
            continue;
        buf_puts(out, "<div class=\"card\">");
        write_element(out, "dt", figure->label);
        buf_puts(out, "<dd>");
        number_print(out, figure->is_percent ? 100 * figure->value : figure->value,
                     figure->decimals);
        buf_printf(out, "%s</dd></div>\n", figure->is_percent ? " %" : "");
    }
    buf_puts(out, "</dl>\n");
}
