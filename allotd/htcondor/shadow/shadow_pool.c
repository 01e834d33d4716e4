#include "allotd/htcondor/shadow/shadow_pool.h"

#include "allotd/htcondor/shadow/shadow_report.h"
#include "allotd/services/accountant_service.h"
#include "base/clock.h"
#include "base/log.h"
#include "pool/attr_names.h"
#include "proto/shadow_verbs.h"

#define RETRY_MAX_S 30

struct shadow {
    struct htcondor *htcondor;
    char *pool; /* NULL unless the mode is on */
    struct pool_reading *reading;
    double due_at;
    char *failure;           /* of the last reading, or NULL */
    struct pool_state state; /* of the last that succeeded */
    struct ad_mirror *mirror;

    /* The report is of the first cycle that had the state. */
    enum {
        REPORT_IS_CURRENT,
        REPORT_IS_WANTED,
        REPORT_IS_IN_THIS_CYCLE,
    } report_state;
    advec summary;
    advec matches;
};

static void copy_account(struct accountant *accountant, const struct ad *ad)
{
    const char *name = ad_text(ad, ATTR_NAME);
    double factor = ad_real(ad, ATTR_PRIORITY_FACTOR, 0);
    const struct ledger_change changes[] = {
        { CHANGE_FACTOR, name, factor },
        { CHANGE_PRIORITY, name, factor > 0 ? ad_real(ad, ATTR_PRIORITY, 0) / factor : 0 },
        { CHANGE_FLOOR, name, ad_real(ad, ATTR_FLOOR, 0) },
        { CHANGE_CEILING, name, ad_real(ad, ATTR_CEILING, NO_CEILING) },
    };

    /* What the ledger refuses, such as a priority just under the least, leaves its own figure. */
    for (size_t i = 0; i < ARRAY_SIZE(changes) && !ad_bool(ad, ATTR_IS_ACCOUNTING_GROUP, false);
         i++)
        accountant_change(accountant, &changes[i], NULL, NULL);
}

static void on_pool_read(void *context, struct pool_state *state)
{
    struct shadow *shadow = context;
    const char *failure = state->failure;
    int64_t wait_s =
        config_int(server_config(shadow->htcondor->server), KNOB_HTCONDOR_SHADOW_INTERVAL);

    shadow->reading = NULL;
    shadow->due_at =
        clock_steady() + (double)(failure != NULL && wait_s > RETRY_MAX_S ? RETRY_MAX_S : wait_s);
    if (failure != NULL && shadow->failure == NULL)
        log_warning("cannot read the pool at %s: %s", shadow->pool, failure);
    free(shadow->failure);
    shadow->failure = failure != NULL ? xstrdup(failure) : NULL;
    if (failure != NULL) {
        pool_state_free(state);
        return;
    }
    for (size_t i = 0; server_leads(shadow->htcondor->server) && i < state->priorities.ads.count;
         i++)
        copy_account(server_service(shadow->htcondor->server, &accountant_service),
                     state->priorities.ads.items[i]);
    pool_state_free(&shadow->state);
    shadow->state = *state;
    shadow->report_state = REPORT_IS_WANTED;
    manager_trigger(shadow->htcondor->manager);
}

void shadow_tick(struct shadow *shadow, double now)
{
    if (shadow->pool != NULL && shadow->reading == NULL && now >= shadow->due_at)
        shadow->reading = pool_reading_begin(shadow->htcondor, shadow->pool, shadow->mirror,
                                             on_pool_read, shadow);
}

static void gather(void *self)
{
    struct shadow *shadow = self;

    if (shadow->report_state == REPORT_IS_WANTED)
        shadow->report_state = REPORT_IS_IN_THIS_CYCLE;
    for (size_t i = 0; i < shadow->state.queue_count; i++) {
        vec_foreach (job, &shadow->state.queues[i].ads) {
            struct request request = {
                .job = *job,
                .first = job_id_in(*job),
                .count = 1,
                .queue = (uint32_t)i + 1,
                .protocol = CLAIM_HTCONDOR,
                .queue_name = shadow->state.queues[i].name,
            };

            manager_add_request(shadow->htcondor->manager, &request);
        }
    }
}

