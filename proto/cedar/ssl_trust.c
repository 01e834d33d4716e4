#include "proto/cedar/ssl_trust.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/mapfile.h"
#include "proto/tls/pem.h"

struct ssl_trust {
    SSL_CTX *context;
    struct mapfile *users; /* by a certificate's subject; may be NULL */
    char *uid_domain;
};

/* Both knobs are lists, whose entries go together. Returns whether a pair could be read. */
static int use_certificate(SSL_CTX *context, const struct config *config, struct allot_err *err)
{
    strvec certificates = config_list(config, KNOB_AUTH_SSL_SERVER_CERTFILE);
    strvec keys = config_list(config, KNOB_AUTH_SSL_SERVER_KEYFILE);
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < certificates.count && i < keys.count; i++) {
        if (access(certificates.items[i], R_OK) < 0 || access(keys.items[i], R_OK) < 0) {
            if (errno != ENOENT)
                log_warning("the SSL method cannot use %s and its key: %s", certificates.items[i],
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
    return rc;
}

static int trust_authorities(SSL_CTX *context, const struct config *config, struct allot_err *err)
{
    const char *file = config_string(config, KNOB_AUTH_SSL_SERVER_CAFILE);
    const char *dir = config_string(config, KNOB_AUTH_SSL_SERVER_CADIR);

    if ((file != NULL || dir != NULL) && SSL_CTX_load_verify_locations(context, file, dir) <= 0)
        return err_openssl(err, file != NULL ? file : dir);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return 0;
}

static int read_users(struct ssl_trust *trust, const struct config *config, struct allot_err *err)
{
    const char *path = config_string(config, KNOB_CERTIFICATE_MAPFILE);
    struct buf text = { 0 };

    if (path != NULL && file_read_text(path, MAPFILE_BYTES_MAX, &text, err) == 0)
        trust->users = mapfile_parse(bytes_in(&text), path, "SSL", err);
    buf_free(&text);
    return path == NULL || trust->users != NULL ? 0 : -1;
}

int ssl_trust_load(const struct config *config, struct ssl_trust **loaded, struct allot_err *err)
{
    struct ssl_trust *trust = xcalloc(1, sizeof(*trust));
    const char *domain = config_string(config, KNOB_UID_DOMAIN);
    int found;

    trust->uid_domain = xstrdup(domain != NULL ? domain : "");
    trust->context = must_alloc(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(trust->context, TLS1_2_VERSION);
    SSL_CTX_set_session_cache_mode(trust->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_default_passwd_cb_userdata(trust->context, ""); /* never ask a terminal */
    found = use_certificate(trust->context, config, err);
    if (found > 0 &&
        (trust_authorities(trust->context, config, err) < 0 || read_users(trust, config, err) < 0))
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
    mapfile_destroy(trust->users);
    free(trust->uid_domain);
    free(trust);
}

SSL *ssl_trust_session(const struct ssl_trust *trust)
{
    return must_alloc(SSL_new(trust->context));
}

int ssl_trust_identify(const struct ssl_trust *trust, const SSL *session, struct identity *identity,
                       struct allot_err *err)
{
    const X509 *certificate = SSL_get0_peer_certificate(session);
    struct buf user = { 0 };
    char *subject;
    int rc;

    if (certificate == NULL || trust == NULL)
        return identity_set(identity, AUTH_SSL, UNAUTHENTICATED, err);
    subject = must_alloc(X509_NAME_oneline(X509_get_subject_name(certificate), NULL, 0));
    if (trust->users == NULL || !mapfile_look_up(trust->users, subject, &user))
        buf_puts(&user, "ssl@unmapped");
    if (strchr(buf_text(&user), '@') == NULL)
        buf_printf(&user, "@%s", trust->uid_domain);
    rc = identity_set(identity, AUTH_SSL, buf_text(&user), err);
    if (rc == 0)
        identity->expires_at = certificate_expiry(certificate);
    OPENSSL_free(subject);
    buf_free(&user);
    return rc;
}
