#include "allotd/htcondor/schedd/schedds.h"

#include <event2/event.h>
#include <math.h>
#include <stdio.h>

#include "allotd/htcondor/schedd/negotiate.h"
#include "allotd/htcondor/schedd/pending_claims.h"
#include "allotd/htcondor/startd/claim_worklife.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/pattern.h"
#include "pool/attr_names.h"
#include "pool/resources.h"

/* A schedd sends its Submitter ads one by one, and a fetch should wait for them all. */
#define NEWS_SETTLE_S 0.2
/* A round costs a schedd a pass over its submitter's jobs, so matches go in batches. */
#define DELIVERY_GAP_S 1.0
/* While a schedd keeps us waiting for longer, no slot or room is set aside for it. */
#define STALLED_S 10.0
/* For so long, `why` speaks of a schedd that has passed a fence, and the log does not again. */
#define FENCE_WARNING_S 3600.0

enum {
    UNIVERSE_PARALLEL = 11
};

/* The idle jobs of one autocluster, as the schedd listed them. */
struct resource_request {
    const struct ad *job;
    struct job_id first;
    int64_t count;   /* of those that are not matched yet */
    bool has_reason; /* for their wait, which the schedd hears once */
    char *rejection; /* that reason, until it is sent */
};

struct schedd_submitter {
    const struct ad *ad;
    bool has_left;                         /* its ad is gone; it stays until a fetch ends */
    bool is_refused;                       /* the schedd hung up when last asked about it */
    VEC(struct resource_request) requests; /* by their first job */
    double widest_cores;                   /* of those */
    bool is_asked;                         /* in the fetch under way */
    advec listed;                          /* in that fetch */
    bool has_new_jobs;                     /* since it was listed, so there may be wider ones */
    bool has_rejections;
    VEC(struct match_message) matches; /* only within a delivery */
    size_t matches_sent;               /* of those; unless 0, its round is open */
};

/* Times are by the steady clock. */
struct schedd {
    struct schedds *schedds;
    const char *name;
    uint32_t queue;
    char *address;
    const struct ad *secrets; /* with its newest Capability; may be NULL */
    struct map submitters;    /* by name */

    struct schedd_connection *connection; /* may be NULL */
    struct schedd_submitter *being_listed;
    bool wants_fetch;
    bool is_fetching;
    bool has_replies;
    bool is_delivering; /* until the last reply has gone into the socket */
    bool has_failed;    /* and not answered since */
    uint64_t edition;   /* of the attributes, when it last listed its jobs; 0 if it never has */
    uint64_t asked_edition;
    double wanted_at;
    double fetched_at;   /* when the last fetch ended, well or not */
    double delivered_at; /* when the last delivery began */
    double prolonged_at;
    double passed_fence_at;
    double warned_at;
};

struct schedds {
    struct htcondor *htcondor;
    struct pending_claims *pending;
    struct map by_name;
    struct map by_queue; /* in decimal */
    uint32_t queues;     /* numbers given out; none is used twice */

