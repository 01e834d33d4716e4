/* inheritance.h - what condor_master hands to a daemon that it starts. */
#ifndef ALLOT_ALLOTD_SERVER_INHERITANCE_H
#define ALLOT_ALLOTD_SERVER_INHERITANCE_H

#include <stdbool.h>

#include "base/err.h"
#include "base/vec.h"

/* All zero for a daemon that anything else has started. */
struct inheritance {
    char *master_address;
    char *shared_port_id; /* its name behind condor_shared_port, or NULL */
    int shared_port_fd;   /* listens under that name */
    VEC(int) tcp_fds;     /* they listen too */
    char *family_session; /* a capability that the master's children share, or NULL */
};

/* Reads the variables, and removes them from the environment. Call it before any thread starts. */
int inheritance_take(struct inheritance *inheritance, struct allot_err *err);
/* Leaves the sockets open. */
void inheritance_free(struct inheritance *inheritance);

static inline bool inheritance_has_sockets(const struct inheritance *inheritance)
{
    return inheritance->shared_port_id != NULL || inheritance->tcp_fds.count > 0;
}

#endif
