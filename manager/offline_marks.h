/* offline_marks.h - what condor_rooster and cloud scalers read in an offline slot, to wake it. */
#ifndef ALLOT_MANAGER_OFFLINE_MARKS_H
#define ALLOT_MANAGER_OFFLINE_MARKS_H

#include "collector/collector.h"
#include "pool/decision.h"

/* Marks the slots of the decision's `offline_matches`, each at most once a minute. */
void offline_marks_set(struct collector *collector, const struct decision *decision);

#endif
