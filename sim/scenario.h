/* scenario.h - a scenario file with one policy file laid over it. */
#ifndef ALLOT_SIM_SCENARIO_H
#define ALLOT_SIM_SCENARIO_H

#include "classad/builder.h"
#include "config/config.h"

/* A time in a scenario that is not set. */
#define UNSET_TIME INT64_MAX

struct scenario {
    const char *path;
    const char *policy_path; /* NULL for the scenario as it stands */
};

/* The knobs as the central manager would read them. The caller destroys the config. */
struct config *scenario_config(const struct scenario *scenario, struct allot_err *err);
/* The same for a node of this type, which may be NULL. */
struct config *scenario_node_config(const struct scenario *scenario, const char *type, double cpus,
                                    double memory_mb, struct allot_err *err);
/* A path that the scenario gives. The caller frees it. */
char *scenario_resolve(const struct scenario *scenario, const char *path);

/*
 * Reads knobs, with `member` in the place of the <word> of a name such as SIM_JOBS_<name>_CPUS. The
 * first fault goes to `err` and sets `failed`, so that a caller can read them all and then look
 * once.
 */
struct knob_reader {
    const struct config *config;
    const char *member; /* NULL if no name has a <word> */
    struct allot_err *err;
    bool failed;
    char name[256];
};

/* The knob's whole name, valid until the reader is next used. */
const char *reader_knob(struct knob_reader *reader, const char *knob);
void reader_fail(struct knob_reader *reader, const char *knob, const char *cause);
double reader_real(struct knob_reader *reader, const char *knob);
/* "90m", in seconds, or UNSET_TIME. */
int64_t reader_time(struct knob_reader *reader, const char *knob);
/* Sets the attributes of `Name = expression; ...`. */
void reader_attributes(struct knob_reader *reader, const char *knob, struct ad_store *store,
                       struct ad_builder *ad);

#endif
