#include "manager/accounting_ad.h"

#include "pool/ad_type_names.h"

#include <float.h>
#include <math.h>

#include "pool/attr_names.h"

/* HTCondor's programs read these as integers, and a fraction is rare. */
static void set_limit(struct ad_builder *ad, const char *name, double limit)
{
    ad_set_value(ad, name, limit == floor(limit) ? value_int((int64_t)limit) : value_real(limit));
}

static void describe_group(struct ad_builder *ad, const struct ledger_entry *group)
{
    const struct group_figures *figures = &group->figures;

    ad_set_string(ad, ATTR_ACCOUNTING_GROUP,
                  group->group != NULL ? group->group->name : ROOT_GROUP);
    ad_set_real(ad, ATTR_PRIORITY, group->account.real_priority);
    ad_set_real(ad, ATTR_PRIORITY_FACTOR, 0);
    ad_set_real(ad, ATTR_HIER_WEIGHTED_RESOURCES_USED, group->rate.weight);
    ad_set_real(ad, ATTR_CONFIG_QUOTA, figures->config_quota);
    ad_set_real(ad, ATTR_EFFECTIVE_QUOTA, figures->own_quota);
    ad_set_real(ad, ATTR_SUBTREE_QUOTA, figures->subtree_quota);
    ad_set_real(ad, ATTR_GROUP_SORT_KEY, fmin(figures->sort_key, FLT_MAX));
    ad_set_real(ad, ATTR_REQUESTED, figures->own_demand);
    ad_set_string(ad, ATTR_SURPLUS_POLICY,
                  figures->autoregroup       ? "regroup"
                  : figures->accepts_surplus ? "byquota"
                                             : "no");
    ad_set_real(ad, ATTR_PLEDGE_DEBT, group->standing.debt);
    ad_set_bool(ad, ATTR_PAUSED, group->standing.paused);
}

static void describe_submitter(struct ad_builder *ad, const struct ledger_entry *submitter,
                               const struct policy *policy)
{
    const struct account *account = &submitter->account;
    double factor =
        account->factor > 0 ? account->factor : policy_factor_of(policy, submitter->name);

    ad_set_string(ad, ATTR_ACCOUNTING_GROUP, policy_group_of(policy, submitter->name));
    ad_set_real(ad, ATTR_PRIORITY, account->real_priority * factor);
    ad_set_real(ad, ATTR_PRIORITY_FACTOR, factor);
    ad_set_real(ad, ATTR_SUBMITTER_LIMIT, submitter->share);
    set_limit(ad, ATTR_FLOOR, account->floor);
    set_limit(ad, ATTR_CEILING, account->ceiling);
}

struct ad_builder *accounting_ad(const struct ledger *ledger, const struct ledger_entry *entry,
                                 const struct policy *policy, struct ad_store *store)
{
    struct ad_builder *ad = ad_begin(store);

    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_ACCOUNTING);
    ad_set_string(ad, ATTR_NAME, entry->name);
    ad_set_bool(ad, ATTR_IS_ACCOUNTING_GROUP, entry->is_group);
    ad_set_int(ad, ATTR_LAST_UPDATE, ledger_clock(ledger));
    ad_set_int(ad, ATTR_RESOURCES_USED, llround(entry->held.slots));
    ad_set_real(ad, ATTR_WEIGHTED_RESOURCES_USED, entry->held.weight);
    ad_set_real(ad, ATTR_ACCUMULATED_USAGE, entry->slot_seconds);
    ad_set_real(ad, ATTR_WEIGHTED_ACCUMULATED_USAGE, entry->weight_seconds);
    ad_set_int(ad, ATTR_BEGIN_USAGE_TIME, entry->first_used);
    ad_set_int(ad, ATTR_LAST_USAGE_TIME, entry->last_used);
    if (entry->is_group)
        describe_group(ad, entry);
    else
        describe_submitter(ad, entry, policy);
    return ad;
}
