#include "proto/cedar/acceptor.h"

#include <openssl/evp.h>

#include "pool/attr_names.h"
#include "proto/cedar/commands.h"
#include "proto/cedar/wire_ad.h"

enum {
    SESSION_LEASE_S = 3600,
    SESSION_SLACK_S = 60, /* we remember a session for longer than its client does */
    SESSION_ID_BYTES = 16,
    NONCE_BYTES = 22,
};

enum acceptor_stage {
    AWAITING_PREAMBLE, /* or a request */
    AWAITING_REQUEST,
    AWAITING_METHODS,
    AUTHENTICATING,
};

struct acceptor {
    const struct server_security *server;
    struct wire *wire;
    enum acceptor_stage stage;
    struct peer peer;
    int64_t command;
    const struct command_rule *rule; /* by which the peer is judged */
    struct secret key;
    int64_t duration_s;
    bool must_authenticate;
    bool tried_authentication;
    unsigned untried; /* methods */
    enum auth_method chosen;
    struct exchange exchange;
    struct buf failures; /* of the methods that were tried */
};

const struct command_rule *command_rule_find(const struct server_security *server, int64_t number)
{
    for (size_t i = 0; i < server->rule_count; i++) {
        if (server->rules[i].number == number)
            return &server->rules[i];
    }
    return NULL;
}

struct acceptor *acceptor_create(const struct server_security *server, struct wire *wire,
                                 const struct peer *origin)
{
    struct acceptor *acceptor = xmalloc(sizeof(*acceptor));

    *acceptor = (struct acceptor){
        .server = server,
        .wire = wire,
        .peer = *origin,
        .exchange = { .wire = wire, .identity = identity_of_nobody() },
    };
    return acceptor;
}

void acceptor_destroy(struct acceptor *acceptor)
{
    if (acceptor == NULL)
        return;
    exchange_end(&acceptor->exchange);
    identity_free(&acceptor->exchange.identity);
    buf_free(&acceptor->failures);
    explicit_bzero(&acceptor->key, sizeof(acceptor->key));
    free(acceptor);
}

int err_denied(struct allot_err *err, const struct peer *peer, const struct command_rule *rule)
{
    return err_set(err, "%s is denied to %s, who lacks %s", rule->name, peer->principal,
                   permission_name(rule->needs));
}

bool peer_may_send(const struct peer *peer, const struct command_rule *rule)
{
    unsigned had =
        is_negotiators_command(rule->number) ? peer->negotiator_permissions : peer->permissions;

    /* To reconfigure or stop one of the two daemons is to do so to both. */
    if (rule->number >= DC_BASE && rule->needs == PERMIT_ADMINISTRATOR)
        had &= peer->negotiator_permissions;
    return rule->is_open || (had & (1U << rule->needs | rule->alternatives)) != 0;
}

static const struct security *our_security(const struct acceptor *acceptor)
{
    return security_of_command(acceptor->server->security, acceptor->rule->number);
}

static const struct sec_policy *our_policy(const struct acceptor *acceptor)
{
    return &our_security(acceptor)->levels[acceptor->rule->needs];
}

static bool is_permitted(struct acceptor *acceptor)
{
    security_judge(acceptor->server->security, acceptor->server->access,
                   &acceptor->exchange.identity, acceptor->exchange.now, &acceptor->peer);
    return peer_may_send(&acceptor->peer, acceptor->rule);
}

/* A session's id travels in the clear, so only a sealed payload proves that a client has the key.
 */
static bool is_resumable(const struct command_rule *rule)
{
    return !rule->has_no_payload || rule->needs != PERMIT_ADMINISTRATOR ||
           rule->number == DC_NOP_ADMINISTRATOR;
}

static void set_valid_commands(const struct acceptor *acceptor, struct ad_builder *result)
{
    struct buf list = { 0 };

    for (size_t i = 0; i < acceptor->server->rule_count; i++) {
        const struct command_rule *rule = &acceptor->server->rules[i];

        /* An open command may need a name that a reader's session did not ask for. */
        if (peer_may_send(&acceptor->peer, rule) && is_resumable(rule) &&
            (!rule->is_open || acceptor->rule->is_open))
            buf_printf(&list, "%s%d", list.len > 0 ? "," : "", rule->number);
    }
    ad_set_string(result, ATTR_VALID_COMMANDS, buf_text(&list));
    buf_free(&list);
}

