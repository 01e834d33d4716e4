#include "proto/cedar/initiator.h"

#include <openssl/evp.h>

#include "pool/attr_names.h"
#include "proto/address.h"
#include "proto/cedar/commands.h"
#include "proto/cedar/session.h"
#include "proto/cedar/wire_ad.h"

/* Who a startd is to whoever uses its capability. */
#define CAPABILITY_USER "collector-side@matchsession"

enum {
    NONCE_BYTES = 22,
    NO_DEADLINE = -1,
};

enum initiator_stage {
    AWAITING_RESUMPTION,
    AWAITING_DECISION,
    AWAITING_CHOICE,
    AUTHENTICATING,
    AWAITING_KEY_NOTICE,
    AWAITING_RESULT,
};

struct initiator {
    struct wire *wire;
    struct ad_store *store;
    enum initiator_stage stage;
    int command;
    char address[PEER_ADDRESS_MAX];
    bool only_reads;
    bool is_brief;
    bool is_host_based;
    unsigned last_resort; /* a method that is offered only when no other is left */
    EVP_PKEY *share;      /* NULL if the server has none, so that all stays in the clear */
    struct secret key;
    struct token token;
    unsigned untried; /* methods */
    bool must_authenticate;
    struct exchange exchange;
    struct allot_err failure; /* why the last method was of no use */
};

void initiator_send_preamble(struct wire *wire, const char *endpoint)
{
    wire_put_int(wire, SHARED_PORT_CONNECT);
    wire_put_string(wire, endpoint);
    wire_put_string(wire, "allotd");
    wire_put_int(wire, NO_DEADLINE);
    wire_send_int(wire, 0); /* no more strings */
    if (strcmp(endpoint, "self") != 0)
        wire_forget_transcript(wire);
}

static void ask_to_resume(struct initiator *initiator, struct ad_builder *request,
                          const struct capability *capability)
{
    char *id = span_dup(capability->id);
    struct buf nonce = { 0 };

    random_hex(&nonce, NONCE_BYTES);
    ad_set_string(request, ATTR_USE_SESSION, "YES");
    ad_set_string(request, ATTR_SID, id);
    ad_set_bool(request, ATTR_RESUME_RESPONSE, true);
    ad_set_string(request, ATTR_NONCE, nonce.data);
    initiator->key = capability->key;
    initiator->stage = AWAITING_RESUMPTION;
    buf_free(&nonce);
    free(id);
}

/* Those of the site's methods that we have the means for. */
static struct method_list our_methods(const struct initiator *initiator,
                                      const struct security *security)
{
    struct method_list ours = { 0 };

    for (const enum auth_method *method = security->client.methods.items; *method != AUTH_NONE;
         method++) {
        if (*method == AUTH_TOKEN || *method == AUTH_FS ||
            (*method == AUTH_PASSWORD && keyring_password(security->keyring).len > 0))
            method_list_add(&ours, *method);
    }
    if (initiator->only_reads)
        method_list_add(&ours, AUTH_ANONYMOUS);
    return ours;
}

static void set_requirements(const struct initiator *initiator, const struct security *security,
                             struct ad_builder *request)
{
    /* Servers before 23.10 know only the first attribute, and encrypt only if they authenticate. */
    enum sec_req old = SEC_REQUIRED, current = initiator->only_reads ? SEC_OPTIONAL : SEC_REQUIRED;
    enum sec_req sealing = initiator->is_host_based ? SEC_OPTIONAL : SEC_REQUIRED;

    if (initiator->is_host_based)
        old = current = (initiator->untried & ~(unsigned)AUTH_ANONYMOUS) != 0
                            ? security->client.authentication
                            : SEC_NEVER;
    ad_set_string(request, ATTR_AUTHENTICATION, sec_req_name(old));
    ad_set_string(request, ATTR_AUTHENTICATION_NEW, sec_req_name(current));
    ad_set_string(request, ATTR_ENCRYPTION, sec_req_name(sealing));
    ad_set_string(request, ATTR_INTEGRITY, sec_req_name(sealing));
}

static void ask_for_session(struct initiator *initiator, const struct security *security,
                            struct ad_builder *request)
{
    struct method_list ours = our_methods(initiator, security);
    struct buf public_key = { 0 }, names = { 0 };

