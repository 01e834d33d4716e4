/*
 * host_facts.h - the macros that describe this machine and this process. Each is found when asked
 * for.
 */
#ifndef ALLOT_CONFIG_HOST_FACTS_H
#define ALLOT_CONFIG_HOST_FACTS_H

#include "config/config.h"

/* HOSTNAME, DETECTED_CPUS and the like. */
bool host_has_fact(const char *name);
/* For one of those. The caller frees the result, which is NULL if this host has none. */
char *host_fact(const struct config *config, const char *name);
/* Whether a change in this knob can change a fact. */
bool host_fact_depends_on(const char *knob);
void host_fact_names(strvec *names);

#endif