static void set_random(struct ad_builder *ad, const char *name, size_t bytes, struct buf *text)
{
    random_hex(text, bytes);
    ad_set_string(ad, name, text->data);
}

/* Ends a new session's handshake. */
static enum progress send_result(struct acceptor *acceptor, struct allot_err *err)
{
    struct ad_builder *result = ad_begin(acceptor->server->security->store);
    struct session session = {
        .key = acceptor->key,
        .identity = acceptor->exchange.identity,
        .expires_at = acceptor->exchange.now + acceptor->duration_s + SESSION_SLACK_S,
    };
    bool permitted = is_permitted(acceptor);
    struct buf id = { 0 };

    session.may_write = peer_may_write(&acceptor->peer);
    wire_seal(acceptor->wire, &acceptor->key);
    ad_set_string(result, ATTR_RETURN_CODE, permitted ? "AUTHORIZED" : "DENIED");
    ad_set_string(result, ATTR_USER, session.identity.user);
    ad_set_bool(result, ATTR_TRIED_AUTHENTICATION, acceptor->tried_authentication);
    set_random(result, ATTR_SID, SESSION_ID_BYTES, &id);
    set_valid_commands(acceptor, result);
    wire_send_ad(acceptor->wire, result);
    if (permitted)
        sessions_add(acceptor->server->sessions, id.data, &session);
    buf_free(&id);
    return permitted ? PROGRESS_DONE : err_denied(err, &acceptor->peer, acceptor->rule);
}

static enum progress follow_method(struct acceptor *acceptor, enum progress progress,
                                   const struct allot_err *failure, struct allot_err *err)
{
    acceptor->stage = progress == PROGRESS_FAILED ? AWAITING_METHODS : AUTHENTICATING;
    if (progress == PROGRESS_FAILED)
        buf_printf(&acceptor->failures, "; %s: %s", auth_method_name(acceptor->chosen),
                   failure->text);
    if (progress != PROGRESS_DONE)
        return PROGRESS_WAITING;
    wire_send_int(acceptor->wire, 0); /* no key for an older cipher follows */
    return send_result(acceptor, err);
}

/* NULL if the method cannot work as things are. */
static const struct method *server_method(const struct security *security, enum auth_method method)
{
    switch (method) {
    case AUTH_FS:
        return &fs_server;
    case AUTH_ANONYMOUS:
        return &anonymous_server;
    case AUTH_SSL:
        return security->ssl != NULL ? &ssl_server : NULL;
    case AUTH_PASSWORD:
        return keyring_password(security->keyring).len > 0 ? &password_server : NULL;
    case AUTH_TOKEN:
        return &token_server;
    default:
        return NULL;
    }
}

static const struct method_list *our_methods(const struct acceptor *acceptor)
{
    return &our_policy(acceptor)->methods;
}

static enum auth_method best_method(const struct acceptor *acceptor, unsigned offered)
{
    const enum auth_method *method = our_methods(acceptor)->items;

    while (*method != AUTH_NONE &&
           ((*method & offered) == 0 || server_method(our_security(acceptor), *method) == NULL))
        method++;
    return *method;
}

static enum progress choose_method(struct acceptor *acceptor, struct allot_err *err)
{
    const struct method *method;
    struct allot_err failure;

    acceptor->chosen =
        best_method(acceptor, (unsigned)wire_get_int(acceptor->wire) & acceptor->untried);
    acceptor->untried &= ~(unsigned)acceptor->chosen;
    wire_send_int(acceptor->wire, acceptor->chosen);
    method = server_method(our_security(acceptor), acceptor->chosen);
    if (method != NULL)
        return follow_method(acceptor, exchange_begin(&acceptor->exchange, method, &failure),
                             &failure, err);
    if (acceptor->must_authenticate)
        return err_set(err, "it could not authenticate for %s%s", acceptor->rule->name,
                       buf_text(&acceptor->failures));
    return send_result(acceptor, err);
}

