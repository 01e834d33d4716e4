/* address_host.h - the machine that a daemon's MyAddress leads to. */
#ifndef ALLOT_POOL_ADDRESS_HOST_H
#define ALLOT_POOL_ADDRESS_HOST_H

#include "base/text.h"

/* "10.0.0.1" of "<10.0.0.1:9618?noUDP>", and "::1" of "<[::1]:9618>". Empty for NULL. */
struct span address_host(const char *address);

#endif