    /* The significant attributes only grow, since each change has every schedd autocluster anew. */
    struct map attribute_set;
    struct buf attributes; /* without those that the site removes */
    uint64_t edition;
    uint64_t managers_edition;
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

static struct schedd_submitter *submitter_of(const struct schedd *schedd, const char *name)
{
    return schedd != NULL ? map_get(&schedd->submitters, name) : NULL;
}

/* Resource requests. */

static bool has_idle_jobs(const struct schedd_submitter *submitter)
{
    return !submitter->has_left && ad_int(submitter->ad, ATTR_IDLE_JOBS, 0) > 0;
}

static int compare_requests(const void *a, const void *b)
{
    return job_id_compare(((const struct resource_request *)a)->first,
                          ((const struct resource_request *)b)->first);
}

static struct resource_request *request_at(const struct schedd_submitter *submitter,
                                           struct job_id first)
{
    if (submitter == NULL || submitter->requests.count == 0)
        return NULL;
    return bsearch(&(struct resource_request){ .first = first }, submitter->requests.items,
                   submitter->requests.count, sizeof(struct resource_request), compare_requests);
}

/* The job may be from an earlier list, in which its autocluster began with another. */
static struct resource_request *request_like(const struct schedd_submitter *submitter,
                                             const struct ad *job)
{
    struct resource_request *same = request_at(submitter, job_id_in(job));
    int64_t autocluster = ad_int(job, ATTR_AUTO_CLUSTER_ID, -2);

    if (same != NULL || submitter == NULL)
        return same;
    vec_foreach (request, &submitter->requests) {
        if (ad_int(request->job, ATTR_AUTO_CLUSTER_ID, -1) == autocluster)
            return request;
    }
    return NULL;
}

static void drop_requests(struct schedd_submitter *submitter)
{
    vec_foreach (request, &submitter->requests) {
        ad_release(request->job);
        free(request->rejection);
    }
    vec_free(&submitter->requests);
    submitter->widest_cores = 0;
    submitter->has_rejections = false;
}

/* The dedicated scheduler lists a parallel job once for each node that it lacks. */
static void merge_repeats(struct schedd_submitter *submitter)
{
    struct resource_request *requests = submitter->requests.items;
    size_t kept = 0;

    vec_foreach (request, &submitter->requests) {
        if (kept > 0 && compare_requests(&requests[kept - 1], request) == 0) {
            requests[kept - 1].count += request->count;
            ad_release(request->job);
        } else {
            requests[kept++] = *request;
        }
    }
    submitter->requests.count = kept;
}

static void adopt_list(struct schedd_submitter *submitter)
{
    drop_requests(submitter);
    vec_foreach (job, &submitter->listed) {
        int64_t count = ad_int(*job, ATTR_CONDOR_RESOURCE_COUNT, 1);

        vec_push(
            &submitter->requests,
            (struct resource_request){ ad_keep(*job), job_id_in(*job),
                                       .count = (int64_t)fmax(0, fmin((double)count, INT32_MAX)) });
        submitter->widest_cores =
            fmax(submitter->widest_cores, ad_real(*job, ATTR_REQUEST_CPUS, INFINITY));
    }
    vec_sort(&submitter->requests, compare_requests);
    merge_repeats(submitter);
    advec_free(&submitter->listed);
    submitter->is_asked = submitter->has_new_jobs = false;
}

/* Negotiating. */

static void want_fetch(struct schedd *schedd)
{
    if (!schedd->wants_fetch)
        schedd->wanted_at = clock_steady();
    schedd->wants_fetch = true;
}

static struct negotiate_header header_for(const struct schedd *schedd,
                                          const struct schedd_submitter *submitter)
{
    return (struct negotiate_header){ submitter->ad, buf_text(&schedd->schedds->attributes) };
}

static void collect_match(void *schedd, const char *name, struct match_message message)
{
    struct schedd_submitter *submitter = submitter_of(schedd, name);

    if (submitter != NULL)
        vec_push(&submitter->matches, message);
    else
        match_message_free(&message);
}

static void drop_matches(struct schedd_submitter *submitter)
{
    while (submitter->matches.count > submitter->matches_sent)
        match_message_free(&vec_pop(&submitter->matches));
    vec_free(&submitter->matches);
    submitter->matches_sent = 0;
}

/* Sends one match, or else ends the submitter's round with its rejections. */
static void reply_to(struct schedd *schedd, struct schedd_submitter *submitter)
{
    if (submitter->matches_sent == 0)
        negotiate_begin_replies(schedd->connection, header_for(schedd, submitter));
    if (submitter->matches_sent < submitter->matches.count) {
        struct match_message *message = &submitter->matches.items[submitter->matches_sent++];

        negotiate_send_match(schedd->connection, message);
        match_message_free(message);
        return;
    }
    drop_matches(submitter);
    vec_foreach (request, &submitter->requests) {
        if (request->rejection != NULL)
            negotiate_send_rejection(schedd->connection, request->job, request->rejection);
        free(request->rejection);
        request->rejection = NULL;
    }
    submitter->has_rejections = false;
    negotiate_end_replies(schedd->connection);
}

/* False if the schedd must first read more. */
static bool reply_while_there_is_room(struct schedd *schedd, bool with_matches)
{
    map_foreach (entry, &schedd->submitters) {
        struct schedd_submitter *submitter = entry->value;

        while (with_matches ? submitter->matches.count > 0 : submitter->has_rejections) {
            if (negotiate_is_congested(schedd->connection))
                return false;
            reply_to(schedd, submitter);
        }
    }
    return true;
}

/* A schedd takes a millisecond or two over a match, so they go as it reads them, and go first. */
static void send_replies(struct schedd *schedd)
{
    schedd->is_delivering =
        !reply_while_there_is_room(schedd, true) || !reply_while_there_is_room(schedd, false);
    if (schedd->is_delivering)
        negotiate_await_room(schedd->connection);
}

static void begin_delivery(struct schedd *schedd)
{
    pending_claims_send(schedd->schedds->pending, schedd->queue, collect_match, schedd);
    schedd->has_replies = false;
    schedd->delivered_at = schedd->prolonged_at = clock_steady();
    send_replies(schedd);
}

static void end_fetch(struct schedd *schedd)
{
    map_foreach (entry, &schedd->submitters)
        adopt_list(entry->value);
    pending_claims_recount(schedd->schedds->pending, schedd->queue);
    if (schedd->has_failed)
        log_info("the schedd %s answers again", schedd->name);
    schedd->is_fetching = schedd->has_failed = false;
    schedd->edition = schedd->asked_edition;
    schedd->fetched_at = clock_steady();
    manager_trigger(schedd->schedds->htcondor->manager);
}

static struct schedd_submitter *next_to_list(const struct schedd *schedd)
{
    map_foreach (entry, &schedd->submitters) {
        struct schedd_submitter *submitter = entry->value;

        if (!submitter->is_asked && has_idle_jobs(submitter))
            return submitter;
    }
    return NULL;
}

static void connect_to(struct schedd *schedd);

/* Takes the next step of a fetch or a delivery. Matches go first, so that no list has their jobs.
 */
static void proceed(struct schedd *schedd)
{
    /* A schedd obeys any negotiator, so this alone keeps two from matching. */
    if (!server_leads(schedd->schedds->htcondor->server))
        return;
    if (schedd->is_fetching && schedd->being_listed == NULL && next_to_list(schedd) == NULL) {
        end_fetch(schedd);
    } else if (schedd->connection == NULL) {
        connect_to(schedd);
    } else if (negotiate_is_ready(schedd->connection) && !schedd->is_delivering) {
        if (schedd->has_replies && schedd->being_listed == NULL &&
            clock_steady() >= schedd->delivered_at + DELIVERY_GAP_S)
            begin_delivery(schedd);
        if (schedd->is_delivering)
            return;
        if (schedd->is_fetching && schedd->being_listed == NULL)
            schedd->being_listed = next_to_list(schedd);
        if (schedd->is_fetching)
            negotiate_list(schedd->connection, header_for(schedd, schedd->being_listed));
    }
}

static void start_afresh(struct schedd *schedd)
{
    map_foreach (entry, &schedd->submitters) {
        struct schedd_submitter *submitter = entry->value;

        advec_free(&submitter->listed);
        adopt_list(submitter);
        drop_matches(submitter);
    }
    schedd->being_listed = NULL;
    schedd->is_fetching = schedd->has_replies = schedd->is_delivering = false;
    want_fetch(schedd);
    pending_claims_release(schedd->schedds->pending, schedd->queue);
}

static void on_opened(void *schedd)
{
    proceed(schedd);
}

static void on_room(void *context)
{
    struct schedd *schedd = context;

    if (!server_leads(schedd->schedds->htcondor->server))
        return;
    if (clock_steady() >= schedd->prolonged_at + DELIVERY_GAP_S) {
        pending_claims_prolong(schedd->schedds->pending, schedd->queue);
        schedd->prolonged_at = clock_steady();
    }
    send_replies(schedd);
    if (schedd->is_fetching)
        proceed(schedd);
}

static void end_listing(struct schedd *schedd, bool is_refused)
{
    schedd->being_listed->is_asked = true;
    schedd->being_listed->is_refused = is_refused;
    schedd->being_listed = NULL;
    proceed(schedd);
}

static void on_listed(void *context, advec *requests)
{
    struct schedd *schedd = context;

    schedd->being_listed->listed = *requests;
    end_listing(schedd, false);
}

static void on_refused(void *context)
{
    struct schedd *schedd = context;

    schedd->connection = NULL;
    if (!schedd->being_listed->is_refused)
        log_warning("passing over %s at the schedd %s, which hangs up when asked for its jobs",
                    ad_text(schedd->being_listed->ad, ATTR_NAME), schedd->name);
    end_listing(schedd, true);
}

static void on_closed(void *context, const char *failure)
{
    struct schedd *schedd = context;

    schedd->connection = NULL;
    if (failure == NULL && schedd->is_delivering)
        failure = "it hung up amid its matches";
    if (failure == NULL) {
        if (schedd->is_fetching)
            proceed(schedd);
        return;
    }
    if (!schedd->has_failed)
        log_warning("cannot negotiate with the schedd %s at %s: %s", schedd->name, schedd->address,
                    failure);
    schedd->has_failed = true;
    schedd->fetched_at = clock_steady();
    start_afresh(schedd);
}

static void connect_to(struct schedd *schedd)
{
    static const struct negotiate_handlers handlers = { on_opened, on_room, on_listed, on_refused,
                                                        on_closed };
    struct allot_err err;

    schedd->connection =
        negotiate_connect(schedd->schedds->htcondor, schedd->name, schedd->address,
                          ad_text(schedd->secrets, ATTR_CAPABILITY), &handlers, schedd, &err);
    if (schedd->connection == NULL)
        on_closed(schedd, err.text);
}

static void deliver_if_due(struct schedd *schedd, double now)
{
    if (schedd->has_replies && !schedd->is_fetching && now >= schedd->delivered_at + DELIVERY_GAP_S)
        proceed(schedd);
}

/* Following the Submitter ads. */

static struct schedd *enter_schedd(struct schedds *schedds, const char *name)
{
    struct map_entry *entry = map_entry(&schedds->by_name, name);
    struct schedd *schedd = entry->value;

