/* cmd_init.c - `allot init`: a directory with a config, a CA and the first certificates. */
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/subcommands.h"
#include "proto/address.h"
#include "proto/tls/authority.h"

enum {
    OPTION_HOST = 1,
    OPTION_PORT,
};

static const struct option_spec own_options[] = {
    { OPTION_HOST, "host", "NAME", "Serve other machines under this name; again for a standby",
      false },
    { OPTION_PORT, "port", "N", "Listen on this port, in place of 9618", false },
    { 0 },
};

static const char *const loopback_hosts[] = { "127.0.0.1", "::1", "localhost" };
static const char *const made_names[] = { "allot.conf", "ca", "tls" };

struct new_pool {
    char *dir;
    strvec hosts; /* empty for a pool on loopback */
    int64_t port;
    char machine[HOST_NAME_MAX + 1];
    const char *admin;
    bool admin_is_local;
};

static void print_addresses(struct buf *out, const struct new_pool *pool)
{
    bool is_public = pool->hosts.count > 0;

    buf_printf(out, "CONDOR_HOST = %s\nCOLLECTOR_PORT = %d\nCOLLECTOR_HOST =",
               is_public ? pool->hosts.items[0] : loopback_hosts[0], (int)pool->port);
    if (!is_public)
        buf_puts(out, " $(CONDOR_HOST):$(COLLECTOR_PORT)");
    vec_foreach (host, &pool->hosts)
        buf_printf(out,
                   strchr(*host, ':') != NULL ? " [%s]:$(COLLECTOR_PORT)" : " %s:$(COLLECTOR_PORT)",
                   *host);
    buf_printf(out, "\nNETWORK_INTERFACE = %s\nUID_DOMAIN = %s\n",
               is_public ? "*" : "127.0.0.1 ::1", pool->machine);
}

static void print_config(struct buf *out, const struct new_pool *pool)
{
    buf_printf(out,
               "# This pool's manager, a node on its machine, and its first administrator.\n"
               "# Put the site's policy in conf.d. allot.conf(5) describes every knob.\n\n"
               "LOCAL_DIR = %s\n"
               "LOCAL_CONFIG_DIR = $(LOCAL_DIR)/conf.d\n\n",
               pool->dir);
    print_addresses(out, pool);
    buf_puts(out,
             "\nTLS_AUTHORITY_DIR = $(LOCAL_DIR)/ca\n"
             "TLS_CA_FILE = $(LOCAL_DIR)/tls/ca.pem\n"
             "TLS_CRL_FILE = $(LOCAL_DIR)/tls/crl.pem\n"
             "TLS_MANAGER_CERT = $(LOCAL_DIR)/tls/manager.pem\n"
             "TLS_NODE_CERT = $(LOCAL_DIR)/tls/node.pem\n"
             "TLS_CLIENT_CERT = $(LOCAL_DIR)/tls/admin.pem\n\n"
             "# Whoever has a certificate from `allot cert issue` may do what its role is for.\n"
             "ALLOW_READ = *@user *@node *@admin\n"
             "ALLOW_WRITE = *@user *@admin\n"
             "ALLOW_ADMINISTRATOR = *@admin\n"
             "ALLOW_DAEMON = *@node *@admin\n");
    if (pool->admin_is_local)
        buf_printf(out, "LOCAL_ACCOUNTS = %s\n", pool->admin);
    buf_puts(out,
             "\n# Keep room for a wide job whose turn it is, so that small ones cannot starve it.\n"
             "NEGOTIATOR_HOLD_ROOM = true\n");
}

static int issue(struct authority *authority, const struct certificate_order *order,
                 struct allot_err *err)
{
    char *path = xasprintf("tls/%s.pem", role_name(order->role));
    int rc = authority_issue(authority, order, path, err);

    free(path);
    return rc;
}

