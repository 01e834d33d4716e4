#include "proto/cedar/initiator.h"

#include <openssl/evp.h>

#include "pool/attr_names.h"
#include "proto/cedar/commands.h"
#include "proto/cedar/session.h"
#include "proto/cedar/wire_ad.h"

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
    bool only_reads;
    EVP_PKEY *share;
    struct secret key;
    struct token token;
    unsigned untried; /* methods */
    bool must_authenticate;
    struct exchange exchange;
    struct allot_err failure; /* why the token was of no use */
};

static void send_preamble(struct wire *wire, const char *endpoint)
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

static void ask_for_session(struct initiator *initiator, struct ad_builder *request)
{
    const char *level = initiator->only_reads ? "OPTIONAL" : "REQUIRED";
    struct buf public_key = { 0 };

    initiator->share = key_share_create(&public_key);
    ad_set_string(request, ATTR_NEW_SESSION, "YES");
    ad_set_string(request, ATTR_ENACT, "NO");
    ad_set_bool(request, ATTR_NEGOTIATED_SESSION, true);
    ad_set_string(request, ATTR_AUTHENTICATION, "REQUIRED"); /* older servers encrypt only then */
    ad_set_string(request, ATTR_AUTHENTICATION_NEW, level);
    ad_set_string(request, ATTR_AUTH_METHODS, initiator->only_reads ? "TOKEN,ANONYMOUS" : "TOKEN");
    ad_set_string(request, ATTR_ENCRYPTION, "REQUIRED");
    ad_set_string(request, ATTR_INTEGRITY, "REQUIRED");
    ad_set_string(request, ATTR_ECDH_PUBLIC_KEY, public_key.data);
    /* We never resume it, but a server may tie a kept connection to it. */
    ad_set_string(request, ATTR_SESSION_DURATION, initiator->only_reads ? "60" : "86400");
    initiator->stage = AWAITING_DECISION;
    buf_free(&public_key);
}

struct initiator *initiator_create(struct wire *wire, struct ad_store *store,
                                   const struct outgoing_command *outgoing)
{
    struct initiator *initiator = xmalloc(sizeof(*initiator));
    struct ad_builder *request = ad_begin(store);
    struct capability capability;

    *initiator = (struct initiator){
        .wire = wire,
        .store = store,
        .only_reads = outgoing->only_reads,
        .exchange = { .wire = wire, .token = &initiator->token },
    };
    if (outgoing->endpoint != NULL && outgoing->endpoint[0] != '\0')
        send_preamble(wire, outgoing->endpoint);
    ad_set_int(request, ATTR_COMMAND, outgoing->command);
    ad_set_string(request, ATTR_CRYPTO_METHODS, "AES");
    ad_set_string(request, ATTR_REMOTE_VERSION, CEDAR_VERSION);
    if (outgoing->capability != NULL && capability_parse(outgoing->capability, &capability))
        ask_to_resume(initiator, request, &capability);
    else
        ask_for_session(initiator, request);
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

static enum progress offer_methods(struct initiator *initiator)
{
    wire_send_int(initiator->wire, initiator->untried);
    initiator->stage = AWAITING_CHOICE;
    return PROGRESS_WAITING;
}

static enum progress await_result(struct initiator *initiator)
{
    wire_seal(initiator->wire, &initiator->key);
    initiator->stage = AWAITING_RESULT;
    return PROGRESS_WAITING;
}

static enum progress hear_decision(struct initiator *initiator, const struct ad *decision,
                                   struct allot_err *err)
{
    struct exchange *exchange = &initiator->exchange;
    const char *domain = ad_text(decision, ATTR_TRUST_DOMAIN);

    if (!key_share_agree(initiator->share, ad_text(decision, ATTR_ECDH_PUBLIC_KEY),
                         &initiator->key))
        return err_set(err, "it sent no valid ECDH key");
    if (strcasecmp(ad_text(decision, ATTR_AUTHENTICATION), "YES") != 0)
        return initiator->only_reads ? await_result(initiator)
                                     : err_set(err, "it will not authenticate");
    initiator->must_authenticate =
        !initiator->only_reads || ad_bool(decision, ATTR_AUTH_REQUIRED, true);
    initiator->untried = initiator->only_reads ? AUTH_ANONYMOUS : 0;
    if (keyring_choose(exchange->security->keyring, domain, ad_text(decision, ATTR_ISSUER_KEYS),
                       exchange->now, &initiator->token))
        initiator->untried |= AUTH_TOKEN;
    err_set(&initiator->failure, "it took no token of ours for the trust domain \"%s\"", domain);
    return offer_methods(initiator);
}

static enum progress follow_method(struct initiator *initiator, enum progress progress)
{
    if (progress == PROGRESS_FAILED)
        return offer_methods(initiator);
    initiator->stage = progress == PROGRESS_DONE ? AWAITING_KEY_NOTICE : AUTHENTICATING;
    return PROGRESS_WAITING;
}

static enum progress hear_choice(struct initiator *initiator, struct allot_err *err)
{
    int64_t chosen = wire_get_int(initiator->wire) & initiator->untried;

    if (chosen != AUTH_TOKEN && chosen != AUTH_ANONYMOUS)
        return initiator->must_authenticate ? err_set(err, "%s", initiator->failure.text)
                                            : await_result(initiator);
    initiator->untried &= ~(unsigned)chosen;
    return follow_method(initiator,
                         exchange_begin(&initiator->exchange,
                                        chosen == AUTH_TOKEN ? &token_client : &anonymous_client,
                                        &initiator->failure));
}

static enum progress hear_ad(struct initiator *initiator, const struct ad *ad,
                             struct allot_err *err)
{
    bool is_authorized = strcmp(ad_text(ad, ATTR_RETURN_CODE), "AUTHORIZED") == 0;

    if (initiator->stage == AWAITING_DECISION)
        return hear_decision(initiator, ad, err);
    if (initiator->stage == AWAITING_RESULT)
        return is_authorized ? PROGRESS_DONE
                             : err_set(err, "it denies this to %s", ad_text(ad, ATTR_USER));
    if (!is_authorized)
        return err_set(err, "it does not know the capability in its ad");
    wire_seal(initiator->wire, &initiator->key);
    return PROGRESS_DONE;
}

enum progress initiator_hear(struct initiator *initiator, const struct security *security,
                             int64_t now, struct allot_err *err)
{
    enum progress progress;
    const struct ad *ad;

    initiator->exchange.security = security;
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
