#include "negotiator/match/cycle_notes.h"

static void forget(struct autocluster_notes *own)
{
    vec_foreach (shortlist, &own->shortlists)
        vec_free(&shortlist->heap);
    vec_free(&own->shortlists);
    vec_free(&own->hopes);
    own->bytes = 0;
}

static void recount(struct cycle_notes *notes, struct autocluster_notes *own)
{
    notes->bytes -= own->bytes;
    own->bytes = own->hopes.capacity * sizeof(struct eviction_hope) +
                 own->shortlists.capacity * sizeof(struct shortlist);
    vec_foreach (shortlist, &own->shortlists)
        own->bytes += shortlist->heap.capacity * sizeof(struct listed_slot);
    notes->bytes += own->bytes;
}

/* Drops those that have not been used since the last call. */
static void drop_the_disused(struct cycle_notes *notes)
{
    vec_foreach (own, &notes->items) {
        if (!own->is_recent) {
            notes->bytes -= own->bytes;
            forget(own);
        }
        own->is_recent = false;
    }
}

struct autocluster_notes *cycle_notes_for(struct cycle_notes *notes, const uint64_t *key,
                                          size_t key_count, size_t bytes_allowed)
{
    uint32_t number = number_of(&notes->numbers, key, key_count);

    if (notes->last != NULL)
        recount(notes, notes->last);
    if (notes->bytes > notes->swept_bytes + bytes_allowed / 4 || notes->bytes > bytes_allowed) {
        drop_the_disused(notes);
        notes->swept_bytes = notes->bytes;
    }
    if (number == notes->items.count)
        vec_push(&notes->items, (struct autocluster_notes){ 0 });
    notes->last = &notes->items.items[number];
    notes->last->is_recent = true;
    return notes->last;
}

void cycle_notes_free(struct cycle_notes *notes)
{
    vec_foreach (own, &notes->items)
        forget(own);
    vec_free(&notes->items);
    numbering_free(&notes->numbers);
    *notes = (struct cycle_notes){ 0 };
}
