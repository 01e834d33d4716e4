#include "proto/cedar/host_knobs.h"

#include "config/daemon_role.h"
#include "proto/cedar/sinful.h"

static int check_hosts(const struct config *config, const char *knob, struct allot_err *err)
{
    strvec hosts = config_list(config, knob);
    struct allot_err fault;
    struct sinful sinful;
    int rc = 0;

    vec_foreach (host, &hosts) {
        if (rc == 0 && sinful_parse(*host, &sinful, &fault) < 0)
            rc = config_fail(config, knob, err, "%s", fault.text);
    }
    strvec_free(&hosts);
    return rc;
}

/* It gives a negotiator its collectors, and any other allotd its port, unless that has its knob. */
static int check_collectors(const struct config *config, struct allot_err *err)
{
    bool is_read = daemon_role_of(config) == DAEMON_ROLE_NEGOTIATOR ||
                   (!config_is_set(config, KNOB_COLLECTOR_PORT) &&
                    config_string(config, KNOB_COLLECTOR_HOST) != NULL);
    addressvec hosts = { 0 };
    int rc = is_read ? address_list_of(config, &hosts, err) : 0;

    vec_free(&hosts);
    return rc;
}

int host_knobs_check(const struct config *config, struct allot_err *err)
{
    bool serves = config_bool(config, KNOB_HTCONDOR_PROTOCOL);

    if (serves && config_string(config, KNOB_HTCONDOR_SHADOW_POOL) != NULL)
        return config_fail(config, KNOB_HTCONDOR_SHADOW_POOL, err,
                           "shadow mode changes nothing, so HTCONDOR_PROTOCOL must be false");
    if (check_hosts(config, serves ? KNOB_CONDOR_VIEW_HOST : KNOB_HTCONDOR_SHADOW_POOL, err) < 0)
        return -1;
    return check_collectors(config, err);
}
