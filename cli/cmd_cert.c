/*
 * cmd_cert.c - `allot cert`: issues, renews, revokes and lists the certificates of the pool's own
 * CA.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/subcommands.h"
#include "config/config.h"
#include "proto/address.h"
#include "proto/tls/authority.h"
#include "report/table.h"

#define SYNOPSIS                                                                                   \
    "allot cert issue|renew|revoke [OPTION]... user|node|admin|manager NAME\n"                     \
    "       allot cert list [OPTION]..."
#define CERTIFICATE_FILE "cert.pem"

enum {
    OPTION_CONFIG = 1,
    OPTION_OUT,
    OPTION_DAYS,
    OPTION_HOST,
    OPTION_SERIAL,
    OPTION_JSON,
};

static const struct option_spec own_options[] = {
    { OPTION_CONFIG, "config", "FILE", "Read this configuration", false },
    { OPTION_OUT, "out", "DIR", "Write the certificate and its config here", false },
    { OPTION_DAYS, "days", "N", "Make it valid for this long, in place of two years", false },
    { OPTION_HOST, "host", "NAME", "One more name or address for a manager", false },
    { OPTION_SERIAL, "serial", "HEX", "Revoke only this one of the holder's certificates", false },
    { OPTION_JSON, "json", NULL, "List as JSON", false },
    { 0 },
};

static const char *const certificate_knobs[] = {
    [ROLE_USER] = KNOB_TLS_CLIENT_CERT,
    [ROLE_NODE] = KNOB_TLS_NODE_CERT,
    [ROLE_ADMIN] = KNOB_TLS_CLIENT_CERT,
    [ROLE_MANAGER] = KNOB_TLS_MANAGER_CERT,
};

struct cert_command {
    const char *config_path;
    const char *out;
    const char *serial;
    bool as_json;
    struct certificate_order order;
    struct config *config;
    struct authority *authority;
    struct pem issued;
    struct pem revoked;
};

struct serial_text {
    char text[2 * sizeof(uint64_t) + 1];
};

static struct serial_text serial_of(const X509 *certificate)
{
    struct serial_text serial;
    uint64_t number = 0;

    ASN1_INTEGER_get_uint64(&number, X509_get0_serialNumber(certificate));
    snprintf(serial.text, sizeof(serial.text), "%016" PRIX64, number);
    return serial;
}

static bool is_holders(const struct cert_command *command, const X509 *certificate)
{
    char name[PEER_NAME_MAX + 1];
    enum role role;

    return certificate_role(certificate, &role) && role == command->order.role &&
           certificate_name(certificate, name) && strcmp(name, command->order.name) == 0;
}

static int read_record(struct cert_command *command, struct allot_err *err)
{
    const char *list_path = config_string(command->config, KNOB_TLS_CRL_FILE);

    if (list_path != NULL && pem_read(list_path, &command->revoked, err) < 0)
        return -1;
    return authority_list(command->authority, &command->issued, err);
}

/* The caller frees it. */
static char *holder_dir(const struct cert_command *command)
{
    const char *local_dir = config_string(command->config, KNOB_LOCAL_DIR);

    if (command->out != NULL)
        return xstrdup(command->out);
    return xasprintf("%s/issued/%s-%s", local_dir != NULL ? local_dir : ".",
                     role_name(command->order.role), command->order.name);
}

static int write_config(const struct cert_command *command, const char *path, struct allot_err *err)
{
    static const char *const copied_knobs[] = { KNOB_COLLECTOR_HOST, KNOB_UID_DOMAIN };
    const struct certificate_order *order = &command->order;
    struct buf text = { 0 };
    int rc;

    buf_printf(&text,
               "# The %s %s. This directory may be moved; " CERTIFICATE_FILE
               " holds a secret key.\n\n",
               role_name(order->role), order->name);
    for (size_t i = 0; i < ARRAY_SIZE(copied_knobs); i++) {
        const char *value = config_string(command->config, copied_knobs[i]);

        buf_printf(&text, "%s = %s\n", copied_knobs[i], value != NULL ? value : "");
    }
    buf_printf(&text,
               "TLS_CA_FILE = $(CONFIG_ROOT)/ca.pem\n%s = $(CONFIG_ROOT)/" CERTIFICATE_FILE "\n",
               certificate_knobs[order->role]);
    if (order->role == ROLE_NODE)
        buf_puts(&text, "LOCAL_DIR = $(CONFIG_ROOT)\nLOCAL_CONFIG_DIR = $(CONFIG_ROOT)/conf.d\n");
    rc = file_create(path, (struct span){ text.data, text.len }, 0644, err);
    buf_free(&text);
    return rc;
}

