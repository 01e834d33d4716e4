/* cycle.c - makes a pool in memory, then times cycles on it or writes it out. Prints JSON. */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "classad/builder.h"
#include "classad/eval.h"
#include "cli/match_files.h"
#include "cli/subcommands.h"
#include "report/escape.h"
#include "t/bench/pool.h"

enum {
    QUIET_CYCLES = 200,
    PAIRED_ADS = 400,
};

enum bench_option {
    OPT_KIND = 1,
    OPT_TWIST,
    OPT_SLOTS,
    OPT_JOBS,
    OPT_SUBMITTERS,
    OPT_GROUPS,
    OPT_THREADS,
    OPT_WRITE,
    OPT_PAIRS,
};

static const struct option_spec bench_options[] = {
    { OPT_KIND, "kind", "KIND", "site, grid or static.", false },
    { OPT_TWIST, "twist", "TWIST",
      "own-autoclusters, global-job-id, two-sided-ranks, preemption, merges or held-room.", false },
    { OPT_SLOTS, "slots", "N", "How many slots.", false },
    { OPT_JOBS, "jobs", "N", "How many idle jobs.", false },
    { OPT_SUBMITTERS, "submitters", "N", "How many submitters.", false },
    { OPT_GROUPS, "groups", "N", "How many groups.", false },
    { OPT_THREADS, "threads", "N", "NEGOTIATOR_NUM_THREADS.", false },
    { OPT_WRITE, "write", "DIR", "Write config, slots.ads and jobs.ads, and time nothing.", false },
    { OPT_PAIRS, "pairs", "DIR", "Time plain two-way matches of the first ads there.", false },
    { 0 },
};

struct bench {
    struct pool_plan plan;
    const char *folder;
    enum {
        TIME_CYCLES,
        TIME_PAIRS,
        WRITE_POOL
    } task;
    struct match_files pool;
};

void command_warn(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vwarnx(format, args);
    va_end(args);
}

static unsigned choose(const struct options *options, const char *const *names)
{
    for (unsigned i = 0; names[i] != NULL; i++) {
        if (strcmp(names[i], options->value) == 0)
            return i;
    }
    options_fail(options, "there is no %s", options->value);
}

static void read_options(int argc, char **argv, struct bench *bench)
{
    static const char *const kinds[] = { "site", "grid", "static", NULL };
    static const char *const twists[] = { "none",          "own-autoclusters",
                                          "global-job-id", "two-sided-ranks",
                                          "preemption",    "merges",
                                          "held-room",     NULL };
    struct options options = { argc, argv, "cycle [OPTION]...", .own = bench_options };
    struct pool_plan *plan = &bench->plan;
    size_t *const counts[] = {
        [OPT_SLOTS] = &plan->slots, &plan->jobs, &plan->submitters, &plan->groups, &plan->threads
    };

    for (int option; (option = options_next(&options)) != OPTION_END;) {
        if (option == OPT_KIND) {
            plan->kind = choose(&options, kinds);
        } else if (option == OPT_TWIST) {
            plan->twist = choose(&options, twists);
        } else if (option == OPT_WRITE || option == OPT_PAIRS) {
            bench->task = option == OPT_WRITE ? WRITE_POOL : TIME_PAIRS;
            bench->folder = options.value;
        } else if (option >= OPT_SLOTS && option <= OPT_THREADS) {
            *counts[option] = (size_t)options_int(&options, option < OPT_GROUPS, INT32_MAX);
        } else {
            options_fail(&options, "unexpected argument %s", options.value);
        }
    }
}

static int print_ad(void *file, const struct ad *ad, struct allot_err *err)
{
    struct buf text = { 0 };

    (void)err;
    ad_writer_add(&(struct ad_writer){ .form = FORM_LONG }, &text, ad, NULL);
    fputs(text.data, file);
    buf_free(&text);
    return 0;
}

static int write_ads(const struct bench *bench, const char *name, __typeof__(pool_slots) *make,
                     struct allot_err *err)
{
    char *path = path_join(bench->folder, name);
    FILE *file = fopen(path, "we");
    int rc = 0;

    if (file != NULL)
        make(&bench->plan, bench->pool.store, print_ad, file);
    if (file == NULL || (ferror(file) | fclose(file)) != 0)
        rc = err_sys(err, "cannot write %s", path);
    free(path);
    return rc;
}

static int write_pool(const struct bench *bench, const char *config, struct allot_err *err)
{
    char *path = path_join(bench->folder, "config");
    bool written = dir_make(bench->folder, 0755, err) == 0 &&
                   file_replace(path, span_of(config), 0644, err) == 0 &&
                   write_ads(bench, "slots.ads", pool_slots, err) == 0 &&
                   write_ads(bench, "jobs.ads", pool_jobs, err) == 0;

    free(path);
    return written ? 0 : -1;
}

static int keep_slot(void *context, const struct ad *ad, struct allot_err *err)
{
    struct match_files *pool = context;

    (void)err;
    slot_table_add(pool->slots, ad);
    pool->slot_count++;
    return 0;
}

static int keep_job(void *context, const struct ad *ad, struct allot_err *err)
{
    struct job_id id = { (int32_t)ad_int(ad, "ClusterId", 0), (int32_t)ad_int(ad, "ProcId", 0) };

    (void)err;
    vec_push(&((struct match_files *)context)->jobs, (struct idle_job){ id, ad_keep(ad) });
    return 0;
}

