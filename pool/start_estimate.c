#include "pool/start_estimate.h"

#include <math.h>

/* Waits scatter widely about any guess. On real traces, these factors hold four in five. */
#define EARLIEST_BY_FORECAST 0.6
#define EARLIEST_BY_TURNOVER (1.0 / 12)
#define LATEST_BY_TURNOVER 7.0

#define WAIT_MAX_S (3650 * 86400.0)

/* NULL if the wait ends as running jobs do. */
static const char *other_cause(const struct decision *decision, enum reason_kind kind)
{
    switch (kind) {
    case REASON_FRAGMENTED:
        return decision->reservations.count > 0 ? NULL : "no room is being held for wide jobs";
    case REASON_POOL_FULL:
    case REASON_ROOM_UNFIT:
    case REASON_PRIORITY:
    case REASON_QUOTA:
    case REASON_SURPLUS_CLOSED:
    case REASON_CEILING:
    case REASON_ROOM_RESERVED:
    case REASON_AWAITING_ROOM:
        return NULL;
    default:
        return "run times do not tell when its reason will go";
    }
}

/* A decision does not list each job, so those of later clusters are placed by their numbers. */
static double jobs_before(const struct outcome *outcome, struct job_id job)
{
    double idle = (double)(outcome->count - outcome->matched);
    double clusters = (double)outcome->last_cluster - outcome->first_idle.cluster;
    double place = job.cluster == outcome->first_idle.cluster || clusters <= 0
                       ? (double)job.proc - outcome->first_idle.proc
                       : idle * ((double)job.cluster - outcome->first_idle.cluster) / clusters;

    return fmax(fmin(place, idle - 1), 0);
}

static double mean_run_s(const struct run_time_estimate *estimate)
{
    struct time_spread run = run_time_left(estimate, 0);

    return time_spread_mean(&run);
}

/*
 * How long the submitter takes to come by one more unit of weight. It lies between what its own
 * slots give as its own jobs end, and what its share would give as anybody's do.
 */
static double turnover_s(const struct submitter_figures *submitter, double job_weight,
                         const struct run_time_estimate *own,
                         const struct run_time_estimate *anyone)
{
    double held = fmax(submitter->used.weight, fmax(job_weight, 1));

    return sqrt(mean_run_s(own) / held * mean_run_s(anyone) / fmax(held, submitter->share));
}

static struct start_estimate range_from(int64_t now, double least_s, double most_s)
{
    return (struct start_estimate){ .earliest = now + (int64_t)fmin(least_s, WAIT_MAX_S),
                                    .latest = now + (int64_t)ceil(fmin(most_s, WAIT_MAX_S)) };
}

struct start_estimate start_estimate(const struct decision *decision,
                                     const struct run_time_table *run_times,
                                     const struct outcome *outcome, struct job_id job)
{
    const char *cause = other_cause(decision, outcome->reason->kind);

    if (outcome->reason->is_never ||
        (outcome->reason->kind == REASON_QUOTA && outcome->reason->needed > outcome->reason->limit))
        return (struct start_estimate){ .no_basis =
                                            "it is larger than its quota, ceiling or limit" };
    if (cause != NULL)
        return (struct start_estimate){ .no_basis = cause };

    const struct submitter_figures *submitter = &decision->submitters.items[outcome->submitter];
    const struct reservation *room =
        outcome->reservation != 0 ? &decision->reservations.items[outcome->reservation - 1] : NULL;
    double before = jobs_before(outcome, job);

    if (room != NULL && room->most_wait_s > 0 && before == 0)
        return range_from(decision->now, EARLIEST_BY_FORECAST * room->least_wait_s,
                          room->most_wait_s);

    struct job_profile profile = { submitter->name, outcome->cores, outcome->memory,
                                   outcome->stated_s };
    struct run_time_estimate own = run_times_estimate(run_times, &profile);
    struct run_time_estimate anyone = run_times_estimate(run_times, &(struct job_profile){ 0 });
    double wait_s = (outcome->weight_ahead + (before + 1) * outcome->weight) *
                    turnover_s(submitter, outcome->weight, &own, &anyone);

    if (!own.has_basis)
        return (struct start_estimate){ .no_basis = "no job of its submitter has ended yet" };
    return range_from(decision->now, EARLIEST_BY_TURNOVER * wait_s, LATEST_BY_TURNOVER * wait_s);
}

static void print_wait(struct buf *out, double seconds, double (*rounded)(double))
{
    double minutes = fmax(seconds, 0) / 60, hours = minutes / 60;

    if (hours < 2)
        buf_printf(out, "%.0f min", rounded(minutes));
    else if (hours < 72)
        buf_printf(out, "%.0f h", rounded(hours));
    else
        buf_printf(out, "%.0f days", rounded(hours / 24));
}

void start_estimate_print(struct buf *out, const struct start_estimate *estimate, int64_t now)
{
    if (estimate->no_basis != NULL) {
        buf_printf(out, "unknown: %s", estimate->no_basis);
        return;
    }
    buf_puts(out, "in ");
    print_wait(out, (double)estimate->earliest - (double)now, floor);
    buf_puts(out, " to ");
    print_wait(out, fmax((double)estimate->latest - (double)now, 1), ceil);
}
