#include "sim/simulation.h"

#include <math.h>

#include "report/units.h"
#include "sim/sim_sources.h"
#include "sim/workload.h"

enum {
    USUAL_START = 1767225600, /* 2026-01-01, for a pool that has no time of its own */
    USUAL_DURATION_S = 7 * DAY_S,
    LONGEST_DURATION_S = 3650 * DAY_S,
    /* A policy may admit a job only on some day of the week. */
    TRACE_PATIENCE_S = 7 * DAY_S,
    /* Nothing takes time here, so a job that is evicted as it starts would stop the clock. */
    CYCLES_AT_ONCE_MAX = 16,
};

/* The choices of SIM_DAEMONS. */
enum sim_daemons {
    DAEMONS_ALLOT,
    DAEMONS_HTCONDOR,
};

struct simulation {
    const struct sim_observer *observer;
    struct sim_result *result;
    struct config *config;
    struct ad_store *store;
    struct rng seeds;
    struct virtual_clock clock;
    struct collector *collector;
    struct manager *manager;
    struct node_plans plans;
    struct sim_nodes *nodes;
    struct sim_queue *queue;
    struct job_streams *streams;
    struct trace *trace;
    struct builtin_source *builtin; /* one of these two */
    struct sim_schedd *schedd;

    double expected_s; /* the duration, or a guess at it */
    double ends_at;
    bool ends_with_trace;
    bool has_only_trace;
    size_t traced_jobs_left;
    double last_arrival; /* of the trace's jobs, and of nodes */
    double patience_s;
    struct pool_cores when_empty;
    unsigned cycles_at_once;
};

static struct moment present(const struct simulation *sim)
{
    return (struct moment){ sim->clock.now, virtual_clock_epoch(&sim->clock) };
}

static void on_placed(void *context, const struct match *match)
{
    const struct simulation *sim = context;

    if (sim->observer->matched != NULL)
        sim->observer->matched(sim->observer->context, (int64_t)sim->clock.now, match);
}

/* A trace ends with its last job, or when none of those that are left has ended for long. */
static void plan_end_of_trace(struct simulation *sim)
{
    double patience_ends = fmax(sim->clock.now, sim->last_arrival) + sim->patience_s;

    sim->ends_at = sim->traced_jobs_left > 0 ? patience_ends : sim->clock.now;
}

static void on_completed(void *context, const struct match *match, const struct sim_job *job)
{
    struct simulation *sim = context;

    if (sim->builtin != NULL)
        manager_note_run(sim->manager, match, job->template->ad, job->run_s);
    if (sim->ends_with_trace && job->template->is_traced) {
        sim->traced_jobs_left--;
        plan_end_of_trace(sim);
    }
}

static void order_drains(void *context, const struct decision *decision)
{
    vec_foreach (order, &decision->drains)
        sim_nodes_drain(((struct simulation *)context)->nodes, order);
}

static int start_manager(struct simulation *sim, struct allot_err *err)
{
    struct manager_config *config = manager_config_read(sim->config, sim->store, err);

    if (config == NULL)
        return -1;
    vec_foreach (warning, policy_warnings(config->policy))
        result_note(sim->result, "%s", *warning);
    sim->result->interval_s = (int64_t)config->interval_s;
    sim->result->min_interval_s = (int64_t)fmax(config->min_interval_s, config->cycle_delay_s);
    sim->collector =
        collector_create(sim->store, &(struct collector_settings){ .lifetime_s = LONGEST_DURATION_S,
                                                                   .ads_max = SIZE_MAX });
    sim->manager = manager_create(
        &(struct manager_setup){ .collector = sim->collector, .seed = rng_next(&sim->seeds) },
        config, present(sim));
    collector_listen(sim->collector, manager_note_ad, sim->manager);
    manager_listen(sim->manager, order_drains, sim);
    manager_count_unused(sim->manager);
    return 0;
}