static int build_pool(struct bench *bench, const char *config, struct allot_err *err)
{
    struct match_files *pool = &bench->pool;

    pool->config = config_create(NULL);
    if (config_read_text(pool->config, config, "config", err) < 0)
        return -1;
    pool->policy = policy_create(pool->config, pool->store, err);
    if (pool->policy == NULL)
        return -1;
    pool->slots = slot_table_create();
    pool_slots(&bench->plan, pool->store, keep_slot, pool);
    pool_jobs(&bench->plan, pool->store, keep_job, pool);
    pool->has_now = true;
    pool->input.now = POOL_NOW;
    return 0;
}

static int load_pool(struct bench *bench, struct allot_err *err)
{
    char *config = path_join(bench->folder, "config");
    char *slots = path_join(bench->folder, "slots.ads");
    char *jobs = path_join(bench->folder, "jobs.ads");
    int rc;

    bench->pool =
        (struct match_files){ .config_path = config, .slots_path = slots, .jobs_path = jobs };
    rc = match_files_load(&bench->pool, err);
    free(config);
    free(slots);
    free(jobs);
    return rc;
}

static void time_pairs(struct match_files *pool)
{
    struct evaluator *ev = evaluator_create();
    struct ad_key requirements = ad_key("Requirements");
    size_t pairs = 0, matches = 0;
    double started = clock_steady();

    evaluator_set_time(ev, POOL_NOW);
    for (size_t i = 0; i < PAIRED_ADS && i < pool->jobs.count; i++) {
        for (slot_id id = 0; id < PAIRED_ADS && id < pool->slot_count; id++, pairs++) {
            struct ad_view job = { .ad = pool->jobs.items[i].ad };
            struct ad_view slot = { .ad = slot_table_get(pool->slots, id) };

            matches += value_is_true(eval_key(ev, requirements, &job, &slot)) &&
                       value_is_true(eval_key(ev, requirements, &slot, &job));
        }
    }
    printf("{\"pair_s\": %g, \"matches\": %zu}\n", (clock_steady() - started) / (double)pairs,
           matches);
    evaluator_destroy(ev);
}

/* The mean of cycles in which one slot's ad has changed, and only the first job waits. */
static double time_quiet_cycles(struct match_files *pool)
{
    struct cycle_input input = { .now = POOL_NOW };
    double total = 0;

    for (request_id id = 1; id < pool->jobs.count; id++)
        request_table_remove(pool->requests, id);
    input.requests = request_table_snapshot(pool->requests);
    for (size_t i = 0; i <= QUIET_CYCLES; i++) {
        slot_id id = (slot_id)(i * pool->slot_count / (QUIET_CYCLES + 1));
        const struct ad *updated = ad_finish(ad_begin_copy(slot_table_get(pool->slots, id)));
        struct decision *decision;
        double started;

        slot_table_replace(pool->slots, id, updated);
        ad_release(updated);
        started = clock_steady();
        input.snapshot = slot_table_snapshot(pool->slots);
        input.now++;
        input.memory = pool->decision->memory;
        decision = cycle_run(pool->cache, &input);
        decision_destroy(pool->decision);
        pool->decision = decision;
        if (i > 0) /* the first gives back all that the full cycle took */
            total += clock_steady() - started;
    }
    return total / QUIET_CYCLES;
}

static void time_cycles(struct match_files *pool)
{
    double started = clock_steady(), cycle_s, cores = 0;
    struct buf blame = { 0 };
    size_t matches;
    const char *complaint;
    struct rusage usage;

    match_files_run(pool);
    cycle_s = clock_steady() - started;
    complaint = cycle_complaint(pool->cache);
    escape_json(&blame, complaint != NULL ? complaint : "");
    vec_foreach (match, &pool->decision->matches)
        cores += match->cores;
    matches = pool->decision->matches.count;
    getrusage(RUSAGE_SELF, &usage);
    printf(
        "{\"slots\": %zu, \"idle_jobs\": %zu, \"matches\": %zu, \"cores\": %.0f, \"cycle_s\": %g, "
        "\"quiet_cycle_s\": %g, \"peak_kb\": %ld, \"complaint\": %s}\n",
        pool->slot_count, pool->jobs.count, matches, cores, cycle_s, time_quiet_cycles(pool),
        usage.ru_maxrss, blame.data);
    buf_free(&blame);
}

int main(int argc, char **argv)
{
    struct bench bench = { .plan = { .slots = 30000, .jobs = 50000, .submitters = 200 } };
    struct buf config = { 0 };
    struct allot_err err;
    int rc;

    read_options(argc, argv, &bench);
    pool_config(&bench.plan, &config);
    if (bench.task == TIME_PAIRS) {
        rc = load_pool(&bench, &err);
    } else {
        bench.pool.store = ad_store_create();
        rc = bench.task == WRITE_POOL ? write_pool(&bench, config.data, &err)
                                      : build_pool(&bench, config.data, &err);
    }
    if (rc == 0 && bench.task != WRITE_POOL)
        (bench.task == TIME_PAIRS ? time_pairs : time_cycles)(&bench.pool);
    buf_free(&config);
    match_files_close(&bench.pool);
    if (rc < 0)
        errx(EXIT_FAILURE, "%s", err.text);
    return EXIT_SUCCESS;
}
