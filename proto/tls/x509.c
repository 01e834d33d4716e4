#include "proto/tls/x509.h"

#include <bsd/stdlib.h>
#include <openssl/x509v3.h>

#include "proto/address.h"

enum {
    SERIAL_BITS = 63,
    BACKDATED_DAYS = 1, /* for machines whose clocks are behind */
};

EVP_PKEY *x509_make_key(void)
{
    return must_alloc(EVP_EC_gen("P-256"));
}

void x509_add_to_subject(X509 *certificate, int field, const char *text)
{
    X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                               (const unsigned char *)text, -1, -1, 0);
}

X509 *x509_begin(EVP_PKEY *key, int days)
{
    X509 *certificate = must_alloc(X509_new());
    uint64_t serial;

    arc4random_buf(&serial, sizeof(serial));
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial >> (64 - SERIAL_BITS));
    X509_time_adj_ex(X509_getm_notBefore(certificate), -BACKDATED_DAYS, 0, NULL);
    X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, NULL);
    X509_set_pubkey(certificate, key);
    return certificate;
}

bool x509_add_extension(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context;
    X509_EXTENSION *extension;
    bool added;

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
    added = extension != NULL && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

bool x509_sign(X509 *certificate, X509 *issuer, EVP_PKEY *key)
{
    return X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           x509_add_extension(certificate, issuer, NID_subject_key_identifier, "hash") &&
           x509_add_extension(certificate, issuer, NID_authority_key_identifier, "keyid") &&
           X509_sign(certificate, key, EVP_sha256()) > 0;
}

bool x509_add_hosts(X509 *certificate, const strvec *hosts)
{
    GENERAL_NAMES *names = must_alloc(GENERAL_NAMES_new());
    bool added = true;

    for (size_t i = 0; added && i < hosts->count; i++) {
        bool is_address = address_is_numeric(hosts->items[i]);
        GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL, is_address ? GEN_IPADD : GEN_DNS,
                                              hosts->items[i], 0);

        added = name != NULL && sk_GENERAL_NAME_push(names, name) > 0;
    }
    added = added && X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, 0) == 1;
    GENERAL_NAMES_free(names);
    return added;
}
