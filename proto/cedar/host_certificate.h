/*
 * host_certificate.h - the CA and the certificate that a collector makes for itself. With them a
 * client that has no credentials can finish SSL, and so read or ask for a token.
 */
#ifndef ALLOT_PROTO_CEDAR_HOST_CERTIFICATE_H
#define ALLOT_PROTO_CEDAR_HOST_CERTIFICATE_H

#include "config/config.h"

/*
 * Writes the missing files, in HTCondor's places and forms, if the SSL method has no certificate.
 * Replaces none, since clients have them in known_hosts. A failure is only logged.
 */
void host_certificate_bootstrap(const struct config *config);

#endif
