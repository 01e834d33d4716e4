#include "proto/tls/https_context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

int https_context_load(const struct config *config, SSL_CTX **tls, struct allot_err *err)
{
    const char *certificate = config_string(config, KNOB_HTTP_TLS_CERT);
    const char *key = config_string(config, KNOB_HTTP_TLS_KEY);

    *tls = certificate != NULL ? must_alloc(SSL_CTX_new(TLS_server_method())) : NULL;
    if (*tls == NULL ||
        (SSL_CTX_set_min_proto_version(*tls, TLS1_2_VERSION) &&
         SSL_CTX_use_certificate_chain_file(*tls, certificate) == 1 &&
         SSL_CTX_use_PrivateKey_file(*tls, key ? key : certificate, SSL_FILETYPE_PEM) == 1))
        return 0;
    SSL_CTX_free(*tls);
    *tls = NULL;
    ERR_clear_error();
    return config_fail(config, KNOB_HTTP_TLS_CERT, err,
                       "cannot read a PEM certificate from %s with its key from %s", certificate,
                       key ? key : certificate);
}
