/* inspect.h - a configuration as it was written, for `allot config`, its lint and submit files. */
#ifndef ALLOT_CONFIG_INSPECT_H
#define ALLOT_CONFIG_INSPECT_H

#include "config/config.h"
#include "config/knob.h"
#include "config/settings.h"

/* config_load() without the validation. With `is_optional`, as config_load_optional(). */
struct config *config_read_site(const char *given, const char *subsystems, bool is_optional,
                                struct allot_err *err);

/*
 * What one of the daemons that a config serves would read in it: prefixes of the others do not
 * count. Only for reading, and to be destroyed before `config` changes.
 */
struct config *config_view(const struct config *config, const char *daemon);

/* Appends the paths of the directory's files in order, but for LOCAL_CONFIG_DIR_EXCLUDE_REGEXP. */
int config_list_directory(const struct config *config, const char *dir, strvec *paths,
                          struct allot_err *err);

/*
 * Everything here is borrowed until the config next changes. A setting is `used` once a condition,
 * an include or the expansion of another has referred to it.
 */
const struct settings *config_settings(const struct config *config);
/* The prefixes that it was created with. */
const strvec *config_subsystems(const struct config *config);
/* The files and programs read, and the warnings that reading them gave. */
const strvec *config_sources(const struct config *config);
const strvec *config_warnings(const struct config *config);

/* The site's setting that gives `name` its value, which may have a prefix; NULL for a default. */
const struct setting *config_setting(const struct config *config, const char *name);
/* `name` without the prefix, if that is one of this program's. */
const char *config_unprefixed(const struct config *config, const char *name);
/* The value before expansion, and what it would be had the site set nothing. NULL if none. */
const char *config_raw(const struct config *config, const char *name);
const char *config_default(const struct config *config, const char *name);
/* The default of the table's row for `name`, expanded. NULL if it has none. */
const char *config_initial(const struct config *config, const char *name);
/* As config_string(), but tells why a value cannot be expanded, with its file, line and name. */
int config_expand(const struct config *config, const char *name, const char **value,
                  struct allot_err *err);

/* Whether the limit on expanded text is reached, after which nothing more expands. */
bool config_is_exhausted(const struct config *config);

/* The names that have a default. The caller frees them. */
strvec config_default_names(const struct config *config);
/* Checks one knob as config_validate() does. */
int config_validate_knob(const struct config *config, const char *name, struct allot_err *err);

#endif
