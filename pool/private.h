/* private.h - attributes that hold secrets. They reach no log and no ordinary query. */
#ifndef ALLOT_POOL_PRIVATE_H
#define ALLOT_POOL_PRIVATE_H

#include "classad/name.h"

/* Fits `hides` in a struct ad_selection. */
bool attr_is_private(const struct ad_name *name);

#endif