    if (schedd != NULL)
        return schedd;
    schedd = entry->value = xmalloc(sizeof(*schedd));
    *schedd = (struct schedd){
        .schedds = schedds,
        .name = entry->key,
        .queue = ++schedds->queues,
        .address = xstrdup(""),
        .fetched_at = -HUGE_VAL,
        .passed_fence_at = -HUGE_VAL,
        .warned_at = -HUGE_VAL,
    };
    map_put(&schedds->by_queue, queue_key(schedd->queue).text, schedd);
    return schedd;
}

static void submitter_destroy(void *value)
{
    struct schedd_submitter *submitter = value;

    drop_requests(submitter);
    drop_matches(submitter);
    advec_free(&submitter->listed);
    ad_release(submitter->ad);
    free(submitter);
}

static void schedd_destroy(void *value)
{
    struct schedd *schedd = value;

    negotiate_disconnect(schedd->connection);
    map_free(&schedd->submitters, submitter_destroy);
    ad_release(schedd->secrets);
    free(schedd->address);
    free(schedd);
}

static bool shows_new_jobs(const struct ad *before, const struct ad *after)
{
    int64_t more_idle = ad_int(after, ATTR_IDLE_JOBS, 0) - ad_int(before, ATTR_IDLE_JOBS, 0);

    return more_idle > 0 ||
           more_idle + ad_int(after, ATTR_RUNNING_JOBS, 0) - ad_int(before, ATTR_RUNNING_JOBS, 0) >
               0;
}

/* It takes leftovers as it likes, and then keeps any match, needed or not, for ten minutes. */
static void follow_dedicated_scheduler(struct schedd *schedd, struct schedd_submitter *submitter,
                                       const struct ad *after)
{
    const char *name = ad_text(after, ATTR_NAME);

    if (text_starts(name, DEDICATED_SCHEDULER_PREFIX) &&
        ad_int(after, ATTR_IDLE_JOBS, 0) < ad_int(submitter->ad, ATTR_IDLE_JOBS, 0)) {
        pending_claims_withdraw(schedd->schedds->pending, schedd->queue, name);
        drop_requests(submitter);
    }
}

static void note_submitter(struct schedds *schedds, const struct ad *ad, const struct ad *secrets)
{
    struct schedd *schedd = enter_schedd(schedds, ad_text(ad, ATTR_SCHEDD_NAME));
    struct map_entry *entry = map_entry(&schedd->submitters, ad_text(ad, ATTR_NAME));
    const char *address =
        ad_text(ad, ad_has(ad, ATTR_SCHEDD_IP_ADDR) ? ATTR_SCHEDD_IP_ADDR : ATTR_MY_ADDRESS);
    struct schedd_submitter *submitter;

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(*submitter));
    submitter = entry->value;
    if (submitter->ad != NULL) {
        submitter->has_new_jobs |= shows_new_jobs(submitter->ad, ad);
        follow_dedicated_scheduler(schedd, submitter, ad);
    }
    ad_release(submitter->ad);
    submitter->ad = ad_keep(ad);
    submitter->has_left = false;
    /* The dedicated scheduler's ad has none. */
    if (*ad_text(secrets, ATTR_CAPABILITY) != '\0') {
        ad_release(schedd->secrets);
        schedd->secrets = ad_keep(secrets);
    }
    if (strcmp(address, schedd->address) != 0) {
        free(schedd->address);
        schedd->address = xstrdup(address);
        negotiate_disconnect(schedd->connection);
        schedd->connection = NULL;
        start_afresh(schedd);
    }
    if (has_idle_jobs(submitter))
        want_fetch(schedd);
    else
        drop_requests(submitter);
}

