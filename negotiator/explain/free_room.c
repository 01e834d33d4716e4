#include "negotiator/explain/free_room.h"

#include "negotiator/match/analysis.h"

enum {
    LOOKS_PER_NAMING = 4, /* which costs more than a look */
    SLOTS_NAMED_MAX = 8,  /* for one job */
};

struct slot_room {
    slot_id slot;
    double cores;
    double cores_from_here; /* on this slot and the later ones */
    double most_memory;     /* that is free on this slot or an earlier one */
    double most_disk;
};

static int compare_rooms(const void *left, const void *right)
{
    const struct slot_room *a = left, *b = right;

    return a->cores != b->cores ? COMPARE(b->cores, a->cores) : COMPARE(a->slot, b->slot);
}

static void list_slots(struct free_room *room, const struct match_index *index)
{
    struct slot_list open = match_index_open_slots(index);
    double memory = 0, disk = 0, cores = 0;

    for (size_t i = 0; i < open.count; i++) {
        struct amounts left;

        if (match_index_slot(index, open.ids[i])->kind != SLOT_PARTITIONABLE ||
            match_index_free_cores(index, open.ids[i]) <= 0)
            continue;
        left = match_index_free(index, open.ids[i]);
        vec_push(&room->slots, (struct slot_room){ open.ids[i], left.of[RESOURCE_CPUS],
                                                   .most_memory = left.of[RESOURCE_MEMORY],
                                                   .most_disk = left.of[RESOURCE_DISK] });
    }
    vec_sort(&room->slots, compare_rooms);
    vec_foreach (slot, &room->slots) {
        memory = slot->most_memory = fmax(memory, slot->most_memory);
        disk = slot->most_disk = fmax(disk, slot->most_disk);
    }
    for (size_t i = room->slots.count; i-- > 0;) {
        cores += room->slots.items[i].cores;
        room->slots.items[i].cores_from_here = cores;
    }
    room->is_listed = true;
}

void free_room_free(struct free_room *room)
{
    vec_free(&room->slots);
}

static size_t count_wide_enough(const struct free_room *room, double cores)
{
    size_t low = 0, high = room->slots.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (room->slots.items[middle].cores >= cores)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `last` is the last slot that is wide enough. */
static const char *obstacle_by_requests(const struct slot_room *last, const double *requests)
{
    if (last->most_memory < requests[RESOURCE_MEMORY])
        return "memory";
    return last->most_disk < requests[RESOURCE_DISK] ? "disk" : "a resource or START";
}

/* NULL if none of the first `count` slots would take the job even if it were free. */
static const char *find_obstacles(struct free_room *room, const struct slot_search *search,
                                  size_t count)
{
    struct cycle *cycle = search->cycle;
    struct map obstacles = { .ignore_case = true };
    struct placement placement;
    struct buf words = { 0 };
    const char *text = NULL;
    size_t at = 0;

    for (size_t named = 0;
         at < count && named < SLOTS_NAMED_MAX && room->looks_left > LOOKS_PER_NAMING; at++) {
        room->looks_left--;
        if (!match_index_would_accept(cycle->index, &search->query, room->slots.items[at].slot,
                                      &placement))
            continue;
        match_index_name_obstacles(cycle->index, &search->query, &placement, &obstacles);
        room->looks_left -= LOOKS_PER_NAMING;
        named++;
    }
    map_foreach (obstacle, &obstacles)
        buf_printf(&words, "%s%s", words.len > 0 ? " and " : "", obstacle->key);
    if (words.len > 0)
        text = arena_strdup(cycle->scratch, words.data);
    else if (at < count)
        text = obstacle_by_requests(&room->slots.items[count - 1],
                                    search->autocluster->needs.requests);
    map_free(&obstacles, NULL);
    buf_free(&words);
    return text;
}

struct reason free_room_reason(struct free_room *room, const struct slot_search *search)
{
    struct reason reason = { REASON_ROOM_UNFIT,
                             .needed = search->autocluster->needs.requests[RESOURCE_CPUS] };
    size_t wide_enough, first_counted = 0;

    if (!room->is_listed)
        list_slots(room, search->cycle->index);
    wide_enough = count_wide_enough(room, reason.needed);
    reason.subject = find_obstacles(room, search, wide_enough);
    if (reason.subject == NULL) {
        reason.kind = REASON_FRAGMENTED;
        first_counted = wide_enough;
    }
    if (first_counted < room->slots.count)
        reason.limit = room->slots.items[first_counted].cores_from_here;
    return reason;
}
