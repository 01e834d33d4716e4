/* authority.h - a pool's own CA: a directory with its key and a copy of all that it has issued. */
#ifndef ALLOT_PROTO_TLS_AUTHORITY_H
#define ALLOT_PROTO_TLS_AUTHORITY_H

#include "proto/tls/pem.h"

enum {
    CERTIFICATE_DAYS = 2 * 365,
    AUTHORITY_DAYS = 30 * 365,
};

struct authority;

/* Both lock the directory until authority_close(), and wait for whoever holds it. */
struct authority *authority_create(const char *dir, struct allot_err *err);
struct authority *authority_open(const char *dir, struct allot_err *err);
void authority_close(struct authority *authority); /* accepts NULL */

/* What others need in order to trust it: its certificate, without the key. */
int authority_write_certificate(const struct authority *authority, const char *path,
                                struct allot_err *err);

struct certificate_order {
    enum role role;
    const char *name;
    int days;
    strvec hosts; /* the names and addresses by which a manager is reached */
};

/* Replaces `path` with a new certificate and its new key. */
int authority_issue(struct authority *authority, const struct certificate_order *order,
                    const char *path, struct allot_err *err);
/* Adds all that it has issued, oldest first. */
int authority_list(const struct authority *authority, struct pem *issued, struct allot_err *err);
/* Adds the certificates, perhaps none, to its revocation list in `path`, which need not exist. */
int authority_revoke(struct authority *authority, const struct pem *revoked, const char *path,
                     struct allot_err *err);

#endif
