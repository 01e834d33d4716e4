/* gateway.h - a blocking connection to the JSON gateway of one etcd member, for one thread. */
#ifndef ALLOT_PROTO_ETCD_GATEWAY_H
#define ALLOT_PROTO_ETCD_GATEWAY_H

#include <jansson.h>

#include "proto/etcd/etcd_settings.h"

struct gateway;

/* Borrows the settings. It connects when it is first used, and again after a failure. */
struct gateway *gateway_create(const struct etcd_settings *settings, size_t member);
void gateway_destroy(struct gateway *gateway);

/* The caller releases the reply. NULL after a failure, with HTTP's `status`, or 0 if none came. */
json_t *gateway_post(struct gateway *gateway, const char *path, struct span request,
                     double timeout_s, int *status, struct allot_err *err);

#endif
