/*
 * work_accounts.h - how much evaluation each user's jobs may cost one cycle.
 *
 * A user who overdraws gets nothing more in that cycle, and rests: for a second, and twice as long
 * each time that it happens again with no match made. What was evaluated stays in the caches, so
 * each attempt gets further. Accounts go by the job's User, which its owner cannot choose.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_WORK_ACCOUNTS_H
#define ALLOT_NEGOTIATOR_SHARES_WORK_ACCOUNTS_H

#include "base/map.h"
#include "classad/eval.h"
#include "pool/cycle_input.h"

struct work_account {
    struct eval_account eval;
    bool has_match; /* in this cycle; the cycle sets it */

    const char *user;
    size_t keepers;
    unsigned overdrafts; /* in a row */
    int64_t rests_until;
    char *complaint; /* names the user and the clause, from an overdraft to the end of its rest */
};

/* Start from `{ 0 }`. */
struct work_accounts {
    struct map by_user;
    int64_t allowance;
};

/* After every account has been released. */
void work_accounts_free(struct work_accounts *accounts);
void work_accounts_begin_cycle(struct work_accounts *accounts, const struct cycle_input *input);
/* Sets the rests, and has the decision ask for a cycle when the first ends. */
void work_accounts_end_cycle(struct work_accounts *accounts, struct decision *decision);

/* The account of the job's user, which stays until it is released. */
struct work_account *work_account_keep(struct work_accounts *accounts, const struct ad *job);
void work_account_release(struct work_account *account); /* accepts NULL */

/* If so, nothing that was evaluated for the user's jobs since the last call can be trusted. */
static inline bool work_account_is_overdrawn(const struct work_account *account)
{
    return account->eval.steps_left < 0;
}

/* Of an overdrawn account. The subject is borrowed until the cycle ends. */
struct reason work_account_reason(struct work_account *account);

#endif
