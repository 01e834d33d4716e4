/*
 * significant_attributes.h - the job attributes that slots and policy may read, by which jobs are
 * sorted into autoclusters. They must be known before any search, so the scan follows every branch
 * of every expression. It looks again only at slots that have changed.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SIGNIFICANT_ATTRIBUTES_H
#define ALLOT_NEGOTIATOR_MATCH_SIGNIFICANT_ATTRIBUTES_H

#include "pool/snapshot.h"

struct attribute_scan *scan_create(void);
void scan_destroy(struct attribute_scan *scan);
void scan_note_change(struct attribute_scan *scan, slot_id slot);

#endif
