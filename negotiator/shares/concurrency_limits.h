/* concurrency_limits.h - concurrency limits: their caps, and how much of each is in use. */
#ifndef ALLOT_NEGOTIATOR_SHARES_CONCURRENCY_LIMITS_H
#define ALLOT_NEGOTIATOR_SHARES_CONCURRENCY_LIMITS_H

#include "base/buf.h"
#include "base/map.h"
#include "config/config.h"

struct limit_caps {
    struct map by_name; /* both to a double */
    struct map by_set;
    double otherwise;
};

/* Fills a zeroed struct. */
void limit_caps_load(struct limit_caps *caps, const struct config *config, struct ad_store *store,
                     strvec *warnings);
void limit_caps_free(struct limit_caps *caps);

struct limit {
    const char *name; /* in lower case */
    double cap;
    double running; /* by the slots' ads */
    size_t keepers; /* see limits_keep() */
    double matched; /* by offers, and in this cycle */
};

struct limit_use {
    struct limit *limit;
    double weight;
};

/* What one job counts against. */
struct limit_uses {
    const struct limit_use *items;
    size_t count;
};

/* Set `caps`, and zero the rest. */
struct limit_table {
    const struct limit_caps *caps;
    struct map limits;
    struct map counted; /* the slots' strings since the last cycle, each to its struct limit_uses */
    VEC(struct limit_use) parsed;
    struct buf word;
};

void limit_table_free(struct limit_table *table);

/* Reads a ConcurrencyLimits string, which may be NULL. Borrowed until the table's next use. */
struct limit_uses limits_parse(struct limit_table *table, const char *text);
/* A copy that lasts, as its limits do, until it is released. */
struct limit_uses limits_keep(struct limit_uses uses);
void limits_release(struct limit_uses uses);
/* Counts a slot's string in, with a `sign` of 1, or out, with -1. */
void limits_count_running(struct limit_table *table, const char *text, double sign);
/* Forgets the last cycle's matches, and with them every limit that nobody uses or keeps. */
void limits_begin_cycle(struct limit_table *table);

/* The first use that would pass its cap, or NULL. */
const struct limit_use *limits_first_exceeded(struct limit_uses uses);
void limits_charge(struct limit_uses uses);

#endif
