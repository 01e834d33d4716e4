/* invocation.h - how allotd was started: its options, and what condor_master handed to it. */
#ifndef ALLOT_ALLOTD_SERVER_INVOCATION_H
#define ALLOT_ALLOTD_SERVER_INVOCATION_H

#include <stdint.h>

#include "allotd/server/inheritance.h"

/* An option that was not given is zero. */
struct invocation {
    const char *config;
    const char *local_name;
    const char *name;
    const char *sock;
    uint16_t port;
    struct inheritance inheritance;
};

/* Our name behind condor_shared_port, or NULL. */
static inline const char *invocation_shared_port_id(const struct invocation *invocation)
{
    return inheritance_has_sockets(&invocation->inheritance)
               ? invocation->inheritance.shared_port_id
               : invocation->sock;
}

#endif
