#include "allotd/htcondor/shadow/pool_reading.h"

#include <bsd/sys/queue.h>

#include "allotd/htcondor/common/host_lookup.h"
#include "base/clock.h"
#include "pool/attr_names.h"

/* Jobs of the scheduler, grid and local universes need no slot. */
#define IDLE_JOBS "JobStatus == 1 && JobUniverse != 7 && JobUniverse != 9 && JobUniverse != 12"

/* One command to one daemon. */
struct interview {
    LIST_ENTRY(interview) entry;
    struct survey *survey;
    const struct inquiry *inquiry;
    struct inventory *inventory;
    struct cedar_connection *connection;
    bool is_answered;
};

struct inquiry {
    int command;
    const char *type; /* of the ads that it asks for; NULL if it has no payload */
    const char *requirements;
    /* Returns 1 at the end of the answer, 0 if more will come, or -1. */
    int (*hear)(struct wire *wire, struct ad_store *store, advec *ads, struct allot_err *err);
};

/* Slots are read last, so that they are fresh when the cycle runs. */
enum stage {
    FINDING_DAEMONS,
    READING_QUEUES,
    READING_SLOTS,
};

struct survey {
    struct htcondor *htcondor;
    survey_done *done;
    void *context;
    struct lookup *lookup;
    struct sinful collector;
    enum stage stage;
    LIST_HEAD(, interview) open;
    struct findings findings;
    double started_at;
};

static const struct ad *get_ad(struct wire *wire, struct ad_store *store, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(store);
    int rc = wire_get_attributes(wire, builder, err);

    if (rc > 0)
        log_refusal("an ad of the shadowed pool has attributes that count as error: %s", err->text);
    if (rc >= 0)
        return ad_finish(builder);
    ad_abandon(builder);
    return NULL;
}

static int hear_collector(struct wire *wire, struct ad_store *store, advec *ads,
                          struct allot_err *err)
{
    while (wire_get_int(wire) != 0) {
        const struct ad *ad = get_ad(wire, store, err);

        if (wire_is_faulty(wire))
            break;
        if (ad != NULL)
            vec_push(ads, ad);
        else
            log_refusal("passing over an ad of the shadowed pool: %s", err->text);
        wire_checkpoint(wire);
    }
    if (!wire_is_faulty(wire))
        return 1;
    return wire_is_last_part(wire) ? err_set(err, "its answer is cut short") : 0;
}

/* Each job is a message. The last one is a summary, whose Owner is a number. */
static int hear_schedd(struct wire *wire, struct ad_store *store, advec *ads, struct allot_err *err)
{
    const struct ad *ad = get_ad(wire, store, err);
    int rc = 1;

    if (ad == NULL) {
        log_refusal("passing over a job of the shadowed pool: %s", err->text);
        return 0;
    }
    if (ad_int(ad, ATTR_OWNER, -1) != 0) {
        vec_push(ads, ad);
        return 0;
    }
    if (ad_int(ad, ATTR_ERROR_CODE, 0) != 0)
        rc = err_set(err, "%s", ad_text(ad, ATTR_ERROR_STRING));
    ad_release(ad);
    return rc;
}

static int hear_negotiator(struct wire *wire, struct ad_store *store, advec *ads,
                           struct allot_err *err)
{
    return wire_get_numbered(wire, store, ads, err) < 0 ? -1 : 1;
}

/* All that shadow mode ever sends. */
static const struct inquiry for_slots = { QUERY_STARTD_ADS, "Machine", "true", hear_collector };
static const struct inquiry for_schedds = { QUERY_SCHEDD_ADS, "Scheduler", "true", hear_collector };
static const struct inquiry for_negotiators = { QUERY_NEGOTIATOR_ADS, "Negotiator", "true",
                                                hear_collector };
static const struct inquiry for_jobs = { QUERY_JOB_ADS, "Job", IDLE_JOBS, hear_schedd };
static const struct inquiry for_priorities = { GET_PRIORITY, NULL, NULL, hear_negotiator };

static void on_opened(void *context, struct wire *wire)
{
    const struct interview *interview = context;
    const struct inquiry *inquiry = interview->inquiry;
    struct ad_builder *query;

    if (inquiry->hear == hear_collector)
        wire_receive_in_parts(wire);
    if (inquiry->type == NULL)
        return;
    query = ad_begin(interview->survey->htcondor->store);
    ad_set_string(query, ATTR_MY_TYPE, "Query");
    ad_set_string(query, ATTR_TARGET_TYPE, inquiry->type);
    ad_set_text(query, ATTR_REQUIREMENTS, span_of(inquiry->requirements), SYNTAX_OLD, NULL);
    ad_set_bool(query, ATTR_SEND_SERVER_TIME, false);
    wire_send_ad(wire, query);
}

static void on_heard(void *context, struct wire *wire)
{
    struct interview *interview = context;
    const struct htcondor *htcondor = interview->survey->htcondor;
    struct allot_err err;
    int rc = interview->inquiry->hear(wire, htcondor->store, &interview->inventory->ads, &err);

    interview->is_answered = rc > 0;
    cedar_set_deadline(interview->connection, htcondor->options.timeout_s);
    if (rc != 0)
        cedar_finish(interview->connection, rc < 0 ? err.text : NULL);
}

