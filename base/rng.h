/* rng.h - repeatable random numbers (SplitMix64), for simulation and tests. Not for secrets. */
#ifndef ALLOT_BASE_RNG_H
#define ALLOT_BASE_RNG_H

#include <stdint.h>

/* Start from `{ seed }`. */
struct rng {
    uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* From 0 to `bound` - 1. `bound` must be positive. */
static inline uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    return rng_next(rng) % bound;
}

/* At least 0, and less than 1. */
static inline double rng_fraction(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) / (double)(UINT64_C(1) << 53);
}

#endif
