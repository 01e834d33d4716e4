/* status_views.h - the tables that `allot status` prints. They are those of condor_status. */
#ifndef ALLOT_CLI_STATUS_STATUS_VIEWS_H
#define ALLOT_CLI_STATUS_STATUS_VIEWS_H

#include "cli/status/totals.h"
#include "report/sheet.h"

/* Where options ask for several views of slots, the last in this order is shown. */
enum view_id {
    VIEW_SLOTS,
    VIEW_SERVER,
    VIEW_STATE,
    VIEW_CLAIMED,
    VIEW_GPUS,
    VIEW_ABSENT,
    VIEW_HELD,
    VIEW_NODES,
    VIEW_SCHEDDS,
    VIEW_SCHEDD_JOBS,
    VIEW_SUBMITTERS,
    VIEW_MASTERS,
    VIEW_COLLECTORS,
    VIEW_NEGOTIATORS,
    VIEW_DEFRAG,
    VIEW_ACCOUNTING,
    VIEW_ANY,
    VIEW_COUNT,
};

/* Lists of columns end with a zeroed one. */
struct view {
    const char *option; /* also its name for -subsystem */
    const char *type;   /* the MyType to ask for; NULL for all */
    const char *constraint;
    const struct sheet_column *columns;
    const struct sheet_column *compact_columns; /* NULL if it has no -compact form */
    const struct totals_kind *totals;           /* NULL for none */
    int width_after_names; /* under -wide:N the names give way, to leave so much; or 0 */
};

extern const struct view views[VIEW_COUNT];

/* The last column of VIEW_SLOTS under -wide. */
extern const struct sheet_column wide_activity_time;

#endif
