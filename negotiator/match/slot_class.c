#include "negotiator/match/slot_class.h"

void slot_class_free(struct slot_class *slot_class)
{
    vec_foreach (ranking, &slot_class->rankings)
        ordering_free(&ranking->ordering);
    vec_free(&slot_class->rankings);
    vec_free(&slot_class->members);
    vec_free(&slot_class->vacancies);
}

/* Member 0 is no member. Its links may be written, which spares tests for the list's ends. */
void slot_class_touch(struct slot_class *slot_class, uint32_t member)
{
    struct class_member *members = slot_class->members.items;
    struct class_member *touched = &members[member];

    touched->stamp = ++slot_class->stamp;
    if (slot_class->newest == member)
        return;
    members[touched->newer].older = touched->older;
    members[touched->older].newer = touched->newer;
    touched->newer = NO_MEMBER;
    touched->older = slot_class->newest;
    members[slot_class->newest].newer = member;
    slot_class->newest = member;
}

uint32_t slot_class_join(struct slot_class *slot_class, slot_id slot)
{
    uint32_t member;

    if (slot_class->members.count == 0)
        vec_push(&slot_class->members, (struct class_member){ .slot = NO_SLOT });
    if (slot_class->vacancies.count > 0) {
        member = vec_pop(&slot_class->vacancies);
    } else {
        member = (uint32_t)slot_class->members.count;
        vec_push(&slot_class->members, (struct class_member){ 0 });
    }
    slot_class->members.items[member].slot = slot;
    slot_class->size++;
    slot_class_touch(slot_class, member);
    return member;
}

void slot_class_leave(struct slot_class *slot_class, uint32_t member)
{
    slot_class->members.items[member].slot = NO_SLOT;
    slot_class->size--;
    vec_push(&slot_class->vacancies, member);
    slot_class_touch(slot_class, member);
}

slot_id slot_class_sample(struct slot_class *slot_class)
{
    while (slot_class->members.items[slot_class->sample].slot == NO_SLOT)
        slot_class->sample = (uint32_t)((slot_class->sample + 1) % slot_class->members.count);
    return slot_class->members.items[slot_class->sample].slot;
}
