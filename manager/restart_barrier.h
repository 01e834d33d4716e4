/*
 * restart_barrier.h - the machines that were in the pool before a restart, and have yet to report.
 * With half of the slots unseen, a cycle would let every quota and limit be passed.
 */
#ifndef ALLOT_MANAGER_RESTART_BARRIER_H
#define ALLOT_MANAGER_RESTART_BARRIER_H

#include "collector/collector.h"
#include "manager/manager_config.h"

enum machine_presence {
    PRESENT_AS_NODE,
    PRESENT_AS_STARTD,
    NOT_PRESENT,
};

/* Hears what the next run must know. */
typedef void presence_listener(void *context, const char *machine, enum machine_presence presence);

struct restart_barrier;

/* The wait counts from `steady_now`. */
struct restart_barrier *restart_barrier_create(double steady_now, presence_listener *listener,
                                               void *context);
void restart_barrier_destroy(struct restart_barrier *barrier); /* accepts NULL */
/* Before any ad arrives: what the listener of the last run heard last of this machine. */
void restart_barrier_expect(struct restart_barrier *barrier, const char *machine,
                            enum machine_presence presence);

/* The rest is for the manager. */

void restart_barrier_note_slot(struct restart_barrier *barrier, const struct ad_change *change);
/* When it next gives up on some machines. INFINITY once the wait is over. */
double restart_barrier_due_at(const struct restart_barrier *barrier,
                              const struct manager_config *config);
void restart_barrier_advance(struct restart_barrier *barrier, const struct manager_config *config,
                             double steady_now);
bool restart_barrier_is_up(const struct restart_barrier *barrier);
/* While it is up, a sentence on who is missing. Borrowed until the next call. */
const char *restart_barrier_describe(struct restart_barrier *barrier);

#endif
