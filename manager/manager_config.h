/* manager_config.h - every knob that the manager obeys, read once. */
#ifndef ALLOT_MANAGER_MANAGER_CONFIG_H
#define ALLOT_MANAGER_MANAGER_CONFIG_H

#include "negotiator/policy.h"

struct manager_config {
    struct policy *policy;
    double interval_s;
    double min_interval_s;
    double cycle_delay_s;
    double offer_timeout_s;
    double backoff_max_s;
    double node_wait_s; /* this and the next are after a restart */
    double startd_wait_s;
    double halflife_s;
};

/* Borrows nothing from `config`. NULL, with the file, line and knob in `err`, if it is unusable. */
struct manager_config *manager_config_read(const struct config *config, struct ad_store *store,
                                           struct allot_err *err);
void manager_config_destroy(struct manager_config *config); /* accepts NULL */

#endif
