#include "sim/simulation.h"

#include "accountant/ledger.h"
#include "negotiator/cycle.h"
#include "report/units.h"
#include "sim/sim_nodes.h"
#include "sim/workload.h"

enum {
    USUAL_START = 1767225600, /* 2026-01-01, for a pool that has no time of its own */
    USUAL_DURATION_S = 7 * DAY_S,
    LONGEST_DURATION_S = 3650 * DAY_S,
};

struct sim {
    const struct sim_observer *observer;
    struct sim_result *result;
    struct config *config;
    struct ad_store *store;
    struct policy *policy;
    struct cycle_memory *memory;
    struct ledger *ledger;
    struct node_plans plans;
    struct sim_queue *queue;
    struct job_streams *streams;
    struct trace *trace;
    struct fleet *fleet;
    int64_t start;
    struct rng seeds;
};

static int set_times(struct sim *sim, struct allot_err *err)
{
    struct knob_reader knobs = { sim->config, "SIM", .err = err };
    struct sim_result *result = sim->result;
    int64_t traced_s = trace_length(sim->trace);

    result->interval_s = config_int(sim->config, "NEGOTIATOR_INTERVAL");
    result->warmup_s = reader_time(&knobs, "WARMUP");
    result->duration_s = reader_time(&knobs, "DURATION");
    if (result->duration_s == UNSET_TIME)
        result->duration_s = traced_s > 0 ? traced_s + 2 * result->interval_s : USUAL_DURATION_S;
    if (result->duration_s > LONGEST_DURATION_S)
        reader_fail(&knobs, "DURATION", "is needed for a trace of more than ten years");
    if (result->duration_s < result->warmup_s + result->interval_s)
        reader_fail(&knobs, "DURATION", "leaves no cycle after SIM_WARMUP");
    sim->start = sim->plans.dumped_at > 0 ? sim->plans.dumped_at : USUAL_START;
    return knobs.failed ? -1 : 0;
}

static int load_work(struct sim *sim, const struct scenario *scenario, struct allot_err *err)
{
    struct workload_setup setup = { scenario,        sim->config,  sim->store,
                                    &sim->plans, sim->queue, .result = sim->result };

    if (!config_is_set(sim->config, "SIM_TRACE") && !config_is_set(sim->config, "SIM_WORKLOADS"))
        return err_set(err, "%s: there are no jobs; set SIM_WORKLOADS or SIM_TRACE",
                       scenario->path);
    /* A simulated job has too few attributes to be judged as a real one is. */
    config_read_text(sim->config, "SUBMIT_REQUIREMENT_NAMES =", "the simulator", NULL);
    setup.admission = admission_create(sim->config, sim->store, err);
    if (setup.admission != NULL)
        sim->trace = trace_load(&setup, err);
    if (sim->trace != NULL)
        sim->streams = job_streams_load(&setup, err);
    admission_destroy(setup.admission);
    return sim->streams != NULL ? 0 : -1;
}

static int prepare(struct sim *sim, const struct scenario *scenario, struct allot_err *err)
{
    const char *title;

    sim->config = scenario_config(scenario, err);
    sim->policy = sim->config != NULL ? policy_create(sim->config, sim->store, err) : NULL;
    if (sim->policy == NULL)
        return -1;
    vec_foreach (warning, policy_warnings(sim->policy))
        result_note(sim->result, "%s", *warning);
    title = config_string(sim->config, "SIM_TITLE");
    sim->result->title = xstrdup(title != NULL ? title : basename(scenario->path));
    sim->seeds.state = (uint64_t)config_int(sim->config, "SIM_SEED");
    sim->queue = sim_queue_create(rng_next(&sim->seeds));
    sim->memory = cycle_memory_create(sim->policy);
    sim->ledger = ledger_create(config_real(sim->config, "PRIORITY_HALFLIFE"));
    if (node_plans_load(&sim->plans, scenario, sim->config, sim->store, err) < 0 ||
        load_work(sim, scenario, err) < 0 || set_times(sim, err) < 0)
        return -1;
    sim->fleet = fleet_create(&sim->plans, sim->queue, sim->result, sim->start, err);
    return sim->fleet != NULL ? 0 : -1;
}

static void clean_up(struct sim *sim)
{
    cycle_memory_destroy(sim->memory);
    fleet_destroy(sim->fleet);
    job_streams_destroy(sim->streams);
    trace_destroy(sim->trace);
    sim_queue_destroy(sim->queue);
    node_plans_free(&sim->plans);
    ledger_destroy(sim->ledger);
    policy_destroy(sim->policy);
    config_destroy(sim->config);
    ad_store_destroy(sim->store);
}

/* The jobs are all taken first, since an offer may evict others back to the front of their line. */
static void carry_out(struct sim *sim, const struct decision *decision, int64_t elapsed_s)
{
    struct sim_job *jobs = xcalloc(decision->matches.count, sizeof(*jobs));

    for (size_t i = 0; i < decision->matches.count; i++)
        jobs[i] = sim_queue_take(sim->queue, decision->matches.items[i].request);
    for (size_t i = 0; i < decision->matches.count; i++) {
        struct match match = decision->matches.items[i];

        match.job = jobs[i].id;
        if (!fleet_offer(sim->fleet, &match, jobs[i]))
            sim_queue_return(sim->queue, jobs[i]);
        else if (sim->observer->matched != NULL)
            sim->observer->matched(sim->observer->context, elapsed_s, &match);
    }
    vec_foreach (order, &decision->drains)
        fleet_drain(sim->fleet, order);
    free(jobs);
}

static struct decision *negotiate(struct sim *sim, int64_t now)
{
    const requestvec *requests = sim_queue_requests(sim->queue);
    struct accounts *accounts;
    struct decision *decision;

    ledger_advance(sim->ledger, now);
    accounts = ledger_accounts(sim->ledger);
    decision = cycle_run(sim->memory, &(struct cycle_input){ .snapshot = fleet_snapshot(sim->fleet),
                                                             .requests = requests->items,
                                                             .request_count = requests->count,
                                                             .accounts = accounts,
                                                             .now = now,
                                                             .seed = rng_next(&sim->seeds),
                                                             .count_unused = true });
    ledger_record(sim->ledger, decision);
    accounts_destroy(accounts);
    return decision;
}

static void run_cycle(struct sim *sim, int64_t elapsed_s)
{
    struct decision *decision;

    fleet_advance(sim->fleet, sim->start + elapsed_s);
    result_begin_cycle(sim->result, elapsed_s);
    job_streams_advance(sim->streams, elapsed_s);
    trace_advance(sim->trace, elapsed_s);
    decision = negotiate(sim, sim->start + elapsed_s);
    carry_out(sim, decision, elapsed_s);
    result_end_cycle(sim->result, elapsed_s, decision, fleet_cores(sim->fleet));
    decision_destroy(decision);
}

struct sim_result *sim_run(const struct scenario *scenario, const struct sim_observer *observer,
                           struct allot_err *err)
{
    struct sim_result *result = xcalloc(1, sizeof(*result));
    struct sim sim = { .observer = observer, .result = result, .store = ad_store_create() };

    if (prepare(&sim, scenario, err) < 0) {
        clean_up(&sim);
        result_destroy(result);
        return NULL;
    }
    for (int64_t elapsed_s = 0; elapsed_s < result->duration_s; elapsed_s += result->interval_s) {
        run_cycle(&sim, elapsed_s);
        if (observer->progressed != NULL)
            observer->progressed(observer->context, (double)elapsed_s / (double)result->duration_s);
    }
    sim_queue_count_idle(sim.queue, result);
    clean_up(&sim);
    return result;
}
