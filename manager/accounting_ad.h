/* accounting_ad.h - a ledger's entry as HTCondor's tools expect it. */
#ifndef ALLOT_MANAGER_ACCOUNTING_AD_H
#define ALLOT_MANAGER_ACCOUNTING_AD_H

#include "accountant/ledger.h"
#include "classad/builder.h"
#include "negotiator/policy.h"

/* The policy gives the group and the factor of a submitter that no cycle has seen. */
struct ad_builder *accounting_ad(const struct ledger *ledger, const struct ledger_entry *entry,
                                 const struct policy *policy, struct ad_store *store);

#endif
