/* config.h - a configuration in HTCondor's language. Knob names ignore case. Not thread-safe. */
#ifndef ALLOT_CONFIG_CONFIG_H
#define ALLOT_CONFIG_CONFIG_H

#include "base/err.h"
#include "base/text.h"
#include "classad/expr.h"
#include "config/knob_names.h"

struct config;

/*
 * Holds only the defaults. `subsystems` lists the prefixes under which SUBSYS.KNOB overrides KNOB,
 * such as "NEGOTIATOR COLLECTOR SCHEDD" or "STARTD"; NULL means none. The first that is set wins.
 */
struct config *config_create(const char *subsystems);
void config_destroy(struct config *config); /* accepts NULL */

/*
 * Both add to what is set. Errors name the file, or `origin`, and the line. Text may come from
 * anywhere, so it may not `include`.
 */
int config_read_file(struct config *config, const char *path, struct allot_err *err);
int config_read_text(struct config *config, const char *text, const char *origin,
                     struct allot_err *err);
/* Checks each knob that is set against its row in the table, naming the file, line and knob. */
int config_validate(const struct config *config, struct allot_err *err);

/* `given` unless NULL, else $ALLOT_CONFIG, else $CONDOR_CONFIG, else the system's allot.conf. */
const char *config_path(const char *given);
/* What a program does: that file, its local files, the environment, then config_validate(). */
struct config *config_load(const char *given, const char *subsystems, struct allot_err *err);
/* The same for a command that can do without: if no file is named, the system's may be missing. */
struct config *config_load_optional(const char *given, const char *subsystems,
                                    struct allot_err *err);

/*
 * Expanded, and borrowed until the config next changes. Any name will do. NULL if it is unset or
 * empty, or if it cannot be expanded, which validation rules out for the table's knobs.
 */
const char *config_string(const struct config *config, const char *name);
/* Whether the site, and not the table, gave the value, and it is not empty. */
bool config_is_set(const struct config *config, const char *name);
/* "file:line", or a word such as "default". Borrowed likewise. */
const char *config_origin(const struct config *config, const char *name);
/* The names that the site set, in the order first set, without this program's prefixes. The caller
 * frees them. */
strvec config_names(const struct config *config);

/*
 * For the table's knobs in a validated config, where they cannot fail. Numbers and booleans may be
 * expressions. An empty value gives the default, and with no default they give false or 0.
 */
bool config_bool(const struct config *config, const char *name);
int64_t config_int(const struct config *config, const char *name);
double config_real(const struct config *config, const char *name);
/* The index in the knob's `choices`. */
size_t config_choice(const struct config *config, const char *name);
/* The caller frees the list, and releases the expression, which is NULL if unset. */
strvec config_list(const struct config *config, const char *name);
const struct expr *config_expr(const struct config *config, const char *name,
                               struct ad_store *store);

/* For a cause that only the knob's user can find: "file:line: NAME: cause". Returns -1. */
int config_fail(const struct config *config, const char *name, struct allot_err *err,
                const char *format, ...) PRINTF_LIKE(4, 5);

#endif
