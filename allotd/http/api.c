/* api.c - answers for programs. */
#include <jansson.h>

#include "allotd/http/site.h"

enum {
    USUAL_ROWS = 1000
};

static void answer_json(struct http_request *request, int status, json_t *json)
{
    char *text = json_dumps(json, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    struct buf body = { 0 };

    buf_printf(&body, "%s\n", text != NULL ? text : "{}"); /* NULL if a text was not UTF-8 */
    free(text);
    json_decref(json);
    http_answer(request, status, TYPE_JSON, &body);
}

/* That the event loop answers is the test. A manager that waits for its nodes is not ill. */
void serve_health(struct site *site, struct http_request *request, listing *list)
{
    (void)site, (void)list;
    http_answer_text(request, HTTP_OK, "ok");
}

static json_t *unused_cores_json(const struct decision *decision)
{
    json_t *unused = json_object();

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++)
        json_object_set_new(unused, unused_name(kind), json_real(decision->unused_cores[kind]));
    return unused;
}

void serve_pool_json(struct site *site, struct http_request *request, listing *list)
{
    const struct decision *decision = site_decision(site);
    const struct machine_totals *pool = &site->totals.pool;
    bool is_known = site_has_decided(site);

    (void)list;
    answer_json(request, HTTP_OK,
                json_pack("{ss sI sI sI sI sI so? so? sb ss? sI sI sf}", "version", PACKAGE_VERSION,
                          "nodes", (json_int_t)map_count(&site->totals.machines), "slots",
                          (json_int_t)pool->slots, "cores", (json_int_t)pool->cores,
                          "claimed_cores", (json_int_t)pool->claimed_cores, "running_jobs",
                          (json_int_t)pool->claimed_slots, "idle_jobs",
                          is_known ? json_integer((json_int_t)count_idle_jobs(decision)) : NULL,
                          "unused_cores", is_known ? unused_cores_json(decision) : NULL, "paused",
                          decision->paused, "delay", manager_delay(site->manager), "cycle",
                          (json_int_t)decision->cycle, "cycle_at", (json_int_t)decision->now,
                          "cycle_s", manager_counters(site->manager).last_seconds));
}

void serve_listing_json(struct site *site, struct http_request *request, listing *list)
{
    struct listing_range range = listing_range_of(request, USUAL_ROWS);
    struct table *table = list(site, &range);
    struct buf body = { 0 };

    if (range.is_unknown)
        buf_puts(&body, "{\"total\": null, \"rows\": ");
    else
        buf_printf(&body, "{\"total\": %zu, \"rows\": ", range.total);
    table_write(table, TABLE_JSON, &body);
    buf_puts(&body, "}\n");
    table_destroy(table);
    http_answer(request, HTTP_OK, TYPE_JSON, &body);
}

static void answer_why(void *request, const char *text, const char *json, const char *failure,
                       bool is_busy)
{
    struct buf body = { 0 };

    (void)text;
    if (failure != NULL) {
        answer_json(request, is_busy ? HTTP_SERVUNAVAIL : HTTP_NOTFOUND,
                    json_pack("{ss}", "error", failure));
        return;
    }
    buf_puts(&body, json);
    http_answer(request, HTTP_OK, TYPE_JSON, &body);
}

void site_ask_why(struct site *site, const char *kind, const char *subject, why_receiver *receive,
                  void *context)
{
    why_ask(server_service(site->server, &why_service), kind[0] != '\0' ? kind : NULL, subject,
            receive, context);
}

void serve_why_json(struct site *site, struct http_request *request, listing *list)
{
    (void)list;
    site_ask_why(site, http_parameter(request, "kind"), http_parameter(request, "subject"),
                 answer_why, request);
}
