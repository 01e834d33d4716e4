#include "allotd/server/own_certificates.h"

#include <unistd.h>

#include "base/file.h"
#include "config/daemon_role.h"
#include "proto/tls/authority.h"

bool own_certificates_are_used(const struct config *config)
{
    return knob_is_from_role(config, KNOB_TLS_CA_FILE) &&
           knob_is_from_role(config, KNOB_TLS_MANAGER_CERT) &&
           knob_is_from_role(config, KNOB_TLS_CLIENT_CERT);
}

/* They never leave the directory that holds their CA's key, so they may last as long. */
static int issue_all(struct authority *authority, const struct config *config,
                     struct allot_err *err)
{
    struct certificate_order manager = { ROLE_MANAGER, "localhost", AUTHORITY_DAYS,
                                         text_split("127.0.0.1 ::1", " ") };
    struct certificate_order admin = { ROLE_ADMIN, "condor", AUTHORITY_DAYS, { 0 } };
    int rc = 0;

    if (authority_write_certificate(authority, config_string(config, KNOB_TLS_CA_FILE), err) < 0 ||
        authority_issue(authority, &manager, config_string(config, KNOB_TLS_MANAGER_CERT), err) <
            0 ||
        authority_issue(authority, &admin, config_string(config, KNOB_TLS_CLIENT_CERT), err) < 0)
        rc = -1;
    strvec_free(&manager.hosts);
    return rc;
}

int own_certificates_make(const struct config *config, struct allot_err *err)
{
    const char *last_made = config_string(config, KNOB_TLS_CLIENT_CERT);
    struct authority *authority = NULL;
    char *dir, *ca_dir;
    int rc = -1;

    if (!own_certificates_are_used(config) || access(last_made, F_OK) == 0)
        return 0;
    dir = path_dir(last_made);
    ca_dir = path_join(dir, "ca");
    if (dir_remove(dir, err) == 0 && dir_make(dir, 0700, err) == 0 &&
        (authority = authority_create(ca_dir, err)) != NULL)
        rc = issue_all(authority, config, err);
    authority_close(authority);
    free(ca_dir);
    free(dir);
    return rc;
}
