#include "proto/cedar/security.h"

#include <stdio.h>

#include "config/inspect.h"
#include "proto/access_list.h"
#include "proto/cedar/certificate_map.h"
#include "proto/cedar/commands.h"
#include "proto/cedar/ssl_trust.h"
#include "proto/level_knob.h"

struct identity identity_of_nobody(void)
{
    return (struct identity){ .user = UNAUTHENTICATED, .expires_at = INT64_MAX };
}

bool identity_is_stranger(const struct identity *identity)
{
    return text_ends(identity->user, "@unmapped");
}

int identity_set(struct identity *identity, enum auth_method method, const char *user,
                 struct allot_err *err)
{
    if (strlen(user) >= sizeof(identity->user) || strchr(user, '@') == NULL)
        return err_set(err, "\"%.64s\" is not a USER@DOMAIN of under %zu bytes", user,
                       sizeof(identity->user));
    identity->method = method;
    snprintf(identity->user, sizeof(identity->user), "%s", user);
    return 0;
}

struct identity identity_copy(const struct identity *identity)
{
    struct identity copy = *identity;

    copy.token = identity->token != NULL ? xstrdup(identity->token) : NULL;
    return copy;
}

void identity_free(struct identity *identity)
{
    free(identity->token);
    *identity = identity_of_nobody();
}

static char *copy_of_knob(const struct config *config, const char *name)
{
    const char *value = config_string(config, name);

    return xstrdup(value != NULL ? value : "");
}

static int read_policies(struct security *security, const struct config *config,
                         const char *subsystem, struct allot_err *err)
{
    struct sec_policy *levels = security->levels, *readers = &levels[PERMIT_READ];

    for (enum permission level = 0; level < PERMISSION_COUNT; level++) {
        if (sec_policy_read(config, subsystem, permission_name(level), &levels[level], err) < 0)
            return -1;
    }
    if (sec_policy_read(config, subsystem, LEVEL_CLIENT, &security->client, err) < 0)
        return -1;
    /* ALLOW_READ = * is for everyone; so is a method that proves nothing, for those who insist. */
    readers->is_host_based = readers->authentication != SEC_REQUIRED;
    if (readers->is_host_based &&
        config_string(config, KNOB_SEC_READ_AUTHENTICATION_METHODS) == NULL)
        method_list_add(&readers->methods, AUTH_ANONYMOUS);
    /* Claim ids go only to a daemon that has proved itself, unless the whole pool does without. */
    security->client.is_host_based &=
        levels[PERMIT_DAEMON].is_host_based || levels[PERMIT_NEGOTIATOR].is_host_based;
    return 0;
}

static void warn_of_host_based(const struct security *security, const struct config *config,
                               strvec *warnings)
{
    const struct level_knobs kind = { KNOB_SEC_, "_AUTHENTICATION", NULL };
    struct knob_name knob = { "" };
    struct buf names = { 0 };

    for (enum permission level = PERMIT_READ + 1; level < PERMISSION_COUNT; level++) {
        if (!security->levels[level].is_host_based)
            continue;
        buf_printf(&names, "%s%s", names.len > 0 ? ", " : "", permission_name(level));
        knob = level_knob(config, kind, permission_name(level));
    }
    if (names.len > 0)
        sec_warn(warnings, config,
                 config_string(config, knob.text) != NULL ? knob.text : KNOB_LEGACY_ALLOW_SEMANTICS,
                 "host-based security: every account on a host that ALLOW_* lists has its rights, "
                 "with no authentication, for %s",
                 names.data);
    buf_free(&names);
}

static struct access_list *read_servers(const struct config *config, const char *subsystem,
                                        const char *kind, struct allot_err *err)
{
    struct knob_name knob =
        level_knob(config, (struct level_knobs){ kind, "", subsystem }, LEVEL_CLIENT);
    struct access_list *list = access_list_read(config, knob.text, err);

    if (list == NULL || !access_list_has_host_patterns(list))
        return list;
    config_fail(config, knob.text, err,
                "allotd does not look up the names of the daemons that it calls; "
                "set %s" LEVEL_CLIENT " to users, networks or whole host names",
                kind);
    access_list_destroy(list);
    return NULL;
}

