/*
 * snapshot.h - the pool's slots as a cycle sees them, at the cost of what changed.
 *
 * The store's owner writes to a slot table whenever it likes. A snapshot stands still from one
 * slot_table_snapshot() to the next, so another thread may read it meanwhile. It shows each
 * startd as a whole, which may take slots of its own making: see reconciler.h.
 */
#ifndef ALLOT_POOL_SNAPSHOT_H
#define ALLOT_POOL_SNAPSHOT_H

#include "pool/origin.h"

/* Small and dense. It names one slot while that lives, and is used again afterwards. */
typedef uint32_t slot_id;
#define NO_SLOT UINT32_MAX

struct slot_change {
    slot_id slot;
    const struct ad *before; /* in the previous snapshot; NULL if the slot is new */
};

struct snapshot {
    uint64_t generation;           /* 1 for the first; a reader that missed one must start afresh */
    const struct ad *const *slots; /* by id, and NULL where there is none */
    const enum claim_protocol *protocols; /* by id */
    size_t id_count;
    const struct slot_change *changes; /* since the previous snapshot, each slot once */
    size_t change_count;
};

struct slot_table;

struct slot_table *slot_table_create(void);
void slot_table_destroy(struct slot_table *table); /* accepts NULL */

/* The table keeps a reference of its own. The first two are for the slots of a dump. */
slot_id slot_table_add(struct slot_table *table, const struct ad *ad);
void slot_table_replace(struct slot_table *table, slot_id slot, const struct ad *ad);
void slot_table_update(struct slot_table *table, slot_id slot, const struct ad *ad,
                       enum ad_origin origin);
/* The id is not used again until a snapshot has shown the slot gone. */
void slot_table_remove(struct slot_table *table, slot_id slot);
/* The newest ad, borrowed, or NULL. */
const struct ad *slot_table_get(const struct slot_table *table, slot_id slot);

/* Ends the previous snapshot, which nobody may still be reading. Borrowed from the table. */
const struct snapshot *slot_table_snapshot(struct slot_table *table);

#endif
