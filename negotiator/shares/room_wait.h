/*
 * room_wait.h - how long each submitter, and its first job that lacks room, have waited for it.
 *
 * The clocks run while it is that job's turn. As they pass the job's patience, which grows with its
 * run time, the submitter is overdue and goes first. Later the job's reservation becomes firm: it
 * stays on its slot, and no guess lets another job in. The slot is chosen anew only when the wait
 * has doubled, so in the end it stays for longer than any job runs, and the job starts.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_ROOM_WAIT_H
#define ALLOT_NEGOTIATOR_SHARES_ROOM_WAIT_H

#include "negotiator/shares/autocluster_cache.h"

struct room_wait {
    const char *submitter; /* NULL if it has not waited */
    uint32_t queue;
    struct job_id job;
    int64_t began_at;
    double patience_s;
    double waited_s; /* by the submitter. It runs back while none of its jobs waits for room. */
    double job_waited_s;
    const char *slot_name; /* that was last reserved for the job, or NULL */
    bool was_waiting;      /* in the last cycle */
    bool is_waiting;       /* in this cycle */
};

/* In a decision's memory. */
struct room_waits {
    int64_t at;
    const struct room_wait *items; /* by submitter */
    size_t count;
};

/* After usage_enrol(). Brings the last cycle's up to now. */
void room_waits_recall(struct cycle *cycle, struct room_waits earlier);
struct room_waits room_waits_remember(const struct cycle *cycle);

/*
 * It is the turn of the autocluster's next job, which does not start. Only the first such job of a
 * submitter counts. `slot_name` lies in the decision, or is NULL.
 */
void room_wait_note(struct cycle *cycle, struct autocluster *autocluster, const char *slot_name);
/* NULL unless the autocluster's next job is the one whose wait is counted. */
const struct room_wait *room_wait_of(const struct cycle *cycle,
                                     const struct autocluster *autocluster);

/* Both are false for NULL. A long wait is one of more than the job's run time and six hours. */
bool room_wait_is_long(const struct room_wait *wait);
bool room_wait_is_firm(const struct room_wait *wait);
/*
 * From when on the jobs that start on a reserved slot count as guesses; see backfill.h. A move to
 * another slot starts afresh only while the job has patience. `wait` may be NULL.
 */
int64_t room_wait_guesses_since(const struct room_wait *wait, int64_t reserved_since);
/* How many times the submitter has waited its job's patience out. From 1 on it is overdue. */
double room_wait_patiences(const struct room_wait *wait);

#endif
