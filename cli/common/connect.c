#include "cli/common/connect.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/common/diagnostics.h"
#include "config/daemon_role.h"
#include "config/inspect.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

enum {
    ADDRESS_FILE_MAX = 1024
};

const struct option_spec connect_options[] = {
    { OPTION_CONFIG, "config", "FILE", "Read this configuration", false },
    { OPTION_POOL, "pool", "HOST[:PORT]", "Ask this allotd, in place of COLLECTOR_HOST", false },
    { OPTION_LOCAL_NAME, "local-name", "NAME", "Ask the allotd that has this local name", false },
    { 0 },
};

bool connection_option(struct manager_connection *connection, int id, const struct options *options)
{
    if (id == OPTION_CONFIG)
        connection->config_path = options->value;
    else if (id == OPTION_POOL)
        connection->pool = options->value;
    else if (id == OPTION_LOCAL_NAME)
        connection->local_name = options->value;
    return id == OPTION_CONFIG || id == OPTION_POOL || id == OPTION_LOCAL_NAME;
}

/* A machine that has no configuration of Allot's may have HTCondor's. */
static const char *path_to_read(const char *given)
{
    bool has_only_sites = access(config_path(given), F_OK) < 0 && getenv("ALLOT_CONFIG") == NULL &&
                          access(site_config_path(given), F_OK) == 0;

    return has_only_sites ? site_config_path(given) : given;
}

/* An allotd in a role is reached through files whose paths only its own view of the config has. */
static const struct config *read_config(struct manager_connection *connection,
                                        struct allot_err *err)
{
    const char *path = path_to_read(connection->config_path);

    /* A slip in the policy must not cut an administrator off from the daemon. */
    if (connection->config == NULL)
        connection->config = config_read_site(path, NULL, false, err);
    if (connection->config == NULL ||
        (connection->local_name == NULL && daemon_role_of(connection->config) == DAEMON_ROLE_NONE))
        return connection->config;
    connection->daemons_config = daemon_config_read(path, connection->local_name, err);
    return connection->daemons_config;
}

static int find_hosts(const struct manager_connection *connection, const struct config *config,
                      struct buf *hosts, struct allot_err *err)
{
    const char *named = connection->pool;

    if (named == NULL && daemon_role_of(config) != DAEMON_ROLE_NONE &&
        config_string(config, KNOB_STATE_DIR) != NULL) {
        char *path = path_join(config_string(config, KNOB_STATE_DIR), LOCAL_ADDRESS_FILE);
        int rc = file_read_text(path, ADDRESS_FILE_MAX, hosts, err);

        free(path);
        return rc < 0 ? err_prefix(err, "allotd is not running here, or you may not read its state")
                      : 0;
    }
    if (named == NULL && (named = config_string(config, KNOB_COLLECTOR_HOST)) == NULL)
        return err_set(err, "COLLECTOR_HOST is not set, and no -pool is given");
    buf_puts(hosts, named);
    return 0;
}

static int connect_to(struct manager_connection *connection, const struct config *config,
                      const char *hosts, struct allot_err *err)
{
    struct allot_err warning;

    credentials_destroy(connection->credentials);
    connection->credentials = credentials_load(config, CREDENTIALS_CLIENT, err);
    if (connection->credentials == NULL)
        return -1;
    if (credentials_check_expiry(connection->credentials, clock_epoch(), &warning) < 0)
        command_warn("%s", warning.text);
    signal(SIGPIPE, SIG_IGN);
    connection->client =
        client_connect(hosts, connection->credentials, (int)config_int(config, KNOB_PEER_TIMEOUT),
                       connection->store, err);
    if (connection->client == NULL)
        return -1;
    client_set_patience(connection->client, config_real(config, KNOB_FAILOVER_WAIT));
    return 0;
}

int connection_open(struct manager_connection *connection, struct allot_err *err)
{
    const struct config *config;
    struct buf hosts = { 0 };
    int rc = -1;

    if (connection->store == NULL)
        connection->store = ad_store_create();
    config = read_config(connection, err);
    if (config != NULL && config_validate_knob(config, KNOB_PEER_TIMEOUT, err) == 0 &&
        config_validate_knob(config, KNOB_FAILOVER_WAIT, err) == 0 &&
        find_hosts(connection, config, &hosts, err) == 0)
        rc = connect_to(connection, config, buf_text(&hosts), err);
    buf_free(&hosts);
    return rc;
}

void connection_close(struct manager_connection *connection)
{
    client_close(connection->client);
    credentials_destroy(connection->credentials);
    config_destroy(connection->config);
    config_destroy(connection->daemons_config);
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
