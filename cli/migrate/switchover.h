/* switchover.h - taking a running machine from the role that allotd has there to another. */
#ifndef ALLOT_CLI_MIGRATE_SWITCHOVER_H
#define ALLOT_CLI_MIGRATE_SWITCHOVER_H

#include "cli/migrate/role_file.h"

struct switchover;

/* Borrows the site. With `only_writes`, no daemon is stopped or started. NULL with `err` filled. */
struct switchover *switchover_plan(const struct condor_site *site,
                                   const struct role_choices *choices, bool only_writes,
                                   struct allot_err *err);
void switchover_destroy(struct switchover *switchover);

/* To standard output: all that it will write and run. */
void switchover_print(const struct switchover *switchover);
/* Returns when each allotd that it has started answers. */
int switchover_run(const struct switchover *switchover, struct allot_err *err);

#endif
