/* access_list.h - the entries of one ALLOW_* or DENY_* knob, and whom they fit. */
#ifndef ALLOT_PROTO_ACCESS_LIST_H
#define ALLOT_PROTO_ACCESS_LIST_H

#include "config/config.h"
#include "proto/network.h"
#include "proto/peer.h"

/* A peer in the forms that entries are compared with. */
struct access_subject {
    const struct peer *peer;
    const char *user; /* a person's NAME@UID_DOMAIN, or NULL */
    struct network address;
    bool has_address;
};

struct access_subject access_subject_of(const struct peer *peer, const char *user);

struct access_list;

/* May wait for DNS. NULL, with the knob and its place in `err`, if it cannot be honoured. */
struct access_list *access_list_read(const struct config *config, const char *knob,
                                     struct allot_err *err);
void access_list_destroy(struct access_list *list); /* accepts NULL */

/* Whether it has the likes of *.example.org, which only `peer->host` can fit. */
bool access_list_has_host_patterns(const struct access_list *list);
/* Whether `peer->host` should be looked up for it. */
bool access_list_needs_hosts(const struct access_list *list);
bool access_list_fits(const struct access_list *list, const struct access_subject *subject);

#endif
