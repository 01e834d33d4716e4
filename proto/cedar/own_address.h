/* own_address.h - where HTCondor's programs are told to reach us. */
#ifndef ALLOT_PROTO_CEDAR_OWN_ADDRESS_H
#define ALLOT_PROTO_CEDAR_OWN_ADDRESS_H

#include "config/config.h"

/* Our sinful string, which the caller frees. NULL with `err` filled. It may wait for DNS. */
char *own_address(const struct config *config, uint16_t port, struct allot_err *err);

#endif
