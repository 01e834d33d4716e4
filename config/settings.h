/* settings.h - the macros that a file has assigned, as written. Start from SETTINGS_EMPTY. */
#ifndef ALLOT_CONFIG_SETTINGS_H
#define ALLOT_CONFIG_SETTINGS_H

#include "base/map.h"
#include "config/script.h"

struct setting {
    const char *name; /* as first spelled */
    struct buf raw;
    char *origin; /* of the last assignment */
    bool from_template;
    bool is_for_one_daemon; /* any of its assignments was */
    bool used;              /* for the owner's lookups to set */
};

/* Names ignore case. The map's values are the settings, in the order first assigned. */
struct settings {
    struct map by_name;
};

#define SETTINGS_EMPTY ((struct settings){ .by_name.ignore_case = true })

/* References to the name itself, or to `alias` unless that is NULL, take the value it has now. */
int settings_assign(struct settings *settings, struct macro_scope *scope,
                    const struct statement *assignment, const char *alias, struct allot_err *err);
/* Sets a value as it stands, or one that expands to exactly `text`. */
struct setting *settings_put(struct settings *settings, const char *name, struct span raw,
                             const char *origin);
void settings_put_text(struct settings *settings, const char *name, const char *text,
                       const char *origin);
/* NULL if absent. */
struct setting *settings_find(const struct settings *settings, const char *name);
void settings_free(struct settings *settings);

#endif
