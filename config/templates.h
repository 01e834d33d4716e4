/* templates.h - the built-in templates, and the pieces that their tables share. */
#ifndef ALLOT_CONFIG_TEMPLATES_H
#define ALLOT_CONFIG_TEMPLATES_H

/* A table of these ends with a zeroed row. */
struct built_in_template {
    const char *name;
    const char *text; /* empty if it only sets up parts of HTCondor that nothing here refers to */
};

extern const struct built_in_template role_templates[], security_templates[], feature_templates[],
    policy_templates[], experimental_templates[];

/* clang-format off */
#define TEMPLATE_NEEDS(count, arguments) \
    "if ! $(" count "?)\n" \
    "    error : the template needs " arguments "\n" \
    "endif\n"

#define TEMPLATE_OWNER_LOAD \
    "NonCondorLoadAvg = (LoadAvg - CondorLoadAvg)\n" \
    "CpuBusy = ($(NonCondorLoadAvg) >= $(HighLoad))\n" \
    "CpuIdle = ($(NonCondorLoadAvg) <= $(BackgroundLoad))\n"

#define TEMPLATE_DESKTOP_BASICS \
    "if ! defined PolicyExprFragments\n" \
    "    use FEATURE : Policy_Expr_Fragments\n" \
    "endif\n" \
    "STARTD_LATCH_EXPRS = $(STARTD_LATCH_EXPRS) CpuBusy\n" \
    "CpuBusyTimer = IfThenElse(CpuBusyValue is 1, time() - CpuBusyTime, 0)\n"

#define TEMPLATE_SUSPENDED_TOO_LONG \
    "((Activity == \"Suspended\") && ($(ActivityTimer) > $(MaxSuspendTime))) || " \
    "(SUSPEND && (WANT_SUSPEND == False))"
/* clang-format on */

#endif
