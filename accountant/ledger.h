/*
 * ledger.h - who has used how much, and what administrators have set. No I/O and no clock.
 *
 * Around each cycle:
 *
 *     ledger_advance(ledger, now);
 *     input.accounts = accounts = ledger_accounts(ledger);
 *     decision = cycle_run(cache, &input);
 *     ledger_record(ledger, decision);
 *     accounts_destroy(accounts);
 *
 * What one decision leaves in use is charged until the next.
 */
#ifndef ALLOT_ACCOUNTANT_LEDGER_H
#define ALLOT_ACCOUNTANT_LEDGER_H

#include "base/err.h"
#include "pool/accounts.h"
#include "pool/decision.h"

enum {
    LEDGER_NAME_MAX = 512
};

/* What history keeps: rates while they are charged, and sums over seconds afterwards. */
struct usage {
    double weight;
    double cores;
    double benchmark; /* cores, each times its slot's BENCHMARK_ATTRIBUTE */
    double pledged;   /* this and the next two are for groups, in weight: the computed quota */
    double owed;      /* the lesser of the quota and the demand */
    double delivered; /* as much of `owed` as was in use */
    double gpus;
};

void usage_add(struct usage *sum, const struct usage *more, double times);

/* A submitter, whose name holds an "@", or a group. */
struct ledger_entry {
    const char *name;
    bool is_group;
    struct ledger_entry *group; /* where it last was in the tree; NULL for the root */

    struct account account;
    struct group_account standing; /* a group's; the root's pause is the pool's */
    double weight_seconds;         /* since `first_used`, and without subgroups */
    double slot_seconds;
    int64_t first_used; /* both are 0 before any use */
    int64_t last_used;

    /* As the last decision left them. */
    struct holding held;          /* without subgroups */
    struct usage rate;            /* with subgroups */
    double share;                 /* a submitter's slice, in weight */
    struct group_figures figures; /* a group's; `name` is NULL if it is no longer in the tree */

    bool unsaved; /* it has changed in more than the decay of its priority */
};

struct ledger;

struct ledger *ledger_create(double halflife_s);
void ledger_destroy(struct ledger *ledger); /* accepts NULL */
void ledger_set_halflife(struct ledger *ledger, double halflife_s);

/* Charges and ages up to `now`. The first call, and a step backwards, count as no time. */
void ledger_advance(struct ledger *ledger, int64_t now);
/* The clock has been set: calls the present `now`, with no time passed. */
void ledger_set_clock(struct ledger *ledger, int64_t now);
/* 0 before the first of those calls. */
int64_t ledger_clock(const struct ledger *ledger);
/* The seconds that it has run since it was last set. */
int64_t ledger_clock_age(const struct ledger *ledger);

/* A copy, which the caller destroys. */
struct accounts *ledger_accounts(const struct ledger *ledger);
/* Takes what is in use from now on, pledges, debts, and the factors of newcomers. */
void ledger_record(struct ledger *ledger, const struct decision *decision);
/* Right after that, if the decision is only a trial and will not be carried out. */
void ledger_undo_matches(struct ledger *ledger, const struct decision *decision);
/* Stops charging anyone until the next decision. */
void ledger_release_all(struct ledger *ledger);

/* Borrowed, for cycles to read and for the caller to teach between them. */
struct run_time_table *ledger_run_times(struct ledger *ledger);

/* Names to entries, each in the order first seen. Groups' names ignore case. */
const struct map *ledger_submitters(const struct ledger *ledger);
const struct map *ledger_groups(const struct ledger *ledger);
/* NULL if there is none. */
const struct ledger_entry *ledger_find(const struct ledger *ledger, const char *name);
/* Finds or adds an entry, for the caller to fill in, and marks it unsaved. */
struct ledger_entry *ledger_enter(struct ledger *ledger, const char *name, bool is_group);
/* Not empty or too long, and free of white space and control characters. */
bool ledger_name_is_valid(const char *name);
/* What a real priority comes to after this long with nothing in use. */
double ledger_decayed(const struct ledger *ledger, double real_priority, int64_t seconds);
/* Removes a submitter's entry, and leaves its history. */
void ledger_forget(struct ledger *ledger, const char *submitter);

/* Whoever keeps history hears of all usage, as a rate from one time to a later one. */
struct ledger_listener {
    void (*charged)(void *context, const struct ledger_entry *entry, const struct usage *rate,
                    int64_t from, int64_t to);
    void (*forgotten)(void *context, const char *submitter);
    void *context;
};

void ledger_listen(struct ledger *ledger, struct ledger_listener listener);

/* A background job turned out to use other than the cores that it was charged for. */
struct correction {
    const char *submitter;
    double extra_cores;        /* effective less requested; may be negative */
    double benchmark_per_core; /* of its slot; 0 if unknown */
    int64_t started;
    int64_t ended;
};

/* Corrects the history of the submitter and its groups. Fair share stays as it was. */
void ledger_correct(struct ledger *ledger, const struct correction *correction);

#endif
