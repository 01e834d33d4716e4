/*
 * subcommands.h - the subcommands of `allot`. Each gets its own name as argv[0], and returns a
 * status.
 */
#ifndef ALLOT_CLI_SUBCOMMANDS_H
#define ALLOT_CLI_SUBCOMMANDS_H

#include "cli/common/diagnostics.h"
#include "cli/common/options.h"

int command_advertise(int argc, char **argv);
int command_backup(int argc, char **argv);
int command_managers(int argc, char **argv);
int command_handover(int argc, char **argv);
int command_cert(int argc, char **argv);
int command_config(int argc, char **argv);
int command_drain(int argc, char **argv);
int command_eval(int argc, char **argv);
int command_fetch(int argc, char **argv);
int command_history(int argc, char **argv);
int command_hold(int argc, char **argv);
int command_init(int argc, char **argv);
int command_match(int argc, char **argv);
int command_migrate(int argc, char **argv);
int command_pause(int argc, char **argv);
int command_prio(int argc, char **argv);
int command_q(int argc, char **argv);
int command_qedit(int argc, char **argv);
int command_reconfig(int argc, char **argv);
int command_release(int argc, char **argv);
int command_resume(int argc, char **argv);
int command_rm(int argc, char **argv);
int command_shadow(int argc, char **argv);
int command_sim(int argc, char **argv);
int command_status(int argc, char **argv);
int command_submit(int argc, char **argv);
int command_usage(int argc, char **argv);
int command_userprio(int argc, char **argv);
int command_wait(int argc, char **argv);
int command_why(int argc, char **argv);

#endif
