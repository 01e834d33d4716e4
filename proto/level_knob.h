/* level_knob.h - which of the ALLOW_*, DENY_* and SEC_* knobs counts for a permission level. */
#ifndef ALLOT_PROTO_LEVEL_KNOB_H
#define ALLOT_PROTO_LEVEL_KNOB_H

#include "config/config.h"

#define SUBSYSTEM_COLLECTOR "COLLECTOR"
#define SUBSYSTEM_NEGOTIATOR "NEGOTIATOR"

/* The level that a daemon's calls to others have. */
#define LEVEL_CLIENT "CLIENT"

/* Whose knobs judge what comes to the port: the collector's, unless it is a negotiator alone. */
const char *front_subsystem(const struct config *config);

/* How the knobs of one kind are named: { "SEC_", "_ENCRYPTION" }. */
struct level_knobs {
    const char *before;
    const char *after;
    const char *subsystem; /* NAME_SUBSYSTEM comes before NAME; may be NULL */
};

struct knob_name {
    char text[96];
};

/*
 * The first that has a value of: the level's own, DAEMON's for an ADVERTISE level, WRITE's for
 * those under LEGACY_ALLOW_SEMANTICS, and DEFAULT's. DEFAULT's if none has.
 */
struct knob_name level_knob(const struct config *config, struct level_knobs kind,
                            const char *level);

#endif
