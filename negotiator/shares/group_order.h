/* group_order.h - which group is served next: level by level, or from one flat list. */
#ifndef ALLOT_NEGOTIATOR_SHARES_GROUP_ORDER_H
#define ALLOT_NEGOTIATOR_SHARES_GROUP_ORDER_H

#include "negotiator/shares/cycle_state.h"

/* GROUP_SORT_EXPR, with the group's own figures or those of its subtree. Lower goes first. */
double order_own_key(struct cycle *cycle, const struct group *group);
double order_subtree_key(struct cycle *cycle, const struct group *group);

/* Both serve the groups' pies until each is finished. */
void order_serve_by_level(struct cycle *cycle, bool gives_head_start);
/* In steps of GROUP_QUOTA_ROUND_ROBIN_RATE. */
void order_serve_flat(struct cycle *cycle);

#endif