static bool says(const struct ad *request, const char *name, const char *word)
{
    return strcasecmp(ad_text(request, name), word) == 0;
}

static unsigned usable_methods(const struct acceptor *acceptor, const struct method_list *offered)
{
    unsigned usable = 0;

    for (const enum auth_method *method = offered->items; *method != AUTH_NONE; method++)
        usable |= best_method(acceptor, *method);
    return usable;
}

/* We insist only if a stranger would be refused, and else try if either side prefers to. */
static int settle_authentication(struct acceptor *acceptor, const struct ad *request,
                                 struct allot_err *err)
{
    const char *level =
        ad_has(request, ATTR_AUTHENTICATION_NEW) ? ATTR_AUTHENTICATION_NEW : ATTR_AUTHENTICATION;
    bool is_preferred = says(request, level, "PREFERRED") || acceptor->rule->is_open ||
                        our_policy(acceptor)->authentication == SEC_PREFERRED;
    struct method_list offered = method_list_parse(ad_text(request, ATTR_AUTH_METHODS));

    acceptor->must_authenticate = !is_permitted(acceptor) || says(request, level, "REQUIRED") ||
                                  our_policy(acceptor)->authentication == SEC_REQUIRED;
    acceptor->untried = usable_methods(acceptor, &offered);
    if (says(request, level, "NEVER"))
        acceptor->untried = 0;
    if (acceptor->must_authenticate && acceptor->untried == 0)
        return err_set(err,
                       "%s needs authentication, and none of its methods (%s) is enabled here; "
                       "only TOKEN, PASSWORD, FS, SSL and ANONYMOUS are supported",
                       acceptor->rule->name, ad_text(request, ATTR_AUTH_METHODS));
    acceptor->tried_authentication =
        acceptor->untried != 0 && (acceptor->must_authenticate || is_preferred);
    return 0;
}

static void set_methods(const struct acceptor *acceptor, struct ad_builder *decision)
{
    const struct security *security = our_security(acceptor);
    struct buf names = { 0 };

    method_list_print(&names, our_methods(acceptor), acceptor->untried);
    ad_set_string(decision, ATTR_AUTH_METHODS_LIST, buf_text(&names));
    ad_set_string(decision, ATTR_AUTH_METHODS,
                  auth_method_name(best_method(acceptor, acceptor->untried)));
    ad_set_bool(decision, ATTR_AUTH_REQUIRED, acceptor->must_authenticate);
    ad_set_string(decision, ATTR_TRUST_DOMAIN, security->trust_domain);
    ad_set_string(decision, ATTR_ISSUER_KEYS, keyring_key_names(security->keyring));
    buf_free(&names);
}

static void send_decision(const struct acceptor *acceptor, const struct ad *request,
                          const char *public_key)
{
    struct ad_builder *decision = ad_begin(acceptor->server->security->store);
    char *duration = xasprintf("%lld", (long long)acceptor->duration_s);
    bool may_use_udp = acceptor->server->takes_datagrams && our_policy(acceptor)->allows_blowfish &&
                       strcasestr(ad_text(request, ATTR_CRYPTO_METHODS), "BLOWFISH") != NULL;

    ad_set_string(decision, ATTR_ENACT, "YES");
    ad_set_bool(decision, ATTR_NEGOTIATED_SESSION, true);
    ad_set_string(decision, ATTR_REMOTE_VERSION, CEDAR_VERSION);
    ad_set_string(decision, ATTR_AUTHENTICATION, acceptor->tried_authentication ? "YES" : "NO");
    if (acceptor->tried_authentication)
        set_methods(acceptor, decision);
    /* With an AES key both sides encrypt, whatever these two say. */
    ad_set_string(decision, ATTR_ENCRYPTION,
                  says(request, ATTR_ENCRYPTION, "NEVER") ? "NO" : "YES");
    ad_set_string(decision, ATTR_INTEGRITY, says(request, ATTR_INTEGRITY, "NEVER") ? "NO" : "YES");
    ad_set_string(decision, ATTR_CRYPTO_METHODS, "AES");
    ad_set_string(decision, ATTR_CRYPTO_METHODS_LIST, may_use_udp ? "AES,BLOWFISH" : "AES");
    ad_set_string(decision, ATTR_ECDH_PUBLIC_KEY, public_key);
    ad_set_string(decision, ATTR_SESSION_DURATION, duration);
    ad_set_int(decision, ATTR_SESSION_LEASE, SESSION_LEASE_S);
    wire_send_ad(acceptor->wire, decision);
    free(duration);
}

