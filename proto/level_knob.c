#include "proto/level_knob.h"

#include <stdio.h>

#include "config/inspect.h"

static bool has_subsystem(const struct config *config, const char *name)
{
    vec_foreach (subsystem, config_subsystems(config)) {
        if (strcasecmp(*subsystem, name) == 0)
            return true;
    }
    return false;
}

const char *front_subsystem(const struct config *config)
{
    return has_subsystem(config, SUBSYSTEM_NEGOTIATOR) &&
                   !has_subsystem(config, SUBSYSTEM_COLLECTOR)
               ? SUBSYSTEM_NEGOTIATOR
               : SUBSYSTEM_COLLECTOR;
}

/* NULL after the last. */
static const char *fallback_of(const struct config *config, const char *level)
{
    if (text_starts(level, "ADVERTISE_"))
        return "DAEMON";
    if (strcmp(level, "DAEMON") == 0 && config_bool(config, KNOB_LEGACY_ALLOW_SEMANTICS))
        return "WRITE";
    return strcmp(level, "DEFAULT") != 0 ? "DEFAULT" : NULL;
}

struct knob_name level_knob(const struct config *config, struct level_knobs kind, const char *level)
{
    struct knob_name name = { "" };

    for (; level != NULL; level = fallback_of(config, level)) {
        if (kind.subsystem != NULL) {
            snprintf(name.text, sizeof(name.text), "%s%s%s_%s", kind.before, level, kind.after,
                     kind.subsystem);
            if (config_string(config, name.text) != NULL)
                break;
        }
        snprintf(name.text, sizeof(name.text), "%s%s%s", kind.before, level, kind.after);
        if (config_string(config, name.text) != NULL)
            break;
    }
    return name;
}
