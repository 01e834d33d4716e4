/*
 * pool_reading.h - one reading of a pool that HTCondor's central manager runs. It sends only the
 * commands that condor_status, condor_q and condor_userprio send to look, for which READ is enough.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SHADOW_POOL_READING_H
#define ALLOT_ALLOTD_HTCONDOR_SHADOW_POOL_READING_H

#include "allotd/htcondor/common/htcondor.h"

/* What a daemon listed. */
struct daemon_answer {
    char *name;
    advec ads;
    char *failure; /* NULL if the list is whole */
};

struct pool_state {
    struct daemon_answer slots; /* the collector's failure is here, whatever it was asked */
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
                                        pool_reading_done *done, void *context);
/* Accepts NULL. */
void pool_reading_abandon(struct pool_reading *reading);

#endif
