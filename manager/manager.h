/*
 * manager.h - the central manager without its sockets: when a cycle runs, what goes into it, and
 * what becomes of its decision. allotd and the simulator both run it.
 *
 * It reads no clock and starts no thread. Its owner passes each change in the collector to
 * manager_note_ad(), and at manager_due_at() does this:
 *
 *     manager_advance(manager, now);
 *     if (manager_begin_cycle(manager, now)) {
 *         manager_run_cycle(manager);         on any thread, while all else goes on
 *         manager_end_cycle(manager, later);
 *     }
 *
 * All other calls are for the thread that owns the ad store.
 */
#ifndef ALLOT_MANAGER_MANAGER_H
#define ALLOT_MANAGER_MANAGER_H

#include "accountant/ledger.h"
#include "collector/collector.h"
#include "manager/manager_config.h"
#include "manager/offers.h"
#include "manager/restart_barrier.h"
#include "negotiator/cycle.h"
#include "pool/start_estimate.h"

/* One moment, by both clocks. */
struct moment {
    double steady; /* for every wait; it never steps */
    int64_t epoch; /* for expressions and the ledger */
};

/* All is borrowed, and all but `collector` may be zero. */
struct manager_setup {
    struct collector *collector;
    struct restart_barrier *barrier;
    uint64_t seed;             /* for random() in expressions */
    double (*stopwatch)(void); /* as in struct cycle_input */
    bool limits_work;          /* likewise */
    /* manager_due_at() may have come nearer. This must not call the manager. */
    void (*wake)(void *context);
    void *context;
};

struct manager;

/* Takes over `config`. A first cycle is due at once. */
struct manager *manager_create(const struct manager_setup *setup, struct manager_config *config,
                               struct moment now);
/* Not while a cycle runs. Frees the offers that are still open, and tells no source. */
void manager_destroy(struct manager *manager);
/* Takes over `config`, and asks for a cycle. One that is running is dropped. */
void manager_configure(struct manager *manager, struct manager_config *config, struct moment now);

/*
 * A queue of jobs. `expired` may be NULL if no offer stays open, and `catch_up`, `gather` and
 * `decided` always.
 */
struct job_source {
    /*
     * A cycle is due: bring its requests in manager_requests() up to date. False if it has paused,
     * so as not to hold up other work. The cycle stays due, and this is called again.
     */
    bool (*catch_up)(void *self);
    /*
     * A cycle is about to run: bring its requests up to date. A source that must ask others for
     * its jobs does that beforehand, and calls manager_trigger() when it has them.
     */
    void (*gather)(void *self);
    /*
     * One of its jobs has a match; both may have changed since `gather`. True keeps the offer open
     * until the source closes it. False drops it, as for a job that has gone.
     */
    bool (*matched)(void *self, struct offer *offer);
    /* The offer has been open for OFFER_TIMEOUT. It is freed when this returns. */
    void (*expired)(void *self, struct offer *offer);
    /* After the last match of a cycle. */
    void (*decided)(void *self, const struct decision *decision);
};

/* Each source needs a `self` of its own. */
void manager_add_source(struct manager *manager, const struct job_source *source, void *self);
/* With its requests. Not while a cycle runs, and it must have closed its offers. */
void manager_remove_source(struct manager *manager, void *self);
/* For a source that keeps its requests current itself. Their `source` must be its `self`. */
struct request_table *manager_requests(struct manager *manager);
/* From `gather`, for a source that lists them all each time. Borrows until `gather` returns. */
void manager_add_request(struct manager *manager, const struct request *request);
/* From `matched`: how many requests the source had added before this one. */
size_t manager_request_place(const struct manager *manager, request_id request);
/* From `gather`. Has this cycle's decision say which claims must not be reused. */
void manager_plan_reuse(struct manager *manager);
/*
 * The job attributes by which requests must be grouped, borrowed until the next cycle ends.
 * `*edition`, from 1 on, changes when they do. A cycle that finds more is dropped, and runs again.
 */
