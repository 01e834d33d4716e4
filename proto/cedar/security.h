/* security.h - what the SEC_* knobs ask of HTCondor's programs, and what each of them may do. */
#ifndef ALLOT_PROTO_CEDAR_SECURITY_H
#define ALLOT_PROTO_CEDAR_SECURITY_H

#include "proto/access.h"
#include "proto/cedar/sec_policy.h"
#include "proto/cedar/token.h"

#define UNAUTHENTICATED "unauthenticated@unmapped"

/* What authentication showed. */
struct identity {
    enum auth_method method;
    char user[sizeof(((struct peer *)0)->principal)];
    int64_t expires_at;       /* when its certificate does, in epoch seconds */
    char *token;              /* its text, which is judged again at each use; or NULL */
    struct secret token_mark; /* a digest of its signature, or of the pool's password */
    bool is_in_clear;         /* its command came with no handshake */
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

/* As one of HTCondor's daemons reads the knobs. Read-only for all but security.c. */
struct security {
    struct ad_store *store;
    struct keyring *keyring;
    struct ssl_trust *ssl; /* NULL if there is no certificate to show */
    struct certificate_map *users;
    struct sec_policy levels[PERMISSION_COUNT];
    struct sec_policy client; /* for our calls */
    struct access_list *allowed_servers;
    struct access_list *denied_servers;
    char *trust_domain;
    char *uid_domain;
    char *fs_dir;

    /* Only in what security_create() returns, which is the collector's if there is one. */
    struct security *negotiator; /* itself, for a negotiator alone */
    strvec warnings;             /* each starts with its place and its knob */
};

/*
 * Reads the keys, tokens and certificates too, and writes nothing. Fails for a knob that would keep
 * someone out of HTCondor's daemons, and cannot be honoured.
 */
struct security *security_create(const struct config *config, struct ad_store *store,
                                 struct allot_err *err);
void security_destroy(struct security *security); /* accepts NULL */

/* The negotiator's for a command to a negotiator, a schedd or a startd; else `security` itself. */
const struct security *security_of_command(const struct security *security, int command);

/* Sets the user that CERTIFICATE_MAPFILE gives the name that a method proved, else `unmapped`. */
int security_identify(const struct security *security, enum auth_method method, const char *name,
                      const char *unmapped, struct identity *identity, struct allot_err *err);
/*
 * For a command that is open to anyone: whether the identity was proved as this level asks, and the
 * proof still holds. It does not once a certificate expires, a token is revoked or a key changes.
 */
bool security_vouches(const struct security *security, enum permission level,
                      const struct identity *identity, int64_t now);

/*
 * Fills in the principal and the permissions of a peer whose address is known. A stranger can at
 * most read, but for the levels that are host-based. Who is no longer trusted can do nothing.
 */
void security_judge(const struct security *security, const struct access *access,
                    const struct identity *identity, int64_t now, struct peer *peer);
/* Whether ALLOW_CLIENT and DENY_CLIENT let us call `user` at this numeric address. */
bool security_may_call(const struct security *security, const char *user, const char *address);

#endif
