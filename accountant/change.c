#include "accountant/change.h"

#include <math.h>
#include <string.h>

#define AMOUNT_MAX 1e18
#define EPOCH_MAX 1e11

enum change_scope {
    FOR_SUBMITTERS = 1 << 0,
    FOR_GROUPS = 1 << 1,
    FOR_BOTH = FOR_SUBMITTERS | FOR_GROUPS,
};

static const struct {
    const char *name;
    const char *action; /* for a message, before the name */
    unsigned subjects;
    double min; /* both are 0 if it takes no value */
    double max;
} kinds[CHANGE_KIND_COUNT] = {
    [CHANGE_PRIORITY] = { "priority", "set the real priority of", FOR_SUBMITTERS, 0, AMOUNT_MAX },
    [CHANGE_FACTOR] = { "factor", "set the priority factor of", FOR_SUBMITTERS, 1, AMOUNT_MAX },
    [CHANGE_FLOOR] = { "floor", "set the floor of", FOR_SUBMITTERS, -1, AMOUNT_MAX },
    [CHANGE_CEILING] = { "ceiling", "set the ceiling of", FOR_SUBMITTERS, -1, AMOUNT_MAX },
    [CHANGE_USAGE] = { "usage", "set the accumulated usage of", FOR_BOTH, 0, AMOUNT_MAX },
    [CHANGE_FIRST_USED] = { "first-used", "set the first usage time of", FOR_BOTH, 0, EPOCH_MAX },
    [CHANGE_LAST_USED] = { "last-used", "set the last usage time of", FOR_BOTH, 0, EPOCH_MAX },
    [CHANGE_RESET_USAGE] = { "reset-usage", "reset the accumulated usage of", FOR_BOTH, 0, 0 },
    [CHANGE_RESET_ALL_USAGE] = { "reset-all-usage", "reset all accumulated usage", 0, 0, 0 },
    [CHANGE_DELETE] = { "delete", "delete the account of", FOR_SUBMITTERS, 0, 0 },
    [CHANGE_PAUSE] = { "pause", "pause matching for", FOR_GROUPS, 0, 0 },
    [CHANGE_RESUME] = { "resume", "resume matching for", FOR_GROUPS, 0, 0 },
};

const char *change_kind_name(enum change_kind kind)
{
    return kinds[kind].name;
}

bool change_kind_named(const char *name, enum change_kind *kind)
{
    for (*kind = 0; *kind < CHANGE_KIND_COUNT; (*kind)++) {
        if (strcmp(name, kinds[*kind].name) == 0)
            return true;
    }
    return false;
}

bool change_takes_value(enum change_kind kind)
{
    return kinds[kind].max > 0;
}

char *change_describe(const struct ledger_change *change)
{
    const char *action = kinds[change->kind].action;

    if (kinds[change->kind].subjects == 0)
        return xstrdup(action);
    if (change_takes_value(change->kind))
        return xasprintf("%s %s to %.15g", action, change->name, change->value);
    if (kinds[change->kind].subjects == FOR_GROUPS && strcmp(change->name, ROOT_GROUP) == 0)
        return xasprintf("%s the pool", action);
    return xasprintf("%s %s", action, change->name);
}

/* A value may be set ahead of a submitter's first job. All else needs an entry. */
static int check(const struct ledger *ledger, const struct ledger_change *change,
                 struct allot_err *err)
{
    const struct ledger_entry *entry = ledger_find(ledger, change->name);
    unsigned subjects = kinds[change->kind].subjects;
    double min = kinds[change->kind].min, max = kinds[change->kind].max;

    if (entry == NULL && !ledger_name_is_valid(change->name))
        return err_set(err, "a name has 1 to %d bytes, and no space", LEDGER_NAME_MAX);
    if (entry == NULL && strchr(change->name, '@') == NULL)
        return err_set(err, "%s is neither a group nor a submitter's full name, user@domain",
                       change->name);
    if (entry == NULL && !change_takes_value(change->kind))
        return err_set(err, "%s has no account", change->name);
    if ((subjects & (entry != NULL && entry->is_group ? FOR_GROUPS : FOR_SUBMITTERS)) == 0)
        return err_set(err, "cannot %s %s: that is only for %s", kinds[change->kind].action,
                       change->name, subjects == FOR_GROUPS ? "groups" : "submitters");
    if (change_takes_value(change->kind) && !(change->value >= min && change->value <= max))
        return err_set(err, "the value must be from %g to %g", min, max);
    return 0;
}

static void reset_usage(const struct ledger *ledger, struct ledger_entry *entry)
{
    entry->weight_seconds = 0;
    entry->slot_seconds = 0;
    entry->first_used = ledger_clock(ledger);
    entry->unsaved = true;
}

static void reset_all_usage(struct ledger *ledger)
{
    map_foreach (item, ledger_groups(ledger))
        reset_usage(ledger, item->value);
    map_foreach (item, ledger_submitters(ledger))
        reset_usage(ledger, item->value);
}

static void change_entry(struct ledger *ledger, struct ledger_entry *entry,
                         const struct ledger_change *change)
{
    switch (change->kind) {
    case CHANGE_PRIORITY:
        entry->account.real_priority = fmax(change->value, REAL_PRIORITY_MIN);
        break;
    case CHANGE_FACTOR:
        entry->account.factor = change->value;
        break;
    case CHANGE_FLOOR:
        entry->account.floor = fmax(change->value, 0);
        break;
    case CHANGE_CEILING:
        entry->account.ceiling = change->value < 0 ? NO_CEILING : change->value;
        break;
    case CHANGE_USAGE:
        entry->weight_seconds = change->value;
        break;
    case CHANGE_FIRST_USED:
        entry->first_used = (int64_t)change->value;
        break;
    case CHANGE_LAST_USED:
        entry->last_used = (int64_t)change->value;
        break;
    case CHANGE_RESET_USAGE:
        reset_usage(ledger, entry);
        break;
    case CHANGE_DELETE:
        ledger_forget(ledger, change->name);
        break;
    default:
        entry->standing.paused = change->kind == CHANGE_PAUSE;
    }
}

int ledger_apply(struct ledger *ledger, const struct ledger_change *change, struct allot_err *err)
{
    const struct ledger_entry *known;

    if (change->kind == CHANGE_RESET_ALL_USAGE) {
        reset_all_usage(ledger);
        return 0;
    }
    if (check(ledger, change, err) < 0)
        return -1;
    known = ledger_find(ledger, change->name);
    change_entry(ledger, ledger_enter(ledger, change->name, known != NULL && known->is_group),
                 change);
    return 0;
}
