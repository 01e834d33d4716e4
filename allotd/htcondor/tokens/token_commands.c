#include "allotd/htcondor/tokens/token_commands.h"

#include <fnmatch.h>
#include <stdio.h>

#include "allotd/htcondor/tokens/token_requests.h"
#include "base/clock.h"
#include "base/log.h"
#include "config/inspect.h"
#include "proto/level_knob.h"

/* HTCondor's values of ErrorCode. Each command gives them meanings of its own. */
enum token_error {
    TOKEN_OK = 0,
    TOKEN_NOT_SIGNED = 1,
    TOKEN_MALFORMED = 2,
    TOKEN_REFUSED = 3,
    TOKEN_NO_LEVEL_LEFT = 4,
    TOKEN_UNKNOWN_REQUEST = 5,
    TOKEN_NOT_OWN = 6,
    TOKEN_UNPROVED = 7,
    TOKEN_DISABLED = 44,
};

/* One command, while it is answered. */
struct token_call {
    const struct incoming_command *in;
    const struct config *config;
    struct token_requests *requests;
    const struct ad *asked;
    struct ad_builder *reply;
    int64_t now;
    /* Of the token that the caller showed: it can hand on no more than it has. */
    unsigned own_scope;
    int64_t own_expiry;
    struct allot_err failure;
};

typedef enum token_error token_action(struct token_call *call);

static enum token_error fail(struct token_call *call, enum token_error code, const char *why)
{
    err_set(&call->failure, "%s", why);
    return code;
}

/* Under SEC_ISSUED_TOKEN_EXPIRATION. */
static int64_t lifetime_of(const struct token_call *call)
{
    int64_t asked = ad_int(call->asked, ATTR_TOKEN_LIFETIME, -1);
    int64_t most = config_int(call->config, KNOB_SEC_ISSUED_TOKEN_EXPIRATION);

    if (most > 0 && (asked < 0 || asked > most))
        return most;
    return asked < INT32_MAX ? asked : INT32_MAX;
}

static unsigned levels_named(const char *names)
{
    struct span rest = span_of(names), name;
    unsigned bits = 0;

    while (span_next_word(&rest, LIST_SEPARATORS, &name)) {
        for (enum permission level = 0; level < PERMISSION_COUNT; level++)
            bits |= span_equals_folded(name, permission_name(level)) ? 1U << level : 0;
    }
    return bits;
}

/*
 * Sets the levels that were asked for, cut to `limit`, which is ~0U if there is none. False if none
 * is left, since a token with no list has every right.
 */
static bool limit_levels(const struct token_call *call, unsigned limit,
                         char levels[TOKEN_FIELD_BYTES])
{
    const char *asked = ad_text(call->asked, ATTR_LIMIT_AUTHORIZATION);
    unsigned bits = *asked != '\0' ? levels_named(asked) & limit : limit;
    size_t len = 0;

    levels[0] = '\0';
    for (enum permission level = 0; bits != ~0U && level < PERMISSION_COUNT; level++) {
        if ((bits & 1U << level) != 0)
            len += (size_t)snprintf(levels + len, TOKEN_FIELD_BYTES - len, "%s%s",
                                    len > 0 ? "," : "", permission_name(level));
    }
    return bits != 0;
}

static enum token_error issue(struct token_call *call, struct token_order order, struct buf *token)
{
    const struct security *security = call->in->htcondor->security;
    const struct peer *peer = call->in->peer;

    order.issuer = security->trust_domain;
    if (order.key_name == NULL)
        order.key_name = config_string(call->config, KNOB_SEC_TOKEN_ISSUER_KEY);
    if (config_bool(call->config, KNOB_SEC_USE_TOKENS_DATABASE))
        return fail(call, TOKEN_NOT_SIGNED,
                    "allotd cannot record tokens, as " KNOB_SEC_USE_TOKENS_DATABASE " asks");
    if (order.key_name == NULL || strpbrk(order.issuer, LIST_SEPARATORS) != NULL)
        return fail(call, TOKEN_NOT_SIGNED,
                    KNOB_SEC_TOKEN_ISSUER_KEY " and " KNOB_TRUST_DOMAIN " must each be one word");
    if (keyring_issue(security->keyring, &order, call->now, token, &call->failure) < 0)
        return TOKEN_NOT_SIGNED;
    log_info("issued a token for %s with %s, on %s from %s at %s", order.subject,
             order.levels[0] != '\0' ? order.levels : "every right", call->in->entry->rule.name,
             peer->principal, peer->address);
    return TOKEN_OK;
}

