#include "allotd/htcondor/schedd/schedds.h"

#include <math.h>
#include <stdio.h>

#include "allotd/htcondor/schedd/pending_claims.h"
#include "allotd/htcondor/schedd/negotiate.h"
#include "base/clock.h"
#include "base/log.h"

/* A schedd sends its Submitter ads one by one, and a fetch should wait for them all. */
#define NEWS_SETTLE_S 0.2
/* A round costs a schedd a pass over its submitter's jobs, so matches go in batches. */
#define DELIVERY_GAP_S 1.0
/* While a schedd keeps us waiting for longer, no slot is set aside for it. */
#define STALLED_S 2.0

struct schedds {
    struct htcondor *htcondor;
    struct map by_name;
    struct map by_queue; /* in decimal */
    uint32_t queues;     /* numbers given out; none is used twice */

    /* These only grow, since each change makes every schedd group all its jobs anew. */
    struct map attribute_set;
    struct buf attributes;
    uint64_t edition;
    uint64_t cycles_edition;
};

struct queue_key {
    char text[sizeof("4294967295")];
};

static struct queue_key queue_key(uint32_t queue)
{
    struct queue_key key;

    snprintf(key.text, sizeof(key.text), "%u", queue);
    return key;
}

static struct schedd *schedd_of(const struct schedds *schedds, uint32_t queue)
{
    return map_get(&schedds->by_queue, queue_key(queue).text);
}

static void want_fetch(struct schedd *schedd)
{
    if (!schedd->wants_fetch)
        schedd->wanted_at = clock_steady();
    schedd->wants_fetch = true;
}

static int compare_wishes(const void *a, const void *b)
{
    return job_id_compare(((const struct wish *)a)->first, ((const struct wish *)b)->first);
}

static struct wish *wish_at(const struct submitter *submitter, struct job_id first)
{
    if (submitter == NULL || submitter->wishes.count == 0)
        return NULL;
    return bsearch(&(struct wish){ .first = first }, submitter->wishes.items,
                   submitter->wishes.count, sizeof(struct wish), compare_wishes);
}

/* The job may be from an earlier list, in which its kind began with another. */
static struct wish *wish_like(const struct submitter *submitter, const struct ad *job)
{
    struct wish *same = wish_at(submitter, job_id_in(job));

    if (same != NULL || submitter == NULL)
        return same;
    vec_foreach (wish, &submitter->wishes) {
        if (ad_int(wish->job, "AutoClusterId", -1) == ad_int(job, "AutoClusterId", -2))
            return wish;
    }
    return NULL;
}

static void adopt_list(struct submitter *submitter)
{
    wishvec_free(&submitter->wishes);
    submitter->wishes = submitter->listed;
    submitter->listed = (wishvec){ 0 };
    submitter->is_asked = false;
    vec_sort(&submitter->wishes, compare_wishes);
    /* These were matched while the schedd was listing them. */
    vec_foreach (notice, &submitter->outbox) {
        struct wish *wish = notice->slot != NULL ? wish_like(submitter, notice->job) : NULL;

        if (wish != NULL)
            wish->count--;
    }
}

static void on_fetched(struct schedd *schedd)
{
    map_foreach (entry, &schedd->submitters)
        adopt_list(entry->value);
    if (schedd->has_failed)
        log_info("the schedd %s answers again", schedd->name);
    schedd->has_failed = false;
    schedd->edition = schedd->asked_edition;
    schedd->fetched_at = clock_steady();
    manager_trigger(schedd->htcondor->manager);
}

static void forget_jobs(struct submitter *submitter)
{
    wishvec_free(&submitter->wishes);
    wishvec_free(&submitter->listed);
    submitter_empty_outbox(submitter);
    submitter->is_asked = false;
}

static void start_afresh(struct schedd *schedd)
{
    map_foreach (entry, &schedd->submitters)
        forget_jobs(entry->value);
    schedd->has_mail = false;
    want_fetch(schedd);
    claims_release_queue(schedd->htcondor->claims, schedd->queue);
}

