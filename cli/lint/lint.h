/* lint.h - `allot config -check`: what Allot makes of each knob, and the faults of a policy. */
#ifndef ALLOT_CLI_LINT_LINT_H
#define ALLOT_CLI_LINT_LINT_H

#include <stdbool.h>

/* Any path may be NULL. */
struct lint_request {
    const char *config_path;
    const char *slots_path;
    const char *jobs_path;
    bool is_verbose;
    bool writes_json;
};

/* Prints the report, and returns the exit status. */
int lint_run(const struct lint_request *request);

#endif
