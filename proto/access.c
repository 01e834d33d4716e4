#include "proto/access.h"

#include <fnmatch.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "proto/address.h"
#include "proto/network.h"

#define BIT(permission) (1U << (permission))
#define ALL_PERMISSIONS (BIT(PERMISSION_COUNT) - 1)

struct level {
    const char *name;
    unsigned implies;     /* what it grants besides itself */
    const char *fallback; /* the level whose knobs count when its own are unset */
};

/* A level comes after those that it implies. */
static const struct level levels[PERMISSION_COUNT] = {
    [PERMIT_READ] = { "READ", 0, NULL },
    [PERMIT_WRITE] = { "WRITE", BIT(PERMIT_READ), NULL },
    [PERMIT_ADMINISTRATOR] = { "ADMINISTRATOR", BIT(PERMIT_WRITE), NULL },
    [PERMIT_DAEMON] = { "DAEMON", BIT(PERMIT_WRITE), NULL },
    [PERMIT_NEGOTIATOR] = { "NEGOTIATOR", BIT(PERMIT_READ), NULL },
    [PERMIT_ADVERTISE_STARTD] = { "ADVERTISE_STARTD", BIT(PERMIT_READ), "DAEMON" },
    [PERMIT_ADVERTISE_SCHEDD] = { "ADVERTISE_SCHEDD", BIT(PERMIT_READ), "DAEMON" },
    [PERMIT_ADVERTISE_MASTER] = { "ADVERTISE_MASTER", BIT(PERMIT_READ), "DAEMON" },
};

static const unsigned role_caps[] = {
    [ROLE_FOREIGN] = ALL_PERMISSIONS,
    [ROLE_USER] = BIT(PERMIT_READ) | BIT(PERMIT_WRITE),
    [ROLE_NODE] = BIT(PERMIT_READ) | BIT(PERMIT_ADVERTISE_STARTD),
    [ROLE_ADMIN] = ALL_PERMISSIONS,
    [ROLE_MANAGER] = BIT(PERMIT_READ),
};

/* One USER/HOST entry. It fits a peer if the user does, and the name or one of the networks. */
struct access_rule {
    char *user;
    char *equivalent; /* another pattern for the user, or NULL */
    char *host_name;  /* may hold wildcards; NULL if the host was given by number */
    VEC(struct network) networks;
};

typedef VEC(struct access_rule) rulevec;

struct access {
    rulevec allow[PERMISSION_COUNT];
    rulevec deny[PERMISSION_COUNT];
    char *uid_domain;
    struct map accounts; /* a certificate's name to the name of a local account */
    bool needs_hosts;
};

const char *permission_name(enum permission permission)
{
    return levels[permission].name;
}

/* A name that cannot be looked up has no addresses, as in HTCondor. */
static void add_addresses(struct access_rule *rule)
{
    struct addrinfo *found = address_resolve(rule->host_name, 0, NULL);

    if (found == NULL)
        return;
    for (const struct addrinfo *one = found; one != NULL; one = one->ai_next) {
        char text[PEER_ADDRESS_MAX];
        struct network network;

        address_numeric(one->ai_addr, text);
        if (network_parse(text, &network))
            vec_push(&rule->networks, network);
    }
    freeaddrinfo(found);
}

static bool read_host(struct access *access, struct access_rule *rule, const char *host)
{
    struct network network;

    if (network_parse(host, &network)) {
        vec_push(&rule->networks, network);
        return true;
    }
    if (host[0] == '\0' || strchr(host, '/') != NULL || strchr(host, ':') != strrchr(host, ':'))
        return false;
    /* $(CONDOR_HOST) may bring a port along. */
    rule->host_name = xstrndup(host, strcspn(host, ":"));
    if (strchr(host, '*') == NULL)
        add_addresses(rule);
    else if (strcmp(host, "*") != 0)
        access->needs_hosts = true;
    return true;
}

static bool read_rule(struct access *access, struct access_rule *rule, const char *entry)
{
    const char *slash = strchr(entry, '/');
    struct network network;

    if (slash == NULL && strchr(entry, '@') != NULL) {
        rule->user = xstrdup(entry);
        return read_host(access, rule, "*");
    }
    if (slash == NULL || network_parse(entry, &network)) {
        rule->user = xstrdup("*");
        return read_host(access, rule, entry);
    }
    rule->user = xstrndup(entry, (size_t)(slash - entry));
    /* A number before the slash is a network with a bad mask, and no user. */
    return slash != entry && !network_parse(rule->user, &network) &&
           read_host(access, rule, slash + 1);
}

/* A daemon that mints its own token calls itself condor_pool up to HTCondor 23.0, and then condor.
 */