static void note_departure(struct schedds *schedds, const struct ad *ad)
{
    struct schedd_submitter *submitter = submitter_of(
        map_get(&schedds->by_name, ad_text(ad, ATTR_SCHEDD_NAME)), ad_text(ad, ATTR_NAME));

    if (submitter != NULL) {
        submitter->has_left = true;
        drop_requests(submitter);
    }
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    struct schedds *schedds = context;
    const struct ad *ad = change->after != NULL ? change->after : change->before;

    if (change->slot != NO_SLOT || strcasecmp(ad_text(ad, ATTR_MY_TYPE), "Submitter") != 0)
        return;
    if (change->after == NULL)
        note_departure(schedds, ad);
    else if (schedds->htcondor->is_serving)
        note_submitter(schedds, ad, change->secrets);
}

/* As the manager's job source. */

void schedds_configure(struct schedds *schedds)
{
    const struct config *config = server_config(schedds->htcondor->server);
    const char *regex = config_string(config, KNOB_REMOVE_SIGNIFICANT_ATTRIBUTES_REGEX);
    struct pattern *pattern = regex != NULL ? pattern_create(regex, true, NULL) : NULL;
    strvec removed = config_list(config, KNOB_REMOVE_SIGNIFICANT_ATTRIBUTES);
    struct map is_removed = { .ignore_case = true };
    struct buf text = { 0 };

    vec_foreach (name, &removed)
        map_entry(&is_removed, *name);
    map_foreach (entry, &schedds->attribute_set) {
        if (!map_has(&is_removed, entry->key) &&
            (pattern == NULL || !pattern_apply(pattern, entry->key, "", NULL)))
            buf_printf(&text, "%s%s", text.len > 0 ? "," : "", entry->key);
    }
    schedds->edition += strcmp(buf_text(&text), buf_text(&schedds->attributes)) != 0;
    buf_free(&schedds->attributes);
    schedds->attributes = text;
    map_free(&is_removed, NULL);
    strvec_free(&removed);
    pattern_destroy(pattern);
}

