#include "allotd/services/pair/pair_checks.h"

#include <inttypes.h>

#include "allotd/server/timer.h"
#include "allotd/services/collection.h"
#include "base/file.h"
#include "base/log.h"
#include "base/worker.h"
#include "config/daemon_role.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

#define GAP_S 2.0
#define PROBE_TIMEOUT_S 1.0

enum {
    MARK_BYTES_MAX = 64
};

struct pair_checks {
    struct server *server;
    const struct etcd_settings *settings;
    char *mark_path; /* NULL in an HTCondor site's roles, whose schedds have the jobs */
    struct worker *worker;
    struct event *due;
    size_t healthy_members;
    struct allot_err spool_warning;

    /* The worker's while it runs. */
    struct etcd *etcd;
    struct allot_err *faults; /* of each member; empty for none */
    int64_t expected_epoch;   /* 0 unless another manager has begun its term */
    bool sees_mark;
};

static void check(void *context)
{
    struct pair_checks *checks = context;
    struct buf mark = { 0 };

    checks->sees_mark = checks->expected_epoch != 0 &&
                        file_read(checks->mark_path, MARK_BYTES_MAX, &mark, NULL) == 0 &&
                        strtoll(buf_text(&mark), NULL, 10) >= checks->expected_epoch;
    buf_free(&mark);
    for (size_t i = 0; i < checks->settings->endpoints.count; i++) {
        if (etcd_probe(checks->etcd, i, &checks->faults[i]) == 0)
            checks->faults[i].text[0] = '\0';
    }
}

static void show_member(const struct pair_checks *checks, size_t member)
{
    struct ad_builder *ad = ad_begin(server_store(checks->server));
    const char *fault = checks->faults[member].text;

    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_ETCD_MEMBER);
    ad_set_string(ad, ATTR_NAME, checks->settings->endpoints.items[member].address.text);
    ad_set_string(ad, ATTR_STATE, fault[0] == '\0' ? "healthy" : "unhealthy");
    if (fault[0] != '\0')
        ad_set_string(ad, ATTR_REASON, fault);
    collection_publish(server_service(checks->server, &collector_service), ad);
}

static void on_checked(void *context)
{
    struct pair_checks *checks = context;

    checks->healthy_members = 0;
    for (size_t i = 0; i < checks->settings->endpoints.count; i++) {
        checks->healthy_members += checks->faults[i].text[0] == '\0';
        show_member(checks, i);
    }
    if (checks->sees_mark) {
        checks->spool_warning.text[0] = '\0';
    } else if (checks->expected_epoch != 0 && checks->spool_warning.text[0] == '\0') {
        err_set(&checks->spool_warning,
                "%s is not the other manager's spool, so a failover loses jobs' files: put "
                "JOB_SPOOL_DIR on storage that both mount",
                server_spool_dir(checks->server));
        log_error("%s", checks->spool_warning.text);
    }
    timer_set_at(checks->due, clock_steady() + GAP_S);
}

static void on_due(evutil_socket_t fd, short what, void *context)
{
    struct pair_checks *checks = context;
    const struct lead_term *term = server_lead_term(checks->server);
    bool has_marked = checks->mark_path != NULL && lead_term_other_leader(term) != NULL;

    (void)fd;
    (void)what;
    checks->expected_epoch = has_marked ? term->roster->last_epoch : 0;
    worker_submit(checks->worker, check, on_checked, checks);
}

void pair_checks_mark_spool(const struct pair_checks *checks)
{
    char *mark = xasprintf("%" PRId64 "\n", server_lead_term(checks->server)->status.epoch);
    struct allot_err err;

    if (checks->mark_path != NULL && file_replace(checks->mark_path, span_of(mark), 0600, &err) < 0)
        log_error("%s", err.text);
    free(mark);
}

const char *pair_checks_spool_warning(const struct pair_checks *checks)
{
    return checks->spool_warning.text;
}

size_t pair_checks_healthy_members(const struct pair_checks *checks)
{
    return checks->healthy_members;
}

struct pair_checks *pair_checks_create(struct server *server)
{
    const struct etcd_settings *settings = server_lead_term(server)->settings;
    bool has_jobs = daemon_role_of(server_config(server)) == DAEMON_ROLE_NONE;
    struct pair_checks *checks = xmalloc(sizeof(*checks));

    *checks = (struct pair_checks){
        .server = server,
        .settings = settings,
        .mark_path = has_jobs ? path_join(server_spool_dir(server), "epoch") : NULL,
        .worker = worker_create(server_events(server)),
        .due = must_alloc(evtimer_new(server_events(server), on_due, checks)),
        .etcd = etcd_create(settings, PROBE_TIMEOUT_S),
        .faults = xcalloc(settings->endpoints.count, sizeof(struct allot_err)),
    };
    timer_set_at(checks->due, -INFINITY);
    return checks;
}

void pair_checks_destroy(struct pair_checks *checks)
{
    worker_destroy(checks->worker);
    event_free(checks->due);
    etcd_destroy(checks->etcd);
    free(checks->faults);
    free(checks->mark_path);
    free(checks);
}
