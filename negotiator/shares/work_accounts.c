#include "negotiator/shares/work_accounts.h"

#include <sys/param.h>

#include "classad/print.h"
#include "pool/attr_names.h"

/* A step takes some 10 ns. */
enum {
    STEPS_ALLOWED = 8000000,
    STEPS_ALLOWED_PER_SLOT = 500,
    ALLOWANCE_DOUBLINGS_MAX = 2, /* for a search that cannot be taken up where it stopped */
    REST_DOUBLINGS_MAX = 5,
    CLAUSE_SHOWN_MAX = 200,
};

static void account_destroy(void *account)
{
    free(((struct work_account *)account)->complaint);
    free(account);
}

void work_accounts_free(struct work_accounts *accounts)
{
    map_free(&accounts->by_user, account_destroy);
}

static void refill(struct work_account *account, int64_t allowance)
{
    free(account->complaint);
    account->complaint = NULL;
    account->rests_until = 0;
    account->has_match = false;
    account->eval =
        (struct eval_account){ .steps_left = allowance
                                             << MIN(account->overdrafts, ALLOWANCE_DOUBLINGS_MAX) };
}

static bool is_resting(const struct work_account *account, int64_t now)
{
    return now < account->rests_until && account->rests_until - now <= 1 << REST_DOUBLINGS_MAX;
}

void work_accounts_begin_cycle(struct work_accounts *accounts, const struct cycle_input *input)
{
    accounts->allowance =
        input->limits_work
            ? STEPS_ALLOWED + STEPS_ALLOWED_PER_SLOT * (int64_t)input->snapshot->id_count
            : INT64_MAX >> ALLOWANCE_DOUBLINGS_MAX;
    map_foreach (entry, &accounts->by_user) {
        struct work_account *account = entry->value;

        if (account->keepers == 0)
            account_destroy(map_remove(&accounts->by_user, entry->key));
        else if (!is_resting(account, input->now))
            refill(account, accounts->allowance);
    }
}

static void begin_rest(struct work_account *account, int64_t now)
{
    if (account->has_match)
        account->overdrafts = 0;
    account->rests_until = now + (1 << MIN(account->overdrafts, REST_DOUBLINGS_MAX));
    account->overdrafts++;
}

void work_accounts_end_cycle(struct work_accounts *accounts, struct decision *decision)
{
    map_foreach (entry, &accounts->by_user) {
        struct work_account *account = entry->value;

        if (!work_account_is_overdrawn(account)) {
            account->overdrafts = 0;
            continue;
        }
        if (account->rests_until == 0)
            begin_rest(account, decision->now);
        vec_push(&decision->overdrafts,
                 arena_strdup(&decision->arena, work_account_reason(account).subject));
        if (decision->wake_at == 0 || account->rests_until < decision->wake_at)
            decision->wake_at = account->rests_until;
    }
}

struct work_account *work_account_keep(struct work_accounts *accounts, const struct ad *job)
{
    const char *user = ad_string(job, ATTR_USER);
    struct map_entry *entry =
        map_entry(&accounts->by_user, user != NULL ? user : ad_text(job, ATTR_OWNER));
    struct work_account *account = entry->value;

    if (account == NULL) {
        account = entry->value = xcalloc(1, sizeof(*account));
        account->user = entry->key;
        refill(account, accounts->allowance);
    }
    account->keepers++;
    return account;
}

void work_account_release(struct work_account *account)
{
    if (account != NULL)
        account->keepers--;
}

struct reason work_account_reason(struct work_account *account)
{
    if (account->complaint == NULL) {
        struct buf clause = { 0 };

        if (account->eval.costliest != NULL)
            term_print(&clause, account->eval.costliest, SYNTAX_OLD);
        account->complaint =
            xasprintf("%s, above all %.*s%s", account->user, CLAUSE_SHOWN_MAX, buf_text(&clause),
                      clause.len > CLAUSE_SHOWN_MAX ? "..." : "");
        buf_free(&clause);
    }
    return (struct reason){ .kind = REASON_COSTLY, .subject = account->complaint };
}
