#include "negotiator/match/slot_class.h"

#include <math.h>

enum {
    NAMES_SOUGHT_MAX = 32
};

void slot_class_free(struct slot_class *slot_class)
{
    vec_foreach (ranking, &slot_class->rankings)
        ordering_free(&ranking->ordering);
    vec_free(&slot_class->rankings);
    vec_free(&slot_class->members);
    vec_free(&slot_class->vacancies);
    vec_foreach (known, &slot_class->prospects)
        vec_free(&known->list);
    vec_free(&slot_class->prospects);
    name_set_free(&slot_class->absent);
    name_set_free(&slot_class->present);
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

uint32_t slot_class_join(struct slot_class *slot_class, const struct slot_facts *slot)
{
    uint32_t member;

    slot_class->heaviest = fmax(slot_class->heaviest, slot->weight);
    for (size_t i = 0; i < slot_class->absent.keys.count; i++) {
        if (ad_fingerprint(slot->ad, slot_class->absent.keys.items[i]) != 0)
            name_set_truncate(&slot_class->absent, i); /* the later ones will be sought again */
    }
    if (slot_class->members.count == 0)
        vec_push(&slot_class->members, (struct class_member){ .slot = NO_SLOT });
    if (slot_class->vacancies.count > 0) {
        member = vec_pop(&slot_class->vacancies);
    } else {
        member = (uint32_t)slot_class->members.count;
        vec_push(&slot_class->members, (struct class_member){ 0 });
    }
    slot_class->members.items[member].slot = slot->id;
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

bool slot_class_lacks(struct slot_class *slot_class, const struct match_index *index,
                      struct ad_key key)
{
    if (name_set_has(&slot_class->absent, key))
        return true;
    if (name_set_has(&slot_class->present, key) ||
        slot_class->absent.keys.count + slot_class->present.keys.count >= NAMES_SOUGHT_MAX)
        return false;
    vec_foreach (member, &slot_class->members) {
        if (member->slot != NO_SLOT &&
            ad_fingerprint(record_of(index, member->slot)->slot.ad, key) != 0) {
            name_set_add(&slot_class->present, key);
            return false;
        }
    }
    name_set_add(&slot_class->absent, key);
    return true;
}

slot_id slot_class_sample(struct slot_class *slot_class)
{
    while (slot_class->members.items[slot_class->sample].slot == NO_SLOT)
        slot_class->sample = (uint32_t)((slot_class->sample + 1) % slot_class->members.count);
    return slot_class->members.items[slot_class->sample].slot;
}
