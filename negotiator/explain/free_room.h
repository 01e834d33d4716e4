/* free_room.h - why a job does not fit, though the slots that would take it have free cores. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_FREE_ROOM_H
#define ALLOT_NEGOTIATOR_EXPLAIN_FREE_ROOM_H

#include "negotiator/shares/slot_search.h"

/* The free parts of the partitionable slots, after the matches. Set `looks_left` alone. */
struct free_room {
    size_t looks_left; /* at pairs of a job and a slot; without, only the requests are compared */
    bool is_listed;
    VEC(struct slot_room) slots; /* the most cores first */
};

void free_room_free(struct free_room *room);

/* REASON_FRAGMENTED or REASON_ROOM_UNFIT, whose subject lasts for the cycle. */
struct reason free_room_reason(struct free_room *room, const struct slot_search *search);

#endif
