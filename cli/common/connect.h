/* connect.h - how a command reaches the pool: -config, -pool, and a connection. */
#ifndef ALLOT_CLI_COMMON_CONNECT_H
#define ALLOT_CLI_COMMON_CONNECT_H

#include "cli/common/options.h"
#include "proto/tls/client.h"

/* For `shared` in a struct options. The ids are clear of any command's own. */
extern const struct option_spec connect_options[];

enum {
    OPTION_CONFIG = 1000,
    OPTION_POOL,
    OPTION_LOCAL_NAME,
};

/* Start from `{ 0 }`, and end with connection_close() whatever happened. */
struct manager_connection {
    const char *config_path; /* -config */
    const char *pool;        /* -pool, in place of COLLECTOR_HOST */
    const char *local_name;  /* -local-name */
    struct config *config;
    struct config *daemons_config; /* NULL unless allotd has a role or a local name */
    struct ad_store *store;
    struct credentials *credentials;
    struct client *client;
};

/* Takes the option if it is one of `connect_options`. */
bool connection_option(struct manager_connection *connection, int id,
                       const struct options *options);
/* Loads the config and makes the store, unless the command has set them, and connects. */
int connection_open(struct manager_connection *connection, struct allot_err *err);
/* Destroys the config and the store too: release the ads first. */
void connection_close(struct manager_connection *connection);

/* Any member may be left zero. */
struct ad_query {
    const char *type;       /* MyType; NULL for ads of every type */
    const char *constraint; /* an expression in old syntax, as people type it */
    const char *projection; /* names, separated by spaces or commas */
    int64_t limit;
};

/* Passes on the collector's ads as they arrive. */
int connection_query(struct manager_connection *connection, const struct ad_query *query,
                     ad_receiver *receive, void *context, struct allot_err *err);

#endif