static int make_certificates(const struct new_pool *pool, struct allot_err *err)
{
    struct certificate_order manager = { ROLE_MANAGER, pool->machine, CERTIFICATE_DAYS, { 0 } };
    struct certificate_order node = { ROLE_NODE, pool->machine, CERTIFICATE_DAYS, { 0 } };
    struct certificate_order admin = { ROLE_ADMIN, pool->admin, CERTIFICATE_DAYS, { 0 } };
    struct authority *authority = authority_create("ca", err);
    int rc = 0;

    vec_foreach (host, &pool->hosts)
        vec_push(&manager.hosts, xstrdup(*host));
    for (size_t i = 0; i < ARRAY_SIZE(loopback_hosts); i++)
        vec_push(&manager.hosts, xstrdup(loopback_hosts[i]));
    if (authority == NULL || dir_make("tls", 0755, err) < 0 ||
        authority_write_certificate(authority, "tls/ca.pem", err) < 0 ||
        authority_revoke(authority, &(struct pem){ 0 }, "tls/crl.pem", err) < 0 ||
        issue(authority, &manager, err) < 0 || issue(authority, &node, err) < 0 ||
        issue(authority, &admin, err) < 0)
        rc = -1;
    authority_close(authority);
    strvec_free(&manager.hosts);
    return rc;
}

static int enter_directory(struct new_pool *pool, const char *dir, struct allot_err *err)
{
    if (dir_make(dir, 0755, err) < 0)
        return -1;
    if (chdir(dir) < 0 || (pool->dir = getcwd(NULL, 0)) == NULL)
        return err_sys(err, "cannot enter %s", dir);
    if (strpbrk(pool->dir, "$\r\n") != NULL)
        return err_set(err, "a config cannot name %s, which holds a $ or a line break", pool->dir);
    for (size_t i = 0; i < ARRAY_SIZE(made_names); i++) {
        if (access(made_names[i], F_OK) == 0)
            return err_set(err, "%s/%s exists already; nothing was changed", pool->dir,
                           made_names[i]);
    }
    return 0;
}

static int fill_directory(const struct new_pool *pool, struct allot_err *err)
{
    struct buf config = { 0 };
    int rc = 0;

    print_config(&config, pool);
    if (make_certificates(pool, err) < 0 || dir_make("conf.d", 0755, err) < 0 ||
        file_create("allot.conf", (struct span){ config.data, config.len }, 0644, err) < 0) {
        for (size_t i = 0; i < ARRAY_SIZE(made_names); i++)
            dir_remove(made_names[i], NULL);
        rc = err_prefix(err, "%s", pool->dir);
    }
    buf_free(&config);
    return rc;
}

static void find_names(struct new_pool *pool)
{
    const struct passwd *caller = getpwuid(geteuid());

    if (gethostname(pool->machine, sizeof(pool->machine)) < 0 || !peer_name_is_valid(pool->machine))
        snprintf(pool->machine, sizeof(pool->machine), "localhost");
    pool->admin_is_local = caller != NULL && peer_name_is_valid(caller->pw_name);
    pool->admin = pool->admin_is_local ? caller->pw_name : "admin";
}

static const char *read_options(struct options *options, struct new_pool *pool)
{
    const char *dir = NULL;
    int id;

    while ((id = options_next(options)) != OPTION_END) {
        if (id == OPTION_HOST && !address_is_host(options->value))
            options_fail(options, "\"%s\" is no host name or address", options->value);
        else if (id == OPTION_HOST)
            vec_push(&pool->hosts, xstrdup(options->value));
        else if (id == OPTION_PORT)
            pool->port = options_int(options, 1, UINT16_MAX);
        else if (dir == NULL)
            dir = options->value;
        else
            options_fail(options, "unexpected argument \"%s\"", options->value);
    }
    if (dir == NULL)
        options_fail(options, "name a directory for the pool");
    return dir;
}

int command_init(int argc, char **argv)
{
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot init [OPTION]... DIR",
        .own = own_options,
    };
    struct new_pool pool = { .port = DEFAULT_PORT };
    const char *dir = read_options(&options, &pool);
    struct allot_err err;
    int status = EXIT_SUCCESS;

    find_names(&pool);
    if (enter_directory(&pool, dir, &err) < 0 || fill_directory(&pool, &err) < 0) {
        status = command_fail(&err);
    } else {
        printf("Made a pool in %s. To run it:\n\n"
               "    export ALLOT_CONFIG=\"%s/allot.conf\"\n"
               "    allotd &\n"
               "    allot-node &\n"
               "    allot status\n",
               pool.dir, pool.dir);
    }
    strvec_free(&pool.hosts);
    free(pool.dir);
    return status;
}
