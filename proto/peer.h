/* peer.h - who is at the other end of a connection, in either protocol. */
#ifndef ALLOT_PROTO_PEER_H
#define ALLOT_PROTO_PEER_H

#include <netinet/in.h>
#include <stdbool.h>

/* What a certificate was issued for. It caps what ALLOW_* can grant. */
enum role {
    ROLE_FOREIGN, /* one of HTCondor's programs, which has no cap */
    ROLE_USER,
    ROLE_NODE,
    ROLE_ADMIN,
    ROLE_MANAGER, /* allotd itself */
};

/* "user", "node", "admin" or "manager". */
const char *role_name(enum role role);
bool role_named(const char *name, enum role *role);

enum {
    PEER_NAME_MAX = 64, /* what a certificate's common name holds */
    PEER_ADDRESS_MAX = INET6_ADDRSTRLEN,
};

/* Letters, digits and "._-", with no dot or dash first: safe in a path, a log and a pattern. */
bool peer_name_is_valid(const char *name);

struct peer {
    enum role role;
    char name[PEER_NAME_MAX + 1];    /* a user's is the Owner of jobs, and a node's its Machine */
    char principal[256];             /* for ALLOW_* and logs: "alice@user", "condor@pool.example" */
    char address[PEER_ADDRESS_MAX];  /* numeric, with no port */
    char host[256];                  /* the address's name, if a rule needs it and it has one */
    unsigned permissions;            /* bits, from access_granted() */
    unsigned negotiator_permissions; /* for the commands of HTCondor's negotiator */
};

/* Only people own jobs: a node may well have a person's name. */
static inline bool peer_is_person(const struct peer *peer)
{
    return peer->role == ROLE_USER || peer->role == ROLE_ADMIN;
}

#endif
