/*
 * daemon_role.h - allotd's configuration, where that is an HTCondor site's own: which of the site's
 * daemons it stands in for, and what follows from that.
 */
#ifndef ALLOT_CONFIG_DAEMON_ROLE_H
#define ALLOT_CONFIG_DAEMON_ROLE_H

#include "config/config.h"

/* In STATE_DIR, while allotd runs in a role: where `allot` on the same machine reaches it. */
#define LOCAL_ADDRESS_FILE "address"

/* The choices of ALLOTD_ROLE. */
enum daemon_role {
    DAEMON_ROLE_NONE, /* the configuration is Allot's own */
    DAEMON_ROLE_SHADOW,
    DAEMON_ROLE_NEGOTIATOR,
    DAEMON_ROLE_MANAGER,
};

enum daemon_role daemon_role_of(const struct config *config);
const char *daemon_role_name(enum daemon_role role);

/* `given` unless NULL, else $CONDOR_CONFIG, else where HTCondor's packages put the file. */
const char *site_config_path(const char *given);

/*
 * As config_read_site(), under the prefixes of the role, and with its defaults. `local_name` may be
 * NULL. Only ALLOTD_ROLE is validated.
 */
struct config *daemon_config_read(const char *given, const char *local_name, struct allot_err *err);
/* The same as if ALLOTD_ROLE were this. */
struct config *daemon_config_read_as(enum daemon_role role, const char *given,
                                     const char *local_name, struct allot_err *err);
/* COLLECTOR_HOST with ports, the one that a negotiator asks first in front. The caller frees it. */
strvec collector_hosts(const struct config *config);
/* Where `allot migrate` leaves the old collector's ads for allotd. The caller frees it. */
char *collector_dump_path(const struct config *config);
/* Whether the knob has the value that the role gives it, and not one of the site's. */
bool knob_is_from_role(const struct config *config, const char *name);

#endif
