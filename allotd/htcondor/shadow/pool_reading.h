/*
 * pool_reading.h - one reading of a pool that HTCondor's central manager runs. It sends only the commands
 * that condor_status, condor_q and condor_userprio send to look, for which READ is enough.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SHADOW_POOL_READING_H
#define ALLOT_ALLOTD_HTCONDOR_SHADOW_POOL_READING_H

#include "allotd/htcondor/common/htcondor.h"

/* What a daemon listed. */
struct inventory {
    char *name;
    advec ads;
    char *failure; /* NULL if the list is whole */
};

struct findings {
    struct inventory slots; /* the collector's failure is here, whatever it was asked */
    struct inventory schedds;
    struct inventory negotiators;
    struct inventory priorities;
    struct inventory *queues; /* the idle jobs of each schedd */
    size_t queue_count;
    double seconds;
};

void findings_free(struct findings *findings);

/* Takes over the findings. The survey is gone when this is called. */
typedef void survey_done(void *context, struct findings *findings);

struct survey *survey_begin(struct htcondor *htcondor, const char *collector, survey_done *done,
                            void *context);
/* Accepts NULL. */
void survey_abandon(struct survey *survey);

#endif
