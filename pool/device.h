/* device.h - a part of a resource that has an id and properties, such as one GPU. */
#ifndef ALLOT_POOL_DEVICE_H
#define ALLOT_POOL_DEVICE_H

#include "pool/resources.h"

/* The ids in a slot's Assigned<R> but not in its Offline<R>. The caller frees them. */
strvec device_ids_online(const struct ad *slot, const struct resource *resource);

/* The slot attribute with its properties: GPUs_GPU_1a2b for GPU-1a2b. The caller frees it. */
char *device_attribute(const char *resource, struct span id);
/* That attribute's expression, which is UNDEFINED if the ad has none. Borrowed from the ad. */
const struct term *device_properties(const struct ad *slot, const char *attribute);
/* The expression of one of them. NULL if there is none, or if `properties` is no nested ad. */
const struct term *device_property(const struct term *properties, struct ad_key name);
/* The same if it is a plain string. */
const char *device_property_text(const struct term *properties, const char *name);

/* Whether the job's Require<R>, if it has one, is true of a device of this slot. */
bool device_suits(struct evaluator *ev, const struct resource *resource,
                  const struct term *properties, const struct ad_view *slot,
                  const struct ad_view *job);

#endif