static bool drop_match(void *self, struct offer *offer)
{
    (void)self;
    (void)offer;
    return false;
}

static void on_decided(void *self, const struct decision *decision)
{
    struct shadow *shadow = self;

    if (shadow->report_state != REPORT_IS_IN_THIS_CYCLE)
        return;
    shadow->report_state = REPORT_IS_CURRENT;
    advec_free(&shadow->summary);
    advec_free(&shadow->matches);
    shadow_summarize(shadow->htcondor, &shadow->state, decision, &shadow->summary);
    shadow_list_matches(shadow->htcondor->store, &shadow->state, decision, &shadow->matches);
    log_info("shadow mode: would have made %zu matches in the pool at %s", shadow->matches.count,
             shadow->pool);
}

static void keep_all(advec *kept, const advec *ads)
{
    vec_foreach (ad, ads)
        vec_push(kept, ad_keep(*ad));
}

void shadow_report(struct shadow *shadow, struct call *call)
{
    const char *list = ad_text(call_fields(call), ATTR_LIST);
    advec ads = { 0 };

    if (shadow->pool == NULL) {
        call_fail(call, "allotd is not in shadow mode, since HTCONDOR_SHADOW_POOL is not set");
    } else if (shadow->failure != NULL) {
        call_fail(call, "cannot read the pool at %s: %s", shadow->pool, shadow->failure);
    } else if (shadow->summary.count == 0) {
        call_fail(call, "the pool at %s has not been read yet", shadow->pool);
    } else {
        for (size_t i = 0; strcmp(list, SHADOW_JOBS) == 0 && i < shadow->state.queue_count; i++)
            keep_all(&ads, &shadow->state.queues[i].ads);
        if (strcmp(list, SHADOW_JOBS) != 0)
            keep_all(&ads, strcmp(list, SHADOW_MATCHES) == 0 ? &shadow->matches : &shadow->summary);
        call_send_ads(call, ads);
    }
}

static void forget_pool(struct shadow *shadow)
{
    pool_reading_abandon(shadow->reading);
    pool_state_free(&shadow->state);
    advec_free(&shadow->summary);
    advec_free(&shadow->matches);
    ad_mirror_destroy(shadow->mirror);
    free(shadow->failure);
    free(shadow->pool);
    *shadow = (struct shadow){ .htcondor = shadow->htcondor };
}

void shadow_configure(struct shadow *shadow)
{
    strvec hosts = config_list(server_config(shadow->htcondor->server), KNOB_HTCONDOR_SHADOW_POOL);
    const char *pool = hosts.count > 0 ? hosts.items[0] : NULL;

    if (shadow->pool != NULL && (pool == NULL || strcmp(pool, shadow->pool) != 0)) {
        ad_mirror_clear(shadow->mirror);
        forget_pool(shadow);
    }
    if (shadow->pool == NULL && pool != NULL) {
        shadow->pool = xstrdup(pool);
        shadow->mirror = ad_mirror_create(shadow->htcondor, MIRROR_TO_LOOK);
    }
    shadow->due_at = 0;
    manager_set_dry_run(shadow->htcondor->manager, pool != NULL);
    strvec_free(&hosts);
}

struct shadow *shadow_create(struct htcondor *htcondor)
{
    static const struct job_source source = {
        .gather = gather,
        .matched = drop_match,
        .decided = on_decided,
    };
    struct shadow *shadow = xcalloc(1, sizeof(*shadow));

    shadow->htcondor = htcondor;
    manager_add_source(htcondor->manager, &source, shadow);
    return shadow;
}

void shadow_destroy(struct shadow *shadow)
{
    forget_pool(shadow);
    free(shadow);
}
