#include "manager/cycle_log.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/map.h"

enum {
    BAD_SLOT_LINES_MAX = 20, /* in one cycle: a bad knob can spoil every slot of a pool */
    COMPLAINT_GAP_S = 10,
};

void log_match(const struct match *match)
{
    for (size_t i = 0; i < match->victim_count; i++)
        log_info("evicting %s from %s by %s, for job " JOB_ID_FORMAT, match->victims[i].submitter,
                 match->victims[i].slot_name,
                 match->kind == MATCH_RANK_PREEMPTION ? "rank" : "priority",
                 JOB_ID_ARGS(match->job));
    log_info("matched job " JOB_ID_FORMAT " of %s to %s, weight %g", JOB_ID_ARGS(match->job),
             match->submitter, match->slot_name, match->weight);
}

void log_slowness(struct slowness_log *log, const char *complaint, double now)
{
    if (complaint == NULL || (log->complaint != NULL && (now < log->logged_at + COMPLAINT_GAP_S ||
                                                         strcmp(complaint, log->complaint) == 0)))
        return;
    log_warning("matching is slow: %s", complaint);
    free(log->complaint);
    *log = (struct slowness_log){ xstrdup(complaint), now };
}

/* Returns how many began or ended. */
static size_t log_holds(const struct decision *decision, const struct decision *previous)
{
    struct map before = { 0 };
    size_t changes = 0;

    vec_foreach (reservation, &previous->reservations)
        map_entry(&before, reservation->slot_name);
    vec_foreach (reservation, &decision->reservations) {
        if (map_has(&before, reservation->slot_name)) {
            map_remove(&before, reservation->slot_name);
            continue;
        }
        log_info("holding %g idle cores of %s for job " JOB_ID_FORMAT " of %s, which needs %g",
                 reservation->idle_cores, reservation->slot_name, JOB_ID_ARGS(reservation->job),
                 reservation->submitter, reservation->needed_cores);
        changes++;
    }
    map_foreach (ended, &before)
        log_info("no longer holding room on %s", ended->key);
    changes += map_count(&before);
    map_free(&before, NULL);
    return changes;
}

static void log_bad_slots(const struct decision *decision, const struct decision *previous)
{
    struct map before = { 0 };
    size_t count = 0;

    vec_foreach (bad, &previous->bad_slots)
        map_entry(&before, bad->slot_name);
    vec_foreach (bad, &decision->bad_slots) {
        if (!map_has(&before, bad->slot_name) && count++ < BAD_SLOT_LINES_MAX)
            log_warning("setting the slot %s aside: %s", bad->slot_name, bad->fault);
    }
    if (count > BAD_SLOT_LINES_MAX)
        log_warning("setting %zu more slots aside", count - BAD_SLOT_LINES_MAX);
    map_free(&before, NULL);
}

static void log_new_complaints(const char *deed, const complaintvec *complaints,
                               const complaintvec *previous)
{
    struct map before = { 0 };

    vec_foreach (complaint, previous)
        map_entry(&before, *complaint);
    vec_foreach (complaint, complaints) {
        if (!map_has(&before, *complaint))
            log_warning("%s, for the cost of the expressions of %s", deed, *complaint);
    }
    map_free(&before, NULL);
}

void log_decision(const struct decision *decision, const struct decision *previous, size_t matches,
                  double seconds)
{
    static const struct decision nothing;
    size_t deeds = matches + decision->drains.count;
    uint64_t idle_jobs = 0;

    if (!log_wants(LEVEL_WARNING))
        return;
    if (previous == NULL)
        previous = &nothing;
    vec_foreach (drain, &decision->drains)
        log_info("%s %s", drain->cancel ? "no longer draining" : "draining", drain->slot_name);
    deeds += log_holds(decision, previous);
    log_bad_slots(decision, previous);
    log_new_complaints("putting jobs off", &decision->overdrafts, &previous->overdrafts);
    log_new_complaints("leaving jobs out of autoclusters", &decision->unsorted_owners,
                       &previous->unsorted_owners);
    vec_foreach (outcome, &decision->outcomes)
        idle_jobs += outcome->count - outcome->matched;
    log_line(deeds > 0 ? LEVEL_INFO : LEVEL_DEBUG,
             "cycle %" PRIu64 ": matches %zu, drains %zu, holds %zu, idle jobs %" PRIu64
             ", slots %zu, %.3f s",
             decision->cycle, matches, decision->drains.count, decision->reservations.count,
             idle_jobs, decision->slot_count, seconds);
}