    initiator->untried = method_list_bits(&ours);
    method_list_print(&names, &ours, initiator->untried);
    initiator->share = key_share_create(&public_key);
    ad_set_string(request, ATTR_NEW_SESSION, "YES");
    ad_set_string(request, ATTR_ENACT, "NO");
    ad_set_bool(request, ATTR_NEGOTIATED_SESSION, true);
    set_requirements(initiator, security, request);
    ad_set_string(request, ATTR_AUTH_METHODS, buf_text(&names));
    ad_set_string(request, ATTR_ECDH_PUBLIC_KEY, public_key.data);
    /* A busy collector answers a negotiator first. */
    if (!initiator->only_reads)
        ad_set_string(request, ATTR_SUBSYSTEM, "NEGOTIATOR");
    /* We never resume it, but a server may tie a kept connection to it. */
    ad_set_string(request, ATTR_SESSION_DURATION,
                  initiator->is_brief || initiator->only_reads ? "60" : "86400");
    initiator->stage = AWAITING_DECISION;
    buf_free(&public_key);
    buf_free(&names);
}

struct initiator *initiator_create(struct wire *wire, const struct security *security,
                                   const struct outgoing_command *outgoing)
{
    struct initiator *initiator = xmalloc(sizeof(*initiator));
    const struct security *ours = security_of_command(security, outgoing->command);
    struct ad_builder *request = ad_begin(security->store);
    struct capability capability;

    *initiator = (struct initiator){
        .wire = wire,
        .store = security->store,
        .command = outgoing->command,
        .only_reads = outgoing->only_reads,
        .is_brief = outgoing->is_brief,
        .is_host_based = ours->client.is_host_based,
        /* Only a negotiator alone is sure to run as the account that the pool knows. */
        .last_resort = security->negotiator == security ? AUTH_NONE : AUTH_FS,
        .exchange = { .wire = wire, .token = &initiator->token, .identity = identity_of_nobody() },
    };
    if (outgoing->endpoint != NULL && outgoing->endpoint[0] != '\0')
        initiator_send_preamble(wire, outgoing->endpoint);
    ad_set_int(request, ATTR_COMMAND, outgoing->command);
    ad_set_string(request, ATTR_CRYPTO_METHODS, "AES");
    ad_set_string(request, ATTR_REMOTE_VERSION, CEDAR_VERSION);
    if (outgoing->capability != NULL && capability_parse(outgoing->capability, &capability))
        ask_to_resume(initiator, request, &capability);
    else
        ask_for_session(initiator, ours, request);
    wire_put_int(wire, DC_AUTHENTICATE);
    wire_send_ad(wire, request);
    return initiator;
}

void initiator_destroy(struct initiator *initiator)
{
    if (initiator == NULL)
        return;
    exchange_end(&initiator->exchange);
    token_free(&initiator->token);
    EVP_PKEY_free(initiator->share);
    explicit_bzero(&initiator->key, sizeof(initiator->key));
    free(initiator);
}

void initiator_set_server(struct initiator *initiator, const struct sockaddr *address)
{
    address_numeric(address, initiator->address);
}

static enum progress offer_methods(struct initiator *initiator)
{
    unsigned better = initiator->untried & ~initiator->last_resort;

    wire_send_int(initiator->wire,
                  (better & ~(unsigned)AUTH_ANONYMOUS) != 0 ? better : initiator->untried);
    initiator->stage = AWAITING_CHOICE;
    return PROGRESS_WAITING;
}

static enum progress await_result(struct initiator *initiator)
{
    if (initiator->share != NULL)
        wire_seal(initiator->wire, &initiator->key);
    initiator->stage = AWAITING_RESULT;
    return PROGRESS_WAITING;
}

static enum progress hear_decision(struct initiator *initiator, const struct ad *decision,
                                   struct allot_err *err)
{
    struct exchange *exchange = &initiator->exchange;
    const char *domain = ad_text(decision, ATTR_TRUST_DOMAIN);
    struct method_list theirs = method_list_parse(ad_text(decision, ATTR_AUTH_METHODS_LIST));
    bool is_authenticating = strcasecmp(ad_text(decision, ATTR_AUTHENTICATION), "YES") == 0;
    bool insists = !initiator->only_reads && !initiator->is_host_based;

