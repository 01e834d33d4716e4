/* projection.h - the attributes that a query asks for, and those that their expressions read. */
#ifndef ALLOT_COLLECTOR_PROJECTION_H
#define ALLOT_COLLECTOR_PROJECTION_H

#include "classad/print.h"

struct projection;

/* `names` are separated by spaces or commas. NULL or none means every attribute. */
struct projection *projection_create(const char *names);
void projection_destroy(struct projection *projection); /* accepts NULL */
/* About how many names it looks up in an ad. */
size_t projection_size(const struct projection *projection);

/* Asks ahead for two ads that are to come, as in ad_prefetch.h. Both may be NULL. */
void projection_prefetch(struct projection *projection, const struct ad *sooner,
                         const struct ad *later);
/* What to send of this ad. Borrowed until the next call, and no longer than the ad. */
const struct ad_selection *projection_select(struct projection *projection, const struct ad *ad);

#endif
