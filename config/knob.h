/*
 * knob.h - the table of all knobs. Parsing, range checks, the lint and allot.conf(5) all read it.
 */
#ifndef ALLOT_CONFIG_KNOB_H
#define ALLOT_CONFIG_KNOB_H

#include <stdbool.h>
#include <stddef.h>

#include "config/knob_names.h"

enum knob_type {
    KNOB_TYPE_STRING,
    KNOB_TYPE_PATH,
    KNOB_TYPE_LIST,   /* split at commas and white space */
    KNOB_TYPE_CHOICE, /* one of `choices`, in any case */
    KNOB_TYPE_BOOL,
    KNOB_TYPE_INT,
    KNOB_TYPE_SECONDS,
    KNOB_TYPE_REAL,
    KNOB_TYPE_REGEX,
    KNOB_TYPE_EXPR, /* a ClassAd expression, in old syntax */
};

struct knob {
    const char *name; /* <word> stands for any text: GROUP_QUOTA_<group> */
    enum knob_type type;
    const char *initial; /* the default, which may use $(MACROS); NULL if it is unset */
    double min;          /* the range of a number; both 0 means any */
    double max;
    const char *choices; /* separated by spaces */
    const char *help;    /* whole sentences of plain text: the entry in allot.conf(5) */
};

/* The table is kept in sections, a file each, which are also the sections of the manual. */
struct knob_section {
    const char *title;
    const struct knob *knobs;
    size_t count;
};

extern const struct knob_section knobs_general, knobs_daemon, knobs_htcondor, knobs_security,
    knobs_network, knobs_failover, knobs_role, knobs_negotiator, knobs_matching, knobs_multicore,
    knobs_ledger, knobs_queue, knobs_submit, knobs_node, knobs_http, knobs_sim;

/* In the order of the manual. NULL past the last. */
const struct knob_section *knob_section_at(size_t index);
/* The row with this name in any case, else the closest fit among those with a <word>, else NULL. */
const struct knob *knob_find(const char *name);

#endif