    if (initiator->is_host_based && !is_authenticating && !ad_has(decision, ATTR_ECDH_PUBLIC_KEY)) {
        EVP_PKEY_free(initiator->share);
        initiator->share = NULL;
    } else if (!key_share_agree(initiator->share, ad_text(decision, ATTR_ECDH_PUBLIC_KEY),
                                &initiator->key)) {
        return err_set(err, "it sent no valid ECDH key");
    }
    if (!is_authenticating)
        return insists ? err_set(err, "it will not authenticate") : await_result(initiator);
    exchange_meet(exchange, ad_text(decision, ATTR_REMOTE_VERSION));
    initiator->must_authenticate = insists || ad_bool(decision, ATTR_AUTH_REQUIRED, true);
    initiator->untried &= method_list_bits(&theirs);
    if ((initiator->untried & AUTH_FS) != 0 && !address_is_local(initiator->address))
        initiator->untried &= ~(unsigned)AUTH_FS;
    if ((initiator->untried & AUTH_TOKEN) == 0)
        err_set(&initiator->failure, "it takes none of our methods of authentication");
    else
        err_set(&initiator->failure, "it took no token of ours for the trust domain \"%s\"",
                domain);
    if (!keyring_choose(exchange->security->keyring, domain, ad_text(decision, ATTR_ISSUER_KEYS),
                        exchange->now, &initiator->token))
        initiator->untried &= ~(unsigned)AUTH_TOKEN;
    return offer_methods(initiator);
}

static enum progress follow_method(struct initiator *initiator, enum progress progress)
{
    if (progress == PROGRESS_FAILED)
        return offer_methods(initiator);
    initiator->stage = progress == PROGRESS_DONE ? AWAITING_KEY_NOTICE : AUTHENTICATING;
    return PROGRESS_WAITING;
}

static const struct method *client_method(int64_t chosen)
{
    switch (chosen) {
    case AUTH_FS:
        return &fs_client;
    case AUTH_ANONYMOUS:
        return &anonymous_client;
    case AUTH_PASSWORD:
        return &password_client;
    case AUTH_TOKEN:
        return &token_client;
    default:
        return NULL;
    }
}

static enum progress hear_choice(struct initiator *initiator, struct allot_err *err)
{
    int64_t chosen = wire_get_int(initiator->wire) & initiator->untried;
    const struct method *method = client_method(chosen);

    if (method == NULL)
        return initiator->must_authenticate ? err_set(err, "%s", initiator->failure.text)
                                            : await_result(initiator);
    initiator->untried &= ~(unsigned)chosen;
    return follow_method(initiator,
                         exchange_begin(&initiator->exchange, method, &initiator->failure));
}

static enum progress judge_server(const struct initiator *initiator, const char *user,
                                  struct allot_err *err)
{
    if (!security_may_call(initiator->exchange.security, user, initiator->address))
        return err_set(err, "ALLOW_CLIENT and DENY_CLIENT do not let us call %s there", user);
    return PROGRESS_DONE;
}

static enum progress hear_ad(struct initiator *initiator, const struct ad *ad,
                             struct allot_err *err)
{
    bool is_authorized = strcmp(ad_text(ad, ATTR_RETURN_CODE), "AUTHORIZED") == 0;

    if (initiator->stage == AWAITING_DECISION)
        return hear_decision(initiator, ad, err);
    if (initiator->stage == AWAITING_RESULT)
        return is_authorized ? judge_server(initiator, initiator->exchange.identity.user, err)
                             : err_set(err, "it denies this to %s", ad_text(ad, ATTR_USER));
    if (!is_authorized)
        return err_set(err, "it does not know the capability in its ad");
    wire_seal(initiator->wire, &initiator->key);
    /* As in HTCondor, a submitter's capability is enough to call its schedd. */
    return initiator->command == NEGOTIATE ? PROGRESS_DONE
                                           : judge_server(initiator, CAPABILITY_USER, err);
}

enum progress initiator_hear(struct initiator *initiator, const struct security *security,
                             int64_t now, struct allot_err *err)
{
    enum progress progress;
    const struct ad *ad;

    initiator->exchange.security = security_of_command(security, initiator->command);
    initiator->exchange.now = now;
    if (initiator->stage == AWAITING_CHOICE)
        return hear_choice(initiator, err);
    if (initiator->stage == AUTHENTICATING)
        return follow_method(initiator, exchange_hear(&initiator->exchange, &initiator->failure));
    if (initiator->stage == AWAITING_KEY_NOTICE)
        return await_result(initiator);
    ad = wire_get_ad(initiator->wire, initiator->store, err);
    progress = ad != NULL ? hear_ad(initiator, ad, err) : PROGRESS_FAILED;
    ad_release(ad);
    return progress;
}