static int start_daemons(struct simulation *sim, struct allot_err *err)
{
    bool is_htcondor = config_choice(sim->config, KNOB_SIM_DAEMONS) == DAEMONS_HTCONDOR;
    struct sim_nodes_setup setup = {
        .plans = &sim->plans,
        .clock = &sim->clock,
        .store = sim->store,
        .collector = sim->collector,
        .queue = sim->queue,
        .result = sim->result,
        .are_startds = is_htcondor,
        .update_delay_s = is_htcondor ? config_real(sim->config, KNOB_SIM_UPDATE_DELAY) : 0,
        .job_overhead_s = is_htcondor ? config_real(sim->config, KNOB_SIM_JOB_OVERHEAD) : 0,
        .placed = on_placed,
        .completed = on_completed,
        .context = sim,
    };
    struct source_setup source;

    sim->result->has_htcondor_daemons = is_htcondor;
    sim->nodes = sim_nodes_create(&setup, err);
    if (sim->nodes == NULL)
        return -1;
    source =
        (struct source_setup){ &sim->clock, sim->collector, sim->manager, sim->queue, sim->nodes };
    if (is_htcondor)
        sim->schedd = sim_schedd_create(&source, sim->config);
    else
        sim->builtin = builtin_source_create(&source);
    return 0;
}

