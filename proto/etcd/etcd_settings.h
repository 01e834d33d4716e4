/* etcd_settings.h - the ETCD_* knobs, read once. They never change, so any thread may read them. */
#ifndef ALLOT_PROTO_ETCD_ETCD_SETTINGS_H
#define ALLOT_PROTO_ETCD_ETCD_SETTINGS_H

#include <openssl/types.h>

#include "proto/address.h"

struct etcd_endpoint {
    struct address address;
    bool uses_tls;
};

struct etcd_settings {
    VEC(struct etcd_endpoint) endpoints;
    char *prefix;  /* of every key */
    char *ca_file; /* these three are NULL unless an endpoint uses TLS */
    char *certificate;
    char *key;
    int64_t lease_s;
    int64_t journal_bytes;
};

/* ETCD_ENDPOINTS must be set. A `local_name`, unless NULL, gives the daemon its own keys. */
struct etcd_settings *etcd_settings_read(const struct config *config, const char *local_name,
                                         struct allot_err *err);
void etcd_settings_destroy(struct etcd_settings *settings); /* accepts NULL */

/* From the files as they are now, so that a renewed certificate needs no restart. */
SSL_CTX *etcd_settings_load_tls(const struct etcd_settings *settings, struct allot_err *err);

#endif
