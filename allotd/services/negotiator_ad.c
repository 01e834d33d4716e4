#include "allotd/services/negotiator_ad.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

static int compare_queues(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int64_t count_queues(const struct decision *decision)
{
    VEC(uint32_t) queues = { 0 };
    int64_t count = 0;

    vec_foreach (outcome, &decision->outcomes) {
        if (queues.count == 0 || vec_last(&queues) != outcome->queue)
            vec_push(&queues, outcome->queue);
    }
    vec_sort(&queues, compare_queues);
    for (size_t i = 0; i < queues.count; i++)
        count += i == 0 || queues.items[i] != queues.items[i - 1];
    vec_free(&queues);
    return count;
}

struct cycle_record *cycle_history_add(struct cycle_history *history,
                                       const struct decision *decision)
{
    struct cycle_record *record = &history->records[0];

    memmove(record + 1, record, (CYCLES_IN_AD - 1) * sizeof(*record));
    history->count += history->count < CYCLES_IN_AD;
    *record = (struct cycle_record){
        .started_at = decision->now,
        .slots = (int64_t)decision->slot_count,
        .queues = count_queues(decision),
    };
    memcpy(record->phase_seconds, decision->phase_seconds, sizeof(record->phase_seconds));
    vec_foreach (outcome, &decision->outcomes) {
        record->idle_jobs += (int64_t)outcome->count;
        record->rejections += outcome->matched < outcome->count;
    }
    vec_foreach (submitter, &decision->submitters)
        record->submitters += submitter->idle_jobs > 0 || submitter->matched > 0;
    return record;
}

static double rate(int64_t count, double seconds)
{
    return seconds > 0 ? (double)count / seconds : 0;
}

static void add_record(struct ad_builder *ad, const struct cycle_record *record, size_t age)
{
    const double *phase = record->phase_seconds;
    /* HTCondor's durations are whole seconds. Ours would all be 0, so they keep their fractions. */
    const struct {
        const char *name;
        struct value value;
    } figures[] = {
        { "Time", value_int(record->started_at) },
        { "End", value_int(record->started_at + llround(record->seconds)) },
        { "Period", value_real(record->period_s) },
        { "Duration", value_real(record->seconds) },
        { "CpuTime", value_real(record->cpu_s) },
        { "Phase1Duration", value_real(phase[PHASE_SLOTS]) },
        { "Phase2Duration", value_real(phase[PHASE_SHARES]) },
        { "Phase3Duration", value_real(phase[PHASE_REQUESTS]) },
        { "Phase4Duration", value_real(phase[PHASE_MATCHING]) },
        { "TotalSlots", value_int(record->slots) },
        { "TrimmedSlots", value_int(record->slots) },
        { "CandidateSlots", value_int(record->slots) },
        { "NumSchedulers", value_int(record->queues) },
        { "ActiveSubmitterCount", value_int(record->submitters) },
        { "NumIdleJobs", value_int(record->idle_jobs) },
        { "NumJobsConsidered", value_int(record->matches + record->rejections) },
        { "Matches", value_int(record->matches) },
        { "Rejections", value_int(record->rejections) },
        { "MatchRate", value_real(rate(record->matches, record->seconds)) },
        { "MatchRateSustained", value_real(rate(record->matches, record->period_s)) },
    };

    for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
        char name[64];

        snprintf(name, sizeof(name), "LastNegotiationCycle%s%zu", figures[i].name, age);
        ad_set_value(ad, name, figures[i].value);
    }
}

static void add_pool(struct ad_builder *ad, const struct decision *decision)
{
    double held_cores = 0;

    vec_foreach (reservation, &decision->reservations)
        held_cores += reservation->idle_cores;
    ad_set_int(ad, ATTR_NEGOTIATION_CYCLES, (int64_t)decision->cycle);
    ad_set_bool(ad, ATTR_PAUSED, decision->paused);
    ad_set_real(ad, ATTR_POOL_WEIGHT, decision->pool_weight);
    ad_set_real(ad, ATTR_POOL_CPUS, decision->pool_cores);
    ad_set_int(ad, ATTR_HELD_SLOTS, (int64_t)decision->reservations.count);
    ad_set_real(ad, ATTR_HELD_CPUS, held_cores);
}

struct ad_builder *negotiator_ad_begin(struct server *server, const struct cycle_history *history,
                                       const struct decision *last)
{
    struct ad_builder *ad = ad_begin(server_store(server));
    const char *host = config_string(server_config(server), KNOB_FULL_HOSTNAME);

    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_NEGOTIATOR);
    ad_set_string(ad, ATTR_NAME, server_name(server));
    ad_set_string(ad, ATTR_MACHINE, host != NULL ? host : "localhost");
    ad_set_string(ad, ATTR_ALLOT_VERSION, PACKAGE_VERSION);
    ad_set_int(ad, ATTR_DAEMON_START_TIME, server_counters(server)->started_at);
    ad_set_int(ad, ATTR_MY_CURRENT_TIME, clock_epoch());
    ad_set_int(ad, ATTR_CLASS_AD_LIFETIME,
               INT32_MAX); /* it ends with the collector that holds it */
    if (last != NULL)
        add_pool(ad, last);
    for (size_t age = 0; age < history->count; age++)
        add_record(ad, &history->records[age], age);
    return ad;
}
