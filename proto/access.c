#include "proto/access.h"

#include <string.h>

#include "base/map.h"
#include "config/inspect.h"
#include "proto/access_list.h"
#include "proto/level_knob.h"

#define BIT(permission) (1U << (permission))
#define ALL_PERMISSIONS (BIT(PERMISSION_COUNT) - 1)

struct level {
    const char *name;
    unsigned implies; /* what it grants besides itself */
};

/* A level comes after those that it implies. */
static const struct level levels[PERMISSION_COUNT] = {
    [PERMIT_READ] = { "READ", 0 },
    [PERMIT_WRITE] = { "WRITE", BIT(PERMIT_READ) },
    [PERMIT_ADMINISTRATOR] = { "ADMINISTRATOR", BIT(PERMIT_WRITE) },
    [PERMIT_DAEMON] = { "DAEMON", BIT(PERMIT_WRITE) },
    [PERMIT_NEGOTIATOR] = { "NEGOTIATOR", BIT(PERMIT_READ) },
    [PERMIT_ADVERTISE_STARTD] = { "ADVERTISE_STARTD", BIT(PERMIT_READ) },
    [PERMIT_ADVERTISE_SCHEDD] = { "ADVERTISE_SCHEDD", BIT(PERMIT_READ) },
    [PERMIT_ADVERTISE_MASTER] = { "ADVERTISE_MASTER", BIT(PERMIT_READ) },
};

static const unsigned role_caps[] = {
    [ROLE_FOREIGN] = ALL_PERMISSIONS,
    [ROLE_USER] = BIT(PERMIT_READ) | BIT(PERMIT_WRITE),
    [ROLE_NODE] = BIT(PERMIT_READ) | BIT(PERMIT_ADVERTISE_STARTD),
    [ROLE_ADMIN] = ALL_PERMISSIONS,
    [ROLE_MANAGER] = BIT(PERMIT_READ),
};

/* The lists that one daemon goes by. */
struct access_table {
    const struct access_list *allow[PERMISSION_COUNT];
    const struct access_list *deny[PERMISSION_COUNT];
};

struct access {
    struct access_table own; /* for Allot's protocol */
    struct access_table front;
    struct access_table negotiator;
    struct map lists; /* by their kind and text, so that each is resolved once */
    char *uid_domain;
    struct map accounts; /* a certificate's name to the name of a local account */
    bool needs_hosts;
};

const char *permission_name(enum permission permission)
{
    return levels[permission].name;
}

static const struct access_list *read_list(struct access *access, const struct config *config,
                                           struct level_knobs kind, const char *level,
                                           struct allot_err *err)
{
    struct knob_name knob = level_knob(config, kind, level);
    const char *text = config_string(config, knob.text);
    char *key = xasprintf("%s%s", kind.before, text != NULL ? text : "");
    struct map_entry *entry = map_entry(&access->lists, key);

    free(key);
    if (entry->value == NULL)
        entry->value = access_list_read(config, knob.text, err);
    if (entry->value != NULL && access_list_needs_hosts(entry->value))
        access->needs_hosts = true;
    return entry->value;
}

/* As HTCondor's daemon of that name reads the knobs; with NULL, as allotd does. */
static int read_table(struct access *access, const struct config *config, const char *subsystem,
                      struct access_table *table, struct allot_err *err)
{
    const struct level_knobs allow = { KNOB_ALLOW_, "", subsystem };
    const struct level_knobs deny = { KNOB_DENY_, "", subsystem };
    struct config *view = subsystem != NULL ? config_view(config, subsystem) : NULL;
    int rc = 0;

    if (view != NULL)
        config = view;
    for (size_t i = 0; rc == 0 && i < PERMISSION_COUNT; i++) {
        if ((table->allow[i] = read_list(access, config, allow, levels[i].name, err)) == NULL ||
            (table->deny[i] = read_list(access, config, deny, levels[i].name, err)) == NULL)
            rc = -1;
    }
    config_destroy(view);
    return rc;
}

static int read_accounts(struct access *access, const struct config *config, struct allot_err *err)
{
    strvec entries = config_list(config, KNOB_LOCAL_ACCOUNTS);
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < entries.count; i++) {
        char *name = entries.items[i];
        char *colon = strchr(name, ':');
        const char *account = colon != NULL ? colon + 1 : name;

        if (colon != NULL)
            *colon = '\0';
        if (!peer_name_is_valid(name) || account[0] == '\0')
            rc = config_fail(config, KNOB_LOCAL_ACCOUNTS, err,
                             "entry %zu is not NAME or NAME:ACCOUNT", i + 1);
        else
            free(map_put(&access->accounts, name, xstrdup(account)));
    }
    strvec_free(&entries);
    return rc;
}

struct access *access_create(const struct config *config, struct allot_err *err)
{
    struct access *access = xcalloc(1, sizeof(*access));
    const char *domain = config_string(config, KNOB_UID_DOMAIN);

    access->uid_domain = xstrdup(domain != NULL ? domain : "");
    if (read_accounts(access, config, err) == 0 &&
        read_table(access, config, NULL, &access->own, err) == 0 &&
        read_table(access, config, front_subsystem(config), &access->front, err) == 0 &&
        read_table(access, config, SUBSYSTEM_NEGOTIATOR, &access->negotiator, err) == 0)
        return access;
    access_destroy(access);
    return NULL;
}

static void free_list(void *list)
{
    access_list_destroy(list);
}

void access_destroy(struct access *access)
{
    if (access == NULL)
        return;
    map_free(&access->lists, free_list);
    map_free(&access->accounts, free);
    free(access->uid_domain);
    free(access);
}

bool access_needs_hosts(const struct access *access)
{
    return access->needs_hosts;
}

static unsigned granted_by(const struct access *access, const struct access_table *table,
                           const struct peer *peer)
{
    char *user = peer_is_person(peer) ? xasprintf("%s@%s", peer->name, access->uid_domain) : NULL;
    struct access_subject subject = access_subject_of(peer, user);
    unsigned granted = 0;
    unsigned implied = 0;

    for (size_t i = PERMISSION_COUNT; i-- > 0;) {
        if (((implied & BIT(i)) != 0 || access_list_fits(table->allow[i], &subject)) &&
            !access_list_fits(table->deny[i], &subject)) {
            granted |= BIT(i);
            implied |= levels[i].implies;
        }
    }
    free(user);
    return granted & role_caps[peer->role];
}

unsigned access_granted(const struct access *access, const struct peer *peer)
{
    return granted_by(access, peer->role == ROLE_FOREIGN ? &access->front : &access->own, peer);
}

unsigned access_granted_by_negotiator(const struct access *access, const struct peer *peer)
{
    return granted_by(access, &access->negotiator, peer);
}

const char *access_account(const struct access *access, const struct peer *peer)
{
    return peer_is_person(peer) ? map_get(&access->accounts, peer->name) : NULL;
}
