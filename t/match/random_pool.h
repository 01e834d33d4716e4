/* random_pool.h - small pools with every kind of expression that could mislead a cache. */
#ifndef ALLOT_T_MATCH_RANDOM_POOL_H
#define ALLOT_T_MATCH_RANDOM_POOL_H

#include "base/rng.h"
#include "classad/adfile.h"
#include "config/config.h"
#include "negotiator/match/match_rules.h"
#include "pool/snapshot.h"

struct random_machine {
    VEC(slot_id) slots;
};

struct random_pool {
    struct rng rng;
    struct ad_store *store;
    struct config *config;
    struct slot_table *table;
    VEC(struct random_machine) machines;
    advec jobs;
    int64_t now;
    bool is_steady; /* few slots are free, and no ad reads the clock, random() or usage */
    uint64_t theme; /* most of a pool's ads draw on the same few expressions, as real ones do */
};

void random_pool_init(struct random_pool *pool, uint64_t seed, bool is_steady);
/* Replaces some machines and some jobs, and moves the clock on. */
void random_pool_stir(struct random_pool *pool);
/* Changes what one slot has free, or now and then another of its attributes. */
void random_pool_nudge(struct random_pool *pool);
void random_pool_free(struct random_pool *pool);

/* Brings to small pools the threads, filters and shortlists that are meant for large ones. */
struct match_tuning random_tuning(struct rng *rng);

#endif
