/*
 * shortlist.h - the best idle slot for jobs that rank in too many ways to have a ranking each.
 *
 * For one cycle, an autocluster keeps a heap of the slots that may match it. Only slots that have
 * changed are added, and a slot is scored in full only once it has come to the top.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SHORTLIST_H
#define ALLOT_NEGOTIATOR_MATCH_SHORTLIST_H

#include "negotiator/match/class_walk.h"

/* In place of class_walk_run(), for a ranking that leaves some ranks out. */
void shortlist_run(struct class_walk *walk);

#endif