static char *equivalent_of(const char *user)
{
    if (text_starts_folded(user, "condor@"))
        return xasprintf("condor_pool%s", strchr(user, '@'));
    if (text_starts_folded(user, "condor_pool@"))
        return xasprintf("condor%s", strchr(user, '@'));
    return NULL;
}

static int read_rules(struct access *access, const struct config *config, const char *prefix,
                      const struct level *level, rulevec *rules, struct allot_err *err)
{
    char knob[64];
    strvec entries;
    int rc = 0;

    snprintf(knob, sizeof(knob), "%s_%s", prefix, level->name);
    if (config_string(config, knob) == NULL && level->fallback != NULL)
        snprintf(knob, sizeof(knob), "%s_%s", prefix, level->fallback);
    entries = config_list(config, knob);
    for (size_t i = 0; rc == 0 && i < entries.count; i++) {
        vec_push(rules, (struct access_rule){ 0 });
        if (!read_rule(access, &vec_last(rules), entries.items[i]))
            rc = config_fail(config, knob, err, "\"%s\" is not USER@DOMAIN, HOST or USER/HOST",
                             entries.items[i]);
        else if (config_bool(config, KNOB_USE_POOL_USERNAME_EQUIVALENT))
            vec_last(rules).equivalent = equivalent_of(vec_last(rules).user);
    }
    strvec_free(&entries);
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
    int rc = read_accounts(access, config, err);

    access->uid_domain = xstrdup(domain != NULL ? domain : "");
    for (size_t i = 0; rc == 0 && i < PERMISSION_COUNT; i++) {
        rc = read_rules(access, config, "ALLOW", &levels[i], &access->allow[i], err);
        if (rc == 0)
            rc = read_rules(access, config, "DENY", &levels[i], &access->deny[i], err);
    }
    if (rc == 0)
        return access;
    access_destroy(access);
    return NULL;
}

static void free_rules(rulevec *rules)
{
    vec_foreach (rule, rules) {
        free(rule->user);
        free(rule->equivalent);
        free(rule->host_name);
        vec_free(&rule->networks);
    }
    vec_free(rules);
}

void access_destroy(struct access *access)
{
    if (access == NULL)
        return;
    for (size_t i = 0; i < PERMISSION_COUNT; i++) {
        free_rules(&access->allow[i]);
        free_rules(&access->deny[i]);
    }
    map_free(&access->accounts, free);
    free(access->uid_domain);
    free(access);
}

bool access_needs_hosts(const struct access *access)
{
    return access->needs_hosts;
}

/* A peer in the forms that rules are compared with. */
struct access_subject {
    const struct peer *peer;
    char *user; /* a person's NAME@UID_DOMAIN, or NULL */
    struct network address;
    bool has_address;
};

static bool fits(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_CASEFOLD | FNM_NOESCAPE) == 0;
}

static bool host_fits(const struct access_rule *rule, const struct access_subject *subject)
{
    const struct peer *peer = subject->peer;

    vec_foreach (network, &rule->networks) {
        if (subject->has_address && network_contains(network, &subject->address))
            return true;
    }
    return rule->host_name != NULL &&
           (fits(rule->host_name, peer->host) ||
            (peer->role == ROLE_NODE && fits(rule->host_name, peer->name)));
}

static bool user_fits(const struct access_rule *rule, const struct access_subject *subject)
{
    const struct peer *peer = subject->peer;

    return fits(rule->user, peer->principal) ||
           (subject->user != NULL && fits(rule->user, subject->user)) ||
           (peer->role == ROLE_FOREIGN && rule->equivalent != NULL &&
            fits(rule->equivalent, peer->principal));
}

static bool any_fits(const rulevec *rules, const struct access_subject *subject)
{
    vec_foreach (rule, rules) {
        if (user_fits(rule, subject) && host_fits(rule, subject))
            return true;
    }
    return false;
}

unsigned access_granted(const struct access *access, const struct peer *peer)
{
    struct access_subject subject = { .peer = peer };
    unsigned granted = 0;
    unsigned implied = 0;

    subject.has_address = network_parse(peer->address, &subject.address);
    if (peer_is_person(peer))
        subject.user = xasprintf("%s@%s", peer->name, access->uid_domain);
    for (size_t i = PERMISSION_COUNT; i-- > 0;) {
        if (((implied & BIT(i)) != 0 || any_fits(&access->allow[i], &subject)) &&
            !any_fits(&access->deny[i], &subject)) {
            granted |= BIT(i);
            implied |= levels[i].implies;
        }
    }
    free(subject.user);
    return granted & role_caps[peer->role];
}

const char *access_account(const struct access *access, const struct peer *peer)
{
    return peer_is_person(peer) ? map_get(&access->accounts, peer->name) : NULL;
}
