/* entries.h - how the collector keeps its ads. For collector/ alone. */
#ifndef ALLOT_COLLECTOR_ENTRIES_H
#define ALLOT_COLLECTOR_ENTRIES_H

#include <bsd/sys/queue.h>

#include "base/map.h"
#include "collector/ad_types.h"
#include "collector/collector.h"
#include "collector/expiry.h"

struct entry {
    struct expiring expiring; /* first, so that the one leads to the other */
    struct stored_ad stored;
    const char *key;  /* borrowed from the map */
    const char *type; /* borrowed from the ad */
    uint32_t row;
    struct namesakes *namesakes;
    LIST_ENTRY(entry) namesake;
};

/* The entries of one type whose names differ at most in case, the last updated first. */
struct namesakes {
    LIST_HEAD(, entry) entries;
    const char *key; /* borrowed from the map */
};

/* An entry never moves, and leaves NULL behind, so a query can keep its place by number. */
typedef VEC(struct entry *) entry_rows;

struct collector {
    struct ad_store *store;
    struct collector_settings settings;
    struct map by_key;
    struct map by_name;   /* to struct namesakes */
    entry_rows slot_rows; /* by slot id */
    entry_rows other_rows;
    VEC(uint32_t) unused_other_rows;
    struct slot_table *slots;
    struct expiry expiry;
    struct evaluator *evaluator;
    const struct ad *latest; /* the next update probably looks like it */
    collector_listener *listener;
    void *listener_context;
    struct collector_counts counts;
};

/* The first of the namesakes, or NULL. */
struct entry *entries_named(const struct collector *collector, const char *type, const char *name);

#endif
