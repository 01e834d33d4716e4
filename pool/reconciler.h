/*
 * reconciler.h - a startd's slots as one whole, whichever of its updates have arrived.
 *
 * A startd sends each slot in a message of its own. It withdraws a dynamic slot at once, but sends
 * the partitionable slot that got the cores back a second later, and a partitionable slot before
 * the dynamic ones just carved from it. In between, the ads add up to a smaller or larger machine.
 * So a snapshot shows them corrected:
 *
 *   The ads say                                        The snapshot has
 *   the parent lists a slot that has no ad             a stand-in, charged to the listed submitter
 *   the parent has since dropped or replaced a slot    no such slot
 *   a slot is newer than its parent's ad               a parent with that much less free
 *   cores are missing, and the parent lists no slots   a stand-in that is charged to nobody
 *
 * allot-node sends its changes together, so its slots are left as they are. For snapshot.c.
 */
#ifndef ALLOT_POOL_RECONCILER_H
#define ALLOT_POOL_RECONCILER_H

#include "pool/snapshot.h"

struct reconciler;

struct reconciler *reconciler_create(void);
void reconciler_destroy(struct reconciler *reconciler);

/* The slot's newest ad, which is borrowed until the next; NULL if it is no startd's, or gone. */
void reconciler_note(struct reconciler *reconciler, slot_id slot, const struct ad *ad);

/* How corrections reach a snapshot. The callee keeps references of its own. */
struct slot_corrector {
    slot_id (*add_stand_in)(void *context, const struct ad *ad);
    void (*remove_stand_in)(void *context, slot_id slot);
    /* Until the slot's next ad. NULL hides it. */
    void (*show_as)(void *context, slot_id slot, const struct ad *ad);
    void *context;
};

/* Corrects the machines that have changed since the last call. */
void reconciler_correct(struct reconciler *reconciler, const struct slot_corrector *corrector);

#endif
