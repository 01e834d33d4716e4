/* permission.h - HTCondor's permission levels. proto/access.h says who has them. */
#ifndef ALLOT_POOL_PERMISSION_H
#define ALLOT_POOL_PERMISSION_H

/* As in HTCondor, ADMINISTRATOR and DAEMON imply WRITE, and every level implies READ. */
enum permission {
    PERMIT_READ,
    PERMIT_WRITE,
    PERMIT_ADMINISTRATOR,
    PERMIT_DAEMON,
    PERMIT_NEGOTIATOR,
    PERMIT_ADVERTISE_STARTD, /* what Allot's nodes have */
    PERMIT_ADVERTISE_SCHEDD,
    PERMIT_ADVERTISE_MASTER,
    PERMISSION_COUNT,
};

#endif
