/*
 * preempt.h - how far a job may go in evicting others.
 *
 * The market knows which slots' Rank and PREEMPTION_REQUIREMENTS allow it. Here it is kept within
 * ceilings and hard quotas, and preemption by priority within the newcomer's share as well.
 */
#ifndef ALLOT_NEGOTIATOR_PREEMPT_H
#define ALLOT_NEGOTIATOR_PREEMPT_H

#include "negotiator/bid.h"

bool preempt_find(struct bidder *bidder, struct placement *placement);

#endif
