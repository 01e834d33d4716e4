/*
 * ad_mirror.h - copies of another collector's ads in our own, kept current by asking for what has
 * changed. One query for each type gets the ads that are new in full, and of every other ad just
 * enough to see that the copy is right. What is not in the answer has gone.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_MIRROR_AD_MIRROR_H
#define ALLOT_ALLOTD_HTCONDOR_MIRROR_AD_MIRROR_H

#include "allotd/htcondor/common/htcondor.h"

enum mirror_use {
    MIRROR_TO_LOOK,      /* slots and schedds, for which READ is enough */
    MIRROR_TO_NEGOTIATE, /* the slots and submitters that are this negotiator's, with secrets */
};

struct ad_mirror *ad_mirror_create(struct htcondor *htcondor, enum mirror_use use);
/* Calls nothing back, and leaves the copies. Accepts NULL. */
void ad_mirror_destroy(struct ad_mirror *mirror);
/* Removes the copies. */
void ad_mirror_clear(struct ad_mirror *mirror);

/* Unless there is a failure, the copies are as that collector had them when the refresh began. */
typedef void refresh_done(void *context, const char *failure);
/* One at a time. The address must be numeric. */
void ad_mirror_refresh(struct ad_mirror *mirror, const struct sinful *collector, refresh_done *done,
                       void *context);

#endif