static void learn_attributes(struct schedds *schedds)
{
    uint64_t edition;
    const strvec *names = manager_significant_attributes(schedds->htcondor->manager, &edition);

    if (edition == schedds->managers_edition)
        return;
    schedds->managers_edition = edition;
    vec_foreach (name, names)
        map_entry(&schedds->attribute_set, *name);
    schedds_configure(schedds);
}

static void gather_submitter(const struct schedd *schedd, const struct schedd_submitter *submitter)
{
    vec_foreach (listed, &submitter->requests) {
        /* The cycle numbers the jobs from `first` on. */
        int64_t most = INT32_MAX - (listed->first.proc > 0 ? listed->first.proc : 0);
        struct request request = {
            .job = listed->job,
            .first = listed->first,
            .count = (uint32_t)(listed->count < most ? listed->count : most),
            .queue = schedd->queue,
            .protocol = CLAIM_HTCONDOR,
            .submitter = submitter->ad,
            .queue_name = schedd->name,
        };

        if (listed->count > 0 && most > 0)
            manager_add_request(schedd->schedds->htcondor->manager, &request);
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
            (schedd->connection != NULL &&
             negotiate_silence_s(schedd->connection, now) > STALLED_S))
            continue;
        map_foreach (member, &schedd->submitters)
            gather_submitter(schedd, member->value);
    }
}

static double widest_cores(const struct schedd_submitter *submitter, const struct match *match)
{
    if (submitter->requests.count == 1 && !submitter->has_new_jobs)
        return match->cores;
    if (match->weight != match->cores)
        return INFINITY;
    return submitter->has_new_jobs ? CORES_MAX : fmax(submitter->widest_cores, match->cores);
}

