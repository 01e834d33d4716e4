#include "pool/accounts.h"

#include <stdlib.h>

#include "base/alloc.h"

static const struct account newcomer = { .real_priority = REAL_PRIORITY_MIN,
                                         .ceiling = NO_CEILING };

struct accounts *accounts_create(void)
{
    struct accounts *accounts = xcalloc(1, sizeof(*accounts));

    accounts->groups.ignore_case = true;
    return accounts;
}

void accounts_destroy(struct accounts *accounts)
{
    if (accounts == NULL)
        return;
    map_free(&accounts->submitters, free);
    map_free(&accounts->groups, free);
    free(accounts);
}

struct account *accounts_submitter(struct accounts *accounts, const char *name)
{
    struct map_entry *entry = map_entry(&accounts->submitters, name);

    if (entry->value == NULL)
        entry->value = xmemdup(&newcomer, sizeof(newcomer));
    return entry->value;
}

struct group_account *accounts_group(struct accounts *accounts, const char *name)
{
    struct map_entry *entry = map_entry(&accounts->groups, name);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(struct group_account));
    return entry->value;
}

struct account accounts_read_submitter(const struct accounts *accounts, const char *name)
{
    const struct account *found = accounts != NULL ? map_get(&accounts->submitters, name) : NULL;

    return found != NULL ? *found : newcomer;
}

struct group_account accounts_read_group(const struct accounts *accounts, const char *name)
{
    const struct group_account *found = accounts != NULL ? map_get(&accounts->groups, name) : NULL;

    return found != NULL ? *found : (struct group_account){ 0 };
}