static enum token_error approve(struct token_call *call, struct token_request *request)
{
    return issue(call,
                 (struct token_order){ .subject = request->subject,
                                       .levels = request->levels,
                                       .lifetime_s = request->lifetime_s },
                 &request->token);
}

/* An approver reads these on a terminal. */
static bool copy_field(char field[TOKEN_FIELD_BYTES], const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (*at <= ' ' || *at > '~')
            return false;
    }
    return *text != '\0' && snprintf(field, TOKEN_FIELD_BYTES, "%s", text) < TOKEN_FIELD_BYTES;
}

static enum token_error read_request(struct token_call *call, struct token_request *request)
{
    const char *limits = config_string(call->config, KNOB_SEC_TOKEN_REQUEST_LIMITS);

    *request = (struct token_request){
        .lifetime_s = lifetime_of(call),
        .made_at = call->now,
        .expires_at = call->now + config_int(call->config, KNOB_SEC_TOKEN_REQUEST_LIFETIME),
    };
    memcpy(request->requester, call->in->peer->principal, sizeof(request->requester));
    memcpy(request->address, call->in->peer->address, sizeof(request->address));
    if (!copy_field(request->subject, ad_text(call->asked, ATTR_USER)) ||
        !copy_field(request->client_id, ad_text(call->asked, ATTR_CLIENT_ID)))
        return fail(call, TOKEN_MALFORMED,
                    "User and ClientId must each be a word of under 256 bytes");
    if (!limit_levels(call, limits != NULL ? levels_named(limits) : ~0U, request->levels))
        return fail(call, TOKEN_REFUSED,
                    "none of these levels is known, and within " KNOB_SEC_TOKEN_REQUEST_LIMITS);
    return TOKEN_OK;
}

static enum token_error start_request(struct token_call *call)
{
    enum auth_method method = call->in->identity->method;
    struct token_request request, *kept;
    enum token_error code = read_request(call, &request);

    if (code != TOKEN_OK)
        return code;
    if (token_requests_cover(call->requests, &request)) {
        code = approve(call, &request);
        ad_set_string(call->reply, ATTR_TOKEN, buf_text(&request.token));
        buf_free(&request.token);
        return code;
    }
    if (method == AUTH_NONE || method == AUTH_ANONYMOUS)
        return fail(call, TOKEN_UNPROVED,
                    "a request needs authentication; SSL with no certificate will do");
    kept = token_requests_add(call->requests, &request, &call->failure);
    if (kept == NULL)
        return TOKEN_REFUSED;
    ad_set_string(call->reply, ATTR_REQUEST_ID, kept->id);
    return TOKEN_OK;
}

static struct token_request *find_request(const struct token_call *call)
{
    return token_requests_find(call->requests, ad_text(call->asked, ATTR_REQUEST_ID),
                               ad_text(call->asked, ATTR_CLIENT_ID), call->now);
}

static enum token_error finish_request(struct token_call *call)
{
    const struct token_request *request = find_request(call);

    if (request == NULL)
        return fail(call, TOKEN_REFUSED, "the request is unknown, or has expired");
    /* It is "" until it is approved, and then handed over once. */
    ad_set_string(call->reply, ATTR_TOKEN, buf_text(&request->token));
    if (request->token.len > 0)
        token_requests_remove(call->requests, request);
    return TOKEN_OK;
}

static bool may_approve(const struct token_call *call, const struct token_request *request)
{
    return peer_may(call->in->peer, PERMIT_ADMINISTRATOR) ||
           strcmp(request->subject, call->in->peer->principal) == 0;
}

