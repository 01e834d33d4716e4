#include "manager/manager_config.h"

/* Allot's nodes redial within seconds. HTCondor's startds report every five minutes. */
enum {
    NODE_WAIT_S = 30,
    STARTD_WAIT_S = 330,
};

static double restart_wait_s(const struct config *config, double usual_s)
{
    if (config_string(config, KNOB_NEGOTIATOR_RESTART_WAIT) == NULL)
        return usual_s;
    return (double)config_int(config, KNOB_NEGOTIATOR_RESTART_WAIT);
}

struct manager_config *manager_config_read(const struct config *config, struct ad_store *store,
                                           struct allot_err *err)
{
    struct manager_config read = {
        .policy = policy_create(config, store, err),
        .interval_s = (double)config_int(config, KNOB_NEGOTIATOR_INTERVAL),
        .min_interval_s = (double)config_int(config, KNOB_NEGOTIATOR_MIN_INTERVAL),
        .cycle_delay_s = (double)config_int(config, KNOB_NEGOTIATOR_CYCLE_DELAY),
        .offer_timeout_s = (double)config_int(config, KNOB_OFFER_TIMEOUT),
        .backoff_max_s = (double)config_int(config, KNOB_MAX_REFUSAL_BACKOFF),
        .node_wait_s = restart_wait_s(config, NODE_WAIT_S),
        .startd_wait_s = restart_wait_s(config, STARTD_WAIT_S),
        .halflife_s = config_real(config, KNOB_PRIORITY_HALFLIFE),
    };

    return read.policy != NULL ? xmemdup(&read, sizeof(read)) : NULL;
}

void manager_config_destroy(struct manager_config *config)
{
    if (config == NULL)
        return;
    policy_destroy(config->policy);
    free(config);
}