static void on_failed(struct schedd *schedd, const char *failure)
{
    if (!schedd->has_failed)
        log_warning("cannot negotiate with the schedd %s at %s: %s", schedd->name, schedd->address,
                    failure);
    schedd->has_failed = true;
    schedd->fetched_at = clock_steady();
    start_afresh(schedd);
}

static struct schedd *enter_schedd(struct schedds *schedds, const char *name)
{
    static const struct talk_outcomes outcomes = { on_fetched, on_failed };
    struct map_entry *entry = map_entry(&schedds->by_name, name);
    struct schedd *schedd = entry->value;

    if (schedd != NULL)
        return schedd;
    schedd = entry->value = xmalloc(sizeof(*schedd));
    *schedd = (struct schedd){
        .htcondor = schedds->htcondor,
        .outcomes = &outcomes,
        .name = entry->key,
        .queue = ++schedds->queues,
        .address = xstrdup(""),
        .submitters.ignore_case = true,
        .attributes = &schedds->attributes,
        .fetched_at = -HUGE_VAL,
    };
    map_put(&schedds->by_queue, queue_key(schedd->queue).text, schedd);
    return schedd;
}

static void submitter_destroy(void *value)
{
    struct submitter *submitter = value;

    forget_jobs(submitter);
    ad_release(submitter->ad);
    free(submitter);
}

static void schedd_destroy(void *value)
{
    struct schedd *schedd = value;

    talk_end(schedd);
    map_free(&schedd->submitters, submitter_destroy);
    ad_release(schedd->secrets);
    free(schedd->address);
    free(schedd);
}

static void note_submitter(struct schedds *schedds, const struct ad *ad, const struct ad *secrets)
{
    struct schedd *schedd = enter_schedd(schedds, ad_text(ad, "ScheddName"));
    struct map_entry *entry = map_entry(&schedd->submitters, ad_text(ad, "Name"));
    const char *address = ad_text(ad, ad_has(ad, "ScheddIpAddr") ? "ScheddIpAddr" : "MyAddress");
    struct submitter *submitter;

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(*submitter));
    submitter = entry->value;
    ad_release(submitter->ad);
    submitter->ad = ad_keep(ad);
    submitter->has_left = false;
    ad_release(schedd->secrets);
    schedd->secrets = ad_keep(secrets);
    if (strcmp(address, schedd->address) != 0) {
        free(schedd->address);
        schedd->address = xstrdup(address);
        talk_end(schedd);
        start_afresh(schedd);
    }
    if (submitter_has_idle_jobs(submitter))
        want_fetch(schedd);
    else
        wishvec_free(&submitter->wishes);
}

static void note_departure(struct schedds *schedds, const struct ad *ad)
{
    struct schedd *schedd = map_get(&schedds->by_name, ad_text(ad, "ScheddName"));
    struct submitter *submitter =
        schedd != NULL ? map_get(&schedd->submitters, ad_text(ad, "Name")) : NULL;

    if (submitter != NULL) {
        submitter->has_left = true;
        wishvec_free(&submitter->wishes);
    }
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    struct schedds *schedds = context;
    const struct ad *ad = change->after != NULL ? change->after : change->before;

    if (change->slot != NO_SLOT || strcasecmp(ad_text(ad, "MyType"), "Submitter") != 0)
        return;
    if (change->after == NULL)
        note_departure(schedds, ad);
    else if (text_starts(ad_text(ad, "Name"), "DedicatedScheduler@"))
        log_refusal("passing over the parallel jobs of the schedd %s: Allot does not support the "
                    "parallel universe",
                    ad_text(ad, "ScheddName"));
    else if (schedds->htcondor->is_serving)
        note_submitter(schedds, ad, change->secrets);
}

static void learn_attributes(struct schedds *schedds)
{
    uint64_t edition;
    const strvec *names = manager_significant_attributes(schedds->htcondor->manager, &edition);
    size_t known = map_count(&schedds->attribute_set);

    if (edition == schedds->cycles_edition)
        return;
    schedds->cycles_edition = edition;
    vec_foreach (name, names) {
        if (!map_has(&schedds->attribute_set, *name))
            buf_printf(&schedds->attributes, "%s%s", schedds->attributes.len > 0 ? "," : "", *name);
        map_entry(&schedds->attribute_set, *name);
    }
    schedds->edition += map_count(&schedds->attribute_set) > known;
}

