/* private.h - what the files that make up `struct config` share. */
#ifndef ALLOT_CONFIG_PRIVATE_H
#define ALLOT_CONFIG_PRIVATE_H

#include "config/inspect.h"

/* What reading a value may change, even in a const config. */
struct config_memo {
    struct macro_scope scope;
    struct map expansions; /* name to text; forgotten at each assignment */
    struct map host_facts; /* name to text, each found when first asked for */
};

struct config {
    strvec prefixes;
    struct settings settings;
    struct map defaults; /* name to static text, or to NULL for a knob that has none */
    char *root;          /* the directory of the first file */
    strvec sources;
    strvec warnings;
    struct config_memo *memo;
};

int config_assign(struct config *config, const struct statement *assignment, struct allot_err *err);
/* The default of the table's row for `name`, expanded. NULL if it has none. */
const char *config_initial(const struct config *config, const char *name);

/* HTCondor's defaults for names that are not knobs here, but that sites' values are built from. */
void defaults_add_inherited(struct map *defaults);
/* HTCondor gives these knobs no value, so $(NAME:other) and `if defined` must not see ours. */
bool default_is_unseen(const char *name);

/* HOSTNAME, DETECTED_CPUS and the like. */
bool host_has_fact(const char *name);
/* For one of those. The caller frees the result, which is NULL if this host has none. */
char *host_fact(const struct config *config, const char *name);
/* Whether a change in this knob can change a fact. */
bool host_fact_depends_on(const char *knob);
void host_fact_names(strvec *names);

#endif
