#include "allotd/http/frame.h"

#include "base/clock.h"
#include "report/escape.h"
#include "report/page.h"
#include "report/units.h"

static const struct site_section sections[] = {
    { "./", "Pool", NULL, NULL },
    { "groups", "Groups", list_groups, "Part of a name" },
    { "idle", "Idle jobs", list_idle_jobs, "Job id, owner or submitter" },
    { "nodes", "Nodes", list_nodes, "Part of a name" },
    { "submitters", "Submitters", list_submitters, "Part of a name" },
};

/* The warning of staleness needs no script: it is an animation that starts after 90 s. */
static const char style[] =
    "<style>body{padding-top:14px}header{float:left;max-width:100%;margin-right:24px}\n"
    "nav{display:flex;flex-wrap:wrap;gap:6px 16px;align-items:center;min-width:min(100%,640px)}"
    "nav a{font-weight:600;text-decoration:none}nav form{margin-left:auto}\n"
    "main,body>form{clear:both}body>form{padding-top:12px}form{display:flex;gap:6px}\n"
    "input,button{font:inherit;padding:4px 10px;border:1px solid var(--grid);border-radius:6px;"
    "background:var(--paper);color:inherit}input{width:220px}\n"
    "pre{margin:0;padding:16px;white-space:pre-wrap}\n"
    ".time{margin:0;padding-top:8px;font-size:13px;color:var(--soft)}\n"
    ".notice{margin:8px 0;padding:8px 16px;border-left:4px solid #e69f00}\n"
    ".stale{position:fixed;inset:auto 0 0;margin:0;padding:8px 16px;background:#e69f00;color:#000;"
    "text-align:center;visibility:hidden;animation:appear 0s 90s forwards}"
    "@keyframes appear{to{visibility:visible}}\n"
    ".states{display:flex;flex-wrap:wrap;gap:4px 18px}"
    ".states [aria-current]{color:inherit;font-weight:600;text-decoration:none}\n"
    ".attention{display:grid;grid-template-columns:repeat(auto-fit,minmax(280px,1fr));gap:12px}"
    ".attention .card{margin:0;padding:10px 16px}.attention p{margin:4px 0 0;color:var(--soft)}"
    ".attention h2,.attention li{display:flex;justify-content:space-between;gap:12px}"
    ".attention h2{margin:0 0 4px;font-size:15px}.attention ul{margin:0;padding:0}"
    ".attention li{padding:3px 0 5px;font-size:14px;background:linear-gradient(#e69f00,#e69f00) "
    "0 100%/var(--part) 3px no-repeat}.attention li>:first-child{min-width:0}"
    ".attention li>:last-child{white-space:nowrap}\n"
    "@media(max-width:760px){header{float:none}nav{gap:6px 12px;font-size:14px}"
    "nav form{width:100%}input{flex:1;font-size:16px}pre{font-size:12px}}</style>\n";

/* It leaves the forms alone, and a page that it cannot renew stays up, marked as stale. */
static const char refresh_script[] =
    "async function refresh() {\n"
    "  try {\n"
    "    const answer = await fetch(location.href, { signal: AbortSignal.timeout(20000) });\n"
    "    const page = new DOMParser().parseFromString(await answer.text(), 'text/html');\n"
    "    "
    "document.querySelector('main').replaceWith(document.adoptNode(page.querySelector('main')));\n"
    "  } catch {\n"
    "    document.querySelector('.stale').style.visibility = 'visible';\n"
    "  }\n"
    "}\n"
    "setInterval(() => document.hidden || refresh(), 30000);\n"
    "document.addEventListener('visibilitychange', () => document.hidden || refresh());\n";

void serve_refresh_script(struct site *site, struct http_request *request, listing *list)
{
    struct buf body = { 0 };

    (void)site, (void)list;
    buf_puts(&body, refresh_script);
    http_answer(request, HTTP_OK, TYPE_SCRIPT, &body);
}

const struct site_section *frame_section(listing *list)
{
    const struct site_section *section = sections;

    while (section->list != list)
        section++;
    return section;
}

void frame_begin(struct buf *out, const char *title, bool refreshes)
{
    page_open_head(out, title);
    buf_printf(out, "<link rel=\"icon\" href=\"data:,\">\n%s", style);
    if (refreshes)
        buf_puts(out, "<script src=\"refresh.js\" defer></script>\n");
    page_open_body(out, title, NULL);
    buf_puts(out, "<nav>");
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
        buf_printf(out, "<a href=\"%s\">%s</a>", sections[i].link, sections[i].title);
    buf_puts(out, "<form action=\"why\"><input name=\"subject\" aria-label=\"Job, user, group or "
                  "node\" placeholder=\"Job, user, group or node\" required> "
                  "<button>Why?</button></form></nav>\n");
}

void frame_notice(struct buf *out, const char *text)
{
    buf_puts(out, "<p class=\"card notice\">");
    escape_html(out, text);
    buf_puts(out, "</p>\n");
}

static void write_time(struct buf *out, const struct site *site, int64_t now)
{
    const struct decision *decision = site_decision(site);

    buf_puts(out, "<p class=\"time\">As of ");
    moment_print(out, now);
    if (site_has_decided(site))
        buf_printf(out, ". Cycle %llu ran %lld s before, and took %.1f ms.</p>\n",
                   (unsigned long long)decision->cycle, (long long)(now - decision->now),
                   1000 * manager_counters(site->manager).last_seconds);
    else
        buf_puts(out, ". No cycle has run yet.</p>\n");
    buf_puts(out, "<p class=\"stale\">This page is stale: it is from ");
    moment_print(out, now);
    buf_puts(out, ". <a href=\"\" style=\"color:inherit\">Reload</a></p>\n");
}

static bool cycles_are_late(const struct site *site, int64_t now)
{
    const struct config *config = server_config(site->server);
    int64_t longest_s = config_int(config, KNOB_NEGOTIATOR_INTERVAL) +
                        config_int(config, KNOB_NEGOTIATOR_MIN_INTERVAL) +
                        config_int(config, KNOB_NEGOTIATOR_CYCLE_DELAY);

    return site_has_decided(site) && now - site_decision(site)->now > 2 * longest_s + MINUTE_S;
}

void frame_begin_content(struct buf *out, const struct site *site)
{
    const struct decision *decision = site_decision(site);
    int64_t now = clock_epoch();

    buf_puts(out, "<main>\n");
    write_time(out, site, now);
    if (manager_delay(site->manager) != NULL)
        frame_notice(out, manager_delay(site->manager));
    if (cycles_are_late(site, now))
        frame_notice(out, "A cycle is overdue, so idle jobs, groups and unused cores are stale.");
    if (decision->paused)
        frame_notice(out, "Matching is paused. `allot resume` starts it again.");
}

void frame_end(struct buf *out, struct http_request *request, int status)
{
    buf_puts(out, "</main>\n");
    page_end(out);
    http_answer(request, status, TYPE_HTML, out);
}
