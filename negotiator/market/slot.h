/* slot.h - what matchmaking reads from a slot's ad, once, when the ad arrives. */
#ifndef ALLOT_NEGOTIATOR_MARKET_SLOT_H
#define ALLOT_NEGOTIATOR_MARKET_SLOT_H

#include "pool/request.h"
#include "pool/resources.h"
#include "pool/snapshot.h"

enum slot_kind {
    SLOT_STATIC,
    SLOT_PARTITIONABLE,
    SLOT_DYNAMIC,
};

/* Strings are borrowed from the ad, and NULL where it has none. No cycle changes any of this. */
struct market_slot {
    slot_id id;
    enum slot_kind kind;
    enum claim_protocol protocol;
    const struct ad *ad;
    const char *name;      /* never NULL */
    const char *holder;    /* if Claimed or Preempting: AccountingGroup, else RemoteUser */
    const char *incumbent; /* whom a new job would displace: the preempting user, else the holder */
    const char *limits;    /* ConcurrencyLimits */
    const char *preempting_limits;
    const char *fault;  /* why the slot is set aside, as static text */
    double cores;       /* Cpus */
    double weight;      /* of a partitionable slot: the weight of what is free */
    double pool_weight; /* what it adds to the size of the pool, from which quotas are cut */
    bool is_suspended;
    bool is_draining;
};

struct slot_list {
    const slot_id *ids;
    size_t count;
};

#endif
