#include "proto/tls/authority.h"

#include <bsd/stdlib.h>
#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "proto/tls/x509.h"

#define KEY_FILE "ca-key.pem"
#define RECORD_FILE "issued.pem"

struct authority {
    char *record_path;
    int lock;
    struct pem own;
};

static X509 *own_certificate(const struct authority *authority)
{
    return authority->own.certificates.items[0];
}

static struct authority *lock_directory(const char *dir, struct allot_err *err)
{
    struct authority *authority = xcalloc(1, sizeof(*authority));

    authority->record_path = path_join(dir, RECORD_FILE);
    authority->lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (authority->lock >= 0 && flock(authority->lock, LOCK_EX) == 0)
        return authority;
    err_sys(err, "cannot open the CA in %s", dir);
    authority_close(authority);
    return NULL;
}

static int make_root(struct authority *authority, const char *key_path, struct allot_err *err)
{
    EVP_PKEY *key = authority->own.key = x509_make_key();
    X509 *root = x509_begin(key, AUTHORITY_DAYS);
    char name[64];

    vec_push(&authority->own.certificates, root);
    /* The number keeps the CAs of two pools apart. */
    snprintf(name, sizeof(name), "Allot pool CA %08x", arc4random());
    x509_add_to_subject(root, NID_commonName, name);
    if (!x509_add_extension(root, root, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") ||
        !x509_add_extension(root, root, NID_key_usage, "critical,keyCertSign,cRLSign") ||
        !x509_sign(root, root, key))
        return err_openssl(err, "cannot make the CA's certificate");
    if (file_create(authority->record_path, span_of(""), 0644, err) < 0)
        return -1;
    return pem_write(key_path, &authority->own, err);
}

static int read_root(struct authority *authority, const char *key_path, struct allot_err *err)
{
    if (pem_read_certificates(key_path, &authority->own, err) < 0)
        return -1;
    return authority->own.key != NULL ? 0 : err_set(err, "%s holds no private key", key_path);
}

typedef int root_source(struct authority *authority, const char *key_path, struct allot_err *err);

static struct authority *open_with(const char *dir, root_source *get_root, struct allot_err *err)
{
    struct authority *authority = lock_directory(dir, err);
    char *key_path = path_join(dir, KEY_FILE);

    if (authority != NULL && get_root(authority, key_path, err) < 0) {
        authority_close(authority);
        authority = NULL;
    }
    free(key_path);
    return authority;
}

struct authority *authority_create(const char *dir, struct allot_err *err)
{
    return dir_make(dir, 0700, err) < 0 ? NULL : open_with(dir, make_root, err);
}

struct authority *authority_open(const char *dir, struct allot_err *err)
{
    return open_with(dir, read_root, err);
}

void authority_close(struct authority *authority)
{
    if (authority == NULL)
        return;
    if (authority->lock >= 0)
        close(authority->lock);
    pem_free(&authority->own);
    free(authority->record_path);
    free(authority);
}

int authority_write_certificate(const struct authority *authority, const char *path,
                                struct allot_err *err)
{
    struct pem public = { .certificates = authority->own.certificates };

    return pem_write(path, &public, err);
}

static int make_leaf(const struct authority *authority, const struct certificate_order *order,
                     struct pem *made, struct allot_err *err)
{
    X509 *root = own_certificate(authority);
    X509 *leaf = x509_begin(made->key = x509_make_key(), order->days);
    bool serves = order->role == ROLE_MANAGER;
    char unit[PEER_NAME_MAX];

    vec_push(&made->certificates, leaf);
    snprintf(unit, sizeof(unit), ROLE_UNIT_PREFIX "%s", role_name(order->role));
    x509_add_to_subject(leaf, NID_organizationalUnitName, unit);
    x509_add_to_subject(leaf, NID_commonName, order->name);
    if (!x509_add_extension(leaf, root, NID_basic_constraints, "critical,CA:FALSE") ||
        !x509_add_extension(leaf, root, NID_key_usage, "critical,digitalSignature") ||
        !x509_add_extension(leaf, root, NID_ext_key_usage, serves ? "serverAuth" : "clientAuth") ||
        (serves && !x509_add_hosts(leaf, &order->hosts)) ||
        !x509_sign(leaf, root, authority->own.key))
        return err_openssl(err, "cannot make the certificate");
    return 0;
}

static int record(const struct authority *authority, X509 *certificate, struct allot_err *err)
{
    FILE *file = fopen(authority->record_path, "ae");
    bool written = file != NULL && PEM_write_X509(file, certificate) && fflush(file) == 0 &&
                   fsync(fileno(file)) == 0;

    if (!written)
        err_sys(err, "cannot write %s", authority->record_path);
    if (file != NULL)
        fclose(file);
    return written ? 0 : -1;
}

int authority_issue(struct authority *authority, const struct certificate_order *order,
                    const char *path, struct allot_err *err)
{
    struct pem made = { 0 };
    int rc = 0;

    if (!peer_name_is_valid(order->name))
        return err_set(err,
                       "\"%s\" is no name for a certificate: use up to %d letters, digits "
                       "and \"._-\"",
                       order->name, PEER_NAME_MAX);
    /* The record comes first, so that no certificate exists that could not be revoked. */
    if (make_leaf(authority, order, &made, err) < 0 ||
        record(authority, made.certificates.items[0], err) < 0 || pem_write(path, &made, err) < 0)
        rc = -1;
    pem_free(&made);
    return rc;
}

int authority_list(const struct authority *authority, struct pem *issued, struct allot_err *err)
{
    return pem_read(authority->record_path, issued, err);
}

/* Finds the CA's own list among those of a file, or adds an empty one. */
static X509_CRL *own_list(const struct authority *authority, struct pem *file)
{
    const X509_NAME *issuer = X509_get_subject_name(own_certificate(authority));
    X509_CRL *list;

    vec_foreach (found, &file->revocation_lists) {
        if (X509_NAME_cmp(X509_CRL_get_issuer(*found), issuer) == 0)
            return *found;
    }
    list = must_alloc(X509_CRL_new());
    X509_CRL_set_version(list, X509_CRL_VERSION_2);
    X509_CRL_set_issuer_name(list, issuer);
    X509_CRL_set1_nextUpdate(list, X509_get0_notAfter(own_certificate(authority)));
    vec_push(&file->revocation_lists, list);
    return list;
}

static bool extend_list(X509_CRL *list, const struct pem *revoked, EVP_PKEY *key)
{
    ASN1_TIME *now = must_alloc(X509_gmtime_adj(NULL, 0));

    vec_foreach (certificate, &revoked->certificates) {
        X509_REVOKED *entry = must_alloc(X509_REVOKED_new());

        X509_REVOKED_set_serialNumber(entry, X509_get_serialNumber(*certificate));
        X509_REVOKED_set_revocationDate(entry, now);
        X509_CRL_add0_revoked(list, entry);
    }
    X509_CRL_set1_lastUpdate(list, now);
    ASN1_TIME_free(now);
    return X509_CRL_sort(list) && X509_CRL_sign(list, key, EVP_sha256()) > 0;
}

int authority_revoke(struct authority *authority, const struct pem *revoked, const char *path,
                     struct allot_err *err)
{
    struct pem file = { 0 };
    int rc = access(path, F_OK) == 0 ? pem_read(path, &file, err) : 0;

    if (rc == 0 && !extend_list(own_list(authority, &file), revoked, authority->own.key))
        rc = err_openssl(err, "cannot sign the revocation list");
    if (rc == 0)
        rc = pem_write(path, &file, err);
    pem_free(&file);
    return rc;
}
