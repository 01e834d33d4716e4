#include "accountant/accounting_ad.h"

#include <float.h>
#include <math.h>

/* HTCondor's programs read these as integers, and a fraction is rare. */
static void set_limit(struct ad_builder *ad, const char *name, double limit)
{
    ad_set_value(ad, name, limit == floor(limit) ? value_int((int64_t)limit) : value_real(limit));
}

static void describe_group(struct ad_builder *ad, const struct ledger_entry *group)
{
    const struct group_figures *figures = &group->figures;

    ad_set_string(ad, "AccountingGroup", group->group != NULL ? group->group->name : ROOT_GROUP);
    ad_set_real(ad, "Priority", group->account.real_priority);
    ad_set_real(ad, "PriorityFactor", 0);
    ad_set_real(ad, "HierWeightedResourcesUsed", group->rate.weight);
    ad_set_real(ad, "ConfigQuota", figures->config_quota);
    ad_set_real(ad, "EffectiveQuota", figures->own_quota);
    ad_set_real(ad, "SubtreeQuota", figures->subtree_quota);
    ad_set_real(ad, "GroupSortKey", fmin(figures->sort_key, FLT_MAX));
    ad_set_real(ad, "Requested", figures->own_demand);
    ad_set_string(ad, "SurplusPolicy",
                  figures->autoregroup       ? "regroup"
                  : figures->accepts_surplus ? "byquota"
                                             : "no");
    ad_set_real(ad, "PledgeDebt", group->standing.debt);
    ad_set_bool(ad, "Paused", group->standing.paused);
}

static void describe_submitter(struct ad_builder *ad, const struct ledger_entry *submitter,
                               const struct policy *policy)
{
    const struct account *account = &submitter->account;
    double factor =
        account->factor > 0 ? account->factor : policy_factor_of(policy, submitter->name);

    ad_set_string(ad, "AccountingGroup", policy_group_of(policy, submitter->name));
    ad_set_real(ad, "Priority", account->real_priority * factor);
    ad_set_real(ad, "PriorityFactor", factor);
    ad_set_real(ad, "SubmitterLimit", submitter->share);
    set_limit(ad, "Floor", account->floor);
    set_limit(ad, "Ceiling", account->ceiling);
}

struct ad_builder *accounting_ad(const struct ledger *ledger, const struct ledger_entry *entry,
                                 const struct policy *policy, struct ad_store *store)
{
    struct ad_builder *ad = ad_begin(store);

    ad_set_string(ad, "MyType", ACCOUNTING_TYPE);
    ad_set_string(ad, "Name", entry->name);
    ad_set_bool(ad, "IsAccountingGroup", entry->is_group);
    ad_set_int(ad, "LastUpdate", ledger_clock(ledger));
    ad_set_int(ad, "ResourcesUsed", llround(entry->held.slots));
    ad_set_real(ad, "WeightedResourcesUsed", entry->held.weight);
    ad_set_real(ad, "AccumulatedUsage", entry->slot_seconds);
    ad_set_real(ad, "WeightedAccumulatedUsage", entry->weight_seconds);
    ad_set_int(ad, "BeginUsageTime", entry->first_used);
    ad_set_int(ad, "LastUsageTime", entry->last_used);
    if (entry->is_group)
        describe_group(ad, entry);
    else
        describe_submitter(ad, entry, policy);
    return ad;
}
