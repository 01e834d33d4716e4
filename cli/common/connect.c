#include "cli/common/connect.h"

#include <signal.h>

#include "base/clock.h"
#include "cli/common/diagnostics.h"
#include "config/inspect.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

const struct option_spec connect_options[] = {
    { OPTION_CONFIG, "config", "FILE", "Read this configuration", false },
    { OPTION_POOL, "pool", "HOST[:PORT]", "Ask this allotd, in place of COLLECTOR_HOST", false },
    { 0 },
};

bool connection_option(struct manager_connection *connection, int id, const struct options *options)
{
    if (id == OPTION_CONFIG)
        connection->config_path = options->value;
    else if (id == OPTION_POOL)
        connection->pool = options->value;
    return id == OPTION_CONFIG || id == OPTION_POOL;
}

int connection_open(struct manager_connection *connection, struct allot_err *err)
{
    const char *hosts = connection->pool;
    struct credentials *credentials;
    struct allot_err warning;

    if (connection->store == NULL)
        connection->store = ad_store_create();
    /* A slip in the policy must not cut an administrator off from the daemon. */
    if (connection->config == NULL)
        connection->config = config_read_site(connection->config_path, NULL, false, err);
    if (connection->config == NULL ||
        config_validate_knob(connection->config, KNOB_PEER_TIMEOUT, err) < 0)
        return -1;
    if (hosts == NULL && (hosts = config_string(connection->config, KNOB_COLLECTOR_HOST)) == NULL)
        return err_set(err, "COLLECTOR_HOST is not set, and no -pool is given");
    credentials = credentials_load(connection->config, CREDENTIALS_CLIENT, err);
    if (credentials == NULL)
        return -1;
    if (credentials_check_expiry(credentials, clock_epoch(), &warning) < 0)
        command_warn("%s", warning.text);
    signal(SIGPIPE, SIG_IGN);
    connection->client =
        client_connect(hosts, credentials, (int)config_int(connection->config, KNOB_PEER_TIMEOUT),
                       connection->store, err);
    credentials_destroy(credentials);
    return connection->client != NULL ? 0 : -1;
}

void connection_close(struct manager_connection *connection)
{
    client_close(connection->client);
    config_destroy(connection->config);
    ad_store_destroy(connection->store);
    *connection = (struct manager_connection){ 0 };
}

int connection_query(struct manager_connection *connection, const struct ad_query *query,
                     ad_receiver *receive, void *context, struct allot_err *err)
{
    struct ad_builder *fields = ad_begin(connection->store);

    if (query->constraint != NULL &&
        ad_set_text(fields, ATTR_CONSTRAINT, span_of(query->constraint), SYNTAX_OLD, err) < 0) {
        ad_abandon(fields);
        return err_prefix(err, "the constraint");
    }
    if (query->type != NULL)
        ad_set_string(fields, ATTR_TYPE, query->type);
    if (query->projection != NULL)
        ad_set_string(fields, ATTR_PROJECTION, query->projection);
    if (query->limit > 0)
        ad_set_int(fields, ATTR_LIMIT, query->limit);
    return client_call_ads(connection->client, VERB_QUERY, (struct payload){ .fields = fields },
                           receive, context, err);
}
