#include "allotd/htcondor/shadow/pool_reading.h"

#include "allotd/htcondor/common/host_lookup.h"
#include "allotd/htcondor/common/rpc.h"
#include "base/clock.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

/* Jobs of the scheduler, grid and local universes need no slot. */
#define IDLE_JOBS "JobStatus == 1 && JobUniverse != 7 && JobUniverse != 9 && JobUniverse != 12"

struct running_query {
    struct pool_reading *reading;
    const struct pool_query *kind;
    struct daemon_answer *answer;
};

struct pool_query {
    int command;
    const char *type; /* of the ads that it asks for; NULL if it has no payload */
    const char *requirements;
    /* Returns 1 at the end of the answer, 0 if more will come, or -1. */
    int (*hear)(struct wire *wire, struct ad_store *store, advec *ads, struct allot_err *err);
};

/* Slots are read last, so that they are fresh when the cycle runs. */
enum reading_stage {
    FINDING_DAEMONS,
    READING_QUEUES,
    READING_SLOTS,
};

struct pool_reading {
    struct htcondor *htcondor;
    pool_reading_done *done; /* NULL once it is abandoned */
    void *context;
    struct lookup *lookup;
    struct sinful collector;
    enum reading_stage stage;
    struct rpc_set *queries;
    struct pool_state state;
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
static const struct pool_query for_slots = { QUERY_STARTD_ADS, ADTYPE_SLOT, "true",
                                             hear_collector };
static const struct pool_query for_schedds = { QUERY_SCHEDD_ADS, ADTYPE_SCHEDD, "true",
                                               hear_collector };
static const struct pool_query for_negotiators = { QUERY_NEGOTIATOR_ADS, ADTYPE_NEGOTIATOR, "true",
                                                   hear_collector };
static const struct pool_query for_jobs = { QUERY_JOB_ADS, ADTYPE_JOB, IDLE_JOBS, hear_schedd };
static const struct pool_query for_priorities = { GET_PRIORITY, NULL, NULL, hear_negotiator };

static void send_query(void *context, struct wire *wire)
{
    const struct running_query *running = context;
    const struct pool_query *kind = running->kind;
    struct ad_builder *query;

    if (kind->hear == hear_collector)
        wire_receive_in_parts(wire);
    if (kind->type == NULL)
        return;
    query = ad_begin(running->reading->htcondor->store);
    ad_set_string(query, ATTR_MY_TYPE, ADTYPE_QUERY);
    ad_set_string(query, ATTR_TARGET_TYPE, kind->type);
    ad_set_text(query, ATTR_REQUIREMENTS, span_of(kind->requirements), SYNTAX_OLD, NULL);
    ad_set_bool(query, ATTR_SEND_SERVER_TIME, false);
    wire_send_ad(wire, query);
}

static int hear_answer(void *context, struct wire *wire, struct allot_err *err)
{
    const struct running_query *query = context;

    return query->kind->hear(wire, query->reading->htcondor->store, &query->answer->ads, err);
}

static void advance(struct pool_reading *reading);

static void on_answered(void *context, const char *failure)
{
    struct running_query query = *(struct running_query *)context;

    free(context);
    if (failure != NULL) {
        query.answer->failure = xstrdup(failure);
        advec_free(&query.answer->ads);
    }
    if (query.reading->done != NULL)
        advance(query.reading);
}

static void ask(struct pool_reading *reading, const struct sinful *to,
                const struct pool_query *kind, struct daemon_answer *answer)
{
    static const struct rpc_handlers handlers = { send_query, hear_answer, on_answered };
    struct running_query query = { reading, kind, answer };

    rpc_start(reading->queries, to, (struct outgoing_command){ kind->command, .only_reads = true },
              &handlers, xmemdup(&query, sizeof(query)));
}

static void ask_daemon(struct pool_reading *reading, const struct ad *daemon,
                       const struct pool_query *kind, struct daemon_answer *answer)
{
    struct allot_err err;
    struct sinful to;

    answer->name = xstrdup(ad_text(daemon, ATTR_NAME));
    if (sinful_parse(ad_text(daemon, ATTR_MY_ADDRESS), &to, &err) < 0)
        answer->failure = xstrdup(err.text);
    else
        ask(reading, &to, kind, answer);
}

static void ask_daemons(struct pool_reading *reading)
{
    struct pool_state *state = &reading->state;

    state->queue_count = state->schedds.ads.count;
    state->queues = xcalloc(state->queue_count + 1, sizeof(*state->queues));
    for (size_t i = 0; i < state->queue_count; i++)
        ask_daemon(reading, state->schedds.ads.items[i], &for_jobs, &state->queues[i]);
    if (state->negotiators.ads.count > 0)
        ask_daemon(reading, state->negotiators.ads.items[0], &for_priorities, &state->priorities);
}

static void conclude(struct pool_reading *reading)
{
    struct pool_reading ended = *reading;

    rpc_set_destroy(reading->queries, NULL);
    free(reading);
    ended.state.seconds = clock_steady() - ended.started_at;
    ended.done(ended.context, &ended.state);
}

static void advance(struct pool_reading *reading)
{
    struct pool_state *state = &reading->state;

    if (rpc_set_count(reading->queries) == 0 && reading->stage == FINDING_DAEMONS) {
        reading->stage = state->schedds.failure == NULL ? READING_QUEUES : READING_SLOTS;
        if (state->schedds.failure == NULL)
            ask_daemons(reading);
        else
            state->slots.failure = xstrdup(state->schedds.failure);
    }
    if (rpc_set_count(reading->queries) == 0 && reading->stage == READING_QUEUES) {
        reading->stage = READING_SLOTS;
        ask(reading, &reading->collector, &for_slots, &state->slots);
    }
    if (rpc_set_count(reading->queries) == 0)
        conclude(reading);
}

static void on_found(void *context, const struct sinful *numeric, const char *failure)
{
    struct pool_reading *reading = context;

    reading->lookup = NULL;
    if (numeric == NULL) {
        reading->state.slots.failure = xstrdup(failure);
        conclude(reading);
        return;
    }
    reading->collector = *numeric;
    ask(reading, numeric, &for_schedds, &reading->state.schedds);
    ask(reading, numeric, &for_negotiators, &reading->state.negotiators);
}

struct pool_reading *pool_reading_begin(struct htcondor *htcondor, const char *collector,
                                        pool_reading_done *done, void *context)
{
    struct pool_reading *reading = xmalloc(sizeof(*reading));

    *reading = (struct pool_reading){ htcondor, done, context, .started_at = clock_steady() };
    reading->queries = rpc_set_create(&htcondor->options);
    reading->lookup = lookup_begin(htcondor, collector, on_found, reading);
    return reading;
}

static void answer_free(struct daemon_answer *answer)
{
    free(answer->name);
    advec_free(&answer->ads);
    free(answer->failure);
}

void pool_state_free(struct pool_state *state)
{
    answer_free(&state->slots);
    answer_free(&state->schedds);
    answer_free(&state->negotiators);
    answer_free(&state->priorities);
    for (size_t i = 0; i < state->queue_count; i++)
        answer_free(&state->queues[i]);
    free(state->queues);
    *state = (struct pool_state){ 0 };
}

void pool_reading_abandon(struct pool_reading *reading)
{
    if (reading == NULL)
        return;
    lookup_abandon(reading->lookup);
    reading->done = NULL;
    rpc_set_destroy(reading->queries, "abandoned");
    pool_state_free(&reading->state);
    free(reading);
}
