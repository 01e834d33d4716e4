/* cmd_drain.c - `allot drain`: empties nodes of their jobs, or brings them back. */
#include <stdio.h>

#include "cli/common/connect.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "pool/decision.h"
#include "proto/drain_verbs.h"

enum {
    OPTION_GRACEFUL = 1,
    OPTION_QUICK,
    OPTION_FAST,
    OPTION_RESUME,
    OPTION_EXIT,
    OPTION_START,
    OPTION_REASON,
    /* Only these go with -cancel. */
    OPTION_CHECK,
    OPTION_CANCEL,
};

static const struct option_spec own_options[] = {
    { OPTION_GRACEFUL, "graceful", NULL, "Let jobs retire, then vacate them (the default)", false },
    { OPTION_QUICK, "quick", NULL, "Vacate jobs now", false },
    { OPTION_FAST, "fast", NULL, "Kill jobs now", false },
    { OPTION_RESUME, "resume-on-completion", NULL, "Take jobs again once the node is empty",
      false },
    { OPTION_EXIT, "exit-on-completion", NULL, "End allot-node once the node is empty", false },
    { OPTION_START, "start", "EXPR", "Meanwhile, admit the jobs of which this is true", false },
    { OPTION_REASON, "reason", "TEXT", "Show this as the slots' DrainReason", false },
    { OPTION_CHECK, "check", "EXPR", "Act only if this is true of every slot", false },
    { OPTION_CANCEL, "cancel", NULL, "End the drain", false },
    { 0 },
};

struct drain_subcommand {
    struct manager_connection connection;
    bool cancels;
    enum drain_speed speed;
    const char *on_completion;
    const char *start;
    const char *reason;
    const char *check;
    VEC(const char *) machines;
};

static const char *expression_of(const struct options *options)
{
    struct allot_err err;

    if (expr_check(span_of(options->value), SYNTAX_OLD, &err) < 0)
        options_fail(options, "\"%s\" is no expression: %s", options->value, err.text);
    return options->value;
}

static void take_option(struct drain_subcommand *command, int id, const struct options *options)
{
    static const enum drain_speed speeds[] = {
        [OPTION_GRACEFUL] = DRAIN_SPEED_GRACEFUL,
        [OPTION_QUICK] = DRAIN_SPEED_QUICK,
        [OPTION_FAST] = DRAIN_SPEED_FAST,
    };

    if (id == OPTION_OPERAND)
        vec_push(&command->machines, options->value);
    else if (id <= OPTION_FAST)
        command->speed = speeds[id];
    else if (id == OPTION_RESUME || id == OPTION_EXIT)
        command->on_completion = id == OPTION_RESUME ? ON_COMPLETION_RESUME : ON_COMPLETION_EXIT;
    else if (id == OPTION_START)
        command->start = expression_of(options);
    else if (id == OPTION_CHECK)
        command->check = expression_of(options);
    else if (id == OPTION_REASON)
        command->reason = options->value;
    else if (id == OPTION_CANCEL)
        command->cancels = true;
    else
        connection_option(&command->connection, id, options);
}

static void read_options(struct drain_subcommand *command, int argc, char **argv)
{
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot drain [OPTION]... MACHINE...",
        .own = own_options,
        .shared = shared,
    };
    bool shapes_drain = false;

    for (int id; (id = options_next(&options)) != OPTION_END;) {
        take_option(command, id, &options);
        shapes_drain |= id >= OPTION_GRACEFUL && id <= OPTION_REASON;
    }
    if (command->machines.count == 0)
        options_fail(&options, "name a machine");
    if (command->cancels && shapes_drain)
        options_fail(&options, "-cancel goes with no option that describes a drain");
}

static void set_if_given(struct ad_builder *fields, const char *name, const char *text)
{
    if (text != NULL)
        ad_set_string(fields, name, text);
}

static int send_to(const struct drain_subcommand *command, const char *machine,
                   struct allot_err *err)
{
    struct ad_builder *fields = ad_begin(command->connection.store);

    ad_set_string(fields, ATTR_MACHINE, machine);
    ad_set_int(fields, ATTR_HOW_FAST, command->speed);
    set_if_given(fields, ATTR_ON_COMPLETION, command->on_completion);
    set_if_given(fields, ATTR_START, command->start);
    set_if_given(fields, ATTR_REASON, command->reason);
    set_if_given(fields, ATTR_CHECK, command->check);
    if (client_call(command->connection.client, command->cancels ? VERB_DRAIN_CANCEL : VERB_DRAIN,
                    (struct payload){ .fields = fields }, NULL, NULL, err) < 0)
        return -1;
    printf("%s %s.\n", command->cancels ? "Cancelled the drain of" : "Draining", machine);
    return 0;
}

int command_drain(int argc, char **argv)
{
    struct drain_subcommand command = { .speed = DRAIN_SPEED_GRACEFUL };
    struct allot_err err;
    int status = EXIT_SUCCESS;

    read_options(&command, argc, argv);
    if (connection_open(&command.connection, &err) < 0) {
        status = command_fail(&err);
    } else {
        vec_foreach (machine, &command.machines) {
            if (send_to(&command, *machine, &err) < 0)
                status = command_fail(&err);
        }
    }
    vec_free(&command.machines);
    connection_close(&command.connection);
    return status;
}
