/* priorities.h - Accounting ads in the table of condor_userprio. */
#ifndef ALLOT_CLI_USERPRIO_PRIORITIES_H
#define ALLOT_CLI_USERPRIO_PRIORITIES_H

#include "classad/adfile.h"

/* The columns, in the order in which they are printed. */
enum detail {
    SHOW_SORT_KEY = 1 << 0,
    SHOW_EFFECTIVE_QUOTA = 1 << 1,
    SHOW_CONFIG_QUOTA = 1 << 2,
    SHOW_SURPLUS = 1 << 3,
    SHOW_SUBTREE_QUOTA = 1 << 4,
    SHOW_PRIORITY = 1 << 5,
    SHOW_REAL_PRIORITY = 1 << 6,
    SHOW_FACTOR = 1 << 7,
    SHOW_IN_USE = 1 << 8,
    SHOW_TOTAL_USAGE = 1 << 9,
    SHOW_FIRST_USED = 1 << 10,
    SHOW_LAST_USED = 1 << 11,
    SHOW_TIME_SINCE_USE = 1 << 12,
    SHOW_REQUESTED = 1 << 13,
    SHOW_FLOOR = 1 << 14,
    SHOW_CEILING = 1 << 15,
    SHOW_DEBT = 1 << 16, /* left out unless a group has some */

    SHOW_PRIORITIES = SHOW_PRIORITY | SHOW_REAL_PRIORITY | SHOW_FACTOR,
    SHOW_USAGE = SHOW_IN_USE | SHOW_TOTAL_USAGE | SHOW_FIRST_USED | SHOW_LAST_USED,
    SHOW_QUOTAS = SHOW_EFFECTIVE_QUOTA | SHOW_CONFIG_QUOTA | SHOW_SURPLUS | SHOW_SUBTREE_QUOTA |
                  SHOW_REQUESTED | SHOW_DEBT,
    SHOW_MOST = SHOW_CONFIG_QUOTA | SHOW_SURPLUS | SHOW_PRIORITY | SHOW_FACTOR | SHOW_IN_USE |
                SHOW_TOTAL_USAGE | SHOW_TIME_SINCE_USE | SHOW_REQUESTED | SHOW_FLOOR | SHOW_CEILING,
    SHOW_ALL = SHOW_MOST | SHOW_PRIORITIES | SHOW_USAGE | SHOW_QUOTAS,
};

enum arrangement {
    ARRANGE_BY_DETAILS, /* as a tree, unless only priorities are shown */
    ARRANGE_AS_TREE,    /* submitters under their groups */
    ARRANGE_FLAT,
    ARRANGE_GROUPS_FIRST,
};

struct priority_view {
    unsigned details;
    enum arrangement arrangement;
    bool every_group;     /* with their quotas, even those that have used nothing lately */
    bool rolls_up;        /* a group's usage counts its subgroups in */
    int64_t active_since; /* leaves out whoever has used nothing since; 0 for nobody */
};

/* Needs at least one ad. */
void priorities_write(const advec *accounts, struct priority_view view, struct buf *out);

#endif
