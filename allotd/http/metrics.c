/*
 * metrics.c - Prometheus's text format. Every label has a fixed set of values, but for `group`,
 * which only the administrator's config adds to. No user can make a new series.
 */
#include <inttypes.h>
#include <math.h>

#include "allotd/http/site.h"
#include "allotd/services/collection.h"
#include "allotd/services/job_service.h"
#include "allotd/services/pair/pair_service.h"
#include "pool/attr_names.h"
#include "report/escape.h"
#include "report/units.h"

static const struct {
    double widest;
    const char *label;
} wait_widths[WAIT_WIDTHS] = {
    { 1, "1" }, { 7, "2-7" }, { 8, "8" }, { 32, "9-32" }, { INFINITY, "33+" }
};

static const int wait_bounds_s[WAIT_BOUNDS] = { 1,      10,         MINUTE_S, 10 * MINUTE_S,
                                                HOUR_S, 6 * HOUR_S, DAY_S,    7 * DAY_S };

static void note_wait(struct site *site, double cores, int64_t waited_s)
{
    size_t width = 0;

    while (cores > wait_widths[width].widest)
        width++;
    site->waits[width].count++;
    site->waits[width].seconds += (double)waited_s;
    for (size_t i = 0; i < WAIT_BOUNDS; i++)
        site->waits[width].within[i] += waited_s <= wait_bounds_s[i];
}

void metrics_note_decision(struct site *site, const struct decision *decision)
{
    const struct queue *queue = jobs_queue(server_service(site->server, &job_service));

    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        site->phase_seconds[phase] += decision->phase_seconds[phase];
    vec_foreach (match, &decision->matches) {
        const struct job *job = match->queue == 0 ? queue_find(queue, match->job) : NULL;
        int64_t submitted = job != NULL ? ad_int(job->ad, ATTR_Q_DATE, 0) : 0;

        if (submitted > 0)
            note_wait(site, match->cores,
                      decision->now > submitted ? decision->now - submitted : 0);
    }
}

/* By Prometheus's convention, a counter's name ends in _total. */
static void declare(struct buf *out, const char *name, const char *help)
{
    buf_printf(out, "# HELP allot_%s %s\n# TYPE allot_%s %s\n", name, help, name,
               text_ends(name, "_total") ? "counter" : "gauge");
}

static void write_labelled(struct buf *out, const char *name, const char *label, const char *text,
                           double value)
{
    struct buf printable = { 0 };

    escape_terminal(&printable, text);
    buf_printf(out, "allot_%s{%s=\"", name, label);
    for (const char *c = buf_text(&printable); *c != '\0'; c++)
        buf_printf(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    buf_printf(out, "\"} %.15g\n", value);
    buf_free(&printable);
}

static void write_plain_families(struct buf *out, struct site *site)
{
    const struct server_counters *server = server_counters(site->server);
    struct manager_counters cycles = manager_counters(site->manager);
    struct collector_counts ads =
        collector_counts(collection_collector(server_service(site->server, &collector_service)));
    const struct decision *decision = site_decision(site);
    const struct machine_totals *pool = &site->totals.pool;
    const struct {
        const char *name;
        double value;
        const char *help;
    } families[] = {
        { "start_time_seconds", (double)server->started_at, "When allotd started." },
        { "nodes", (double)map_count(&site->totals.machines), "Machines that have slots." },
        { "slots", (double)pool->slots, "Slots of every kind." },
        { "cores", (double)pool->cores, "Cores in the pool." },
        { "claimed_cores", (double)pool->claimed_cores, "Cores that jobs hold." },
        { "absent_cores", decision->absent_cores,
          "Cores of running jobs whose nodes have not reported." },
        { "gpus", (double)pool->gpus, "GPUs that are on offer or claimed." },
        { "claimed_gpus", (double)pool->claimed_gpus, "GPUs that jobs hold." },
        { "offline_gpus", (double)pool->offline_gpus, "GPUs that slots have taken offline." },
        { "running_jobs", (double)pool->claimed_slots, "Claimed slots." },
        { "paused", decision->paused, "1 while matching is paused for the whole pool." },
        { "cycles_total", (double)cycles.cycles, "Negotiation cycles." },
        { "cycle_seconds_total", cycles.seconds, "Time in cycles, from snapshot to decision." },
        { "last_cycle_seconds", cycles.last_seconds, "The same for the last cycle." },
        { "last_cycle_timestamp_seconds", (double)decision->now, "When the last cycle ran." },
        { "matches_total", (double)cycles.offers.sent, "Jobs matched to slots." },
        { "evictions_total", (double)cycles.offers.evictions, "Jobs preempted for a match." },
        { "offers_expired_total", (double)cycles.offers.expired,
          "Matches that no ad came to show." },
        { "held_slots", (double)decision->reservations.count,
          "Slots whose room is held for a wide job." },
        { "ads", (double)ads.ads, "Ads in the collector." },
        { "ad_updates_total", (double)server->ads_updated, "Ads taken in." },
        { "ads_expired_total", (double)ads.expired, "Ads that outlived their lifetime." },
        { "queries_total", (double)server->queries, "Queries of the collector." },
        { "connections", (double)server->connections_open, "Open connections, without HTTP's." },
    };

    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        declare(out, families[i].name, families[i].help);
        buf_printf(out, "allot_%s %.15g\n", families[i].name, families[i].value);
    }
    declare(out, "refusals_total", "Connections, requests, ads and offers that were refused.");
    write_labelled(out, "refusals_total", "of", "connection", (double)server->connections_refused);
    write_labelled(out, "refusals_total", "of", "request", (double)server->requests_denied);
    write_labelled(out, "refusals_total", "of", "ad", (double)server->ads_refused);
    write_labelled(out, "refusals_total", "of", "offer", (double)cycles.offers.refused);
}

