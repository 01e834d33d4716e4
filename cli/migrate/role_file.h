/*
 * role_file.h - the lines that put allotd among a site's daemons. Those for the master have the
 * prefix MASTER, so they win whichever file is read last, and the site's own values stay to be
 * read.
 */
#ifndef ALLOT_CLI_MIGRATE_ROLE_FILE_H
#define ALLOT_CLI_MIGRATE_ROLE_FILE_H

#include "base/buf.h"
#include "cli/migrate/condor_site.h"

/* In DAEMON_LIST, for allotd in shadow mode. */
#define SHADOW_DAEMON "ALLOT_SHADOW"

enum daemon_program {
    PROGRAM_NONE,
    PROGRAM_STOCK,
    PROGRAM_ALLOTD,
};

/* What runs under the daemon's name while allotd has this role. */
enum daemon_program program_of(const struct site_daemon *daemon, enum daemon_role role);

struct role_choices {
    enum daemon_role role;
    const char *allotd; /* the program's path */
    int64_t http_port;  /* of the first allotd, which the others follow; 0 for none */
    bool has_short_sessions;
};

/* Appends nothing if no file is needed. Fails if the site has set one of the same knobs. */
int role_file_print(struct buf *out, const struct condor_site *site,
                    const struct role_choices *choices, struct allot_err *err);

#endif
