/* x509.h - the steps in making a certificate. Those that return false leave OpenSSL's error. */
#ifndef ALLOT_PROTO_TLS_X509_H
#define ALLOT_PROTO_TLS_X509_H

#include <openssl/x509.h>
#include <stdbool.h>

#include "base/vec.h"

/* The caller frees both. */
EVP_PKEY *x509_make_key(void);
X509 *x509_begin(EVP_PKEY *key, int days);

/* `field` and `kind` are NIDs, and `value` is as in openssl.cnf. */
void x509_add_to_subject(X509 *certificate, int field, const char *text);
bool x509_add_extension(X509 *certificate, X509 *issuer, int kind, const char *value);
/* Names and addresses. */
bool x509_add_hosts(X509 *certificate, const strvec *hosts);
/* With the issuer's key. A root is its own issuer. */
bool x509_sign(X509 *certificate, X509 *issuer, EVP_PKEY *key);

#endif
