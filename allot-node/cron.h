/* cron.h - the STARTD_CRON_* scripts, which print attributes for the slot ads. */
#ifndef ALLOT_ALLOT_NODE_CRON_H
#define ALLOT_ALLOT_NODE_CRON_H

#include "classad/builder.h"
#include "config/config.h"

struct cron;
struct event_base;

/* Starts nothing yet. `changed` is called when a script has printed something new. */
struct cron *cron_create(const struct config *config, struct event_base *events,
                         struct ad_store *store, void (*changed)(void *context), void *context,
                         struct allot_err *err);
/* Kills the scripts. Accepts NULL. */
void cron_destroy(struct cron *cron);

/* Until a script has run, what its namesake in `previous` printed stands. That may be NULL. */
void cron_start(struct cron *cron, const struct cron *previous);
void cron_add_attributes(const struct cron *cron, struct ad_builder *ad);

#endif
