/* totals.h - the summary under a view of `allot status`. */
#ifndef ALLOT_CLI_STATUS_TOTALS_H
#define ALLOT_CLI_STATUS_TOTALS_H

#include "classad/adfile.h"

/* Such as "x64/AlmaLinux9". */
#define PLATFORM_EXPRESSION                                                                        \
    "strcat(Arch =?= \"X86_64\" ? \"x64\" : Arch =?= \"X86\" ? \"x86\" : (Arch ?: OpSys ?: \"\")," \
    "\"/\", OpSys =?= \"WINDOWS\" ? OpSysShortName : OpSysAndVer)"

struct totals_kind;

extern const struct totals_kind totals_by_platform, totals_by_activity, totals_of_capacity,
    totals_of_load, totals_of_held_room, totals_of_nodes, totals_of_schedds, totals_by_submitter;

struct totals_options {
    bool compact;      /* the ads leave out dynamic slots, which their parents list */
    bool wide;         /* fit the first column to its texts, in place of cutting them */
    bool for_terminal; /* escape those texts */
};

/* Appends the attributes that the totals read, separated by spaces. */
void totals_reads(const struct totals_kind *kind, struct buf *names);
/* Needs at least one ad. */
void totals_write(const struct totals_kind *kind, const advec *ads, struct totals_options options,
                  struct buf *out);

#endif
