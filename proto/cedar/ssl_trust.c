#include "proto/cedar/ssl_trust.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "proto/cedar/certificate_map.h"
#include "proto/tls/pem.h"

struct ssl_trust {
    SSL_CTX *context;
    bool requires_certificate;
    bool requires_mapping;
};

/* Both knobs are lists, whose entries go together. Returns whether a pair could be read. */
static int use_certificate(SSL_CTX *context, const struct config *config, strvec *warnings,
                           struct allot_err *err)
{
    strvec certificates = config_list(config, KNOB_AUTH_SSL_SERVER_CERTFILE);
    strvec keys = config_list(config, KNOB_AUTH_SSL_SERVER_KEYFILE);
    int rc = 0;

    for (size_t i = 0; rc >= 0 && i < certificates.count && i < keys.count; i++) {
        if (euidaccess(certificates.items[i], R_OK) < 0 || euidaccess(keys.items[i], R_OK) < 0) {
            if (errno != ENOENT)
                sec_warn(warnings, config, KNOB_AUTH_SSL_SERVER_CERTFILE,
                         "the SSL method cannot use %s and its key: %s", certificates.items[i],
                         strerror(errno));
            continue;
        }
        if (SSL_CTX_use_certificate_chain_file(context, certificates.items[i]) <= 0)
            rc = err_openssl(err, certificates.items[i]);
        else if (SSL_CTX_use_PrivateKey_file(context, keys.items[i], SSL_FILETYPE_PEM) <= 0)
            rc = err_openssl(err, keys.items[i]);
        else
            rc = 1;
    }
    strvec_free(&certificates);
    strvec_free(&keys);
    return rc < 0 ? err_prefix(err, "%s: " KNOB_AUTH_SSL_SERVER_CERTFILE,
                               config_origin(config, KNOB_AUTH_SSL_SERVER_CERTFILE))
                  : rc;
}

/* Of a list of files, HTCondor takes the last that it can read. */
static int trust_authorities(SSL_CTX *context, const struct config *config, strvec *warnings,
                             struct allot_err *err)
{
    const char *dir = config_string(config, KNOB_AUTH_SSL_SERVER_CADIR), *file = NULL;
    strvec files = config_list(config, KNOB_AUTH_SSL_SERVER_CAFILE);
    struct allot_err cause;
    int rc = 0;

    vec_foreach (path, &files)
        file = euidaccess(*path, R_OK) == 0 ? *path : file;
    if (file == NULL && files.count > 0)
        sec_warn(warnings, config, KNOB_AUTH_SSL_SERVER_CAFILE, "none of these files can be read");
    if ((file != NULL || dir != NULL) && SSL_CTX_load_verify_locations(context, file, dir) <= 0) {
        err_openssl(&cause, file != NULL ? file : dir);
        rc = config_fail(config,
                         file != NULL ? KNOB_AUTH_SSL_SERVER_CAFILE : KNOB_AUTH_SSL_SERVER_CADIR,
                         err, "%s", cause.text);
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    strvec_free(&files);
    return rc;
}

static int choose_ciphers(SSL_CTX *context, const struct config *config, struct allot_err *err)
{
    const char *ciphers = config_string(config, KNOB_AUTH_SSL_CIPHERLIST);
    struct allot_err cause;

    if (ciphers == NULL || SSL_CTX_set_cipher_list(context, ciphers) > 0)
        return 0;
    err_openssl(&cause, ciphers);
    return config_fail(config, KNOB_AUTH_SSL_CIPHERLIST, err, "%s", cause.text);
}

int ssl_trust_load(const struct config *config, struct ssl_trust **loaded, strvec *warnings,
                   struct allot_err *err)
{
    struct ssl_trust *trust = xcalloc(1, sizeof(*trust));
    int found;

    trust->requires_certificate = config_bool(config, KNOB_AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE);
    trust->requires_mapping = config_bool(config, KNOB_AUTH_SSL_REQUIRE_CLIENT_MAPPING);
    trust->context = must_alloc(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(trust->context, TLS1_2_VERSION);
    SSL_CTX_set_session_cache_mode(trust->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_default_passwd_cb_userdata(trust->context, ""); /* never ask a terminal */
    found = use_certificate(trust->context, config, warnings, err);
    if (found > 0 && (trust_authorities(trust->context, config, warnings, err) < 0 ||
                      choose_ciphers(trust->context, config, err) < 0))
        found = -1;
    *loaded = found > 0 ? trust : NULL;
    if (found <= 0)
        ssl_trust_destroy(trust);
    return found < 0 ? -1 : 0;
}

void ssl_trust_destroy(struct ssl_trust *trust)
{
    if (trust == NULL)
        return;
    SSL_CTX_free(trust->context);
    free(trust);
}

SSL *ssl_trust_session(const struct ssl_trust *trust)
{
    return must_alloc(SSL_new(trust->context));
}

int ssl_trust_identify(const struct security *security, const SSL *session,
                       struct identity *identity, struct allot_err *err)
{
    const X509 *certificate = SSL_get0_peer_certificate(session);
    struct buf user = { 0 };
    char *subject;
    int rc;

    if (security->ssl == NULL)
        return err_set(err, "a reconfig has taken our certificate away");
    if (certificate == NULL && security->ssl->requires_certificate)
        return err_set(err, "it has no certificate, and " KNOB_AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE
                            " is set");
    if (certificate == NULL)
        return security_identify(security, AUTH_SSL, "unauthenticated", UNAUTHENTICATED, identity,
                                 err);
    subject = must_alloc(X509_NAME_oneline(X509_get_subject_name(certificate), NULL, 0));
    if (security->ssl->requires_mapping &&
        !certificate_map_look_up(security->users, AUTH_SSL, subject, &user))
        rc = err_set(err, "%s is not mapped, and " KNOB_AUTH_SSL_REQUIRE_CLIENT_MAPPING " is set",
                     subject);
    else
        rc = security_identify(security, AUTH_SSL, subject, "ssl@unmapped", identity, err);
    if (rc == 0)
        identity->expires_at = certificate_expiry(certificate);
    OPENSSL_free(subject);
    buf_free(&user);
    return rc;
}
