#include "proto/tls/pem.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <time.h>

#include "base/file.h"

enum {
    PEM_BYTES_MAX = 64 << 20
};

int err_openssl(struct allot_err *err, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());

    ERR_clear_error();
    return err_set(err, "%s: %s", what, reason != NULL ? reason : "unknown error");
}

static bool add_block(struct pem *pem, const char *label, const unsigned char *der, long len)
{
    if (strcmp(label, PEM_STRING_X509) == 0) {
        X509 *certificate = d2i_X509(NULL, &der, len);

        if (certificate == NULL)
            return false;
        vec_push(&pem->certificates, certificate);
    } else if (strcmp(label, PEM_STRING_X509_CRL) == 0) {
        X509_CRL *list = d2i_X509_CRL(NULL, &der, len);

        if (list == NULL)
            return false;
        vec_push(&pem->revocation_lists, list);
    } else if (text_ends(label, PEM_STRING_PKCS8INF) && pem->key == NULL) {
        pem->key = d2i_AutoPrivateKey(NULL, &der, len);
        return pem->key != NULL;
    }
    return true;
}

static int read_blocks(BIO *input, const char *path, struct pem *pem, struct allot_err *err)
{
    char *label;
    char *header;
    unsigned char *der;
    long len;
    int rc = 0;

    ERR_clear_error();
    while (rc == 0 && PEM_read_bio(input, &label, &header, &der, &len)) {
        if (!add_block(pem, label, der, len))
            rc = err_set(err, "%s: its %s is damaged or needs a passphrase", path, label);
        OPENSSL_free(label);
        OPENSSL_free(header);
        OPENSSL_clear_free(der, (size_t)len);
    }
    if (rc == 0 && ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
        return err_openssl(err, path);
    ERR_clear_error();
    return rc;
}

int pem_read(const char *path, struct pem *pem, struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = file_read_text(path, PEM_BYTES_MAX, &text, err);

    if (rc == 0) {
        BIO *input = must_alloc(BIO_new_mem_buf(buf_text(&text), (int)text.len));

        rc = read_blocks(input, path, pem, err);
        BIO_free(input);
    }
    buf_free(&text);
    return rc;
}

int pem_read_certificates(const char *path, struct pem *pem, struct allot_err *err)
{
    if (pem_read(path, pem, err) < 0)
        return -1;
    return pem->certificates.count > 0 ? 0 : err_set(err, "%s holds no PEM certificate", path);
}

int pem_write(const char *path, const struct pem *pem, struct allot_err *err)
{
    BIO *output = must_alloc(BIO_new(BIO_s_mem()));
    bool written = true;
    char *text;
    long len;
    int rc;

    vec_foreach (certificate, &pem->certificates)
        written = written && PEM_write_bio_X509(output, *certificate);
    vec_foreach (list, &pem->revocation_lists)
        written = written && PEM_write_bio_X509_CRL(output, *list);
    if (pem->key != NULL)
        written = written && PEM_write_bio_PrivateKey(output, pem->key, NULL, NULL, 0, NULL, NULL);
    len = BIO_get_mem_data(output, &text);
    if (written)
        rc = file_replace(path, (struct span){ text, (size_t)len }, pem->key != NULL ? 0600 : 0644,
                          err);
    else
        rc = err_openssl(err, path);
    BIO_free(output);
    return rc;
}

void pem_free(struct pem *pem)
{
    vec_foreach (certificate, &pem->certificates)
        X509_free(*certificate);
    vec_foreach (list, &pem->revocation_lists)
        X509_CRL_free(*list);
    vec_free(&pem->certificates);
    vec_free(&pem->revocation_lists);
    EVP_PKEY_free(pem->key);
    pem->key = NULL;
}

bool pem_revokes(const struct pem *pem, X509 *certificate)
{
    vec_foreach (list, &pem->revocation_lists) {
        X509_REVOKED *entry;

        if (X509_CRL_get0_by_cert(*list, &entry, certificate) == 1)
            return true;
    }
    return false;
}

/* False for a text that is too long or holds a NUL. */
static bool subject_text(const X509_NAME *subject, int position, char text[PEER_NAME_MAX + 1])
{
    const X509_NAME_ENTRY *entry = X509_NAME_get_entry(subject, position);
    unsigned char *utf8 = NULL;
    int len = ASN1_STRING_to_UTF8(&utf8, X509_NAME_ENTRY_get_data(entry));
    bool is_plain = len > 0 && len <= PEER_NAME_MAX && strlen((char *)utf8) == (size_t)len;

    if (is_plain)
        memcpy(text, utf8, (size_t)len + 1);
    OPENSSL_free(utf8);
    return is_plain;
}

bool certificate_name(const X509 *certificate, char name[PEER_NAME_MAX + 1])
{
    const X509_NAME *subject = X509_get_subject_name(certificate);
    int at = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);

    return at >= 0 && X509_NAME_get_index_by_NID(subject, NID_commonName, at) < 0 &&
           subject_text(subject, at, name) && peer_name_is_valid(name);
}

bool certificate_role(const X509 *certificate, enum role *role)
{
    const X509_NAME *subject = X509_get_subject_name(certificate);
    char unit[PEER_NAME_MAX + 1];

    for (int at = -1;
         (at = X509_NAME_get_index_by_NID(subject, NID_organizationalUnitName, at)) >= 0;) {
        if (subject_text(subject, at, unit) && text_starts(unit, ROLE_UNIT_PREFIX))
            return role_named(unit + strlen(ROLE_UNIT_PREFIX), role);
    }
    return false;
}

void certificate_add_hosts(const X509 *certificate, strvec *hosts)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);

    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
        int type;
        const ASN1_STRING *value = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names, i), &type);
        char address[PEER_ADDRESS_MAX];

        if (type == GEN_DNS) {
            vec_push(hosts, xstrndup((const char *)value->data, (size_t)value->length));
        } else if (type == GEN_IPADD) {
            int family = value->length == sizeof(struct in6_addr) ? AF_INET6 : AF_INET;

            vec_push(hosts, xstrdup(inet_ntop(family, value->data, address, sizeof(address))));
        }
    }
    GENERAL_NAMES_free(names);
}

int64_t certificate_expiry(const X509 *certificate)
{
    struct tm end;

    return ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end) ? timegm(&end) : 0;
}

struct date_text certificate_expiry_date(const X509 *certificate)
{
    time_t expiry = certificate_expiry(certificate);
    struct date_text date;
    struct tm end;

    strftime(date.text, sizeof(date.text), "%F", gmtime_r(&expiry, &end));
    return date;
}
