/*
 * access.h - HTCondor's permission levels, from ALLOW_* and DENY_*. What is not allowed is denied.
 */
#ifndef ALLOT_PROTO_ACCESS_H
#define ALLOT_PROTO_ACCESS_H

#include "config/config.h"
#include "pool/permission.h"
#include "proto/peer.h"

/* "READ", and so on. */
const char *permission_name(enum permission permission);

static inline bool peer_may(const struct peer *peer, enum permission permission)
{
    return (peer->permissions >> permission & 1U) != 0;
}

/* Whether it has any right besides READ. */
static inline bool peer_may_write(const struct peer *peer)
{
    return (peer->permissions & ~(1U << PERMIT_READ)) != 0;
}

struct access;

/* NULL, with the knob and its place in `err`, if a list cannot be honoured. */
struct access *access_create(const struct config *config, struct allot_err *err);
void access_destroy(struct access *access); /* accepts NULL */

/* Whether a rule is about host names, so that `peer->host` must be looked up. */
bool access_needs_hosts(const struct access *access);
/* The value for `peer->permissions`, from all the rest of it. */
unsigned access_granted(const struct access *access, const struct peer *peer);
/* The same for `peer->negotiator_permissions`. */
unsigned access_granted_by_negotiator(const struct access *access, const struct peer *peer);
/* The local account that LOCAL_ACCOUNTS gives this person, borrowed, or NULL. */
const char *access_account(const struct access *access, const struct peer *peer);

#endif
