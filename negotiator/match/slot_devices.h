/*
 * slot_devices.h - which of a slot's GPUs, or other devices, are free, for expressions to see.
 *
 * An ad has AvailableGPUs = { GPUs_GPU_1a2b, ... }, which names an attribute for each device. The
 * list that is bound in its place has those attributes' expressions. So it can shrink and grow in a
 * cycle, and classifiers meet one name where they would meet one for each GPU of the pool.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SLOT_DEVICES_H
#define ALLOT_NEGOTIATOR_MATCH_SLOT_DEVICES_H

#include "pool/resources.h"

/* For one slot. A resource past these is only counted, and its list stays as advertised. */
enum {
    DEVICE_RESOURCES_MAX = 4,
    DEVICES_MAX = 256,
};

/* Some of one slot's devices. */
struct device_set {
    uint64_t bits[DEVICES_MAX / 64];
};

void device_set_add(struct device_set *set, const struct device_set *more);
void device_set_subtract(struct device_set *set, const struct device_set *less);

struct slot_devices;

/* NULL if the slot has no devices. Borrows both arguments. */
struct slot_devices *slot_devices_read(const struct resource_list *resources,
                                       const struct ad *slot);
void slot_devices_destroy(struct slot_devices *devices); /* accepts NULL */

/* Those that the ad has as available; and all that are not offline. */
const struct device_set *slot_devices_advertised(const struct slot_devices *devices);
const struct device_set *slot_devices_online(const struct slot_devices *devices);
/* Those of a dynamic slot. Several may share an id, and then none is taken that `others` has. */
struct device_set slot_devices_of_child(const struct slot_devices *devices, const struct ad *child,
                                        const struct device_set *others);

/* A slot has lists for each of these at once. */
enum device_view {
    DEVICES_ADVERTISED,
    DEVICES_WHOLE,
    DEVICES_LEFT,
    DEVICES_AFTER_EVICTION,
    DEVICE_VIEW_COUNT,
};

/* Writes each Available<R>, and returns how many. They last until `view` is bound again. */
size_t slot_devices_bind(struct slot_devices *devices, enum device_view view,
                         const struct device_set *set,
                         struct ad_binding bindings[DEVICE_RESOURCES_MAX]);

/*
 * Takes out of `set` what a startd would assign to the job, which is the first that suit it, or
 * with a NULL job the first of any. Lowers `wanted` by as many.
 */
void slot_devices_take(const struct slot_devices *devices, struct evaluator *ev,
                       const struct ad_view *job, struct device_set *set, struct amounts *wanted);

#endif