static void send_listing(const struct token_call *call, const struct token_request *request)
{
    struct ad_builder *ad = ad_begin(call->in->htcondor->store);

    ad_set_string(ad, ATTR_REQUEST_ID, request->id);
    ad_set_string(ad, ATTR_CLIENT_ID, request->client_id);
    ad_set_string(ad, ATTR_REQUESTED_IDENTITY, request->subject);
    ad_set_string(ad, ATTR_AUTHENTICATED_IDENTITY, request->requester);
    ad_set_string(ad, ATTR_PEER_LOCATION, request->address);
    if (request->levels[0] != '\0')
        ad_set_string(ad, ATTR_LIMIT_AUTHORIZATION, request->levels);
    if (request->lifetime_s >= 0)
        ad_set_int(ad, ATTR_TOKEN_LIFETIME, request->lifetime_s);
    wire_send_ad(call->in->wire, ad);
}

static enum token_error list_requests(struct token_call *call)
{
    const char *id = ad_text(call->asked, ATTR_REQUEST_ID);

    map_foreach (entry, &call->requests->by_id) {
        const struct token_request *request = entry->value;

        if (request->token.len == 0 && may_approve(call, request) &&
            (*id == '\0' || strcmp(id, request->id) == 0))
            send_listing(call, request);
    }
    return TOKEN_OK;
}

static bool is_within_own_token(const struct token_call *call, const struct token_request *request)
{
    unsigned levels = request->levels[0] != '\0' ? levels_named(request->levels) : ~0U;

    return (levels & ~call->own_scope) == 0 &&
           (request->lifetime_s >= 0 ? call->now + request->lifetime_s : INT64_MAX) <=
               call->own_expiry;
}

static enum token_error approve_request(struct token_call *call)
{
    struct token_request *request = find_request(call);

    if (request == NULL || request->token.len > 0)
        return fail(call, TOKEN_UNKNOWN_REQUEST, "no such request is waiting");
    if (!may_approve(call, request))
        return fail(call, TOKEN_NOT_OWN, "only an administrator approves another's request");
    if (!peer_may(call->in->peer, PERMIT_ADMINISTRATOR) && !is_within_own_token(call, request))
        return fail(call, TOKEN_UNPROVED,
                    "the request goes past the scope or the expiry of your token");
    return approve(call, request);
}

static enum token_error add_rule(struct token_call *call)
{
    int64_t most_s = config_int(call->config, KNOB_TOKEN_REQUEST_AUTO_APPROVE_MAX_LIFETIME);
    int64_t lifetime_s = ad_int(call->asked, ATTR_LIFETIME, 0);
    const char *subnet = ad_text(call->asked, ATTR_SUBNET);
    enum token_error code = TOKEN_OK;
    struct network network;

    lifetime_s = lifetime_s < most_s ? lifetime_s : most_s;
    if (!network_parse(subnet, &network) || lifetime_s <= 0)
        return fail(call, TOKEN_MALFORMED, "a rule needs a network and a positive lifetime");
    token_requests_add_rule(call->requests, &network, lifetime_s, call->now);
    log_info("%s at %s approves the token requests of daemons in %s for %lld s",
             call->in->peer->principal, call->in->peer->address, subnet, (long long)lifetime_s);
    map_foreach (entry, &call->requests->by_id) {
        struct token_request *request = entry->value;

        if (code == TOKEN_OK && request->token.len == 0 &&
            token_requests_cover(call->requests, request))
            code = approve(call, request);
    }
    return code;
}

static bool may_sign_with(const struct token_call *call, const char *key_name)
{
    strvec patterns = config_list(call->config, KNOB_SEC_TOKEN_FETCH_ALLOWED_SIGNING_KEYS);
    bool may = false;

    vec_foreach (pattern, &patterns)
        may = may || fnmatch(*pattern, key_name, 0) == 0;
    strvec_free(&patterns);
    return may;
}

static enum token_error fetch_token(struct token_call *call)
{
    char levels[TOKEN_FIELD_BYTES];
    struct token_order order = { .key_name = ad_string(call->asked, ATTR_REQUESTED_KEY),
                                 .subject = call->in->peer->principal,
                                 .levels = levels,
                                 .lifetime_s = lifetime_of(call) };
    struct buf token = { 0 };
    enum token_error code;