static bool on_match(void *self, struct offer *offer)
{
    struct schedds *schedds = self;
    const struct match *match = offer_match(offer);
    struct schedd_submitter *submitter =
        submitter_of(schedd_of(schedds, match->queue), match->submitter);
    struct resource_request *request = request_like(submitter, offer_job(offer));

    if (submitter == NULL || request == NULL || request->count <= 0 ||
        !pending_claims_add(schedds->pending, offer, widest_cores(submitter, match))) {
        manager_trigger(schedds->htcondor->manager);
        return false;
    }
    request->count--;
    return true;
}

static void on_expired(void *self, struct offer *offer)
{
    pending_claims_forget(((struct schedds *)self)->pending, offer);
}

static void queue_rejection(struct schedd *schedd, const char *name, const struct outcome *outcome)
{
    struct schedd_submitter *submitter = submitter_of(schedd, name);
    struct resource_request *request = request_at(submitter, outcome->first);
    struct buf text = { 0 };

    if (request == NULL || request->has_reason)
        return;
    reason_print(&text, outcome->reason);
    request->rejection = buf_take(&text);
    request->has_reason = submitter->has_rejections = schedd->has_replies = true;
}

static void on_decided(void *self, const struct decision *decision)
{
    struct schedds *schedds = self;

    if (map_count(&schedds->by_name) == 0)
        return;
    if (decision->matches.count > 0)
        event_active(schedds->htcondor->tick, 0, 0); /* which delivers them */
    vec_foreach (outcome, &decision->outcomes) {
        struct schedd *schedd = outcome->matched == 0 ? schedd_of(schedds, outcome->queue) : NULL;

        if (schedd != NULL && outcome->reason != NULL && outcome->submitter != NO_SUBMITTER)
            queue_rejection(schedd, decision->submitters.items[outcome->submitter].name, outcome);
    }
}

/* Hearing of pending claims. */

static void on_can_send(void *schedds, uint32_t queue)
{
    struct schedd *schedd = schedd_of(schedds, queue);

    if (schedd != NULL)
        schedd->has_replies = true;
}

static void on_recount(void *schedds, struct matched_request matched, int64_t change)
{
    struct schedd *schedd = schedd_of(schedds, matched.queue);
    struct resource_request *request =
        request_like(submitter_of(schedd, matched.submitter), matched.job);

    if (request != NULL)
        request->count += change;
    if (schedd != NULL && change <= 0)
        want_fetch(schedd);
}

static void on_passed_fence(void *schedds, struct matched_request matched, const char *slot_name)
{
    struct schedd *schedd = schedd_of(schedds, matched.queue);

    if (schedd == NULL)
        return;
    schedd->passed_fence_at = clock_steady();
    if (schedd->passed_fence_at < schedd->warned_at + FENCE_WARNING_S)
        return;
    schedd->warned_at = schedd->passed_fence_at;
    log_warning("the schedd %s does not obey the fence in its matches: it started more jobs of %s "
                "on %s than it was given. They are counted, but it may pass quotas and shares",
                schedd->name, matched.submitter, slot_name);
}

static bool can_stop_reuse(void *schedds, const struct ad *slot)
{
    return !claim_worklife_is_refused(((struct schedds *)schedds)->htcondor->claim_worklife, slot);
}

/* The clock. */

static bool is_fetch_due(const struct schedds *schedds, const struct schedd *schedd, double now)
{
    const struct config *config = server_config(schedds->htcondor->server);
    double rested_s = now - schedd->fetched_at;

    /* What it listed is of no use, so its jobs should not wait out the interval. */
    if (schedd->edition != schedds->edition && schedd->edition != 0 && !schedd->has_failed)
        return rested_s >= DELIVERY_GAP_S;
    if (rested_s < (double)config_int(config, KNOB_HTCONDOR_FETCH_INTERVAL) ||
        (schedd->has_failed && rested_s < DELIVERY_GAP_S))
        return false;
    return (schedd->wants_fetch && now >= schedd->wanted_at + NEWS_SETTLE_S) ||
           rested_s >= (double)config_int(config, KNOB_NEGOTIATOR_INTERVAL);
}

static void drop_departed_submitters(struct schedd *schedd)
{
    map_foreach (entry, &schedd->submitters) {
        if (((struct schedd_submitter *)entry->value)->has_left ||
            !schedd->schedds->htcondor->is_serving)
            submitter_destroy(map_remove(&schedd->submitters, entry->key));
    }
}

