/* sinful.h - HTCondor's addresses, such as <10.0.0.1:9618?noUDP&sock=schedd_1>. */
#ifndef ALLOT_PROTO_CEDAR_SINFUL_H
#define ALLOT_PROTO_CEDAR_SINFUL_H

#include "proto/address.h"

struct sinful {
    struct address address;
    char endpoint[128]; /* the daemon's name behind a shared port, or "" */
    bool has_broker;    /* it may be out of reach without CCB */
};

/* Also reads a HOST[:PORT][?sock=NAME], as knobs give them. */
int sinful_parse(const char *text, struct sinful *sinful, struct allot_err *err);
/* Puts a number in place of a host name, IPv4's if there is one. It may wait for DNS. */
int sinful_resolve(struct sinful *sinful, struct allot_err *err);
/* The address of a daemon that takes no datagrams. The caller frees it. */
char *sinful_format(const struct address *numeric, const char *alias);

#endif
