/* slot_layout.h - how SLOT_TYPE_<n> divides a machine into slots. */
#ifndef ALLOT_NODE_SLOT_LAYOUT_H
#define ALLOT_NODE_SLOT_LAYOUT_H

#include "pool/resources.h"

/* One slot's part of one resource. */
struct resource_share {
    enum {
        SHARE_AUTO, /* an equal part of what the others leave */
        SHARE_FRACTION,
        SHARE_AMOUNT,
    } kind;
    double value;
    struct span condition; /* on its devices, as after "GPUs=1 :"; empty if there is none */
};

struct slot_type {
    int number; /* the <n>; 0 where no type is configured */
    size_t count;
    bool partitionable;
    struct resource_share shares[RESOURCES_MAX];
};

/*
 * Reads "cpus=2, memory=25%, disk=1/4, GPUs=1, auto". A share with no name is for all the rest.
 * Conditions are borrowed from the text.
 */
int layout_parse_shares(const char *text, const struct resource_list *resources,
                        struct resource_share shares[RESOURCES_MAX], struct allot_err *err);

/* Fills `slots`, zeroed, with one entry for each slot of each type in turn. */
int layout_divide(const struct slot_type *slot_types, size_t type_count,
                  const struct resource_list *resources, const struct amounts *machine,
                  struct amounts *slots, struct allot_err *err);

#endif
