/*
 * pending_claims.h - matches on HTCondor's slots, from the cycle until the slots' ads show them.
 *
 * A match needs a claim id, each of which works once. A startd with a consumption policy lists one
 * for each core, and then every match is sent. Otherwise a partitionable slot has one, with which
 * the schedd gets the slot's leftovers too and packs more jobs of that submitter into them. The
 * cycle's other matches there wait, and count as used, until the ads show what the schedd did.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_PENDING_CLAIMS_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_PENDING_CLAIMS_H

#include "allotd/htcondor/schedd/match_ad.h"

enum claim_outcome {
    CLAIM_GRANTED,
    CLAIM_WAITS,        /* the job is given back later, unless the schedd has packed it */
    CLAIM_IS_HOPELESS,  /* the offer stays open only to keep the next cycles off this room */
    CLAIM_SLOT_IS_GONE, /* the offer was not taken over */
};

struct claims *claims_create(struct htcondor *htcondor);
/* Leaves the offers open. */
void claims_destroy(struct claims *claims);
/* Closes the offers that ads have shown, or that the schedd has let pass. */
void claims_tick(struct claims *claims, double now);

/* Takes over the offer. The caller owns the grant, if there is one. */
enum claim_outcome claims_open(struct claims *claims, struct open_offer *offer,
                               struct grant *grant);
/* The offer is about to be freed. */
void claims_forget(struct claims *claims, struct open_offer *offer);
/* The schedd cannot be reached, so its offers are closed at the next tick. */
void claims_release_queue(struct claims *claims, uint32_t queue);

#endif
