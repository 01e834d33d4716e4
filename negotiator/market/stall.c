#include "negotiator/market/stall.h"

void stall_free(struct stall *stall)
{
    vec_foreach (ranking, &stall->rankings)
        ordering_free(&ranking->ordering);
    vec_free(&stall->rankings);
    vec_free(&stall->members);
    vec_free(&stall->vacancies);
}

/* Member 0 is no member. Writes to its links are harmless, which spares tests for the list's ends.
 */
void stall_touch(struct stall *stall, uint32_t member)
{
    struct member *members = stall->members.items;
    struct member *touched = &members[member];

    touched->stamp = ++stall->stamp;
    if (stall->newest == member)
        return;
    members[touched->newer].older = touched->older;
    members[touched->older].newer = touched->newer;
    touched->newer = NO_MEMBER;
    touched->older = stall->newest;
    members[stall->newest].newer = member;
    stall->newest = member;
}

uint32_t stall_join(struct stall *stall, slot_id slot)
{
    uint32_t member;

    if (stall->members.count == 0)
        vec_push(&stall->members, (struct member){ .slot = NO_SLOT });
    if (stall->vacancies.count > 0) {
        member = vec_pop(&stall->vacancies);
    } else {
        member = (uint32_t)stall->members.count;
        vec_push(&stall->members, (struct member){ 0 });
    }
    stall->members.items[member].slot = slot;
    stall->size++;
    stall_touch(stall, member);
    return member;
}

void stall_leave(struct stall *stall, uint32_t member)
{
    stall->members.items[member].slot = NO_SLOT;
    stall->size--;
    vec_push(&stall->vacancies, member);
    stall_touch(stall, member);
}

slot_id stall_sample(struct stall *stall)
{
    while (stall->members.items[stall->sample].slot == NO_SLOT)
        stall->sample = (uint32_t)((stall->sample + 1) % stall->members.count);
    return stall->members.items[stall->sample].slot;
}
