/* start_faults.h - what would stop allotd on a config, found without starting it. */
#ifndef ALLOT_CLI_LINT_START_FAULTS_H
#define ALLOT_CLI_LINT_START_FAULTS_H

#include "config/config.h"

/*
 * `config` is as allotd reads it. Appends texts that start with "file:line: ", one from each part
 * of allotd that has a fault, and the warnings about security that it would log. Writes nothing,
 * but may wait for DNS. Files and addresses are judged only if the config is meant for allotd.
 */
void start_faults(const struct config *config, struct ad_store *store, strvec *faults,
                  strvec *warnings);

#endif
