#include "proto/cedar/security.h"

#include <stdio.h>

#include "proto/cedar/ssl_trust.h"

/* The first name of each is the one on the wire. */
static const struct {
    const char *name;
    enum auth_method method;
} method_names[] = {
    { "FS", AUTH_FS },          { "ANONYMOUS", AUTH_ANONYMOUS }, { "SSL", AUTH_SSL },
    { "TOKEN", AUTH_TOKEN },    { "TOKENS", AUTH_TOKEN },        { "IDTOKEN", AUTH_TOKEN },
    { "IDTOKENS", AUTH_TOKEN },
};

const char *auth_method_name(enum auth_method method)
{
    for (size_t i = 0; i < ARRAY_SIZE(method_names); i++) {
        if (method_names[i].method == method)
            return method_names[i].name;
    }
    return "NONE";
}

struct method_list method_list_parse(const char *names)
{
    struct span rest = span_of(names != NULL ? names : "");
    struct method_list list = { 0 };
    struct span name;
    size_t count = 0;

    while (span_next_word(&rest, LIST_SEPARATORS, &name)) {
        for (size_t i = 0; i < ARRAY_SIZE(method_names); i++) {
            if (span_equals_folded(name, method_names[i].name) &&
                (method_list_bits(&list) & method_names[i].method) == 0)
                list.items[count++] = method_names[i].method;
        }
    }
    return list;
}

unsigned method_list_bits(const struct method_list *list)
{
    unsigned bits = 0;

    for (size_t i = 0; i < AUTH_METHOD_COUNT; i++)
        bits |= list->items[i];
    return bits;
}

void method_list_print(struct buf *out, const struct method_list *list, unsigned only)
{
    size_t start = out->len;

    for (size_t i = 0; i < AUTH_METHOD_COUNT; i++) {
        if ((list->items[i] & only) != 0)
            buf_printf(out, "%s%s", out->len > start ? "," : "", auth_method_name(list->items[i]));
    }
}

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

static struct method_list methods_for(const struct config *config, enum permission level)
{
    char *knob = xasprintf("SEC_%s_AUTHENTICATION_METHODS", permission_name(level));
    const char *names = config_string(config, knob);

    if (names == NULL && text_starts(permission_name(level), "ADVERTISE"))
        names = config_string(config, KNOB_SEC_DAEMON_AUTHENTICATION_METHODS);
    if (names == NULL)
        names = config_string(config, KNOB_SEC_DEFAULT_AUTHENTICATION_METHODS);
    free(knob);
    return method_list_parse(names);
}

static char *copy_of_knob(const struct config *config, const char *name)
{
    const char *value = config_string(config, name);

    return xstrdup(value != NULL ? value : "");
}

static bool is_required(const struct config *config, const char *name)
{
    const char *level = config_string(config, name);

    return level != NULL && strcasecmp(level, "REQUIRED") == 0;
}

struct security *security_create(const struct config *config, struct ad_store *store,
                                 struct allot_err *err)
{
    struct security *security = xcalloc(1, sizeof(*security));

    security->store = store;
    security->keyring = keyring_load(config, store);
    for (enum permission level = 0; level < PERMISSION_COUNT; level++)
        security->methods[level] = methods_for(config, level);
    security->readers_authenticate = is_required(config, KNOB_SEC_READ_AUTHENTICATION);
    security->readers_encrypt = is_required(config, KNOB_SEC_READ_ENCRYPTION) ||
                                is_required(config, KNOB_SEC_READ_INTEGRITY);
    security->trust_domain = copy_of_knob(config, KNOB_TRUST_DOMAIN);
    security->uid_domain = copy_of_knob(config, KNOB_UID_DOMAIN);
    security->fs_dir = copy_of_knob(config, KNOB_FS_LOCAL_DIR);
    if (ssl_trust_load(config, &security->ssl, err) == 0)
        return security;
    security_destroy(security);
    return NULL;
}

void security_destroy(struct security *security)
{
    if (security == NULL)
        return;
    keyring_destroy(security->keyring);
    ssl_trust_destroy(security->ssl);
    free(security->trust_domain);
    free(security->uid_domain);
    free(security->fs_dir);
    free(security);
}

static unsigned token_ceiling(const struct security *security, const struct identity *identity,
                              int64_t now)
{
    struct token token = { 0 };
    unsigned ceiling = 0;

    if (token_parse(security->store, span_of(identity->token), &token, NULL) == 0 &&
        keyring_sign(security->keyring, &token, now, NULL) == 0) {
        struct secret mark = sha256(BYTES_OF(token.signature.bytes));

        if (bytes_match(BYTES_OF(mark.bytes), BYTES_OF(identity->token_mark.bytes)))
            ceiling = token_scope(&token);
    }
    token_free(&token);
    return ceiling;
}

/* The most that this way of authenticating can give, whatever ALLOW_* says. */
static unsigned ceiling_of(const struct security *security, const struct identity *identity,
                           int64_t now)
{
    unsigned ceiling = security->readers_authenticate ? 0 : 1U << PERMIT_READ;

    if (identity->expires_at <= now)
        return 0;
    for (enum permission level = 0; level < PERMISSION_COUNT; level++) {
        if ((method_list_bits(&security->methods[level]) & identity->method) != 0)
            ceiling |= 1U << level;
    }
    if (identity_is_stranger(identity))
        ceiling &= 1U << PERMIT_READ;
    return identity->token != NULL ? ceiling & token_ceiling(security, identity, now) : ceiling;
}

void security_judge(const struct security *security, const struct access *access,
                    const struct identity *identity, int64_t now, struct peer *peer)
{
    peer->role = ROLE_FOREIGN;
    memcpy(peer->principal, identity->user, sizeof(peer->principal));
    peer->permissions = access_granted(access, peer) & ceiling_of(security, identity, now);
}