    if (!limit_levels(call, call->own_scope, levels))
        return fail(call, TOKEN_NO_LEVEL_LEFT,
                    "none of these levels is known, and within the scope of your token");
    if (order.key_name != NULL && !may_sign_with(call, order.key_name))
        return fail(call, TOKEN_REFUSED,
                    "that key is not among " KNOB_SEC_TOKEN_FETCH_ALLOWED_SIGNING_KEYS);
    if (call->own_expiry <= call->now)
        return fail(call, TOKEN_REFUSED, "your token has expired");
    if (call->own_expiry != INT64_MAX &&
        (order.lifetime_s < 0 || order.lifetime_s > call->own_expiry - call->now))
        order.lifetime_s = call->own_expiry - call->now;
    code = issue(call, order, &token);
    ad_set_string(call->reply, ATTR_TOKEN, buf_text(&token));
    buf_free(&token);
    return code;
}

static const struct token_command {
    struct command_rule rule;
    token_action *act;
    const char *switch_knob;
    bool needs_a_name;
} token_commands[] = {
    { OPEN_RULE(DC_START_TOKEN_REQUEST, DAEMON), start_request, KNOB_SEC_ENABLE_TOKEN_REQUEST,
      false },
    { OPEN_RULE(DC_FINISH_TOKEN_REQUEST, DAEMON), finish_request, KNOB_SEC_ENABLE_TOKEN_REQUEST,
      false },
    { OPEN_RULE(DC_LIST_TOKEN_REQUEST, DAEMON), list_requests, KNOB_SEC_ENABLE_TOKEN_REQUEST,
      true },
    { OPEN_RULE(DC_APPROVE_TOKEN_REQUEST, DAEMON), approve_request, KNOB_SEC_ENABLE_TOKEN_REQUEST,
      true },
    { RULE(DC_AUTO_APPROVE_TOKEN_REQUEST, ADMINISTRATOR), add_rule, KNOB_SEC_ENABLE_TOKEN_REQUEST,
      false },
    { OPEN_RULE(DC_GET_SESSION_TOKEN, DAEMON), fetch_token, KNOB_SEC_ENABLE_TOKEN_FETCH, true },
};

static enum token_error act(struct token_call *call, const struct token_command *command)
{
    const struct identity *identity = call->in->identity;
    struct token own = { 0 };

    if (!config_bool(call->config, command->switch_knob)) {
        err_set(&call->failure, "%s is false", command->switch_knob);
        return TOKEN_DISABLED;
    }
    if (identity->is_in_clear || (command->needs_a_name && identity_is_stranger(identity)) ||
        !security_vouches(call->in->htcondor->security, command->rule.needs, identity, call->now))
        return fail(call, TOKEN_UNPROVED, "this needs encryption, and a name that is proved");
    if (identity->token != NULL &&
        token_parse(call->in->htcondor->store, span_of(identity->token), &own, NULL) == 0) {
        call->own_scope = token_scope(&own);
        call->own_expiry = token_expiry(&own);
        token_free(&own);
    }
    token_requests_expire(call->requests, call->now);
    return command->act(call);
}

static enum command_result handle(const struct incoming_command *in, struct allot_err *err)
{
    const struct config *whole = server_config(in->htcondor->server);
    const struct token_command *command = token_commands;
    struct token_call call = { in, .requests = in->htcondor->token_requests, .now = clock_epoch(),
                               .own_scope = ~0U, .own_expiry = INT64_MAX };
    struct config *view;
    enum token_error code;

    if ((call.asked = wire_get_ad(in->wire, in->htcondor->store, err)) == NULL)
        return COMMAND_FAILED;
    while (command->rule.number != in->entry->rule.number)
        command++;
    call.config = view = config_view(whole, front_subsystem(whole));
    call.reply = ad_begin(in->htcondor->store);
    code = act(&call, command);
    ad_set_int(call.reply, ATTR_ERROR_CODE, code);
    ad_set_int(call.reply, ATTR_OWNER, 0); /* marks the end of a list */
    if (code != TOKEN_OK)
        ad_set_string(call.reply, ATTR_ERROR_STRING, call.failure.text);
    wire_send_ad(in->wire, call.reply);
    ad_release(call.asked);
    config_destroy(view);
    return code == TOKEN_OK ? COMMAND_CLOSE
                            : err_set(err, "%s: %s", command->rule.name, call.failure.text);
}

void token_commands_register(command_table *table)
{
    for (size_t i = 0; i < ARRAY_SIZE(token_commands); i++)
        vec_push(table, (struct command_entry){ token_commands[i].rule, .handle = handle });
}
