/*
 * query.h - reading the collector a few ads at a time, so that a large or slow reader holds up
 * nobody. Updates may go on between calls: an ad that stays is seen once, in its newest form.
 */
#ifndef ALLOT_COLLECTOR_QUERY_H
#define ALLOT_COLLECTOR_QUERY_H

#include "collector/collector.h"
#include "collector/projection.h"

struct query_terms {
    const char *type;              /* a MyType; NULL for all */
    const struct expr *constraint; /* with the stored ad as MY; NULL for all */
    size_t limit;                  /* 0 for none */
    int64_t now;                   /* what time() gives */
};

enum query_step {
    QUERY_FOUND,
    QUERY_PAUSED, /* it has worked for long enough: serve others, then call again */
    QUERY_DONE,
};

struct query;

/*
 * Copies the terms. A constraint that requires `Name == "text"` costs one lookup. Only one that
 * names Absent finds absent ads.
 */
struct query *query_begin(struct collector *collector, const struct query_terms *terms);
enum query_step query_next(struct query *query, const struct stored_ad **found);
/* After an ad was found: counts its projection as work, and asks ahead for those that follow. */
void query_will_project(struct query *query, struct projection *projection);
/* Before the collector is destroyed. Accepts NULL. */
void query_end(struct query *query);

#endif
