/* compact.h - one line a machine, or one for each type of slot on a machine that has several. */
#ifndef ALLOT_CLI_STATUS_COMPACT_H
#define ALLOT_CLI_STATUS_COMPACT_H

#include "classad/adfile.h"

/* The slots of one line are equal in this. */
#define COMPACT_LINE_KEY "join(\":\", Machine, SlotTypeID < 0 ? -SlotTypeID : SlotTypeID)"
/* What the two functions below read. */
#define COMPACT_READS                                                                              \
    "Name Machine SlotTypeID PartitionableSlot State Activity Cpus Memory NumDynamicSlots "        \
    "RecentJobStarts ChildState ChildActivity ChildMemory"

/* Both take slots that are sorted by COMPACT_LINE_KEY, and append one ad a line to `lines`. */
void compact_first_slots(const advec *slots, advec *lines);
/*
 * Each ad is the line's first slot, with the Cpus and Memory that are free, the NumDynamicSlots and
 * RecentJobStarts of them all, a LargestSlotMemory and a StateCode.
 */
void compact_fold(const advec *slots, advec *lines);

/* The two letters of a StateCode. A name that is unknown, or NULL, gives a space. */
char state_letter(const char *state);
char activity_letter(const char *activity);

/* A partitionable slot with no core left. */
bool slot_is_used_up(const struct ad *slot);

#endif
