#include "config/daemon_list.h"

#include <string.h>
#include <strings.h>

#include "config/inspect.h"

/* The knob of a daemon's name is its program. DEFRAG itself has a default that we do not know. */
static bool is_defrag(const struct config *config, const char *daemon)
{
    const char *written = config_raw(config, daemon);
    const char *program = config_string(config, daemon);

    return strcasecmp(daemon, "DEFRAG") == 0 ||
           (written != NULL && strcasestr(written, "$(DEFRAG)") != NULL) ||
           (program != NULL && text_ends(program, "condor_defrag"));
}

bool defrag_is_dormant(const struct config *config, struct allot_err *why)
{
    const char *knob =
        config_is_set(config, "MASTER.DAEMON_LIST") ? "MASTER.DAEMON_LIST" : KNOB_DAEMON_LIST;
    bool is_listed = false;
    strvec daemons;

    if (!config_is_set(config, knob) ||
        config_real(config, KNOB_DEFRAG_DRAINING_MACHINES_PER_HOUR) <= 0)
        return false;
    daemons = config_list(config, knob);
    vec_foreach (daemon, &daemons)
        is_listed |= is_defrag(config, *daemon);
    strvec_free(&daemons);
    if (!is_listed)
        config_fail(config, KNOB_DEFRAG_DRAINING_MACHINES_PER_HOUR, why,
                    "nothing is drained, since %s has no defrag daemon; add DEFRAG to it, or "
                    "remove the DEFRAG_* knobs",
                    knob);
    return !is_listed;
}
