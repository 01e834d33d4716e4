#include "allotd/htcondor/schedd/schedd.h"

#include <math.h>

#include "allotd/htcondor/schedd/negotiate.h"
#include "allotd/htcondor/schedd/resource_request_list.h"
#include "base/clock.h"
#include "base/log.h"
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

struct schedd_submitter {
    const struct ad *ad;
    bool has_left;   /* its ad is gone; it stays until a fetch ends */
    bool is_refused; /* the schedd hung up when last asked about it */
    struct resource_request_list requests;
    bool is_asked;                     /* in the fetch under way */
    advec listed;                      /* in that fetch */
    bool has_new_jobs;                 /* since it was listed, so there may be wider ones */
    VEC(struct match_message) matches; /* only within a delivery */
    size_t matches_sent;               /* of those; unless 0, its round is open */
};

/* Times are by the steady clock. */
struct schedd {
    const struct schedd_context *context;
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
    bool is_collecting; /* the matches of a delivery */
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

static bool has_idle_jobs(const struct schedd_submitter *submitter)
{
    return !submitter->has_left && ad_int(submitter->ad, ATTR_IDLE_JOBS, 0) > 0;
}

static void adopt_list(struct schedd_submitter *submitter)
{
    resource_request_list_adopt(&submitter->requests, &submitter->listed);
    submitter->is_asked = submitter->has_new_jobs = false;
}

/* Negotiating. */

void schedd_want_fetch(struct schedd *schedd)
{
    if (!schedd->wants_fetch)
        schedd->wanted_at = clock_steady();
    schedd->wants_fetch = true;
}

void schedd_want_delivery(struct schedd *schedd)
{
    schedd->has_replies = true;
}

static struct negotiate_header header_for(const struct schedd *schedd,
                                          const struct schedd_submitter *submitter)
{
    return (struct negotiate_header){ submitter->ad, buf_text(&schedd->context->attributes) };
}

static void collect_match(void *context, const char *name, struct match_message message)
{
    struct schedd *schedd = context;
    struct schedd_submitter *submitter = map_get(&schedd->submitters, name);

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
    vec_foreach (request, &submitter->requests.by_first_job) {
        if (request->rejection != NULL)
            negotiate_send_rejection(schedd->connection, request->job, request->rejection);
        free(request->rejection);
        request->rejection = NULL;
    }
    submitter->requests.has_rejections = false;
    negotiate_end_replies(schedd->connection);
}

/* False if the schedd must first read more. */
static bool reply_while_there_is_room(struct schedd *schedd, bool with_matches)
{
    map_foreach (entry, &schedd->submitters) {
        struct schedd_submitter *submitter = entry->value;

        while (with_matches ? submitter->matches.count > 0 : submitter->requests.has_rejections) {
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
    schedd->is_collecting =
        schedd->is_collecting &&
        !pending_claims_send(schedd->context->pending, schedd->queue, collect_match, schedd);
    schedd->is_delivering = schedd->is_collecting || !reply_while_there_is_room(schedd, true) ||
                            !reply_while_there_is_room(schedd, false);
    if (schedd->is_delivering)
        negotiate_await_room(schedd->connection);
}

static void begin_delivery(struct schedd *schedd)
{
    schedd->is_collecting = true;
    schedd->has_replies = false;
    schedd->delivered_at = schedd->prolonged_at = clock_steady();
    send_replies(schedd);
}

static void end_fetch(struct schedd *schedd)
{
    map_foreach (entry, &schedd->submitters)
        adopt_list(entry->value);
    pending_claims_recount(schedd->context->pending, schedd->queue);
    if (schedd->has_failed)
        log_info("the schedd %s answers again", schedd->name);
    schedd->is_fetching = schedd->has_failed = false;
    schedd->edition = schedd->asked_edition;
    schedd->fetched_at = clock_steady();
    manager_trigger(schedd->context->htcondor->manager);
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

/* The next step of a fetch or a delivery. Matches go first, so that no list has their jobs. */
static void proceed(struct schedd *schedd)
{
    /* A schedd obeys any negotiator, so this alone keeps two from matching. */
    if (!server_leads(schedd->context->htcondor->server))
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
    schedd->is_fetching = schedd->has_replies = schedd->is_collecting = schedd->is_delivering =
        false;
    schedd_want_fetch(schedd);
    pending_claims_release(schedd->context->pending, schedd->queue);
}

static void on_opened(void *schedd)
{
    proceed(schedd);
}

static void on_room(void *context)
{
    struct schedd *schedd = context;

    if (!server_leads(schedd->context->htcondor->server))
        return;
    if (clock_steady() >= schedd->prolonged_at + DELIVERY_GAP_S) {
        pending_claims_prolong(schedd->context->pending, schedd->queue);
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
        negotiate_connect(schedd->context->htcondor, schedd->name, schedd->address,
                          ad_text(schedd->secrets, ATTR_CAPABILITY), &handlers, schedd, &err);
    if (schedd->connection == NULL)
        on_closed(schedd, err.text);
}

/* Following the Submitter ads. */

static void submitter_destroy(void *value)
{
    struct schedd_submitter *submitter = value;

    resource_request_list_drop(&submitter->requests);
    drop_matches(submitter);
    advec_free(&submitter->listed);
    ad_release(submitter->ad);
    free(submitter);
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
        pending_claims_withdraw(schedd->context->pending, schedd->queue, name);
        resource_request_list_drop(&submitter->requests);
    }
}

void schedd_note_submitter(struct schedd *schedd, const struct ad *ad, const struct ad *secrets)
{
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
        schedd_want_fetch(schedd);
    else
        resource_request_list_drop(&submitter->requests);
}

void schedd_note_departure(struct schedd *schedd, const char *submitter_name)
{
    struct schedd_submitter *submitter = map_get(&schedd->submitters, submitter_name);

    if (submitter != NULL) {
        submitter->has_left = true;
        resource_request_list_drop(&submitter->requests);
    }
}

/* In a cycle. */

static void add_requests_of(const struct schedd *schedd, const struct schedd_submitter *submitter)
{
    vec_foreach (listed, &submitter->requests.by_first_job) {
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
            manager_add_request(schedd->context->htcondor->manager, &request);
    }
}

void schedd_add_requests(const struct schedd *schedd, double now)
{
    /* Jobs that were listed without an attribute that a slot now reads would match wrongly. */
    if (schedd->edition != schedd->context->edition ||
        (schedd->connection != NULL && negotiate_silence_s(schedd->connection, now) > STALLED_S))
        return;
    map_foreach (entry, &schedd->submitters)
        add_requests_of(schedd, entry->value);
}

static double widest_cores(const struct schedd_submitter *submitter, const struct match *match)
{
    if (submitter->requests.by_first_job.count == 1 && !submitter->has_new_jobs)
        return match->cores;
    if (match->weight != match->cores)
        return INFINITY;
    return submitter->has_new_jobs ? CORES_MAX
                                   : fmax(submitter->requests.widest_cores, match->cores);
}

bool schedd_take_offer(struct schedd *schedd, struct offer *offer)
{
    const struct match *match = offer_match(offer);
    struct schedd_submitter *submitter = map_get(&schedd->submitters, match->submitter);
    struct resource_request *request =
        submitter != NULL ? resource_request_like(&submitter->requests, offer_job(offer)) : NULL;

    if (request == NULL || request->count <= 0 ||
        !pending_claims_add(schedd->context->pending, offer, widest_cores(submitter, match)))
        return false;
    request->count--;
    return true;
}

void schedd_queue_rejection(struct schedd *schedd, const char *submitter_name,
                            const struct outcome *outcome)
{
    struct schedd_submitter *submitter = map_get(&schedd->submitters, submitter_name);
    struct resource_request *request =
        submitter != NULL ? resource_request_at(&submitter->requests, outcome->first) : NULL;
    struct buf text = { 0 };

    if (request == NULL || request->has_reason)
        return;
    reason_print(&text, outcome->reason);
    request->rejection = buf_take(&text);
    request->has_reason = submitter->requests.has_rejections = schedd->has_replies = true;
}

/* Hearing of pending claims. */

void schedd_recount(struct schedd *schedd, struct matched_request matched, int64_t change)
{
    struct schedd_submitter *submitter = map_get(&schedd->submitters, matched.submitter);
    struct resource_request *request =
        submitter != NULL ? resource_request_like(&submitter->requests, matched.job) : NULL;

    if (request != NULL)
        request->count += change;
    if (change <= 0)
        schedd_want_fetch(schedd);
}

void schedd_note_passed_fence(struct schedd *schedd, struct matched_request matched,
                              const char *slot_name)
{
    schedd->passed_fence_at = clock_steady();
    if (schedd->passed_fence_at < schedd->warned_at + FENCE_WARNING_S)
        return;
    schedd->warned_at = schedd->passed_fence_at;
    log_warning("the schedd %s does not obey the fence in its matches: it started more jobs of %s "
                "on %s than it was given. They are counted, but it may pass quotas and shares",
                schedd->name, matched.submitter, slot_name);
}

/* The clock. */

static bool is_fetch_due(const struct schedd *schedd, double now)
{
    const struct config *config = server_config(schedd->context->htcondor->server);
    double rested_s = now - schedd->fetched_at;

    /* What it listed is of no use, so its jobs should not wait out the interval. */
    if (schedd->edition != schedd->context->edition && schedd->edition != 0 && !schedd->has_failed)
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
            !schedd->context->htcondor->is_serving)
            submitter_destroy(map_remove(&schedd->submitters, entry->key));
    }
}

bool schedd_tick(struct schedd *schedd, double now)
{
    if (schedd->is_fetching || schedd->is_delivering)
        return true;
    drop_departed_submitters(schedd);
    if (map_count(&schedd->submitters) == 0)
        return false;
    if (!server_leads(schedd->context->htcondor->server))
        return true;
    if (is_fetch_due(schedd, now) && next_to_list(schedd) != NULL) {
        schedd->wants_fetch = false;
        schedd->is_fetching = true;
        schedd->asked_edition = schedd->context->edition;
        proceed(schedd);
    } else if (schedd->has_replies && now >= schedd->delivered_at + DELIVERY_GAP_S) {
        proceed(schedd);
    }
    return true;
}

void schedd_stand_by(struct schedd *schedd)
{
    negotiate_disconnect(schedd->connection);
    schedd->connection = NULL;
    schedd->fetched_at = -HUGE_VAL;
    start_afresh(schedd);
}

/* For `why`. */

bool schedd_find_request(const struct schedd *schedd, const struct ad *job, struct job_id *first)
{
    const struct resource_request *request = NULL;
    bool is_parallel = ad_int(job, ATTR_JOB_UNIVERSE, 0) == UNIVERSE_PARALLEL;
    struct buf submitter = { 0 };

    if (job_submitter(&submitter, job, "")) {
        /* The schedd's ACCOUNTING_DOMAIN is not in the job. */
        submitter.data[strcspn(submitter.data, "@") + 1] = '\0';
        map_foreach (entry, &schedd->submitters) {
            const struct schedd_submitter *known = entry->value;

            if (request == NULL &&
                text_starts(entry->key, is_parallel ? DEDICATED_SCHEDULER_PREFIX : submitter.data))
                request = resource_request_like(&known->requests, job);
        }
    }
    buf_free(&submitter);
    if (request == NULL || request->count <= 0)
        return false;
    *first = request->first;
    return true;
}

bool schedd_has_lately_passed_fence(const struct schedd *schedd)
{
    return clock_steady() < schedd->passed_fence_at + FENCE_WARNING_S;
}

struct schedd *schedd_create(const struct schedd_context *context, const char *name, uint32_t queue)
{
    struct schedd schedd = {
        .context = context,
        .name = name,
        .queue = queue,
        .address = xstrdup(""),
        .fetched_at = -HUGE_VAL,
        .passed_fence_at = -HUGE_VAL,
        .warned_at = -HUGE_VAL,
    };

    return xmemdup(&schedd, sizeof(schedd));
}

void schedd_destroy(struct schedd *schedd)
{
    negotiate_disconnect(schedd->connection);
    map_free(&schedd->submitters, submitter_destroy);
    ad_release(schedd->secrets);
    free(schedd->address);
    free(schedd);
}

uint32_t schedd_queue(const struct schedd *schedd)
{
    return schedd->queue;
}

const char *schedd_address(const struct schedd *schedd)
{
    return schedd->address;
}
