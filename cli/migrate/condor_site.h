/* condor_site.h - an HTCondor machine as its configuration describes it, less what we have added.
 */
#ifndef ALLOT_CLI_MIGRATE_CONDOR_SITE_H
#define ALLOT_CLI_MIGRATE_CONDOR_SITE_H

#include "config/daemon_role.h"

enum site_daemon_kind {
    SITE_COLLECTOR,       /* the one named COLLECTOR */
    SITE_CHILD_COLLECTOR, /* any other */
    SITE_NEGOTIATOR,      /* with no local name */
    SITE_NAMED_NEGOTIATOR,
    SITE_DEFRAG, /* one whose work that negotiator can take on */
    SITE_OTHER,
};

struct site_daemon {
    char *name; /* as in DAEMON_LIST, in upper case */
    enum site_daemon_kind kind;
    char *local_name; /* of a named negotiator */
};

struct condor_site {
    const char *path;
    struct config *config; /* under no prefix */
    char *own_file;        /* where our lines go; NULL if there is no LOCAL_CONFIG_DIR */
    VEC(struct site_daemon) daemons;
};

/* Borrows the path. Close the site whatever happens. */
int site_open(struct condor_site *site, const char *path, struct allot_err *err);
void site_close(struct condor_site *site);

/* The first of the kind, or NULL. */
const struct site_daemon *site_find(const struct condor_site *site, enum site_daemon_kind kind);
/* Whether the knob has its value from our file. */
bool site_has_ours(const struct condor_site *site, const char *knob);
/* The words of its NAME_ARGS, which the caller frees. */
strvec site_arguments(const struct condor_site *site, const char *daemon);
/* The daemon that starts and stops this one, as HAD does, or NULL. */
const char *site_controller(const struct condor_site *site, const char *daemon);

#endif