static int issue(struct cert_command *command, struct allot_err *err)
{
    char *dir = holder_dir(command);
    char *certificate_path = path_join(dir, CERTIFICATE_FILE);
    char *ca_path = path_join(dir, "ca.pem");
    char *conf_path = path_join(dir, "allot.conf");
    int rc = -1;

    if (command->order.role == ROLE_MANAGER)
        vec_push(&command->order.hosts, xstrdup(command->order.name));
    if (access(certificate_path, F_OK) == 0 || access(conf_path, F_OK) == 0)
        err_set(err, "%s has a certificate or a config already; see `allot cert renew`", dir);
    else if (dir_make(dir, 0755, err) == 0 &&
             authority_issue(command->authority, &command->order, certificate_path, err) == 0 &&
             authority_write_certificate(command->authority, ca_path, err) == 0 &&
             write_config(command, conf_path, err) == 0)
        rc = puts(conf_path);
    free(dir);
    free(certificate_path);
    free(ca_path);
    free(conf_path);
    return rc < 0 ? -1 : 0;
}

/* The config's own file if that is the holder's, else the one that `issue` wrote. */
static char *renewal_path(const struct cert_command *command)
{
    const char *own = config_string(command->config, certificate_knobs[command->order.role]);
    struct pem pem = { 0 };
    char *dir = holder_dir(command);
    char *path = NULL;

    if (command->out == NULL && own != NULL && pem_read_certificates(own, &pem, NULL) == 0 &&
        pem.key != NULL && is_holders(command, pem.certificates.items[0]))
        path = xstrdup(own);
    else
        path = path_join(dir, CERTIFICATE_FILE);
    pem_free(&pem);
    free(dir);
    return path;
}

static int renew(struct cert_command *command, struct allot_err *err)
{
    const X509 *newest = NULL;
    char *path;
    char *dir;
    int rc = -1;

    if (read_record(command, err) < 0)
        return -1;
    vec_foreach (certificate, &command->issued.certificates) {
        if (is_holders(command, *certificate))
            newest = *certificate;
    }
    if (newest == NULL)
        return err_set(err, "the %s %s has no certificate to renew", role_name(command->order.role),
                       command->order.name);
    certificate_add_hosts(newest, &command->order.hosts);
    path = renewal_path(command);
    dir = path_dir(path);
    if (dir_make(dir, 0755, err) == 0 &&
        authority_issue(command->authority, &command->order, path, err) == 0)
        rc = puts(path);
    free(dir);
    free(path);
    return rc < 0 ? -1 : 0;
}

static int revoke_holder(struct cert_command *command, struct allot_err *err)
{
    const char *list_path = config_string(command->config, KNOB_TLS_CRL_FILE);
    struct pem chosen = { 0 }; /* borrows its certificates */
    int rc;

    if (list_path == NULL)
        return err_set(err, "TLS_CRL_FILE is not set");
    if (read_record(command, err) < 0)
        return -1;
    vec_foreach (certificate, &command->issued.certificates) {
        if (is_holders(command, *certificate) && !pem_revokes(&command->revoked, *certificate) &&
            (command->serial == NULL ||
             strcasecmp(command->serial, serial_of(*certificate).text) == 0))
            vec_push(&chosen.certificates, *certificate);
    }
    if (chosen.certificates.count == 0)
        return err_set(err, "the %s %s has no such certificate left to revoke",
                       role_name(command->order.role), command->order.name);
    rc = authority_revoke(command->authority, &chosen, list_path, err);
    for (size_t i = 0; rc == 0 && i < chosen.certificates.count; i++)
        printf("Revoked %s.\n", serial_of(chosen.certificates.items[i]).text);
    vec_free(&chosen.certificates);
    return rc;
}

static const char *state_of(const struct cert_command *command, X509 *certificate)
{
    int64_t left_s = certificate_expiry(certificate) - clock_epoch();

    if (pem_revokes(&command->revoked, certificate))
        return "revoked";
    if (left_s < 0)
        return "expired";
    return left_s <= config_int(command->config, KNOB_TLS_EXPIRY_WARNING) ? "expiring" : "valid";
}