static int load_work(struct simulation *sim, const struct scenario *scenario, struct allot_err *err)
{
    struct workload_setup setup = {
        .scenario = scenario,
        .config = sim->config,
        .store = sim->store,
        .plans = &sim->plans,
        .queue = sim->queue,
        .result = sim->result,
        .clock = &sim->clock,
        .seed = rng_next(&sim->seeds),
    };

    sim->has_only_trace = !config_is_set(sim->config, KNOB_SIM_WORKLOADS);
    if (sim->has_only_trace && !config_is_set(sim->config, KNOB_SIM_TRACE))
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

static int set_times(struct simulation *sim, struct allot_err *err)
{
    struct knob_reader knobs = { sim->config, .err = err };
    struct sim_result *result = sim->result;
    int64_t duration_s = reader_time(&knobs, KNOB_SIM_DURATION);

    result->warmup_s = reader_time(&knobs, KNOB_SIM_WARMUP);
    sim->traced_jobs_left = trace_job_count(sim->trace);
    sim->ends_with_trace = duration_s == UNSET_TIME && sim->traced_jobs_left > 0;
    if (sim->ends_with_trace) {
        sim->expected_s = trace_length(sim->trace);
        sim->last_arrival = fmax(trace_last_submit(sim->trace), (double)sim->plans.last_join);
        sim->patience_s = TRACE_PATIENCE_S + trace_longest_run(sim->trace);
        plan_end_of_trace(sim);
        if (sim->expected_s > LONGEST_DURATION_S)
            reader_fail(&knobs, KNOB_SIM_DURATION, "is needed for a trace of more than ten years");
        if (sim->expected_s <= (double)result->warmup_s)
            reader_fail(&knobs, KNOB_SIM_WARMUP, "is as long as the trace");
    } else {
        sim->ends_at = sim->expected_s =
            (double)(duration_s == UNSET_TIME ? USUAL_DURATION_S : duration_s);
        if (sim->ends_at < (double)(result->warmup_s + result->interval_s))
            reader_fail(&knobs, KNOB_SIM_DURATION, "must pass SIM_WARMUP by a NEGOTIATOR_INTERVAL");
    }
    result->timeline_step_s = (int64_t)ceil(sim->expected_s / TIMELINE_POINTS);
    return knobs.failed ? -1 : 0;
}

static int prepare(struct simulation *sim, const struct scenario *scenario, uint64_t repeat,
                   struct allot_err *err)
{
    const char *title;

    sim->config = scenario_config(scenario, err);
    if (sim->config == NULL ||
        node_plans_load(&sim->plans, scenario, sim->config, sim->store, err) < 0)
        return -1;
    title = config_string(sim->config, KNOB_SIM_TITLE);
    sim->result->title = xstrdup(title != NULL ? title : basename(scenario->path));
    sim->clock.start = sim->plans.dumped_at > 0 ? sim->plans.dumped_at : USUAL_START;
    sim->seeds.state = (uint64_t)config_int(sim->config, KNOB_SIM_SEED) + repeat;
    sim->queue = sim_queue_create(&sim->clock, sim->result, rng_next(&sim->seeds));
    if (start_manager(sim, err) < 0 || start_daemons(sim, err) < 0 ||
        load_work(sim, scenario, err) < 0)
        return -1;
    return set_times(sim, err);
}

static void clean_up(struct simulation *sim)
{
    sim_queue_destroy(sim->queue);
    manager_destroy(sim->manager);
    collector_destroy(sim->collector);
    builtin_source_destroy(sim->builtin);
    sim_schedd_destroy(sim->schedd);
    sim_nodes_destroy(sim->nodes);
    job_streams_destroy(sim->streams);
    trace_destroy(sim->trace);
    node_plans_free(&sim->plans);
    virtual_clock_free(&sim->clock);
    config_destroy(sim->config);
    ad_store_destroy(sim->store);
}

static double manager_next_due(const struct simulation *sim)
{
    return fmax(manager_due_at(sim->manager),
                sim->clock.now + (sim->cycles_at_once >= CYCLES_AT_ONCE_MAX));
}

static void run_manager(struct simulation *sim)
{
    sim->cycles_at_once++;
    manager_advance(sim->manager, present(sim));
    if (manager_begin_cycle(sim->manager, present(sim))) {
        manager_run_cycle(sim->manager);
        if (sim->builtin != NULL)
            sim_nodes_defer_ads(sim->nodes, sim->clock.now + (double)sim->result->min_interval_s);
        manager_end_cycle(sim->manager, present(sim));
    }
}

/*
 * While an empty pool waits for the last jobs of a trace, nothing is measured. If one starts, the
 * gap is made up then; and if none does, the figures end with the last that ran.
 */
static void pass_time(struct simulation *sim, double until)
{
    struct pool_cores cores = sim_nodes_cores(sim->nodes);
    const struct decision *decision = manager_last_decision(sim->manager);

    if (sim->result->elapsed_s < sim->clock.now && cores.allocated > 0)
        result_pass_time(sim->result, sim->clock.now, sim->when_empty, decision);
    if (sim->ends_with_trace && sim->has_only_trace && sim->clock.now >= sim->last_arrival &&
        cores.allocated <= 0)
        sim->when_empty = cores;
    else
        result_pass_time(sim->result, until, cores, decision);
    sim->clock.now = until;
    sim->cycles_at_once = 0;
    if (sim->observer->progressed != NULL)
        sim->observer->progressed(sim->observer->context, fmin(until / sim->expected_s, 1));
}

/* All that happens in one instant is known to the cycle of that instant. */
static void run(struct simulation *sim)
{
    while (sim->clock.now < sim->ends_at) {
        if (virtual_clock_fire(&sim->clock))
            continue;
        if (manager_next_due(sim) <= sim->clock.now)
            run_manager(sim);
        else
            pass_time(sim, fmin(fmin(virtual_clock_next(&sim->clock), manager_next_due(sim)),
                                sim->ends_at));
    }
    sim_queue_end_run(sim->queue);
    if (sim->ends_with_trace && sim->traced_jobs_left > 0)
        result_note(sim->result,
                    "jobs of the trace that never ran to their end: %zu; the run was ended when "
                    "none had for %.0f days",
                    sim->traced_jobs_left, sim->patience_s / DAY_S);
}

struct sim_result *sim_run(const struct scenario *scenario, uint64_t repeat,
                           const struct sim_observer *observer, struct allot_err *err)
{
    struct sim_result *result = xcalloc(1, sizeof(*result));
    struct simulation sim = { .observer = observer, .result = result, .store = ad_store_create() };

    result->runs = 1;
    if (prepare(&sim, scenario, repeat, err) == 0) {
        run(&sim);
    } else {
        result_destroy(result);
        result = NULL;
    }
    clean_up(&sim);
    return result;
}
