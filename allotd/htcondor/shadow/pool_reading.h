/*
 * pool_reading.h - one reading of a pool that HTCondor's central manager runs. It sends only the
 * commands that condor_status, condor_q and condor_userprio send to look, for which READ is enough.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SHADOW_POOL_READING_H
#define ALLOT_ALLOTD_HTCONDOR_SHADOW_POOL_READING_H

#include "allotd/htcondor/mirror/ad_mirror.h"

/* What a daemon listed. */
struct daemon_answer {
    char *name;
    advec ads;
    char *failure; /* NULL if the list is whole */
};

struct pool_state {
    char *failure; /* the collector's; NULL if the mirror has its slots */
    struct daemon_answer schedds;
    struct daemon_answer negotiators;
    struct daemon_answer priorities;
    struct daemon_answer *queues; /* the idle jobs of each schedd */
    size_t queue_count;
    double seconds;
};

void pool_state_free(struct pool_state *state);

/* Takes over the state. The reading is gone when this is called. */
typedef void pool_reading_done(void *context, struct pool_state *state);

struct pool_reading *pool_reading_begin(struct htcondor *htcondor, const char *collector,
                                        struct ad_mirror *mirror, pool_reading_done *done,
                                        void *context);
/* The mirror must be destroyed too. Accepts NULL. */
void pool_reading_abandon(struct pool_reading *reading);

#endif
