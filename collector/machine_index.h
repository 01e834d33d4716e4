/* machine_index.h - slots by their Machine, in any case. Start from `{ 0 }`. */
#ifndef ALLOT_COLLECTOR_MACHINE_INDEX_H
#define ALLOT_COLLECTOR_MACHINE_INDEX_H

#include "base/map.h"
#include "pool/snapshot.h"

struct machine_index {
    struct map machines;   /* to vectors of slots, which are never empty */
    VEC(size_t) positions; /* by slot: its index in that vector */
};

void machine_index_free(struct machine_index *index);

/* Follows a slot from one ad to the next. Either may be NULL. */
void machine_index_update(struct machine_index *index, slot_id slot, const struct ad *before,
                          const struct ad *after);
/* In no order. Borrowed until one of them leaves the machine, or another joins it. */
const slot_id *machine_index_find(const struct machine_index *index, const char *machine,
                                  size_t *count);

#endif
