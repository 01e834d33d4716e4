/*
 * manager_choice.h - which of the hosts in a list a command talks to.
 *
 * Of managers that are alone, it is the first that answers. Of a pair it is the leader, or else the
 * one that led last, or else the standby. A host that is slow to answer holds up the next only
 * briefly.
 */
#ifndef ALLOT_PROTO_TLS_MANAGER_CHOICE_H
#define ALLOT_PROTO_TLS_MANAGER_CHOICE_H

#include "proto/tls/route.h"

/* One host, from the first try to connect until the link has closed. */
struct manager_link {
    struct route route;
    struct link *link; /* NULL once it has closed, or if it never opened */
    bool has_opened;
    struct allot_err ending;
    const struct link_options *options;
};

/* For the `link_options` of the next. */
extern const struct link_handlers manager_link_handlers;

/* Runs the options' loop until it has one. `shunned`, unless NULL, is its last choice. */
struct manager_link *manager_choose(const addressvec *hosts, const char *shunned,
                                    const struct link_options *options, struct allot_err *err);
void manager_link_destroy(struct manager_link *manager); /* accepts NULL */

#endif
