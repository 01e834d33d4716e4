/*
 * udp_server.h - updates and invalidations over UDP, which is how a condor_collector forwards. The
 * sender has made its session over TCP, and nothing is answered.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_UDP_UDP_SERVER_H
#define ALLOT_ALLOTD_HTCONDOR_UDP_UDP_SERVER_H

#include "allotd/htcondor/common/htcondor.h"

struct udp_server *udp_server_create(struct htcondor *htcondor);
void udp_server_destroy(struct udp_server *server);
/* Opens or closes the port. Without it the rest of the pool still works, so faults are only logged.
 */
void udp_server_configure(struct udp_server *server);

#endif
