/* main.c - `allot`: finds the subcommand and runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/subcommands.h"

struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
};

static const struct subcommand commands[] = {
    { "init", command_init, "Set up a pool: a config, a CA and certificates" },
    { "cert", command_cert, "Issue, renew and revoke certificates" },
    { "status", command_status, "Show slots and other ads" },
    { "advertise", command_advertise, "Send ads to the collector" },
    { "submit", command_submit, "Queue jobs from a submit file or JDL" },
    { "q", command_q, "Show queued jobs" },
    { "history", command_history, "Show jobs that have ended" },
    { "rm", command_rm, "Remove jobs" },
    { "hold", command_hold, "Keep jobs from running" },
    { "release", command_release, "Let held jobs run" },
    { "qedit", command_qedit, "Change attributes of queued jobs" },
    { "prio", command_prio, "Set the order of your own jobs" },
    { "wait", command_wait, "Wait until jobs have ended" },
    { "fetch", command_fetch, "Get a job's output" },
    { "why", command_why, "Explain an idle job, a missed pledge or unused cores" },
    { "userprio", command_userprio, "Show and set priorities and quotas" },
    { "usage", command_usage, "Report usage by group and submitter" },
    { "drain", command_drain, "Empty a node, or cancel that" },
    { "pause", command_pause, "Stop matching, for the pool or a group" },
    { "resume", command_resume, "Start matching again" },
    { "reconfig", command_reconfig, "Have the daemon read its config again" },
    { "backup", command_backup, "Copy the daemon's state while it runs" },
    { "managers", command_managers, "Show which of two managers leads, and etcd's health" },
    { "handover", command_handover, "Pass the lead to the standby" },
    { "migrate", command_migrate, "Move an HTCondor central manager to Allot, or back" },
    { "shadow", command_shadow, "Show what Allot would have matched in an HTCondor pool" },
    { "config", command_config, "Show knobs, or check a policy" },
    { "eval", command_eval, "Evaluate ClassAd expressions" },
    { "match", command_match, "Run one negotiation cycle on files" },
    { "sim", command_sim, "Compare policies on a simulated pool" },
};

static void list_commands(FILE *out)
{
    fputs("Usage: allot COMMAND [OPTION]...\n\n", out);
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`allot COMMAND -help` lists a command's options.\n", out);
}

static int run(int argc, char **argv)
{
    const char *word = argv[0] + strspn(argv[0], "-");

    if (strcmp(word, "help") == 0 || strcmp(word, "h") == 0) {
        list_commands(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "version") == 0) {
        puts("allot " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0)
            return commands[i].run(argc, argv);
    }
    fprintf(stderr, "allot: unknown command \"%s\"; `allot -help` lists them\n", argv[0]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    struct allot_err err;
    int status;

    if (argc < 2) {
        list_commands(stderr);
        return EXIT_USAGE;
    }
    command_set_name(argv[1]);
    status = run(argc - 1, argv + 1);
    if (fflush(stdout) == EOF || ferror(stdout)) {
        err_sys(&err, "cannot write the output");
        return command_fail(&err);
    }
    return status;
}
