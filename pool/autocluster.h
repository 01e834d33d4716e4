/*
 * autocluster.h - sorts jobs into autoclusters: those that are alike in the significant attributes,
 * which are all that matchmaking reads of a job. It only reads ads.
 */
#ifndef ALLOT_POOL_AUTOCLUSTER_H
#define ALLOT_POOL_AUTOCLUSTER_H

#include "classad/ad.h"
#include "pool/name_set.h"

struct autocluster_table;

/* Copies the significant attributes. What a job's own expressions for them refer to counts too. */
struct autocluster_table *autocluster_table_create(const strvec *attributes);
void autocluster_table_destroy(struct autocluster_table *table); /* accepts NULL */

/*
 * Equal only for jobs of one store that are alike. They are numbered from 0, as they are first
 * seen. A job that names too many attributes, or whose owner's jobs have cost too much, gets its
 * own.
 */
uint32_t autocluster_of(struct autocluster_table *table, const struct ad *job);
/* How many it has seen. It forgets none. */
size_t autocluster_table_size(const struct autocluster_table *table);

/* What the jobs seen so far may read of a slot. */
const struct name_set *autocluster_table_slot_names(const struct autocluster_table *table);

/* For each owner whose jobs have cost too much, a few words that name them and an attribute. */
const strvec *autocluster_table_complaints(const struct autocluster_table *table);
/* Those for the job's owner, or NULL. */
const char *autocluster_table_complaint(const struct autocluster_table *table,
                                        const struct ad *job);

#endif