static void gather_submitter(const struct schedd *schedd, const struct submitter *submitter)
{
    vec_foreach (wish, &submitter->wishes) {
        /* The cycle numbers the jobs from `first` on. */
        int64_t most = INT32_MAX - (wish->first.proc > 0 ? wish->first.proc : 0);
        struct request request = {
            .job = wish->job,
            .first = wish->first,
            .count = (uint32_t)(wish->count < most ? wish->count : most),
            .queue = schedd->queue,
            .protocol = CLAIM_HTCONDOR,
            .submitter = submitter->ad,
            .queue_name = schedd->name,
        };

        if (wish->count > 0 && most > 0)
            manager_add_request(schedd->htcondor->manager, &request);
    }
}

static void gather(void *self)
{
    struct schedds *schedds = self;
    double now = clock_steady();

    learn_attributes(schedds);
    map_foreach (entry, &schedds->by_name) {
        const struct schedd *schedd = entry->value;

        /* Jobs that were listed without an attribute that a slot now reads would match wrongly. */
        if (schedd->edition != schedds->edition ||
            (schedd->is_fetching && now > schedd->asked_at + STALLED_S))
            continue;
        map_foreach (member, &schedd->submitters)
            gather_submitter(schedd, member->value);
    }
}

static bool on_match(void *self, struct open_offer *offer)
{
    struct schedds *schedds = self;
    const struct match *match = offer_match(offer);
    struct schedd *schedd = schedd_of(schedds, match->queue);
    struct submitter *submitter = schedd ? map_get(&schedd->submitters, match->submitter) : NULL;
    struct wish *wish = wish_like(submitter, offer_job(offer));
    struct grant grant;
    enum claim_outcome outcome;

    if (submitter == NULL || wish == NULL || wish->count <= 0)
        return false;
    outcome = claims_open(schedds->htcondor->claims, offer, &grant);
    if (outcome == CLAIM_GRANTED) {
        vec_push(&submitter->outbox,
                 (struct notice){ ad_keep(offer_job(offer)), grant.slot, grant.claim_ids });
        schedd->has_mail = true;
        offer_sent(offer);
    }
    if (outcome == CLAIM_GRANTED || outcome == CLAIM_WAITS)
        wish->count--;
    else
        manager_trigger(schedds->htcondor->manager);
    return outcome != CLAIM_SLOT_IS_GONE;
}

static void on_expired(void *self, struct open_offer *offer)
{
    claims_forget(((struct schedds *)self)->htcondor->claims, offer);
}

void schedds_correct(struct schedds *schedds, const struct open_offer *offer, double matched_at,
                     int64_t change)
{
    const struct match *match = offer_match(offer);
    struct schedd *schedd = schedd_of(schedds, match->queue);
    struct wish *wish;

    if (schedd == NULL)
        return;
    wish = wish_like(map_get(&schedd->submitters, match->submitter), offer_job(offer));
    if (wish != NULL && schedd->fetched_at < matched_at)
        wish->count += change;
    if (change != 1)
        want_fetch(schedd);
}

/* The schedd cuts the text at the first bar, and finds the jobs by what follows. */
static char *rejection_text(const struct reason *reason, const struct wish *wish)
{
    struct buf text = { 0 };

    reason_print(&text, reason);
    for (char *bar = text.data; bar != NULL && (bar = strchr(bar, '|')) != NULL;)
        *bar = '/';
    buf_printf(&text, " |%lld|" JOB_ID_FORMAT "|",
               (long long)ad_int(wish->job, "AutoClusterId", -1), JOB_ID_ARGS(wish->first));
    return buf_take(&text);
}

static void queue_rejection(struct schedd *schedd, const char *name, const struct outcome *outcome)
{
    struct submitter *submitter = map_get(&schedd->submitters, name);
    struct wish *wish = wish_at(submitter, outcome->first);

    if (wish == NULL || wish->has_reason)
        return;
    wish->has_reason = schedd->has_mail = true;
    vec_push(&submitter->outbox, (struct notice){ .text = rejection_text(outcome->reason, wish) });
}

