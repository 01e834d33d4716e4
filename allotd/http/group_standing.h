/* group_standing.h - how groups stand against their pledges. */
#ifndef ALLOT_ALLOTD_HTTP_GROUP_STANDING_H
#define ALLOT_ALLOTD_HTTP_GROUP_STANDING_H

#include "pool/decision.h"

/* The part of its pledge that it has jobs for and does not hold. Below 0 if it holds more. */
double group_shortfall(const struct group_figures *group);
bool group_is_short(const struct group_figures *group);
/* In a few words. */
const char *group_standing(const struct group_figures *group);

typedef VEC(const struct group_figures *) groupvec;

/* All but the root, the shortest first. The caller frees the vector. */
groupvec groups_by_shortfall(const struct decision *decision);
/* Pledges and use count slot weight, which by default is cores. */
bool weights_are_cores(const struct decision *decision);

#endif