static void advance(struct survey *survey);

static void on_closed(void *context, const char *failure)
{
    struct interview *interview = context;
    struct survey *survey = interview->survey;

    if (!interview->is_answered) {
        interview->inventory->failure = xstrdup(failure != NULL ? failure : "it hung up");
        advec_free(&interview->inventory->ads);
    }
    LIST_REMOVE(interview, entry);
    free(interview);
    advance(survey);
}

static void ask(struct survey *survey, const struct sinful *to, const struct inquiry *inquiry,
                struct inventory *inventory)
{
    static const struct cedar_handlers handlers = {
        .opened = on_opened,
        .heard = on_heard,
        .closed = on_closed,
    };
    struct outgoing_command outgoing = { .command = inquiry->command, .only_reads = true };
    struct interview *interview = xmalloc(sizeof(*interview));

    *interview = (struct interview){ .survey = survey, .inquiry = inquiry, .inventory = inventory };
    interview->connection =
        cedar_dial(&survey->htcondor->options, to, outgoing, &handlers, interview);
    LIST_INSERT_HEAD(&survey->open, interview, entry);
}

static void ask_daemon(struct survey *survey, const struct ad *daemon,
                       const struct inquiry *inquiry, struct inventory *inventory)
{
    struct allot_err err;
    struct sinful to;

    inventory->name = xstrdup(ad_text(daemon, ATTR_NAME));
    if (sinful_parse(ad_text(daemon, ATTR_MY_ADDRESS), &to, &err) < 0)
        inventory->failure = xstrdup(err.text);
    else
        ask(survey, &to, inquiry, inventory);
}

static void ask_daemons(struct survey *survey)
{
    struct findings *findings = &survey->findings;

    findings->queue_count = findings->schedds.ads.count;
    findings->queues = xcalloc(findings->queue_count + 1, sizeof(*findings->queues));
    for (size_t i = 0; i < findings->queue_count; i++)
        ask_daemon(survey, findings->schedds.ads.items[i], &for_jobs, &findings->queues[i]);
    if (findings->negotiators.ads.count > 0)
        ask_daemon(survey, findings->negotiators.ads.items[0], &for_priorities,
                   &findings->priorities);
}

static void conclude(struct survey *survey)
{
    struct survey ended = *survey;

    free(survey);
    ended.findings.seconds = clock_steady() - ended.started_at;
    ended.done(ended.context, &ended.findings);
}

static void advance(struct survey *survey)
{
    struct findings *findings = &survey->findings;

    if (LIST_EMPTY(&survey->open) && survey->stage == FINDING_DAEMONS) {
        survey->stage = findings->schedds.failure == NULL ? READING_QUEUES : READING_SLOTS;
        if (findings->schedds.failure == NULL)
            ask_daemons(survey);
        else
            findings->slots.failure = xstrdup(findings->schedds.failure);
    }
    if (LIST_EMPTY(&survey->open) && survey->stage == READING_QUEUES) {
        survey->stage = READING_SLOTS;
        ask(survey, &survey->collector, &for_slots, &findings->slots);
    }
    if (LIST_EMPTY(&survey->open))
        conclude(survey);
}

static void on_found(void *context, const struct sinful *numeric, const char *failure)
{
    struct survey *survey = context;

    survey->lookup = NULL;
    if (numeric == NULL) {
        survey->findings.slots.failure = xstrdup(failure);
        conclude(survey);
        return;
    }
    survey->collector = *numeric;
    ask(survey, numeric, &for_schedds, &survey->findings.schedds);
    ask(survey, numeric, &for_negotiators, &survey->findings.negotiators);
}

struct survey *survey_begin(struct htcondor *htcondor, const char *collector, survey_done *done,
                            void *context)
{
    struct survey *survey = xmalloc(sizeof(*survey));

    *survey = (struct survey){ htcondor, done, context, .started_at = clock_steady() };
    survey->lookup = lookup_begin(htcondor, collector, on_found, survey);
    return survey;
}

static void inventory_free(struct inventory *inventory)
{
    free(inventory->name);
    advec_free(&inventory->ads);
    free(inventory->failure);
}

void findings_free(struct findings *findings)
{
    inventory_free(&findings->slots);
    inventory_free(&findings->schedds);
    inventory_free(&findings->negotiators);
    inventory_free(&findings->priorities);
    for (size_t i = 0; i < findings->queue_count; i++)
        inventory_free(&findings->queues[i]);
    free(findings->queues);
    *findings = (struct findings){ 0 };
}

void survey_abandon(struct survey *survey)
{
    struct interview *interview, *next;

    if (survey == NULL)
        return;
    lookup_abandon(survey->lookup);
    LIST_FOREACH_SAFE (interview, &survey->open, entry, next) {
        cedar_destroy(interview->connection);
        free(interview);
    }
    findings_free(&survey->findings);
    free(survey);
}
