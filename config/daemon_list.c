#include "config/daemon_list.h"

#include <string.h>
#include <strings.h>

#include "config/daemon_role.h"
#include "config/inspect.h"

static const char *list_knob(const struct config *config)
{
    return config_is_set(config, "MASTER.DAEMON_LIST") ? "MASTER.DAEMON_LIST" : KNOB_DAEMON_LIST;
}

strvec daemon_list_of(const struct config *config)
{
    return config_list(config, list_knob(config));
}

bool daemon_is_listed(const struct config *config, const char *daemon)
{
    strvec daemons = daemon_list_of(config);
    bool is_listed = false;

    vec_foreach (listed, &daemons)
        is_listed |= strcasecmp(*listed, daemon) == 0;
    strvec_free(&daemons);
    return is_listed;
}

/* The knob of a daemon's name is its program. */
bool daemon_runs(const struct config *config, const char *daemon, const char *standard)
{
    const char *written = config_raw(config, daemon), *program = config_string(config, daemon);
    char *macro = xasprintf("$(%s)", standard);
    char *file = text_lower(xasprintf("condor_%s", standard));
    bool runs = strcasecmp(daemon, standard) == 0 ||
                (written != NULL && strcasestr(written, macro) != NULL) ||
                (program != NULL && text_ends(program, file));

    free(macro);
    free(file);
    return runs;
}

static bool lists_defrag(const struct config *config)
{
    strvec daemons = daemon_list_of(config);
    bool is_listed = false;

    vec_foreach (daemon, &daemons)
        is_listed |= daemon_runs(config, *daemon, "DEFRAG");
    strvec_free(&daemons);
    return is_listed;
}

bool defrag_is_dormant(const struct config *config, struct allot_err *why)
{
    static const char knob[] = KNOB_DEFRAG_DRAINING_MACHINES_PER_HOUR;

    if (config_real(config, knob) <= 0 || config_bool(config, KNOB_ALLOTD_DEFRAG))
        return false;
    if (config_is_set(config, KNOB_ALLOTD_DEFRAG) ||
        daemon_role_of(config) >= DAEMON_ROLE_NEGOTIATOR)
        config_fail(config, knob, why,
                    "this allotd drains nothing, since ALLOTD_DEFRAG is not true");
    else if (config_is_set(config, list_knob(config)) && !lists_defrag(config))
        config_fail(config, knob, why,
                    "nothing is drained, since %s has no defrag daemon; add DEFRAG to it, or "
                    "remove the DEFRAG_* knobs",
                    list_knob(config));
    else
        return false;
    return true;
}