static void deliver_if_due(struct schedd *schedd, double now)
{
    if (schedd->has_mail && !schedd->is_fetching && now >= schedd->delivered_at + DELIVERY_GAP_S)
        talk_deliver(schedd);
}

static void on_decided(void *self, const struct decision *decision)
{
    struct schedds *schedds = self;

    if (map_count(&schedds->by_name) == 0)
        return;
    vec_foreach (outcome, &decision->outcomes) {
        struct schedd *schedd = outcome->matched == 0 ? schedd_of(schedds, outcome->queue) : NULL;

        if (schedd != NULL && outcome->reason != NULL && outcome->submitter != NO_SUBMITTER)
            queue_rejection(schedd, decision->submitters.items[outcome->submitter].name, outcome);
    }
    map_foreach (entry, &schedds->by_name)
        deliver_if_due(entry->value, clock_steady());
}

static bool is_fetch_due(const struct schedds *schedds, const struct schedd *schedd, double now)
{
    const struct config *config = server_config(schedds->htcondor->server);
    double rested_s = now - schedd->fetched_at;

    /* What it listed is of no use, so its jobs should not wait out the interval. */
    if (schedd->edition != schedds->edition && schedd->edition != 0 && !schedd->has_failed)
        return rested_s >= DELIVERY_GAP_S;
    if (rested_s < (double)config_int(config, "HTCONDOR_FETCH_INTERVAL") ||
        (schedd->has_failed && rested_s < DELIVERY_GAP_S))
        return false;
    return (schedd->wants_fetch && now >= schedd->wanted_at + NEWS_SETTLE_S) ||
           rested_s >= (double)config_int(config, "NEGOTIATOR_INTERVAL");
}

/* Returns whether any that are left have idle jobs. */
static bool review_submitters(struct schedd *schedd)
{
    bool has_idle_jobs = false;

    map_foreach (entry, &schedd->submitters) {
        struct submitter *submitter = entry->value;

        has_idle_jobs |= submitter_has_idle_jobs(submitter);
        if (submitter->has_left || !schedd->htcondor->is_serving)
            submitter_destroy(map_remove(&schedd->submitters, entry->key));
    }
    return has_idle_jobs;
}

void schedds_tick(struct schedds *schedds, double now)
{
    learn_attributes(schedds);
    map_foreach (entry, &schedds->by_name) {
        struct schedd *schedd = entry->value;
        bool has_idle_jobs;

        if (schedd->is_fetching)
            continue;
        has_idle_jobs = review_submitters(schedd);
        if (map_count(&schedd->submitters) == 0) {
            map_remove(&schedds->by_queue, queue_key(schedd->queue).text);
            schedd_destroy(map_remove(&schedds->by_name, entry->key));
        } else if (has_idle_jobs && is_fetch_due(schedds, schedd, now)) {
            schedd->wants_fetch = false;
            schedd->asked_at = now;
            schedd->asked_edition = schedds->edition;
            talk_fetch(schedd);
        } else {
            deliver_if_due(schedd, now);
        }
    }
}

void schedds_reschedule(struct schedds *schedds, const char *address)
{
    map_foreach (entry, &schedds->by_name) {
        struct schedd *schedd = entry->value;

        if (strstr(schedd->address, address) != NULL)
            want_fetch(schedd);
    }
}

struct schedds *schedds_create(struct htcondor *htcondor)
{
    static const struct job_source source = {
        .gather = gather,
        .matched = on_match,
        .expired = on_expired,
        .decided = on_decided,
    };
    struct schedds *schedds = xcalloc(1, sizeof(*schedds));

    schedds->htcondor = htcondor;
    schedds->by_name.ignore_case = schedds->attribute_set.ignore_case = true;
    manager_add_source(htcondor->manager, &source, schedds);
    collection_listen(htcondor->collection, on_ad_change, schedds);
    return schedds;
}

void schedds_destroy(struct schedds *schedds)
{
    map_free(&schedds->by_name, schedd_destroy);
    map_free(&schedds->by_queue, NULL);
    map_free(&schedds->attribute_set, NULL);
    buf_free(&schedds->attributes);
    free(schedds);
}
