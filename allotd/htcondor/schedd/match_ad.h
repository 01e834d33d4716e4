/* match_ad.h - a match in the form in which a schedd takes it. */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_MATCH_AD_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_MATCH_AD_H

#include "allotd/htcondor/common/htcondor.h"

struct grant {
    char *claim_ids; /* the slot's, and those of any dynamic slots that must give way */
    const struct ad *slot;
};

/* Fails if such a dynamic slot has no claim id. */
int grant_make(const struct htcondor *htcondor, const struct open_offer *offer,
               const struct stored_ad *slot, const char *claim_id, struct grant *grant,
               struct allot_err *err);

#endif
