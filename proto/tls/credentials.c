#include "proto/tls/credentials.h"

#include <errno.h>
#include <fnmatch.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/hash.h"
#include "proto/tls/pem.h"

enum credential_file {
    SOURCE_CERT,
    SOURCE_KEY,
    SOURCE_CA,
    SOURCE_CRL,
    SOURCE_COUNT,
};

static const char *const source_knobs[][SOURCE_COUNT] = {
    [CREDENTIALS_MANAGER] = { KNOB_TLS_MANAGER_CERT, KNOB_TLS_MANAGER_KEY, KNOB_TLS_CA_FILE,
                              KNOB_TLS_CRL_FILE },
    [CREDENTIALS_NODE] = { KNOB_TLS_NODE_CERT, KNOB_TLS_NODE_KEY, KNOB_TLS_CA_FILE,
                           KNOB_TLS_CRL_FILE },
    [CREDENTIALS_CLIENT] = { KNOB_TLS_CLIENT_CERT, KNOB_TLS_CLIENT_KEY, KNOB_TLS_CA_FILE,
                             KNOB_TLS_CRL_FILE },
};

/* For a site's own certificates, which state no role. The first list that has the name counts. */
static const struct {
    const char *knob;
    enum role role;
} role_lists[] = {
    { KNOB_TLS_ADMIN_NAMES, ROLE_ADMIN },
    { KNOB_TLS_NODE_NAMES, ROLE_NODE },
    { KNOB_TLS_USER_NAMES, ROLE_USER },
};

/* What the files held when they were last read. */
struct credential_contents {
    struct pem own;
    struct pem authorities;
    struct pem revoked;
    SSL_CTX *context;
    char name[PEER_NAME_MAX + 1];
};

struct credentials {
    char *paths[SOURCE_COUNT]; /* the key's and the CRL's may be NULL */
    uint64_t stamp;            /* changes when one of the files does */
    struct credential_contents material;
    strvec role_patterns[ARRAY_SIZE(role_lists)];
    int64_t warning_s;
};

static void material_free(struct credential_contents *material)
{
    pem_free(&material->own);
    pem_free(&material->authorities);
    pem_free(&material->revoked);
    SSL_CTX_free(material->context);
}

