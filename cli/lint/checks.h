/* checks.h - what the lint's checks share, and the checks themselves. */
#ifndef ALLOT_CLI_LINT_CHECKS_H
#define ALLOT_CLI_LINT_CHECKS_H

#include "classad/adfile.h"
#include "cli/lint/lint.h"
#include "config/inspect.h"

enum severity {
    SEVERITY_ERROR, /* a program would refuse the configuration, or a value cannot be used */
    SEVERITY_WARNING,
    SEVERITY_NOTE,
    SEVERITY_COUNT,
};

struct finding {
    enum severity severity;
    char *origin;
    char *knob; /* may be empty */
    char *text; /* what is wrong, and what to do */
};

enum standing {
    STANDING_HONOURED,
    STANDING_MACRO,
    STANDING_RELIED_ON,
    STANDING_ELSEWHERE,
    STANDING_NEEDLESS,
    STANDING_UNSUPPORTED,
    STANDING_UNKNOWN,
    STANDING_COUNT,
};

struct knob_verdict {
    const struct setting *setting;
    enum standing standing;
    const struct knob *row; /* if it is honoured */
};

struct lint {
    const struct lint_request *request;
    struct config *config; /* NULL if it could not be read */
    struct ad_store *store;
    advec slots;
    advec jobs;
    struct map attributes; /* the names that STARTD_ATTRS and its kin publish */
    VEC(struct finding) findings;
    VEC(struct knob_verdict) verdicts;
};

/* At the place where `knob` was set. */
void lint_report(struct lint *lint, enum severity severity, const char *knob, const char *format,
                 ...) PRINTF_LIKE(4, 5);
/* For a message that starts with its own "file:line: ". */
void lint_report_placed(struct lint *lint, enum severity severity, const char *message);
void lint_findings_free(struct lint *lint);

/* Whether the name fits one of the shell patterns, which spaces separate, in any case. */
bool lint_fits_any(const char *patterns, const char *name);
/* Appends the items of the knob's list that fit, and returns whether any other is left. */
bool lint_pick_items(const struct lint *lint, const char *knob, const char *patterns,
                     struct buf *picked);
/* Whether, by ALLOTD_ROLE, the site's own collector and HAD go on running. */
bool lint_keeps_collector(const struct lint *lint);

/* check_values() comes first: it finds out which macros are used. False if a knob is at fault. */
bool check_values(struct lint *lint);
void check_daemons(struct lint *lint);
void check_names(struct lint *lint);
void check_groups(struct lint *lint);
void check_undefined_rules(struct lint *lint);
void check_autoclusters(struct lint *lint);
void check_htcondor_pool(struct lint *lint);
void check_own_pool(struct lint *lint);
void check_security(struct lint *lint);

void lint_print(struct lint *lint);

#endif
