/* decisions.h - made-up decisions for a pool of 100 cores with the groups a, a.mc and b. */
#ifndef ALLOT_T_LEDGER_DECISIONS_H
#define ALLOT_T_LEDGER_DECISIONS_H

#include "t/lib/unit.h"

#include <math.h>

#include "accountant/ledger.h"
#include "report/units.h"

#define ANN "a.mc.ann@lab.example"
#define BOB "b.bob@lab.example"
#define PER_CORE 10.0
#define GPUS_PER_CORE 0.25
#define MIDNIGHT INT64_C(1767225600)

#define assert_near(actual, expected)                                                              \
    do {                                                                                           \
        double got = (actual), wanted = (expected);                                                \
        if (!(fabs(got - wanted) <= 1e-9 * fmax(1, fabs(wanted))))                                 \
            fail_msg("%s is %.12g, not %.12g", #actual, got, wanted);                              \
    } while (0)

static inline struct holding cores_held(double cores)
{
    return (struct holding){ cores, cores, cores * PER_CORE, cores, cores * GPUS_PER_CORE };
}

/* Ann wants 50 cores and has a quota of 40. Bob wants no more than he has, and his quota is 60. */
static inline void record_use(struct ledger *ledger, int64_t now, double ann, double bob)
{
    struct group_figures groups[] = {
        { .name = ROOT_GROUP, .subtree_quota = 100, .subtree_demand = 50 + bob },
        { .name = "a", .subtree_quota = 40, .subtree_demand = 50, .debt = 7 },
        { .name = "a.mc", .parent = 1, .subtree_quota = 40, .subtree_demand = 50 },
        { .name = "b", .subtree_quota = 60, .subtree_demand = bob },
    };
    struct submitter_figures submitters[] = {
        { .name = ANN, .group = 2, .factor = 1000, .used = cores_held(ann) },
        { .name = BOB, .group = 3, .factor = 20, .used = cores_held(bob) },
    };
    struct decision decision = { .groups = { groups, ARRAY_SIZE(groups), 0 },
                                 .submitters = { submitters, ARRAY_SIZE(submitters), 0 } };

    ledger_advance(ledger, now);
    ledger_record(ledger, &decision);
}

#endif
