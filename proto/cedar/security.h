/* security.h - what the SEC_* knobs ask of HTCondor's programs, and what each of them may do. */
#ifndef ALLOT_PROTO_CEDAR_SECURITY_H
#define ALLOT_PROTO_CEDAR_SECURITY_H

#include "proto/access.h"
#include "proto/cedar/token.h"

/* The values are the bits by which the two sides choose. */
enum auth_method {
    AUTH_NONE = 0,
    AUTH_FS = 4,
    AUTH_ANONYMOUS = 128,
    AUTH_SSL = 256,
    AUTH_TOKEN = 2048,
};

enum {
    AUTH_METHOD_COUNT = 4
};

/* In the order of preference, and ended by AUTH_NONE. */
struct method_list {
    enum auth_method items[AUTH_METHOD_COUNT + 1];
};

const char *auth_method_name(enum auth_method method);
/* Those of the named methods that are supported. */
struct method_list method_list_parse(const char *names);
unsigned method_list_bits(const struct method_list *list);
/* Appends, with commas between, the names of those whose bit is in `only`. */
void method_list_print(struct buf *out, const struct method_list *list, unsigned only);

#define UNAUTHENTICATED "unauthenticated@unmapped"

/* What authentication showed. */
struct identity {
    enum auth_method method;
    char user[sizeof(((struct peer *)0)->principal)];
    int64_t expires_at;       /* when its certificate does, in epoch seconds */
    char *token;              /* its text, which is judged again at each use; or NULL */
    struct secret token_mark; /* a digest of its signature: changes if the signing key does */
};

struct identity identity_of_nobody(void);
/* Not authenticated, anonymous, or with a certificate that is mapped to no user. */
bool identity_is_stranger(const struct identity *identity);
/* Fails for a name that is too long, or that has no domain. */
int identity_set(struct identity *identity, enum auth_method method, const char *user,
                 struct allot_err *err);
struct identity identity_copy(const struct identity *identity);
/* Leaves nobody's. */
void identity_free(struct identity *identity);

/* Read-only for all but security.c. */
struct security {
    struct ad_store *store;
    struct keyring *keyring;
    struct ssl_trust *ssl; /* NULL if there is no certificate to show */
    struct method_list methods[PERMISSION_COUNT];
    bool readers_authenticate;
    bool readers_encrypt;
    char *trust_domain;
    char *uid_domain;
    char *fs_dir;
};

/* Reads the keys, tokens and certificates too. */
struct security *security_create(const struct config *config, struct ad_store *store,
                                 struct allot_err *err);
void security_destroy(struct security *security); /* accepts NULL */

/*
 * Fills in the principal and the permissions of a peer whose address is known. Who is not
 * authenticated can at most read, and whose token is no longer valid can do nothing.
 */
void security_judge(const struct security *security, const struct access *access,
                    const struct identity *identity, int64_t now, struct peer *peer);

#endif