/* Fills in all of it, or enough for security_destroy(). */
static int read_as(struct security *security, const struct config *whole, const char *subsystem,
                   strvec *warnings, struct allot_err *err)
{
    struct config *config = config_view(whole, subsystem);
    int rc = -1;

    security->keyring = keyring_load(config, security->store, warnings);
    security->trust_domain = copy_of_knob(config, KNOB_TRUST_DOMAIN);
    security->uid_domain = copy_of_knob(config, KNOB_UID_DOMAIN);
    security->fs_dir = copy_of_knob(config, KNOB_FS_LOCAL_DIR);
    if (read_policies(security, config, subsystem, err) == 0 &&
        (security->allowed_servers = read_servers(config, subsystem, KNOB_ALLOW_, err)) != NULL &&
        (security->denied_servers = read_servers(config, subsystem, KNOB_DENY_, err)) != NULL &&
        (security->users = certificate_map_load(config, warnings, err)) != NULL &&
        ssl_trust_load(config, &security->ssl, warnings, err) == 0) {
        warn_of_host_based(security, config, warnings);
        rc = 0;
    }
    config_destroy(config);
    return rc;
}

/* A whole manager reads its files once, as both daemons, so such a condition holds for both. */
static int check_conditions(const struct config *config, struct allot_err *err)
{
    static const char *const families[] = { KNOB_ALLOW_, KNOB_DENY_, KNOB_SEC_, "AUTH_",
                                            "CERTIFICATE_" };

    map_foreach (entry, &config_settings(config)->by_name) {
        for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
            if (((const struct setting *)entry->value)->is_for_one_daemon &&
                text_starts_folded(entry->key, families[i]))
                return config_fail(
                    config, entry->key, err,
                    "it is set under a condition on the daemon, and allotd is several; "
                    "use a prefix, as in COLLECTOR.%s",
                    entry->key);
        }
    }
    return 0;
}

struct security *security_create(const struct config *config, struct ad_store *store,
                                 struct allot_err *err)
{
    const char *front = front_subsystem(config);
    struct security *security = xcalloc(1, sizeof(*security));
    bool is_alone = strcmp(front, SUBSYSTEM_NEGOTIATOR) == 0;

    security->negotiator = is_alone ? security : xcalloc(1, sizeof(*security));
    security->store = security->negotiator->store = store;
    if ((is_alone || check_conditions(config, err) == 0) &&
        read_as(security, config, front, &security->warnings, err) == 0 &&
        (is_alone || read_as(security->negotiator, config, SUBSYSTEM_NEGOTIATOR,
                             &security->warnings, err) == 0))
        return security;
    security_destroy(security);
    return NULL;
}

void security_destroy(struct security *security)
{
    if (security == NULL)
        return;
    if (security->negotiator != security)
        security_destroy(security->negotiator);
    keyring_destroy(security->keyring);
    ssl_trust_destroy(security->ssl);
    certificate_map_destroy(security->users);
    access_list_destroy(security->allowed_servers);
    access_list_destroy(security->denied_servers);
    free(security->trust_domain);
    free(security->uid_domain);
    free(security->fs_dir);
    strvec_free(&security->warnings);
    free(security);
}

const struct security *security_of_command(const struct security *security, int command)
{
    return is_negotiators_command(command) ? security->negotiator : security;
}

int security_identify(const struct security *security, enum auth_method method, const char *name,
                      const char *unmapped, struct identity *identity, struct allot_err *err)
{
    struct buf user = { 0 };
    int rc;

    if (!certificate_map_look_up(security->users, method, name, &user) || user.len == 0)
        buf_puts(&user, unmapped);
    if (strchr(buf_text(&user), '@') == NULL)
        buf_printf(&user, "@%s", security->uid_domain);
    rc = identity_set(identity, method, buf_text(&user), err);
    buf_free(&user);
    return rc;
}

