#include "negotiator/policy.h"

#include <strings.h>

#include "negotiator/policy/policy_table.h"

struct policy *policy_create(const struct config *config, struct ad_store *store,
                             struct allot_err *err)
{
    struct policy *policy = xcalloc(1, sizeof(*policy));

    policy->match = match_rules_load(config, store, &policy->warnings);
    policy->table = policy_table_load(config, store, &policy->warnings);
    policy->shares = share_rules_load(config, store, policy->match, &policy->warnings, err);
    if (policy->shares == NULL) {
        policy_destroy(policy);
        return NULL;
    }
    return policy;
}

void policy_destroy(struct policy *policy)
{
    if (policy == NULL)
        return;
    share_rules_destroy(policy->shares);
    policy_table_destroy(policy->table);
    match_rules_destroy(policy->match);
    strvec_free(&policy->warnings);
    free(policy);
}

const strvec *policy_warnings(const struct policy *policy)
{
    return &policy->warnings;
}

const char *policy_group_of(const struct policy *policy, const char *submitter)
{
    return policy->shares->tree.nodes.items[tree_group_of(&policy->shares->tree, submitter)].name;
}

const char *policy_find_group(const struct policy *policy, const char *name)
{
    const struct group_node *node = map_get(&policy->shares->tree.by_name, name);

    if (node != NULL)
        return node->name;
    return strcasecmp(name, ROOT_GROUP) == 0 ? ROOT_GROUP : NULL;
}

double policy_factor_of(const struct policy *policy, const char *submitter)
{
    return share_rules_factor(policy->shares, submitter);
}

bool policy_delegates_factor(const struct policy *policy, const char *identity,
                             const char *submitter)
{
    struct buf prefixes = { 0 };
    struct span rest, prefix;
    bool fits = false;

    user_maps_look_up(policy->shares->maps, "PRIORITY_FACTOR_AUTHORIZATION", identity, &prefixes);
    rest = span_of(buf_text(&prefixes));
    while (!fits && span_next_word(&rest, LIST_SEPARATORS, &prefix))
        fits = strncmp(submitter, prefix.data, prefix.len) == 0;
    buf_free(&prefixes);
    return fits;
}
