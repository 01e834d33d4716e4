#include "allotd/htcondor/shadow/pool_reading.h"

#include "allotd/htcondor/common/host_lookup.h"
#include "allotd/htcondor/mirror/pool_query.h"
#include "base/clock.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

/* Jobs of the scheduler, grid and local universes need no slot. */
#define IDLE_JOBS "JobStatus == 1 && JobUniverse != 7 && JobUniverse != 9 && JobUniverse != 12"

struct awaited_answer {
    struct pool_reading *reading;
    struct daemon_answer *answer;
};

struct pool_reading {
    struct htcondor *htcondor;
    pool_reading_done *done; /* NULL once it is abandoned */
    void *context;
    struct lookup *lookup;
    struct sinful collector;
    struct ad_mirror *mirror;
    struct rpc_set *queries;
    struct pool_state state;
    double started_at;
};

/* With those of the mirror, all that shadow mode ever sends. */
static const struct pool_query for_schedds = { QUERY_SCHEDD_ADS, .type = ADTYPE_SCHEDD };
static const struct pool_query for_negotiators = { QUERY_NEGOTIATOR_ADS,
                                                   .type = ADTYPE_NEGOTIATOR };
static const struct pool_query for_jobs = { QUERY_JOB_ADS, ADTYPE_JOB, .requirements = IDLE_JOBS };
static const struct pool_query for_priorities = { .command = GET_PRIORITY };

static void on_ad(void *context, const struct ad *ad)
{
    vec_push(&((struct awaited_answer *)context)->answer->ads, ad_keep(ad));
}

static void advance(struct pool_reading *reading);

static void on_answered(void *context, const char *failure)
{
    struct awaited_answer awaited = *(struct awaited_answer *)context;

    free(context);
    if (failure != NULL) {
        awaited.answer->failure = xstrdup(failure);
        advec_free(&awaited.answer->ads);
    }
    if (awaited.reading->done != NULL)
        advance(awaited.reading);
}

static void ask(struct pool_reading *reading, const struct sinful *to,
                const struct pool_query *kind, struct daemon_answer *answer)
{
    static const struct pool_query_handlers handlers = { on_ad, on_answered };
    struct awaited_answer awaited = { reading, answer };

    pool_query_start(reading->htcondor, reading->queries, to, kind, &handlers,
                     xmemdup(&awaited, sizeof(awaited)));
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

static void conclude(void *context, const char *failure)
{
    struct pool_reading ended = *(struct pool_reading *)context;

    free(context);
    rpc_set_destroy(ended.queries, NULL);
    ended.state.failure = failure != NULL ? xstrdup(failure) : NULL;
    ended.state.seconds = clock_steady() - ended.started_at;
    ended.done(ended.context, &ended.state);
}

/* Slots are read last, so that they are fresh when the cycle runs. */
static void advance(struct pool_reading *reading)
{
    if (rpc_set_count(reading->queries) > 0)
        return;
    if (reading->state.schedds.failure != NULL) {
        conclude(reading, reading->state.schedds.failure);
        return;
    }
    if (reading->state.queues == NULL)
        ask_daemons(reading);
    if (rpc_set_count(reading->queries) == 0)
        ad_mirror_refresh(reading->mirror, &reading->collector, conclude, reading);
}

static void on_found(void *context, const struct sinful *numeric, const char *failure)
{
    struct pool_reading *reading = context;

    reading->lookup = NULL;
    if (numeric == NULL) {
        conclude(reading, failure);
        return;
    }
    reading->collector = *numeric;
    ask(reading, numeric, &for_schedds, &reading->state.schedds);
    ask(reading, numeric, &for_negotiators, &reading->state.negotiators);
}

struct pool_reading *pool_reading_begin(struct htcondor *htcondor, const char *collector,
                                        struct ad_mirror *mirror, pool_reading_done *done,
                                        void *context)
{
    struct pool_reading *reading = xmalloc(sizeof(*reading));

    *reading = (struct pool_reading){ htcondor, done, context, .mirror = mirror,
                                      .started_at = clock_steady() };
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
    free(state->failure);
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
