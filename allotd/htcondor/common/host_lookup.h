/* host_lookup.h - finding a host that a knob names, without making the event loop wait for DNS. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMON_HOST_LOOKUP_H
#define ALLOT_ALLOTD_HTCONDOR_COMMON_HOST_LOOKUP_H

#include "allotd/htcondor/common/htcondor.h"

/* One of `numeric` and `failure` is NULL. */
typedef void host_found(void *context, const struct sinful *numeric, const char *failure);

struct lookup;

/* Calls `found` from the event loop, after which the lookup is gone. */
struct lookup *lookup_begin(const struct htcondor *htcondor, const char *host, host_found *found,
                            void *context);
/* Keeps `found` from being called. Accepts NULL. */
void lookup_abandon(struct lookup *lookup);

#endif