static int list(struct cert_command *command, struct allot_err *err)
{
    static const struct column columns[] = {
        { .heading = "Role", .key = "role" },     { .heading = "Name", .key = "name" },
        { .heading = "Serial", .key = "serial" }, { .heading = "Expires", .key = "expires" },
        { .heading = "State", .key = "state" },
    };
    struct table *table;

    if (read_record(command, err) < 0)
        return -1;
    table = table_create(columns, ARRAY_SIZE(columns));
    vec_foreach (certificate, &command->issued.certificates) {
        char name[PEER_NAME_MAX + 1];
        enum role role;

        table_text(table, certificate_role(*certificate, &role) ? role_name(role) : NULL);
        table_text(table, certificate_name(*certificate, name) ? name : NULL);
        table_text(table, serial_of(*certificate).text);
        table_text(table, certificate_expiry_date(*certificate).text);
        table_text(table, state_of(command, *certificate));
    }
    table_print(table, command->as_json ? TABLE_JSON : TABLE_TEXT);
    table_destroy(table);
    return 0;
}

static const struct cert_action {
    const char *name;
    int (*run)(struct cert_command *command, struct allot_err *err);
    bool takes_holder;
} actions[] = {
    { "issue", issue, true },
    { "renew", renew, true },
    { "revoke", revoke_holder, true },
    { "list", list, false },
};

static void take_option(struct cert_command *command, int id, const struct options *options)
{
    if (id == OPTION_CONFIG)
        command->config_path = options->value;
    else if (id == OPTION_OUT)
        command->out = options->value;
    else if (id == OPTION_DAYS)
        command->order.days = (int)options_int(options, 0, AUTHORITY_DAYS);
    else if (id == OPTION_SERIAL)
        command->serial = options->value;
    else if (id == OPTION_JSON)
        command->as_json = true;
    else if (address_is_host(options->value))
        vec_push(&command->order.hosts, xstrdup(options->value));
    else
        options_fail(options, "\"%s\" is no host name or address", options->value);
}

static const struct cert_action *read_options(struct options *options, struct cert_command *command)
{
    const struct cert_action *action = NULL;
    const char *words[3] = { "", "", "" }; /* ACTION ROLE NAME */
    size_t count = 0;
    int id;

    while ((id = options_next(options)) != OPTION_END) {
        if (id != OPTION_OPERAND)
            take_option(command, id, options);
        else if (count++ < ARRAY_SIZE(words))
            words[count - 1] = options->value;
    }
    for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
        if (strcmp(words[0], actions[i].name) == 0)
            action = &actions[i];
    }
    if (action == NULL)
        options_fail(options, "say issue, renew, revoke or list");
    if (count != (action->takes_holder ? ARRAY_SIZE(words) : 1))
        options_fail(options, "%s takes %s", action->name,
                     action->takes_holder ? "a role and a name" : "no arguments");
    if (action->takes_holder && !role_named(words[1], &command->order.role))
        options_fail(options, "the role must be user, node, admin or manager");
    if (action->takes_holder && !peer_name_is_valid(words[2]))
        options_fail(options, "a name has up to %d letters, digits and \"._-\"", PEER_NAME_MAX);
    command->order.name = words[2];
    return action;
}

static int open_authority(struct cert_command *command, struct allot_err *err)
{
    const char *dir;

    command->config = config_load(command->config_path, NULL, err);
    if (command->config == NULL)
        return -1;
    dir = config_string(command->config, KNOB_TLS_AUTHORITY_DIR);
    if (dir == NULL)
        return err_set(err, "TLS_AUTHORITY_DIR is not set: use the config that `allot init` wrote");
    command->authority = authority_open(dir, err);
    return command->authority != NULL ? 0 : -1;
}

int command_cert(int argc, char **argv)
{
    struct options options = {
        .argc = argc, .argv = argv, .synopsis = SYNOPSIS, .own = own_options
    };
    struct cert_command command = { .order.days = CERTIFICATE_DAYS };
    const struct cert_action *action = read_options(&options, &command);
    struct allot_err err;
    bool failed = open_authority(&command, &err) < 0 || action->run(&command, &err) < 0;

    pem_free(&command.issued);
    pem_free(&command.revoked);
    authority_close(command.authority);
    config_destroy(command.config);
    strvec_free(&command.order.hosts);
    return failed ? command_fail(&err) : EXIT_SUCCESS;
}
