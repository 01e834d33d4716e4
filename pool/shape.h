/* shape.h - which jobs are alike in all that matchmaking reads. It only reads ads. */
#ifndef ALLOT_POOL_SHAPE_H
#define ALLOT_POOL_SHAPE_H

#include "classad/ad.h"
#include "pool/name_set.h"

struct shape_table;

/* Copies the names. What a job's own expressions for them refer to counts as well. */
struct shape_table *shape_table_create(const strvec *attributes);
void shape_table_destroy(struct shape_table *table); /* accepts NULL */

/* Equal for jobs of one store that are alike. Shapes are numbered from 0, as they are first seen.
 */
uint32_t shape_of(struct shape_table *table, const struct ad *job);

/* What the jobs seen so far may read of a slot. */
const struct name_set *shape_table_slot_names(const struct shape_table *table);

#endif
