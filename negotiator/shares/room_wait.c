#include "negotiator/shares/room_wait.h"

#include "negotiator/shares/backfill.h"

/* A job's patience is so many times the sum of its median run time and the least. */
#define PATIENCE_RUNS 8
#define PATIENCE_LEAST_RUN_S (6 * 3600.0)
#define FIRM_AFTER_PATIENCES 2

/* 0 until the wait is firm, and one more each time that it has doubled. */
static int firmness(const struct room_wait *wait)
{
    double firm_after_s = FIRM_AFTER_PATIENCES * wait->patience_s;

    return wait->job_waited_s > firm_after_s ? 1 + ilogb(wait->job_waited_s / firm_after_s) : 0;
}

bool room_wait_is_firm(const struct room_wait *wait)
{
    return wait != NULL && firmness(wait) > 0;
}

bool room_wait_is_long(const struct room_wait *wait)
{
    return wait != NULL && wait->job_waited_s > wait->patience_s / PATIENCE_RUNS;
}

int64_t room_wait_guesses_since(const struct room_wait *wait, int64_t reserved_since)
{
    return wait != NULL && wait->job_waited_s > wait->patience_s ? wait->began_at : reserved_since;
}

double room_wait_patiences(const struct room_wait *wait)
{
    return wait->submitter != NULL ? wait->waited_s / wait->patience_s : 0;
}

static struct room_wait brought_forward(struct room_wait wait, double passed_s)
{
    int was_firm = firmness(&wait);

    wait.waited_s = fmax(wait.waited_s + (wait.is_waiting ? passed_s : -passed_s), 0);
    wait.job_waited_s += wait.is_waiting ? passed_s : 0;
    if (firmness(&wait) != was_firm)
        wait.slot_name = NULL;
    wait.was_waiting = wait.is_waiting;
    wait.is_waiting = false;
    return wait;
}

void room_waits_recall(struct cycle *cycle, struct room_waits earlier)
{
    double passed_s = fmax((double)cycle->input->now - (double)earlier.at, 0);
    size_t next = 0;

    if (!cycle->rules->reserves_room)
        return;
    cycle->room_waits =
        arena_alloc(cycle->scratch, cycle->submitter_count, sizeof(struct room_wait));
    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const char *name = cycle->submitters[i]->name;

        while (next < earlier.count && strcmp(earlier.items[next].submitter, name) < 0)
            next++;
        if (next < earlier.count && strcmp(earlier.items[next].submitter, name) == 0)
            cycle->room_waits[i] = brought_forward(earlier.items[next], passed_s);
    }
}

/* A job that has started or left must not keep its submitter at the front. */
static bool is_still_idle(const struct submitter *submitter, const struct room_wait *wait)
{
    for (size_t i = 0; i < submitter->line_length; i++) {
        const struct autocluster *autocluster = submitter->line[i];

        if (autocluster->idle_jobs > 0 && autocluster->sample.queue == wait->queue &&
            job_id_compare(autocluster->first_idle, wait->job) == 0)
            return true;
    }
    return false;
}

struct room_waits room_waits_remember(const struct cycle *cycle)
{
    size_t most = cycle->room_waits != NULL ? cycle->submitter_count : 0, count = 0;
    struct room_wait *kept = arena_alloc(&cycle->decision->arena, most, sizeof(*kept));

    for (size_t i = 0; i < most; i++) {
        const struct submitter *submitter = cycle->submitters[i];
        struct room_wait wait = cycle->room_waits[i];

        if (wait.submitter == NULL || submitter->idle_jobs == 0)
            continue;
        if (!is_still_idle(submitter, &wait))
            wait.job_waited_s = 0;
        wait.submitter = submitter->reported_name;
        wait.slot_name = cycle_keep_text(cycle, wait.slot_name);
        kept[count++] = wait;
    }
    return (struct room_waits){ cycle->input->now, kept, count };
}

const struct room_wait *room_wait_of(const struct cycle *cycle,
                                     const struct autocluster *autocluster)
{
    const struct room_wait *wait = &cycle->room_waits[autocluster->needs.submitter->index];

    if (wait->submitter == NULL || wait->queue != autocluster->sample.queue ||
        job_id_compare(wait->job, autocluster->next.job) != 0)
        return NULL;
    return wait;
}

void room_wait_note(struct cycle *cycle, struct autocluster *autocluster, const char *slot_name)
{
    const struct submitter *submitter = autocluster->needs.submitter;
    struct room_wait *wait = &cycle->room_waits[submitter->index];

    if (room_wait_of(cycle, autocluster) == NULL) {
        if (wait->is_waiting)
            return;

        double run_s = time_spread_median(&expected_run_of(cycle, autocluster)->spread);

        *wait = (struct room_wait){
            .submitter = submitter->name,
            .queue = autocluster->sample.queue,
            .job = autocluster->next.job,
            .began_at = cycle->input->now,
            .patience_s = PATIENCE_RUNS * (run_s + PATIENCE_LEAST_RUN_S),
            .waited_s = wait->waited_s,
        };
    }
    wait->is_waiting = true;
    if (slot_name != NULL)
        wait->slot_name = slot_name;
}
