/* sinful.h - HTCondor's addresses, such as <10.0.0.1:9618?noUDP&sock=schedd_1>. */
#ifndef ALLOT_PROTO_CEDAR_SINFUL_H
#define ALLOT_PROTO_CEDAR_SINFUL_H

#include "proto/address.h"

/* The parameters are decoded, and "" if absent. */
struct sinful {
    struct address address;
    char endpoint[128];        /* sock: the daemon's name behind a shared port */
    char addrs[512];           /* all its addresses, as 10.0.0.1-9618+[fd00--1]-9618 */
    char ccb_contacts[2048];   /* CCBID: BROKER#ID, with spaces between */
    char private_network[256]; /* PrivNet */
    char private_address[512]; /* PrivAddr: a sinful string itself */
};

/* Also reads a HOST[:PORT][?sock=NAME], as knobs give them. */
int sinful_parse(const char *text, struct sinful *sinful, struct allot_err *err);
/* The address of a daemon that takes no datagrams, and has no broker. The caller frees it. */
char *sinful_format(const struct sinful *sinful, const char *alias);

/* Those of `addrs` that are well formed, or else the main one. The caller frees the list. */
addressvec sinful_addresses(const struct sinful *sinful);
/* Takes as many as fit. The first, which must exist, becomes the main one. */
void sinful_set_addresses(struct sinful *sinful, const addressvec *addresses);
/* Puts numbers in place of a host name. It may wait for DNS. */
int sinful_resolve(struct sinful *sinful, struct allot_err *err);

/* The address as it is for a caller in this private network. */
struct sinful sinful_seen_from(const struct sinful *sinful, const char *private_network);

#endif