void schedds_tick(struct schedds *schedds, double now)
{
    schedds->htcondor->expects_news |= pending_claims_tick(schedds->pending, now);
    learn_attributes(schedds);
    map_foreach (entry, &schedds->by_name) {
        struct schedd *schedd = entry->value;

        if (schedd->is_fetching || schedd->is_delivering)
            continue;
        drop_departed_submitters(schedd);
        if (map_count(&schedd->submitters) == 0) {
            pending_claims_release(schedds->pending, schedd->queue);
            map_remove(&schedds->by_queue, queue_key(schedd->queue).text);
            schedd_destroy(map_remove(&schedds->by_name, entry->key));
        } else if (!server_leads(schedds->htcondor->server)) {
            continue;
        } else if (is_fetch_due(schedds, schedd, now) && next_to_list(schedd) != NULL) {
            schedd->wants_fetch = false;
            schedd->is_fetching = true;
            schedd->asked_edition = schedds->edition;
            proceed(schedd);
        } else {
            deliver_if_due(schedd, now);
        }
    }
}

void schedds_stand_by(struct schedds *schedds)
{
    map_foreach (entry, &schedds->by_name) {
        struct schedd *schedd = entry->value;

        negotiate_disconnect(schedd->connection);
        schedd->connection = NULL;
        schedd->fetched_at = -HUGE_VAL;
        start_afresh(schedd);
    }
}

void schedds_reschedule(struct schedds *schedds, const char *address)
{
    schedds->htcondor->expects_news = true;
    map_foreach (entry, &schedds->by_name) {
        struct schedd *schedd = entry->value;

        if (strstr(schedd->address, address) != NULL)
            want_fetch(schedd);
    }
}

/* For `why`. */

void schedds_each(const struct schedds *schedds, schedd_visitor *visit, void *context)
{
    map_foreach (entry, &schedds->by_name)
        visit(context, entry->key, ((struct schedd *)entry->value)->address);
}

bool schedds_find_request(const struct schedds *schedds, const char *name, const struct ad *job,
                          struct job_id *first)
{
    const struct schedd *schedd = map_get(&schedds->by_name, name);
    const struct resource_request *request = NULL;
    bool is_parallel = ad_int(job, ATTR_JOB_UNIVERSE, 0) == UNIVERSE_PARALLEL;
    struct buf submitter = { 0 };

    if (schedd != NULL && job_submitter(&submitter, job, "")) {
        /* The schedd's ACCOUNTING_DOMAIN is not in the job. */
        submitter.data[strcspn(submitter.data, "@") + 1] = '\0';
        map_foreach (entry, &schedd->submitters) {
            if (request == NULL &&
                text_starts(entry->key, is_parallel ? DEDICATED_SCHEDULER_PREFIX : submitter.data))
                request = request_like(entry->value, job);
        }
    }
    buf_free(&submitter);
    if (request == NULL || request->count <= 0)
        return false;
    *first = request->first;
    return true;
}

char *schedds_warning(const struct schedds *schedds)
{
    struct buf text = { 0 };

    map_foreach (entry, &schedds->by_name) {
        if (clock_steady() < ((struct schedd *)entry->value)->passed_fence_at + FENCE_WARNING_S)
            buf_printf(&text, "%s%s",
                       text.len > 0 ? ", " : "Not obeying the fence in its matches: ", entry->key);
    }
    if (text.len == 0)
        return NULL;
    buf_puts(&text, ". Such a schedd starts jobs beyond quotas, shares and held room.");
    return buf_take(&text);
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
    schedds->attribute_set.ignore_case = true;
    schedds->pending = pending_claims_create(
        htcondor, (struct pending_claims_listener){ on_can_send, on_recount, on_passed_fence,
                                                    can_stop_reuse, schedds });
    manager_add_source(htcondor->manager, &source, schedds);
    collection_listen(htcondor->collection, on_ad_change, schedds);
    return schedds;
}

void schedds_destroy(struct schedds *schedds)
{
    pending_claims_destroy(schedds->pending);
    map_free(&schedds->by_name, schedd_destroy);
    map_free(&schedds->by_queue, NULL);
    map_free(&schedds->attribute_set, NULL);
    buf_free(&schedds->attributes);
    free(schedds);
}