static enum progress begin_session(struct acceptor *acceptor, const struct ad *request,
                                   struct allot_err *err)
{
    struct buf public_key = { 0 };
    EVP_PKEY *share;
    bool agreed;

    if (strcasestr(ad_text(request, ATTR_CRYPTO_METHODS), "AES") == NULL)
        return err_set(err, "it does not offer AES, the only cipher that is supported");
    if (settle_authentication(acceptor, request, err) < 0)
        return PROGRESS_FAILED;
    if (!text_to_int(ad_text(request, ATTR_SESSION_DURATION), &acceptor->duration_s) ||
        acceptor->duration_s < 1 || acceptor->duration_s > our_policy(acceptor)->session_s)
        acceptor->duration_s = our_policy(acceptor)->session_s;
    exchange_meet(&acceptor->exchange, ad_text(request, ATTR_REMOTE_VERSION));
    share = key_share_create(&public_key);
    agreed = key_share_agree(share, ad_text(request, ATTR_ECDH_PUBLIC_KEY), &acceptor->key);
    if (agreed)
        send_decision(acceptor, request, public_key.data);
    EVP_PKEY_free(share);
    buf_free(&public_key);
    if (!agreed)
        return err_set(err, "it sent no valid ECDH key, as HTCondor does from 10.0 on");
    acceptor->stage = AWAITING_METHODS;
    return acceptor->tried_authentication ? PROGRESS_WAITING : send_result(acceptor, err);
}

static void answer_resumption(const struct acceptor *acceptor, bool is_known)
{
    struct ad_builder *answer = ad_begin(acceptor->server->security->store);
    struct buf nonce = { 0 };

    ad_set_string(answer, ATTR_RETURN_CODE, is_known ? "AUTHORIZED" : "SID_NOT_FOUND");
    ad_set_string(answer, ATTR_REMOTE_VERSION, CEDAR_VERSION);
    set_random(answer, ATTR_NONCE, NONCE_BYTES, &nonce);
    wire_send_ad(acceptor->wire, answer);
    buf_free(&nonce);
}

static enum progress resume_session(struct acceptor *acceptor, const struct ad *request,
                                    struct allot_err *err)
{
    const struct session *session = sessions_find(
        acceptor->server->sessions, ad_text(request, ATTR_SID), acceptor->exchange.now);
    bool wants_answer = ad_bool(request, ATTR_RESUME_RESPONSE, false);
    bool permitted = false;

    if (session != NULL) {
        acceptor->exchange.identity = identity_copy(&session->identity);
        permitted = is_permitted(acceptor);
    }
    /* A client that has lost its right forgets the session, and may do better with a new one. */
    if (wants_answer)
        answer_resumption(acceptor, permitted && is_resumable(acceptor->rule));
    if (session == NULL && text_starts(ad_text(request, ATTR_SID), "family:"))
        return err_set(err,
                       "it takes allotd for a child of its own master; if it goes on doing so, "
                       "set SEC_USE_FAMILY_SESSION = false for it");
    if (session == NULL)
        return err_set(err, "it resumed a session that is unknown, for %s", acceptor->rule->name);
    if (!permitted)
        return err_denied(err, &acceptor->peer, acceptor->rule);
    if (!is_resumable(acceptor->rule))
        return err_set(err, "%s needs a new session", acceptor->rule->name);
    /* Only our nonce keeps a recording of a whole connection from being played again. */
    if (!wants_answer && acceptor->rule->needs != PERMIT_READ)
        return err_set(err, "%s needs SEC_ENABLE_RESUME_SERVER_RESPONSE", acceptor->rule->name);
    wire_seal(acceptor->wire, &session->key);
    return PROGRESS_DONE;
}

