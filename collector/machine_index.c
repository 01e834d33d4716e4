#include "collector/machine_index.h"

#include "pool/attr_names.h"

typedef VEC(slot_id) slotvec;

static void free_slots(void *slots)
{
    vec_free((slotvec *)slots);
    free(slots);
}

void machine_index_free(struct machine_index *index)
{
    map_free(&index->machines, free_slots);
    vec_free(&index->positions);
}

static void join_machine(struct machine_index *index, const char *machine, slot_id slot)
{
    struct map_entry *entry;
    slotvec *slots;

    index->machines.ignore_case = true;
    entry = map_entry(&index->machines, machine);
    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(*slots));
    slots = entry->value;
    vec_reserve(&index->positions, (size_t)slot + 1);
    index->positions.items[slot] = slots->count;
    vec_push(slots, slot);
}

static void leave_machine(struct machine_index *index, const char *machine, slot_id slot)
{
    slotvec *slots = map_get(&index->machines, machine);
    size_t position = index->positions.items[slot];
    slot_id moved = vec_pop(slots);

    slots->items[position] = moved;
    index->positions.items[moved] = position;
    if (slots->count == 0)
        free_slots(map_remove(&index->machines, machine));
}

void machine_index_update(struct machine_index *index, slot_id slot, const struct ad *before,
                          const struct ad *after)
{
    const char *from = before != NULL ? ad_string(before, ATTR_MACHINE) : NULL;
    const char *to = after != NULL ? ad_string(after, ATTR_MACHINE) : NULL;

    if (from != NULL && to != NULL && strcasecmp(from, to) == 0)
        return;
    if (from != NULL)
        leave_machine(index, from, slot);
    if (to != NULL)
        join_machine(index, to, slot);
}

const slot_id *machine_index_find(const struct machine_index *index, const char *machine,
                                  size_t *count)
{
    const slotvec *slots = map_get(&index->machines, machine);

    *count = slots != NULL ? slots->count : 0;
    return slots != NULL ? slots->items : NULL;
}
