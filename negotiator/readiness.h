/* readiness.h - how soon a partitionable slot will have room, as its jobs end. */
#ifndef ALLOT_NEGOTIATOR_READINESS_H
#define ALLOT_NEGOTIATOR_READINESS_H

#include "negotiator/state.h"

struct readiness {
    double wait_s; /* a guess, unless `at` is known */
    int64_t at;    /* 0 unless enough of the jobs say when they will end */
};

struct readiness readiness_of(struct cycle *cycle, slot_id slot, const struct amounts *need);

#endif
