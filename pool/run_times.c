#include "pool/run_times.h"

#include <math.h>
#include <string.h>

#define FIRST_BIN_S 60.0
#define BINS_PER_DOUBLING 2
#define UNKNOWN_MEDIAN_S 7200.0
#define SPILL 0.15F /* of a job's weight, to each neighbouring bin */

/* A histogram's weights are multiplied by this before each job is added. */
#define KIND_FADING 0.8F
#define SUBMITTER_FADING 0.95F
#define POOL_FADING 0.999F

/* How many of its own jobs the next wider estimate is worth to a histogram. */
#define KIND_PRIOR_JOBS 3
#define SUBMITTER_PRIOR_JOBS 5
#define POOL_PRIOR_JOBS 20

static size_t bin_of(double seconds)
{
    if (!(seconds >= FIRST_BIN_S))
        return 0;
    return (size_t)fmin(1 + BINS_PER_DOUBLING * log2(seconds / FIRST_BIN_S), RUN_TIME_BINS - 1);
}

static double bin_start(size_t bin)
{
    if (bin == 0)
        return 0;
    if (bin > RUN_TIME_BINS)
        return INFINITY;
    return FIRST_BIN_S * (double)(UINT64_C(1) << (bin - 1) / BINS_PER_DOUBLING) *
           (bin % BINS_PER_DOUBLING == 0 ? M_SQRT2 : 1);
}

static struct run_time_kind kind_of(const struct job_profile *job)
{
    return (struct run_time_kind){
        .cores = (int32_t)fmin(fmax(ceil(job->cores), 1), INT32_MAX),
        .memory_class = (int32_t)ceil(log2(fmin(fmax(job->memory, 128), 1e18))),
        .stated_class = job->stated_s > 0 ? 1 + (int32_t)bin_of(job->stated_s) : 0,
    };
}

/* NULL if there is none. */
static struct run_time_histogram *find_kind(const run_time_histogramvec *histograms,
                                            struct run_time_kind kind)
{
    vec_foreach (histogram, histograms) {
        if (memcmp(&histogram->kind, &kind, sizeof(kind)) == 0)
            return histogram;
    }
    return NULL;
}

static void destroy_histograms(void *item)
{
    run_time_histogramvec *histograms = item;

    vec_free(histograms);
    free(histograms);
}

void run_times_free(struct run_time_table *table)
{
    map_free(&table->submitters, destroy_histograms);
}

static int64_t last_learnt(const struct map_entry *submitter)
{
    return ((const run_time_histogramvec *)submitter->value)->items->serial;
}

static void forget_a_submitter(struct run_time_table *table)
{
    const struct map_entry *stalest = table->submitters.first;

    map_foreach (submitter, &table->submitters) {
        if (last_learnt(submitter) < last_learnt(stalest))
            stalest = submitter;
    }
    destroy_histograms(map_remove(&table->submitters, stalest->key));
}

run_time_histogramvec *run_times_of(struct run_time_table *table, const char *submitter)
{
    run_time_histogramvec *histograms = map_get(&table->submitters, submitter);

    if (histograms != NULL)
        return histograms;
    if (map_count(&table->submitters) >= RUN_TIME_SUBMITTERS_MAX)
        forget_a_submitter(table);
    histograms = xcalloc(1, sizeof(*histograms));
    vec_push(histograms, (struct run_time_histogram){ 0 });
    map_put(&table->submitters, submitter, histograms);
    return histograms;
}

static struct run_time_histogram *add_kind(run_time_histogramvec *histograms,
                                           struct run_time_kind kind)
{
    struct run_time_histogram *stalest;

    if (histograms->count <= RUN_TIME_KINDS_MAX)
        vec_push(histograms, (struct run_time_histogram){ 0 });
    stalest = &histograms->items[1];
    for (size_t i = 2; i < histograms->count; i++) {
        if (histograms->items[i].serial < stalest->serial)
            stalest = &histograms->items[i];
    }
    *stalest = (struct run_time_histogram){ .kind = kind };
    return stalest;
}

static void add_run(struct run_time_histogram *histogram, size_t bin, float fading, int64_t serial)
{
    for (size_t i = 0; i < RUN_TIME_BINS; i++)
        histogram->weights[i] *= fading;
    histogram->weights[bin] += 1 - 2 * SPILL;
    histogram->weights[bin > 0 ? bin - 1 : bin] += SPILL;
    histogram->weights[bin + 1 < RUN_TIME_BINS ? bin + 1 : bin] += SPILL;
    histogram->serial = serial;
}

