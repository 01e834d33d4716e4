/*
 * token.h - HTCondor's IDTOKENS: JWTs that are signed with one of the pool's keys.
 *
 * A token's signature is never sent. Its holder and whoever has the signing key both know it, and
 * prove that to each other.
 */
#ifndef ALLOT_PROTO_CEDAR_TOKEN_H
#define ALLOT_PROTO_CEDAR_TOKEN_H

#include "classad/ad.h"
#include "config/config.h"
#include "proto/cedar/crypto.h"

/* Who a daemon is that has only a signing key, and who every server is. */
#define POOL_IDENTITY "condor@password"
/* What stands before each level in a token's scope. */
#define SCOPE_PREFIX "condor:/"

struct token {
    char *text;              /* HEADER.CLAIMS */
    const struct ad *claims; /* the strings, numbers and booleans of both, by their names */
    struct secret signature;
};

/* Fills in all but the signature. */
int token_parse(struct ad_store *store, struct span text, struct token *token,
                struct allot_err *err);
/* Leaves it zeroed. */
void token_free(struct token *token);
/* In epoch seconds; INT64_MAX if it lasts for ever. */
int64_t token_expiry(const struct token *token);
/* The permissions that its scope leaves, as bits. */
unsigned token_scope(const struct token *token);

/* The pool's signing keys and its password, and our own tokens. */
struct keyring;

/* A file that is missing is passed over, and so, with a warning, is one that cannot be used. */
struct keyring *keyring_load(const struct config *config, struct ad_store *store, strvec *warnings);
void keyring_destroy(struct keyring *keyring); /* accepts NULL */
/* Separated by commas, and borrowed. */
const char *keyring_key_names(const struct keyring *keyring);
/* If we hold tokens and none is of this issuer, that of the first, borrowed; else NULL. */
const char *keyring_other_issuer(const struct keyring *keyring, const char *issuer);
/* As the PASSWORD method uses it. Borrowed; empty if there is none. */
struct span keyring_password(const struct keyring *keyring);

/* Fills in the signature that the token must have, unless it is malformed or revoked. */
int keyring_accept(const struct keyring *keyring, struct token *token, int64_t now,
                   struct allot_err *err);
/* Fails if it has expired or is older than SEC_TOKEN_MAX_AGE. */
int keyring_check_age(const struct keyring *keyring, const struct token *token, int64_t now,
                      struct allot_err *err);

struct token_order {
    const char *issuer;
    const char *key_name;
    const char *subject;
    const char *levels; /* a list of permissions' names; "" for no limit */
    int64_t lifetime_s; /* negative for no limit */
};

/* Appends the line of a token file. */
int keyring_issue(const struct keyring *keyring, const struct token_order *order, int64_t now,
                  struct buf *line, struct allot_err *err);
/* A token for a server of this trust domain that has these keys: one of ours, or one made now. */
bool keyring_choose(const struct keyring *keyring, const char *issuer, const char *key_names,
                    int64_t now, struct token *token);

#endif