static int find_rule(struct acceptor *acceptor, int64_t number, struct allot_err *err)
{
    acceptor->rule = command_rule_find(acceptor->server, number);
    if (acceptor->rule == NULL)
        return err_set(err, "the command %lld is not supported", (long long)number);
    return 0;
}

static bool is_inquiry(int64_t command)
{
    return command == DC_SEC_QUERY || command == DC_AUTHENTICATE;
}

static enum progress hear_request(struct acceptor *acceptor, struct allot_err *err)
{
    const struct ad *request = wire_get_ad(acceptor->wire, acceptor->server->security->store, err);
    enum progress progress = PROGRESS_FAILED;

    if (request == NULL)
        return PROGRESS_FAILED;
    acceptor->command = ad_int(request, ATTR_COMMAND, -1);
    if (find_rule(
            acceptor,
            ad_int(request, is_inquiry(acceptor->command) ? ATTR_AUTH_COMMAND : ATTR_COMMAND, -1),
            err) == 0)
        progress = says(request, ATTR_USE_SESSION, "YES") ? resume_session(acceptor, request, err)
                                                          : begin_session(acceptor, request, err);
    ad_release(request);
    return progress;
}

static enum progress hear_opening(struct acceptor *acceptor, struct allot_err *err)
{
    bool is_first = acceptor->stage == AWAITING_PREAMBLE;

    acceptor->stage = AWAITING_REQUEST;
    acceptor->command = wire_get_int(acceptor->wire);
    if (wire_is_faulty(acceptor->wire))
        return err_set(err, "its message holds no command");
    if (acceptor->command == SHARED_PORT_CONNECT && is_first) {
        if (strcmp(wire_get_string(acceptor->wire), "self") != 0)
            wire_forget_transcript(acceptor->wire);
        return PROGRESS_WAITING;
    }
    if (acceptor->command == DC_AUTHENTICATE)
        return hear_request(acceptor, err);
    if (find_rule(acceptor, acceptor->command, err) < 0)
        return PROGRESS_FAILED;
    acceptor->exchange.identity.is_in_clear = true;
    if (our_policy(acceptor)->needs_handshake && !acceptor->rule->is_open)
        return err_set(err, "%s came in the clear, and encryption is required",
                       acceptor->rule->name);
    return is_permitted(acceptor) ? PROGRESS_DONE
                                  : err_denied(err, &acceptor->peer, acceptor->rule);
}

static void admit(const struct acceptor *acceptor, struct accepted_command *accepted)
{
    *accepted = (struct accepted_command){
        .peer = acceptor->peer,
        .identity = identity_copy(&acceptor->exchange.identity),
        .command = is_inquiry(acceptor->command) ? NULL : acceptor->rule,
        .is_bare = !wire_is_sealed(acceptor->wire),
    };
    if (acceptor->command == DC_SEC_QUERY) {
        struct ad_builder *answer = ad_begin(acceptor->server->security->store);

        ad_set_bool(answer, ATTR_AUTHORIZATION_SUCCEEDED, true);
        wire_send_ad(acceptor->wire, answer);
    }
}

enum progress acceptor_hear(struct acceptor *acceptor, int64_t now,
                            struct accepted_command *accepted, struct allot_err *err)
{
    struct allot_err failure;
    enum progress progress;

    if (acceptor->stage == AWAITING_METHODS || acceptor->stage == AUTHENTICATING)
        acceptor->exchange.security = our_security(acceptor);
    acceptor->exchange.now = now;
    if (acceptor->stage == AWAITING_METHODS)
        progress = choose_method(acceptor, err);
    else if (acceptor->stage == AUTHENTICATING)
        progress =
            follow_method(acceptor, exchange_hear(&acceptor->exchange, &failure), &failure, err);
    else
        progress = hear_opening(acceptor, err);
    if (progress == PROGRESS_DONE)
        admit(acceptor, accepted);
    return progress;
}
