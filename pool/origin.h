/* origin.h - where an ad came from, which decides who may replace it and how a slot is claimed. */
#ifndef ALLOT_POOL_ORIGIN_H
#define ALLOT_POOL_ORIGIN_H

#include "pool/request.h"

/* The numbers are stored. */
enum ad_origin {
    ORIGIN_ALLOT,    /* a node, over Allot's protocol */
    ORIGIN_HTCONDOR, /* HTCondor's protocol */
    ORIGIN_SELF,     /* the program that holds the ad */
    ORIGIN_FILE,     /* a dump, read directly or sent by an administrator */
};

/* Whether one of Allot's programs made the ad. Only for a dump does it count what the ad says. */
bool ad_is_allots(const struct ad *ad, enum ad_origin origin);

static inline enum claim_protocol claim_protocol_of(const struct ad *slot, enum ad_origin origin)
{
    return ad_is_allots(slot, origin) ? CLAIM_ALLOT : CLAIM_HTCONDOR;
}

#endif
