/* pem.h - files of certificates, keys and revocation lists. Every error names the path. */
#ifndef ALLOT_PROTO_TLS_PEM_H
#define ALLOT_PROTO_TLS_PEM_H

#include <openssl/x509.h>

#include "base/err.h"
#include "base/vec.h"
#include "proto/peer.h"

/* Start from `{ 0 }`. */
struct pem {
    VEC(X509 *) certificates;
    VEC(X509_CRL *) revocation_lists;
    EVP_PKEY *key; /* the first, or NULL */
};

/* Adds all that the file holds. A key must not be encrypted. */
int pem_read(const char *path, struct pem *pem, struct allot_err *err);
/* The same, but it is an error if the file holds no certificate. */
int pem_read_certificates(const char *path, struct pem *pem, struct allot_err *err);
/* Replaces the file. Only its owner may read one with a key. */
int pem_write(const char *path, const struct pem *pem, struct allot_err *err);
void pem_free(struct pem *pem);

/* Whether one of the lists revokes the certificate. */
bool pem_revokes(const struct pem *pem, X509 *certificate);

/* What starts the organizational unit that states a role: allot-user, allot-node and so on. */
#define ROLE_UNIT_PREFIX "allot-"

/* The subject's common name. False unless there is one, and it is a valid name for a peer. */
bool certificate_name(const X509 *certificate, char name[PEER_NAME_MAX + 1]);
/* False if the subject states none. */
bool certificate_role(const X509 *certificate, enum role *role);
/* Appends the host names and addresses that it is for. */
void certificate_add_hosts(const X509 *certificate, strvec *hosts);
/* In epoch seconds. */
int64_t certificate_expiry(const X509 *certificate);

struct date_text {
    char text[sizeof("YYYY-MM-DD") + 8];
};

/* The day of its expiry, in UTC. */
struct date_text certificate_expiry_date(const X509 *certificate);

/* Adds ": " and the text of OpenSSL's last error, and clears its errors. Returns -1. */
int err_openssl(struct allot_err *err, const char *what);

#endif
