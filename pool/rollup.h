/* rollup.h - dynamic slots, as the Child* lists in their partitionable slot's ad describe them. */
#ifndef ALLOT_POOL_ROLLUP_H
#define ALLOT_POOL_ROLLUP_H

#include "base/arena.h"
#include "base/buf.h"
#include "classad/eval.h"

struct rollup_entry {
    const char *name;
    const char *submitter; /* as slot_submitter() */
    int64_t entered_at;    /* its EnteredCurrentState, by the startd's clock; 0 if unknown */
    double cores;
    bool is_claimed;
    size_t position; /* in each of the lists */
};

struct rollup {
    bool is_advertised;           /* ADVERTISE_PSLOT_ROLLUP_INFORMATION can turn it off */
    struct rollup_entry *entries; /* by name */
    size_t count;
};

/* All of it is in the arena. */
struct rollup rollup_read(struct evaluator *ev, const struct ad *partitionable,
                          struct arena *arena);
/* NULL if there is none. */
const struct rollup_entry *rollup_find(const struct rollup *rollup, const char *name);
/* The entry's item in any list, such as ChildMemory. It lasts until the next evaluation. */
struct value rollup_item(struct evaluator *ev, const struct ad *partitionable, const char *list,
                         const struct rollup_entry *entry);

/* Who is charged for a claimed slot: its AccountingGroup, else its RemoteUser, else "". */
const char *slot_submitter(const struct ad *slot);
/* slot1_7@host is carved from slot1@host. Replaces the text in `name`. */
void parent_slot_name(struct buf *name, const char *child);

#endif
