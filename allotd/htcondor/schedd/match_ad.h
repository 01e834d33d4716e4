/* match_ad.h - a match in the form in which a schedd takes it. */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_MATCH_AD_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_MATCH_AD_H

#include "allotd/htcondor/common/htcondor.h"
#include "allotd/htcondor/schedd/fence.h"

/* The payload of PERMISSION_AND_AD. It owns both parts. */
struct match_message {
    char *claim_ids; /* the slot's, and those of any dynamic slots that must give way */
    const struct ad *ad;
};

/* `fence` may be NULL. Fails if a dynamic slot that must give way has no claim id. */
int match_message_make(const struct htcondor *htcondor, const struct offer *offer,
                       const struct stored_ad *slot, const char *claim_id,
                       const struct fence *fence, struct match_message *message,
                       struct allot_err *err);
void match_message_free(struct match_message *message);

#endif
