/* main.c - the central manager's options, signals and event loop. */
#include <event2/event.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

#include "allotd/server/server.h"
#include "base/log.h"
#include "base/process.h"
#include "config/daemon_role.h"

enum {
    EXIT_USAGE = 2,
    KEPT_BLOCK_BYTES = 2 << 20,
};

#define USAGE                                                                                      \
    "Usage: allotd [-config FILE] [-local-name NAME] [-name NAME] [-port N | -sock NAME]\n\n"      \
    "Runs the pool's collector, negotiator and job queue in the foreground.\n"                     \
    "SIGHUP reloads the configuration, and SIGTERM stops cleanly.\n"

static const int caught_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static void on_signal(evutil_socket_t number, short what, void *context)
{
    struct server *server = *(struct server **)context;
    struct allot_err err;

    (void)what;
    if (number != SIGHUP)
        event_base_loopbreak(server_events(server));
    else if (server_reload(server, &err) < 0)
        log_error("SIGHUP: keeping the old configuration: %s", err.text);
    else
        log_info("SIGHUP: reconfigured");
}

static int serve(const struct invocation *invocation)
{
    struct event_base *events = must_alloc(event_base_new());
    struct event *signals[ARRAY_SIZE(caught_signals)];
    struct server *server;
    struct allot_err err;
    sigset_t none;
    bool started;

    /* Buffers come and go with each message. Without these, so do their pages. */
    mallopt(M_MMAP_THRESHOLD, KEPT_BLOCK_BYTES);
    mallopt(M_TRIM_THRESHOLD, 4 * KEPT_BLOCK_BYTES);
    /* A closed socket and a file past its limit are errors for whoever writes. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        signals[i] = must_alloc(evsignal_new(events, caught_signals[i], on_signal, &server));
        evsignal_add(signals[i], NULL);
    }
    /* condor_master starts its daemons with every signal blocked. */
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    server = server_create(events, invocation, &err);
    started = server != NULL;
    if (started) {
        log_info("allotd " PACKAGE_VERSION " is ready");
        process_notify("READY=1");
        event_base_dispatch(events);
        process_notify("STOPPING=1");
        server_destroy(server);
        log_info("allotd has stopped");
    } else {
        fprintf(stderr, "allotd: %s\n", err.text);
    }
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        event_free(signals[i]);
    event_base_free(events);
    return started ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Takes what HTCondor's daemons take, so that a site's NEGOTIATOR_ARGS can stay. */
static int read_options(int argc, char **argv, struct invocation *invocation)
{
    static const struct option options[] = {
        { "config", required_argument, NULL, 'c' },
        { "foreground", no_argument, NULL, 'f' },
        { "help", no_argument, NULL, 'h' },
        { "local-name", required_argument, NULL, 'l' },
        { "name", required_argument, NULL, 'n' },
        { "port", required_argument, NULL, 'p' },
        { "sock", required_argument, NULL, 's' },
        { "version", no_argument, NULL, 'v' },
        { 0 },
    };
    int64_t port;
    int id;

    while ((id = getopt_long_only(argc, argv, "", options, NULL)) != -1) {
        if (id == 'c')
            invocation->config = optarg;
        else if (id == 'l' && peer_name_is_valid(optarg))
            invocation->local_name = optarg;
        else if (id == 'n')
            invocation->name = optarg;
        else if (id == 'p' && text_to_int(optarg, &port) && port > 0 && port <= UINT16_MAX)
            invocation->port = (uint16_t)port;
        else if (id == 's' && peer_name_is_valid(optarg))
            invocation->sock = optarg;
        else if (id != 'f')
            return id;
    }
    return optind < argc ? '?' : 0;
}

int main(int argc, char **argv)
{
    struct invocation invocation = { 0 };
    int id = read_options(argc, argv, &invocation), status = EXIT_FAILURE;
    struct allot_err err;

    if (id == 'h' || id == 'v') {
        fputs(id == 'h' ? USAGE : "allotd " PACKAGE_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }
    if (id != 0) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    if (inheritance_take(&invocation.inheritance, &err) < 0) {
        fprintf(stderr, "allotd: %s\n", err.text);
    } else {
        if (inheritance_has_sockets(&invocation.inheritance))
            invocation.config = site_config_path(invocation.config);
        status = serve(&invocation);
    }
    inheritance_free(&invocation.inheritance);
    return status;
}