/* Ciphers and key exchange are left to the system's OpenSSL policy. */
static SSL_CTX *make_context(void)
{
    SSL_CTX *context = must_alloc(SSL_CTX_new(TLS_method()));

    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    /* Frames state their length, so a connection that is cut short cannot pass for a whole one. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_read_ahead(context, 1);
    /* No resumption: every connection shows a certificate, which is judged afresh. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    return context;
}

static int fill_context(struct credential_contents *material, const char *path,
                        struct allot_err *err)
{
    SSL_CTX *context = material->context = make_context();
    const struct pem *own = &material->own;

    if (own->key == NULL)
        return err_set(err, "%s holds no private key", path);
    if (!SSL_CTX_use_certificate(context, own->certificates.items[0]) ||
        !SSL_CTX_use_PrivateKey(context, own->key) || !SSL_CTX_check_private_key(context))
        return err_openssl(err, path);
    for (size_t i = 1; i < own->certificates.count; i++)
        SSL_CTX_add1_chain_cert(context, own->certificates.items[i]);
    vec_foreach (authority, &material->authorities.certificates)
        X509_STORE_add_cert(SSL_CTX_get_cert_store(context), *authority);
    return 0;
}

static int material_read(struct credential_contents *material, char *const paths[],
                         struct allot_err *err)
{
    const char *key_path = paths[SOURCE_KEY] != NULL ? paths[SOURCE_KEY] : paths[SOURCE_CERT];

    if (pem_read_certificates(paths[SOURCE_CERT], &material->own, err) < 0 ||
        (paths[SOURCE_KEY] != NULL && pem_read(key_path, &material->own, err) < 0) ||
        pem_read_certificates(paths[SOURCE_CA], &material->authorities, err) < 0 ||
        (paths[SOURCE_CRL] != NULL && pem_read(paths[SOURCE_CRL], &material->revoked, err) < 0))
        return -1;
    if (paths[SOURCE_CRL] != NULL && material->revoked.revocation_lists.count == 0)
        return err_set(err, "%s holds no PEM revocation list", paths[SOURCE_CRL]);
    certificate_name(material->own.certificates.items[0], material->name);
    return fill_context(material, key_path, err);
}

static uint64_t stamp_of(char *const paths[])
{
    uint64_t stamp = 1;

    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        struct stat status;

        if (paths[i] == NULL || stat(paths[i], &status) < 0)
            continue;
        stamp = hash_mix(hash_mix(stamp, status.st_ino), (uint64_t)status.st_size);
        stamp = hash_mix(stamp, hash_bytes(&status.st_ctim, sizeof(status.st_ctim)));
    }
    return stamp;
}

int credentials_refresh(struct credentials *credentials, struct allot_err *err)
{
    uint64_t stamp = stamp_of(credentials->paths);
    struct credential_contents next = { 0 };

    if (stamp == credentials->stamp)
        return 0;
    credentials->stamp = stamp;
    if (material_read(&next, credentials->paths, err) < 0) {
        material_free(&next);
        return -1;
    }
    material_free(&credentials->material);
    credentials->material = next;
    return 1;
}

struct credentials *credentials_load(const struct config *config, enum credentials_use use,
                                     struct allot_err *err)
{
    struct credentials *credentials = xcalloc(1, sizeof(*credentials));
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < SOURCE_COUNT; i++) {
        const char *path = config_string(config, source_knobs[use][i]);

        if (path != NULL)
            credentials->paths[i] = xstrdup(path);
        else if (i == SOURCE_CERT || i == SOURCE_CA)
            rc = err_set(err,
                         "%s is not set; `allot init` and `allot cert issue` write configs "
                         "with certificates",
                         source_knobs[use][i]);
    }
    for (size_t i = 0; i < ARRAY_SIZE(role_lists); i++)
        credentials->role_patterns[i] = config_list(config, role_lists[i].knob);
    credentials->warning_s = config_int(config, KNOB_TLS_EXPIRY_WARNING);
    if (rc == 0 && credentials_refresh(credentials, err) >= 0)
        return credentials;
    credentials_destroy(credentials);
    return NULL;
}

void credentials_destroy(struct credentials *credentials)
{
    if (credentials == NULL)
        return;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        free(credentials->paths[i]);
    for (size_t i = 0; i < ARRAY_SIZE(role_lists); i++)
        strvec_free(&credentials->role_patterns[i]);
    material_free(&credentials->material);
    free(credentials);
}

const char *credentials_name(const struct credentials *credentials)
{
    return credentials->material.name;
}

static int check_expiry(const struct credentials *credentials, const X509 *certificate,
                        const char *place, int64_t now, struct allot_err *warning)
{
    int64_t left_s = certificate_expiry(certificate) - now;

    if (left_s > credentials->warning_s)
        return 0;
    return err_set(warning, "the certificate %s %s on %s", place,
                   left_s < 0 ? "expired" : "expires", certificate_expiry_date(certificate).text);
}

int credentials_check_expiry(const struct credentials *credentials, int64_t now,
                             struct allot_err *warning)
{
    const struct credential_contents *material = &credentials->material;
    X509 *own = material->own.certificates.items[0];
    char *own_place = xasprintf("in %s", credentials->paths[SOURCE_CERT]);
    int rc = check_expiry(credentials, own, own_place, now, warning);

    vec_foreach (authority, &material->authorities.certificates) {
        if (rc == 0 && X509_check_issued(*authority, own) == X509_V_OK)
            rc = check_expiry(credentials, *authority, "of the pool's CA", now, warning);
    }
    free(own_place);
    return rc;
}

int credentials_check_peer_expiry(const struct credentials *credentials, const SSL *session,
                                  int64_t now, struct allot_err *warning)
{
    return check_expiry(credentials, SSL_get0_peer_certificate(session), "that it shows", now,
                        warning);
}

SSL *credentials_session(const struct credentials *credentials, const char *host)
{
    SSL *session = must_alloc(SSL_new(credentials->material.context));

    if (host == NULL) {
        SSL_set_accept_state(session);
        return session;
    }
    SSL_set_connect_state(session);
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host))
        X509_VERIFY_PARAM_set1_host(SSL_get0_param(session), host, 0);
    return session;
}

/* The handshake checked the signatures. This checks what can change while a connection lasts. */
static int check_chain(const struct credential_contents *material, STACK_OF(X509) *chain,
                       struct allot_err *err)
{
    int count = sk_X509_num(chain);

    for (int i = 0; i < count; i++) {
        X509 *certificate = sk_X509_value(chain, i);
        const char *which = i == 0 ? "the certificate" : "the certificate's CA";

        if (pem_revokes(&material->revoked, certificate))
            return err_set(err, "%s has been revoked", which);
        if (certificate_expiry(certificate) < clock_epoch())
            return err_set(err, "%s has expired", which);
    }
    vec_foreach (authority, &material->authorities.certificates) {
        if (count > 0 && X509_cmp(*authority, sk_X509_value(chain, count - 1)) == 0)
            return 0;
    }
    return err_set(err, "the certificate's CA is no longer trusted");
}

static bool find_role(const struct credentials *credentials, const char *name, enum role *role)
{
    for (size_t i = 0; i < ARRAY_SIZE(role_lists); i++) {
        vec_foreach (pattern, &credentials->role_patterns[i]) {
            if (fnmatch(*pattern, name, 0) == 0) {
                *role = role_lists[i].role;
                return true;
            }
        }
    }
    return false;
}

int credentials_identify(const struct credentials *credentials, SSL *session, struct peer *peer,
                         struct allot_err *err)
{
    const X509 *certificate = SSL_get0_peer_certificate(session);
    bool has_name = certificate_name(certificate, peer->name);
    bool has_role = certificate_role(certificate, &peer->role);

    if (check_chain(&credentials->material, SSL_get0_verified_chain(session), err) < 0)
        return -1;
    if (!SSL_is_server(session)) {
        if (has_role && peer->role != ROLE_MANAGER)
            return err_set(err, "the server's certificate is not a manager's");
        peer->role = ROLE_MANAGER;
    } else if (!has_name) {
        return err_set(err, "the certificate needs one common name of letters, digits and \"._-\"");
    } else if (!has_role && !find_role(credentials, peer->name, &peer->role)) {
        return err_set(err,
                       "the certificate of %s states no role, and none of TLS_ADMIN_NAMES, "
                       "TLS_NODE_NAMES and TLS_USER_NAMES lists it",
                       peer->name);
    }
    snprintf(peer->principal, sizeof(peer->principal), "%s@%s", peer->name, role_name(peer->role));
    return 0;
}

static const struct {
    int reason;
    const char *text;
} explanations[] = {
    { SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE, "it showed no certificate" },
    { SSL_R_TLSV1_ALERT_UNKNOWN_CA, "it refused our certificate, which is from another CA" },
    { SSL_R_TLSV1_ALERT_DECRYPT_ERROR, "it refused our certificate, which is from another CA" },
    { SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED, "it refused our certificate, which has expired" },
    { SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE,
      "it refused our certificate as unfit for this use" },
    { SSL_R_SSLV3_ALERT_BAD_CERTIFICATE,
      "it refused our certificate, which is for another host or is not valid yet" },
    { SSL_R_WRONG_VERSION_NUMBER, "it does not speak TLS" },
    { SSL_R_UNSUPPORTED_PROTOCOL, "it does not speak TLS 1.3" },
};

int session_explain(SSL *session, int ssl_error, struct allot_err *err)
{
    long verdict = SSL_get_verify_result(session);
    int reason = ERR_GET_REASON(ERR_peek_last_error());

    if (ssl_error != SSL_ERROR_SSL) {
        bool has_cause = ssl_error == SSL_ERROR_SYSCALL && errno != 0;

        return err_set(err, "%s", has_cause ? strerror(errno) : "it closed the connection");
    }
    if (verdict == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
        verdict == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT ||
        verdict == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN)
        return err_set(err, "its certificate is from another CA than TLS_CA_FILE");
    if (verdict != X509_V_OK)
        return err_set(err, "its certificate is bad: %s", X509_verify_cert_error_string(verdict));
    for (size_t i = 0; i < ARRAY_SIZE(explanations); i++) {
        if (explanations[i].reason == reason)
            return err_set(err, "%s", explanations[i].text);
    }
    return err_openssl(err, "TLS failed");
}
