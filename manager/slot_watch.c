#include "manager/slot_watch.h"

#include "pool/attr_names.h"

/* The first that differs decides. */
static const struct {
    const char *name;
    enum slot_difference change;
} watched[WATCHED_ATTRIBUTE_COUNT] = {
    { ATTR_OFFLINE, SLOT_POLICY_CHANGED },
    { ATTR_DRAINING, SLOT_POLICY_CHANGED },
    { ATTR_START, SLOT_POLICY_CHANGED },
    { ATTR_REQUIREMENTS, SLOT_POLICY_CHANGED },
    { ATTR_POLICY_EDITION, SLOT_POLICY_CHANGED },
    { ATTR_STATE, SLOT_CHANGED },
    { ATTR_CPUS, SLOT_CHANGED },
    { ATTR_MEMORY, SLOT_CHANGED },
    { ATTR_DISK, SLOT_CHANGED },
    { ATTR_GPUS, SLOT_CHANGED },
    { ATTR_AVAILABLE_GPUS, SLOT_CHANGED },
    { ATTR_RANK, SLOT_CHANGED },
    { ATTR_REMOTE_USER, SLOT_CHANGED },
};

void slot_watch_init(struct slot_watch *watch)
{
    for (size_t i = 0; i < WATCHED_ATTRIBUTE_COUNT; i++)
        watch->keys[i] = ad_key(watched[i].name);
}

static bool has_retired(const struct ad *slot)
{
    return ad_int(slot, ATTR_RETIREMENT_TIME_REMAINING, 0) <= 0;
}

enum slot_difference slot_watch_compare(const struct slot_watch *watch, const struct ad *before,
                                        const struct ad *after)
{
    for (size_t i = 0; i < WATCHED_ATTRIBUTE_COUNT; i++) {
        if (ad_fingerprint(before, watch->keys[i]) != ad_fingerprint(after, watch->keys[i]))
            return watched[i].change;
    }
    return has_retired(after) && !has_retired(before) ? SLOT_CHANGED : SLOT_UNCHANGED;
}