static bool has_mark_of(const struct identity *identity, struct span secret)
{
    struct secret mark = sha256(secret);

    return bytes_match(BYTES_OF(mark.bytes), BYTES_OF(identity->token_mark.bytes));
}

/* Whether its proof still holds. If so, sets the permissions to which a token's scope limits it. */
static bool read_scope(const struct security *security, const struct identity *identity,
                       int64_t now, unsigned *scope)
{
    struct token token = { 0 };
    bool holds;

    *scope = ~0U;
    if (identity->expires_at <= now)
        return false;
    if (identity->method == AUTH_PASSWORD)
        return has_mark_of(identity, keyring_password(security->keyring));
    if (identity->token == NULL)
        return true;
    holds = token_parse(security->store, span_of(identity->token), &token, NULL) == 0 &&
            keyring_accept(security->keyring, &token, now, NULL) == 0 &&
            has_mark_of(identity, BYTES_OF(token.signature.bytes));
    if (holds)
        *scope = token_scope(&token);
    token_free(&token);
    return holds;
}

bool security_vouches(const struct security *security, enum permission level,
                      const struct identity *identity, int64_t now)
{
    const struct sec_policy *policy = &security->levels[level];

    if (identity->method == AUTH_NONE)
        return policy->authentication != SEC_REQUIRED;
    return (method_list_bits(&policy->methods) & identity->method) != 0 &&
           read_scope(security, identity, now, &(unsigned){ 0 });
}

typedef unsigned access_judge(const struct access *access, const struct peer *peer);

static struct peer foreign_peer(const struct peer *origin, const char *user)
{
    struct peer peer = *origin;

    peer.role = ROLE_FOREIGN;
    snprintf(peer.principal, sizeof(peer.principal), "%s", user);
    return peer;
}

/* A level is had by one of its methods, or, if it is host-based, by what a stranger there gets. */
static unsigned permissions_of(const struct security *security, const struct access *access,
                               access_judge *granted, const struct identity *identity, int64_t now,
                               const struct peer *peer)
{
    struct peer stranger = foreign_peer(peer, UNAUTHENTICATED);
    unsigned by_method = 0, by_host = 0, scope;

    if (identity->method == AUTH_FAMILY)
        return (1U << PERMISSION_COUNT) - 1;
    if (!read_scope(security, identity, now, &scope))
        return 0;
    for (enum permission level = 0; level < PERMISSION_COUNT; level++) {
        const struct sec_policy *policy = &security->levels[level];

        if (identity->is_in_clear && policy->needs_handshake)
            continue;
        if ((method_list_bits(&policy->methods) & identity->method) != 0 &&
            (level == PERMIT_READ || !identity_is_stranger(identity)))
            by_method |= 1U << level;
        else if (policy->is_host_based)
            by_host |= 1U << level;
    }
    if (by_host != 0)
        by_host &= granted(access, &stranger);
    return granted(access, peer) & (by_method | by_host) & scope;
}

void security_judge(const struct security *security, const struct access *access,
                    const struct identity *identity, int64_t now, struct peer *peer)
{
    *peer = foreign_peer(peer, identity->user);
    peer->permissions = permissions_of(security, access, access_granted, identity, now, peer);
    peer->negotiator_permissions = permissions_of(
        security->negotiator, access, access_granted_by_negotiator, identity, now, peer);
}

bool security_may_call(const struct security *security, const char *user, const char *address)
{
    struct peer server = foreign_peer(&(struct peer){ 0 }, user);
    struct access_subject subject;

    snprintf(server.address, sizeof(server.address), "%s", address);
    subject = access_subject_of(&server, NULL);
    return access_list_fits(security->allowed_servers, &subject) &&
           !access_list_fits(security->denied_servers, &subject);
}
