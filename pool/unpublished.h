/*
 * unpublished.h - attributes that HTCondor's slots and jobs have, and Allot's own do not. A policy
 * that reads one gets `undefined`, which a guard such as =!= lets pass in silence.
 */
#ifndef ALLOT_POOL_UNPUBLISHED_H
#define ALLOT_POOL_UNPUBLISHED_H

#include <stdbool.h>

/* "slots" or "jobs", for a name that may be looked up in these; NULL if it is no such attribute. */
const char *unpublished_by(const char *name, bool in_slot, bool in_job);

#endif
