/* main.c - allot-node's command line and signals. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "allot-node/agent.h"
#include "base/log.h"
#include "base/process.h"

enum {
    EXIT_USAGE = 2
};

static const char USAGE[] =
    "usage: allot-node [-config FILE]\n"
    "Offers this machine's slots to a pool, and runs the jobs matched to them.\n"
    "\n"
    "  -config FILE  the configuration; by default $ALLOT_CONFIG\n"
    "  -version      print the version\n"
    "  -help         print this\n";

/* Returns the argument of -config, or NULL. Exits for anything else. */
static const char *read_options(int argc, char **argv)
{
    static const struct option options[] = {
        { "config", required_argument, NULL, 'c' },
        { "version", no_argument, NULL, 'v' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    const char *path = NULL;
    int option;

    while ((option = getopt_long_only(argc, argv, "", options, NULL)) == 'c')
        path = optarg;
    if (option == 'h' || option == 'v') {
        fputs(option == 'h' ? USAGE : "allot-node " PACKAGE_VERSION "\n", stdout);
        exit(EXIT_SUCCESS);
    }
    if (option != -1 || optind < argc) {
        fputs(USAGE, stderr);
        exit(EXIT_USAGE);
    }
    return path;
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    struct allot_err err;

    (void)what;
    if (number == SIGCHLD) {
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue; /* shepherds say over their sockets how things ended */
    } else if (number != SIGHUP) {
        process_notify("STOPPING=1");
        agent_stop(context, number == SIGQUIT);
    } else if (agent_reload(context, &err) == 0) {
        log_info("the configuration was read again");
    } else {
        log_error("the old configuration stays: %s", err.text);
    }
}

int main(int argc, char **argv)
{
    static const int signals[] = { SIGHUP, SIGTERM, SIGINT, SIGQUIT, SIGCHLD };
    struct event *handlers[ARRAY_SIZE(signals)];
    const char *path = read_options(argc, argv);
    struct allot_err err;
    struct agent *agent;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(S_IWGRP | S_IWOTH); /* jobs must get through the folders that we make */
    agent = agent_create(path, &err);
    if (agent == NULL) {
        fprintf(stderr, "allot-node: %s\n", err.text);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        handlers[i] = must_alloc(evsignal_new(agent->events, signals[i], on_signal, agent));
        evsignal_add(handlers[i], NULL);
    }
    on_signal(SIGCHLD, 0, agent);
    process_notify("READY=1");
    event_base_dispatch(agent->events);
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        event_free(handlers[i]);
    agent_destroy(agent);
    return EXIT_SUCCESS;
}
