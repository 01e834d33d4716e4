/*
 * significant_attributes.h - the job attributes that slots and policy may read, for queues to group
 * jobs by. Unlike a classifier it must know beforehand, so it follows every branch of every
 * expression. What only evaluation reveals, as with eval(), is added once a search has come across
 * it.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SIGNIFICANT_ATTRIBUTES_H
#define ALLOT_NEGOTIATOR_MATCH_SIGNIFICANT_ATTRIBUTES_H

#include "pool/snapshot.h"

struct attribute_scan *scan_create(void);
void scan_destroy(struct attribute_scan *scan);
void scan_note_change(struct attribute_scan *scan, slot_id slot);

#endif
