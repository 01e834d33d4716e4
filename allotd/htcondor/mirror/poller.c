#include "allotd/htcondor/mirror/poller.h"

#include <math.h>

#include "allotd/htcondor/common/host_lookup.h"
#include "allotd/htcondor/mirror/ad_mirror.h"
#include "base/clock.h"
#include "base/log.h"
#include "config/daemon_role.h"

/* While news is expected, and after a failure. */
#define SHORT_GAP_S 1.0
/* The collector gets this many times as long to itself as a refresh took. */
#define REST_FACTOR 2.0
#define REST_MAX_S 20.0

struct poller {
    struct htcondor *htcondor;
    struct ad_mirror *mirror;
    struct lookup *lookup;
    char *host;      /* that is being asked; NULL between polls */
    size_t choice;   /* among the hosts; it moves on with each failure */
    size_t failures; /* in a row */
    bool has_copy;
    double began_at;
    double rested_at;
};

static void hold_cycles(const struct poller *poller, const char *cause)
{
    char *reason = xasprintf("allotd is waiting for the collector%s%s", cause != NULL ? ": " : "",
                             cause != NULL ? cause : "");

    manager_set_delay(poller->htcondor->manager, reason);
    free(reason);
}

static void note_failure(struct poller *poller, const char *failure)
{
    strvec hosts = collector_hosts(server_config(poller->htcondor->server));

    if (poller->failures++ < hosts.count)
        log_warning("cannot read the collector %s: %s", poller->host, failure);
    if (poller->failures >= hosts.count)
        hold_cycles(poller, failure);
    poller->choice++;
    strvec_free(&hosts);
}

static void on_refreshed(void *context, const char *failure)
{
    struct poller *poller = context;
    double now = clock_steady();

    if (failure != NULL) {
        note_failure(poller, failure);
    } else {
        if (!poller->has_copy || poller->failures > 0)
            log_info("negotiating for the collector %s, which has %zu slots", poller->host,
                     collector_counts(poller->htcondor->collector).slots);
        poller->has_copy = true;
        poller->failures = 0;
        poller->htcondor->ads_read_at = poller->began_at;
        poller->rested_at = now + fmin(REST_FACTOR * (now - poller->began_at), REST_MAX_S);
        manager_set_delay(poller->htcondor->manager, NULL);
    }
    free(poller->host);
    poller->host = NULL;
}

static void on_found(void *context, const struct sinful *numeric, const char *failure)
{
    struct poller *poller = context;

    poller->lookup = NULL;
    if (numeric != NULL)
        ad_mirror_refresh(poller->mirror, numeric, on_refreshed, poller);
    else
        on_refreshed(poller, failure);
}

void poller_tick(struct poller *poller, double now)
{
    struct htcondor *htcondor = poller->htcondor;
    const struct config *config = server_config(htcondor->server);
    double gap_s = htcondor->expects_news || poller->failures > 0
                       ? SHORT_GAP_S
                       : (double)config_int(config, KNOB_HTCONDOR_POLL_INTERVAL);
    strvec hosts;

    if (poller->host != NULL || now < poller->began_at + gap_s || now < poller->rested_at)
        return;
    hosts = collector_hosts(config);
    htcondor->expects_news = false;
    poller->began_at = now;
    poller->host = xstrdup(hosts.items[poller->choice % hosts.count]);
    poller->lookup = lookup_begin(htcondor, poller->host, on_found, poller);
    strvec_free(&hosts);
}

struct poller *poller_create(struct htcondor *htcondor)
{
    struct poller *poller = xmalloc(sizeof(*poller));

    *poller = (struct poller){ htcondor, ad_mirror_create(htcondor, MIRROR_TO_NEGOTIATE),
                               .began_at = -HUGE_VAL };
    hold_cycles(poller, NULL);
    return poller;
}

void poller_destroy(struct poller *poller)
{
    if (poller == NULL)
        return;
    lookup_abandon(poller->lookup);
    ad_mirror_destroy(poller->mirror);
    free(poller->host);
    free(poller);
}
