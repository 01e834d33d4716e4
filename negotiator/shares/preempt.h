/*
 * preempt.h - how far a job may go in evicting others.
 *
 * The match index knows which slots' Rank and PREEMPTION_REQUIREMENTS allow it. Here it is kept
 * within ceilings and hard quotas, and preemption by priority within the newcomer's share as well.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_PREEMPT_H
#define ALLOT_NEGOTIATOR_SHARES_PREEMPT_H

#include "negotiator/shares/slot_search.h"

bool preempt_find(struct slot_search *search, struct placement *placement);

#endif