static void write_pair_families(struct buf *out, const struct pair_figures *pair)
{
    const struct {
        const char *name;
        int64_t value;
        const char *help;
    } families[] = {
        { "leads", pair->leads, "1 while this manager leads." },
        { "epoch", pair->epoch, "It grows each time that a manager takes the lead." },
        { "ready_standbys", (int64_t)pair->ready_standbys, "Managers that could take over." },
        { "standby_lag_batches", pair->batches_behind, "What the standby has yet to apply." },
        { "etcd_members", (int64_t)pair->etcd_members, "Those in ETCD_ENDPOINTS." },
        { "etcd_healthy_members", (int64_t)pair->healthy_etcd_members,
          "Those that answer, and are part of a quorum." },
    };

    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        declare(out, families[i].name, families[i].help);
        buf_printf(out, "allot_%s %" PRId64 "\n", families[i].name, families[i].value);
    }
}

static void write_cycle_families(struct buf *out, const struct site *site)
{
    const struct decision *decision = site_decision(site);
    bool is_known = decision->cycle > 0; /* until then, a zero would be false */
    double idle[REASON_KIND_COUNT] = { 0 };

    declare(out, "cycle_phase_seconds_total", "Time in each phase of the cycle.");
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        write_labelled(out, "cycle_phase_seconds_total", "phase", cycle_phase_name(phase),
                       site->phase_seconds[phase]);
    declare(out, "unused_cores", "Cores that do no work, by reason.");
    for (size_t kind = 0; is_known && kind < UNUSED_KIND_COUNT; kind++)
        write_labelled(out, "unused_cores", "reason", unused_name(kind),
                       decision->unused_cores[kind]);
    vec_foreach (outcome, &decision->outcomes) {
        if (outcome->reason != NULL)
            idle[outcome->reason->kind] += (double)(outcome->count - outcome->matched);
    }
    declare(out, "idle_jobs", "Jobs that the last cycle left idle, by reason.");
    for (size_t kind = 0; is_known && kind < REASON_KIND_COUNT; kind++)
        write_labelled(out, "idle_jobs", "reason", reason_name(kind), idle[kind]);
}

static void write_group_families(struct buf *out, const struct decision *decision)
{
    static const struct {
        const char *name;
        size_t figure;
        const char *help;
    } families[] = {
        { "group_pledge_cores", offsetof(struct group_figures, subtree_quota),
          "A group's computed quota, in slot weight." },
        { "group_demand_cores", offsetof(struct group_figures, subtree_demand),
          "What its running and idle jobs ask for, with subgroups." },
        { "group_used_cores", offsetof(struct group_figures, subtree_used),
          "What it holds, with subgroups." },
    };

    for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
        declare(out, families[i].name, families[i].help);
        vec_foreach (group, &decision->groups)
            write_labelled(out, families[i].name, "group", group->name,
                           *(const double *)((const char *)group + families[i].figure));
    }
}

static void write_waits(struct buf *out, const struct site *site)
{
    buf_puts(out, "# HELP allot_job_wait_seconds From submit to match, in Allot's own queue.\n"
                  "# TYPE allot_job_wait_seconds histogram\n");
    for (size_t width = 0; width < WAIT_WIDTHS; width++) {
        const struct wait_histogram *waits = &site->waits[width];
        const char *label = wait_widths[width].label;

        for (size_t i = 0; i < WAIT_BOUNDS; i++)
            buf_printf(out, "allot_job_wait_seconds_bucket{cores=\"%s\",le=\"%d\"} %" PRIu64 "\n",
                       label, wait_bounds_s[i], waits->within[i]);
        buf_printf(out, "allot_job_wait_seconds_bucket{cores=\"%s\",le=\"+Inf\"} %" PRIu64 "\n",
                   label, waits->count);
        write_labelled(out, "job_wait_seconds_sum", "cores", label, waits->seconds);
        write_labelled(out, "job_wait_seconds_count", "cores", label, (double)waits->count);
    }
}

void serve_metrics(struct site *site, struct http_request *request, listing *list)
{
    struct pair_figures pair = pair_figures(site->server);
    struct buf out = { 0 };

    (void)list;
    write_plain_families(&out, site);
    write_pair_families(&out, &pair);
    write_cycle_families(&out, site);
    write_group_families(&out, site_decision(site));
    write_waits(&out, site);
    http_answer(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &out);
}
