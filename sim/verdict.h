/* verdict.h - which policy did best, at what, and by how much. */
#ifndef ALLOT_SIM_VERDICT_H
#define ALLOT_SIM_VERDICT_H

#include "sim/comparison.h"

/* A figure by which policies are ranked. */
struct measure {
    const char *name;
    const char *unit; /* NULL for a fraction, of which more is better; of the others less is */
    double (*of)(const struct sim_result *result); /* NAN where it does not apply */
};

struct verdict {
    strvec sentences;           /* the one that matters most comes first */
    const struct measure *lead; /* of that sentence, or the use of the pool */
};

/* The caller frees the sentences. */
struct verdict verdict_on(const resultvec *results);

#endif
