#include "negotiator/shares/overdue.h"

#include "base/heap.h"
#include "negotiator/shares/reservation.h"
#include "negotiator/shares/room_wait.h"
#include "negotiator/shares/turn.h"

/* A submitter gets a turn for each time that it has waited its patience out. */
#define TURNS_MAX 2

/* One who has nothing running, and a priority so many times better, goes before the overdue. */
#define NEWCOMER_LEAD 4
#define FIRM_URGENCY 1e9

struct overdue_submitter {
    struct submitter *submitter;
    size_t cursor;
    unsigned turns;
};

/* The firm go first, and among them the longest wait, which no other can then overtake. */
static double urgency_of(const struct room_wait *wait)
{
    return room_wait_is_firm(wait) ? FIRM_URGENCY + wait->job_waited_s : room_wait_patiences(wait);
}

static bool take_turn(struct cycle *cycle, struct overdue_submitter *overdue)
{
    struct submitter *submitter = overdue->submitter;
    struct turn turn = {
        .cycle = cycle,
        .submitter = submitter,
        .cursor = &overdue->cursor,
        .slice_room = submitter->share - submitter_load(submitter),
        .ways = WAY_IDLE | WAY_EVICT | WAY_RESERVE,
        .is_overdue = urgency_of(&cycle->room_waits[submitter->index]) >= 1,
    };

    return submitter_is_below_share(submitter) && turn_take(&turn);
}

static void join_line(struct cycle *cycle, struct heap *line, struct submitter *submitter,
                      double urgency)
{
    struct overdue_submitter overdue = { .submitter = submitter };

    heap_push(line, -urgency, arena_copy(cycle->scratch, &overdue, sizeof(overdue)));
}

static void line_up(struct cycle *cycle, struct heap *line)
{
    double worst_priority = 0;

    for (size_t i = 0; i < cycle->submitter_count; i++) {
        if (urgency_of(&cycle->room_waits[i]) >= 1 &&
            submitter_is_below_share(cycle->submitters[i]))
            worst_priority = fmax(worst_priority, cycle->submitters[i]->priority);
    }
    for (size_t i = 0; worst_priority > 0 && i < cycle->submitter_count; i++) {
        struct submitter *submitter = cycle->submitters[i];
        double urgency = urgency_of(&cycle->room_waits[i]);

        if (submitter->used.weight <= 0 && submitter->priority * NEWCOMER_LEAD < worst_priority)
            urgency = fmax(urgency, FIRM_URGENCY * (1 - submitter->priority / worst_priority));
        if (urgency >= 1 &&
            (!reservations_gather_pledges(cycle) || room_wait_is_long(&cycle->room_waits[i])))
            join_line(cycle, line, submitter, urgency);
    }
}

void overdue_serve(struct cycle *cycle)
{
    struct heap line = { 0 };
    struct overdue_submitter *next;

    if (cycle->room_waits == NULL)
        return;
    line_up(cycle, &line);
    while ((next = heap_pop(&line)) != NULL) {
        const struct room_wait *wait = &cycle->room_waits[next->submitter->index];
        double patiences = room_wait_patiences(wait);

        if (take_turn(cycle, next) && ++next->turns < TURNS_MAX && patiences >= next->turns + 1)
            heap_push(&line, -patiences / (next->turns + 1), next);
    }
    heap_free(&line);
}
