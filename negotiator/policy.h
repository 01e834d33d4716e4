/* policy.h - every knob that a cycle obeys, read once. Immutable, so any thread may read it. */
#ifndef ALLOT_NEGOTIATOR_POLICY_H
#define ALLOT_NEGOTIATOR_POLICY_H

#include "config/config.h"

/* Its parts are for negotiator/ alone. */
struct policy {
    struct match_rules *match;
    struct share_rules *shares;
    struct policy_table *table;
    strvec warnings;
};

/*
 * Both are for the store's owner. The policy borrows nothing from `config`, which must have been
 * validated. NULL, with the file, line and knob in `err`, if the policy cannot be used.
 */
struct policy *policy_create(const struct config *config, struct ad_store *store,
                             struct allot_err *err);
void policy_destroy(struct policy *policy); /* accepts NULL */

/* What was dropped, such as a group without a parent, as "file:line: KNOB: cause", for the log. */
const strvec *policy_warnings(const struct policy *policy);

/* The group of a submitter's name, or ROOT_GROUP. Borrowed from the policy. */
const char *policy_group_of(const struct policy *policy, const char *submitter);
/* The group with this full name in any case, as GROUP_NAMES spells it; NULL if there is none. */
const char *policy_find_group(const struct policy *policy, const char *name);
/* The priority factor of a submitter that has none stored. */
double policy_factor_of(const struct policy *policy, const char *submitter);
/* Whether the map PRIORITY_FACTOR_AUTHORIZATION lets this identity set the submitter's factor. */
bool policy_delegates_factor(const struct policy *policy, const char *identity,
                             const char *submitter);

#endif