void run_times_learn(struct run_time_table *table, const struct job_profile *job, double run_s)
{
    run_time_histogramvec *histograms = run_times_of(table, job->submitter);
    struct run_time_histogram *of_kind = find_kind(histograms, kind_of(job));
    size_t bin = bin_of(run_s);

    if (of_kind == NULL)
        of_kind = add_kind(histograms, kind_of(job));
    table->serial++;
    add_run(of_kind, bin, KIND_FADING, table->serial);
    add_run(histograms->items, bin, SUBMITTER_FADING, table->serial);
    add_run(&table->pool, bin, POOL_FADING, table->serial);
}

/* Log-logistic, whose long tail suits a job of which nothing else is known. */
static void guess(struct run_time_estimate *estimate, double median_s)
{
    double outliving = 1;

    for (size_t i = 0; i < RUN_TIME_BINS; i++) {
        estimate->shares[i] = outliving - median_s / (median_s + bin_start(i + 1));
        outliving -= estimate->shares[i];
    }
}

static void mix_in(struct run_time_estimate *estimate, double prior_jobs,
                   const struct run_time_histogram *histogram)
{
    double total = 0;

    if (histogram == NULL)
        return;
    for (size_t i = 0; i < RUN_TIME_BINS; i++)
        total += estimate->shares[i] = prior_jobs * estimate->shares[i] + histogram->weights[i];
    for (size_t i = 0; i < RUN_TIME_BINS; i++)
        estimate->shares[i] *= 1 / total;
}

struct run_time_estimate run_times_estimate(const struct run_time_table *table,
                                            const struct job_profile *job)
{
    const run_time_histogramvec *histograms = table != NULL && job->submitter != NULL
                                                  ? map_get(&table->submitters, job->submitter)
                                                  : NULL;
    struct run_time_estimate estimate = { .stated_s = job->stated_s,
                                          .has_basis = job->stated_s > 0 || histograms != NULL };

    if (job->stated_s > 0) {
        guess(&estimate, fmin(fmax(job->stated_s, FIRST_BIN_S), bin_start(RUN_TIME_BINS)));
    } else {
        guess(&estimate, UNKNOWN_MEDIAN_S);
        mix_in(&estimate, POOL_PRIOR_JOBS, table != NULL ? &table->pool : NULL);
    }
    if (histograms != NULL) {
        mix_in(&estimate, SUBMITTER_PRIOR_JOBS, histograms->items);
        mix_in(&estimate, KIND_PRIOR_JOBS, find_kind(histograms, kind_of(job)));
    }
    return estimate;
}

struct time_spread run_time_left(const struct run_time_estimate *estimate, double age_s)
{
    double age = fmin(fmax(age_s, 0), bin_start(RUN_TIME_BINS - 1));
    double most = estimate->stated_s > age ? estimate->stated_s - age : INFINITY;
    size_t bin = bin_of(age);
    double from = age, width = bin_start(bin + 1) - bin_start(bin);
    double share = estimate->shares[bin] * fmax((bin_start(bin + 1) - age) / width, 1e-9);
    double total = share, passed = 0;
    struct time_spread left;

    for (size_t i = bin + 1; i < RUN_TIME_BINS; i++)
        total += estimate->shares[i];
    for (size_t i = 0; i < RUN_TIME_QUANTILES; i++) {
        double sought = total * ((double)i + 0.5) / RUN_TIME_QUANTILES;

        while (passed + share < sought && bin + 1 < RUN_TIME_BINS) {
            passed += share;
            share = estimate->shares[++bin];
            from = bin_start(bin);
        }
        left.s[i] = from - age + (bin_start(bin + 1) - from) * (sought - passed) / share;
        left.s[i] = fmax(fmin(left.s[i], most), 1);
    }
    return left;
}

double time_spread_median(const struct time_spread *spread)
{
    return spread->s[RUN_TIME_QUANTILES / 2];
}

double time_spread_mean(const struct time_spread *spread)
{
    double sum = 0;

    for (size_t i = 0; i < RUN_TIME_QUANTILES; i++)
        sum += spread->s[i];
    return sum / RUN_TIME_QUANTILES;
}