const strvec *manager_significant_attributes(const struct manager *manager, uint64_t *edition);
/*
 * Charges a claim that no ad shows, such as a running job on a node that has not come back, until
 * offer_close(). It never expires. Copies the match, of which `struct offer_view` says what is
 * needed.
 */
struct offer *manager_charge(struct manager *manager, const struct match *match,
                             const struct ad *job);

/* Hears of each decision that is kept, after the ledger and the sources. */
typedef void decision_listener(void *context, const struct decision *decision);
void manager_listen(struct manager *manager, decision_listener *listener, void *context);
void manager_unlisten(struct manager *manager, void *context);

/* A collector_listener for the manager. A change that may let a job run asks for a cycle. */
void manager_note_ad(void *self, const struct ad_change *change);
/* A job has left a slot of Allot's own. The run times on other slots are read from their ads. */
void manager_note_run(struct manager *manager, const struct match *match, const struct ad *job,
                      double run_s);
/* Asks for a cycle. Triggers merge, and changes in slots, offers and the config need none. */
void manager_trigger(struct manager *manager);

/* The steady time at which there is next something to do. It may be past, or INFINITY. */
double manager_due_at(const struct manager *manager);
/* Ends the offers, back-offs and waits whose time is up. */
void manager_advance(struct manager *manager, struct moment now);
/* False unless a cycle is due, none is running, and every source has caught up. */
bool manager_begin_cycle(struct manager *manager, struct moment now);
/* Touches nothing that another call does. */
void manager_run_cycle(struct manager *manager);
/* Begins the next function's work, with so many matches. False while some are left. */
bool manager_offer_matches(struct manager *manager, struct moment now, size_t most);
/* Carries the decision out. False if it was dropped, along with all that the cycle had learnt. */
bool manager_end_cycle(struct manager *manager, struct moment now);
/* Drops the cycle that is running, begins no other, and fails the questions that wait. */
void manager_stop(struct manager *manager);

/* `was_asked` is false if the manager stops first. */
typedef void question_done(void *context, bool was_asked);
/* Asks for a cycle, which has the question until it is done. Mind manager_delay(). */
void manager_ask(struct manager *manager, struct question *question, question_done *done,
                 void *context);
/* Has every cycle from now on fill in `unused_cores`. */
void manager_count_unused(struct manager *manager);
/* For shadow mode: while this is set, a cycle's matches and evictions are charged to nobody. */
void manager_set_dry_run(struct manager *manager, bool is_dry_run);
/* Unless `reason` is NULL, no cycle begins, and manager_delay() gives a copy of it. */
void manager_set_delay(struct manager *manager, const char *reason);
/* Likewise, while it does not lead. A running cycle is dropped, and questions fail. */
void manager_set_standby(struct manager *manager, const char *reason);
/* Takes a new, empty ledger, and drops the last decision. Not while a cycle runs. */
void manager_forget(struct manager *manager, struct moment now);

/* The ledger that cycles read and charge, brought up to now. The caller may change it. */
struct ledger *manager_ledger(struct manager *manager, struct moment now);
/* Borrowed until the next manager_configure(). */
const struct policy *manager_policy(const struct manager *manager);
/* As of the last decision, for a job of one of its outcomes that has a reason. */
struct start_estimate manager_start_estimate(const struct manager *manager,
                                             const struct outcome *outcome, struct job_id job);
/* NULL before the first cycle. Borrowed until the next one ends. */
const struct decision *manager_last_decision(const struct manager *manager);
/* Why no cycle can run yet, as a sentence, or NULL. Borrowed until the next call. */
const char *manager_delay(struct manager *manager);
/* Whether the restart barrier is up, and for how long after a start it can be. */
bool manager_awaits_machines(const struct manager *manager);
double manager_longest_wait_s(const struct manager *manager);

/* Since the start. */
struct manager_counters {
    uint64_t cycles; /* that were kept */
    uint64_t cycles_dropped;
    struct offer_counters offers;
    double seconds;      /* in all cycles that were kept, from their beginning to their end */
    double last_seconds; /* in the last one */
};

struct manager_counters manager_counters(const struct manager *manager);

#endif
