/* slot_watch.h - whether a slot's new ad is worth a cycle. */
#ifndef ALLOT_MANAGER_SLOT_WATCH_H
#define ALLOT_MANAGER_SLOT_WATCH_H

#include "classad/ad.h"

enum slot_difference {
    SLOT_UNCHANGED,
    SLOT_CHANGED,        /* a job may now run, or who uses what has altered */
    SLOT_POLICY_CHANGED, /* it may also accept what it has refused */
};

enum {
    WATCHED_ATTRIBUTE_COUNT = 13
};

struct slot_watch {
    struct ad_key keys[WATCHED_ATTRIBUTE_COUNT];
};

void slot_watch_init(struct slot_watch *watch);
enum slot_difference slot_watch_compare(const struct slot_watch *watch, const struct ad *before,
                                        const struct ad *after);

#endif
