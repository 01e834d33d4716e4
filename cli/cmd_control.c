/* cmd_control.c - `allot reconfig`, `pause` and `resume`: one request each. */
#include <stdio.h>

#include "cli/common/connect.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

struct control {
    const char *verb;
    const char *synopsis;
    bool takes_group;
    const char *done;
};

static int send_request(struct manager_connection *connection, const char *verb, const char *group,
                        struct allot_err *err)
{
    struct ad_builder *fields;

    if (connection_open(connection, err) < 0)
        return -1;
    fields = ad_begin(connection->store);
    if (group != NULL)
        ad_set_string(fields, ATTR_GROUP, group);
    return client_call(connection->client, verb, (struct payload){ .fields = fields }, NULL, NULL,
                       err);
}

static int run_control(const struct control *control, int argc, char **argv)
{
    static const struct option_spec none[] = { { 0 } };
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = control->synopsis,
        .own = none,
        .shared = shared,
    };
    struct manager_connection connection = { 0 };
    const char *group = NULL;
    struct allot_err err;
    int id;
    int rc;

    while ((id = options_next(&options)) != OPTION_END) {
        if (connection_option(&connection, id, &options))
            continue;
        if (!control->takes_group || group != NULL)
            options_fail(&options, "unexpected argument \"%s\"", options.value);
        group = options.value;
    }
    rc = send_request(&connection, control->verb, group, &err);
    connection_close(&connection);
    if (rc < 0)
        return command_fail(&err);
    printf("%s %s.\n", control->done, group != NULL ? group : "the pool");
    return EXIT_SUCCESS;
}

int command_reconfig(int argc, char **argv)
{
    static const struct control reconfig = { VERB_RECONFIG, "allot reconfig [OPTION]...", false,
                                             "Reconfigured the manager of" };

    return run_control(&reconfig, argc, argv);
}

int command_pause(int argc, char **argv)
{
    static const struct control pause = { VERB_PAUSE, "allot pause [OPTION]... [GROUP]", true,
                                          "Paused matching for" };

    return run_control(&pause, argc, argv);
}

int command_resume(int argc, char **argv)
{
    static const struct control resume = { VERB_RESUME, "allot resume [OPTION]... [GROUP]", true,
                                           "Resumed matching for" };

    return run_control(&resume, argc, argv);
}
