/* round.h - one cycle's trip to the worker and back. For negotiation.c; parties use negotiation.h.
 */
#ifndef ALLOT_ALLOTD_SERVICES_ROUND_H
#define ALLOT_ALLOTD_SERVICES_ROUND_H

#include "allotd/services/offers.h"

struct asker {
    struct question *question;
    question_done *done;
    void *context;
};

typedef VEC(struct asker) askervec;

/* Start from `{ 0 }`. While round_run() has it, the event loop touches only `is_outdated`. */
struct round {
    struct cycle_memory *memory;
    struct cycle_input input; /* round_run() points it at what follows */
    requestvec requests;
    struct map queue_names; /* that the requests point to */
    offervec offers;
    struct accounts *accounts;
    askervec askers;

    struct member gathering;    /* whose requests are being added */
    VEC(struct member) sources; /* by request */
    bool is_outdated;           /* the policy has changed since it began */

    struct decision *decision;
    strvec job_attributes;
    char *complaint; /* the market's, or NULL */
    double cpu_s;
};

/* For the worker's thread. */
void round_run(struct round *round);
/* Frees all that it still holds. */
void round_free(struct round *round);

#endif
