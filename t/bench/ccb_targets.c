/*
 * ccb_targets PORT COUNT - so many daemons behind allotd's broker, at 127.0.1.1 to 127.0.1.4. They
 * authenticate as $ALLOT_CONFIG says. It prints a line of figures after each of these steps:
 *
 *     1. All register at once.
 *     2. A thousand calls are relayed, one by one, each with a new session.
 *     3. Someone restarts allotd, and all register again.
 */
#include <bsd/stdlib.h>
#include <err.h>
#include <event2/event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "classad/ad_store.h"
#include "pool/attr_names.h"
#include "proto/cedar/commands.h"
#include "proto/cedar/connection.h"
#include "proto/cedar/wire_ad.h"

enum {
    BROKER_ADDRESSES = 4, /* so that the local ports do not run short */
    CALLS = 1000,
    CCB_TIMEOUT_S = 300,
};

struct target {
    struct crowd *crowd;
    const struct ad *registration; /* the broker's last reply; NULL before the first */
    bool is_registered;
    struct cedar_connection *connection; /* may be NULL */
};

struct crowd {
    struct cedar_options options;
    struct ad_store *store;
    struct sinful brokers[BROKER_ADDRESSES];
    struct target *targets;
    size_t count, registered, connected, failures, ids_kept;
    const struct target *called; /* NULL once the call has ended */
};

static const struct ad *get_ad(const struct crowd *crowd, struct wire *wire)
{
    struct allot_err err;
    const struct ad *ad = wire_get_ad(wire, crowd->store, &err);

    if (ad == NULL)
        errx(1, "%s", err.text);
    return ad;
}

static const char *contact_of(const struct target *target)
{
    return ad_text(target->registration, ATTR_CCBID);
}

static void on_target_opened(void *context, struct wire *wire)
{
    const struct target *target = context;

    wire_send_ad(wire, target->registration != NULL ? ad_begin_copy(target->registration)
                                                    : ad_begin(target->crowd->store));
}

static void on_target_heard(void *context, struct wire *wire)
{
    struct target *target = context;
    const struct ad *ad = get_ad(target->crowd, wire);

    if (target->is_registered) {
        struct ad_builder *result = ad_begin_copy(ad);

        ad_set_bool(result, ATTR_RESULT, true);
        wire_send_ad(wire, result);
        ad_release(ad);
        return;
    }
    target->crowd->ids_kept += strcmp(contact_of(target), ad_text(ad, ATTR_CCBID)) == 0;
    ad_release(target->registration);
    target->registration = ad;
    target->is_registered = true;
    target->crowd->registered++;
    cedar_set_deadline(target->connection, 0);
}

static void on_target_closed(void *context, const char *failure)
{
    struct target *target = context;

    (void)failure;
    target->crowd->failures += !target->is_registered;
    target->crowd->registered -= target->is_registered;
    target->crowd->connected--;
    target->is_registered = false;
    target->connection = NULL;
}

/* Those that fail try again, once the others are done. */
static double register_all(struct crowd *crowd)
{
    static const struct cedar_handlers handlers = { on_target_opened, on_target_heard,
                                                    .closed = on_target_closed };
    double began_at = clock_steady();

    crowd->failures = 0;
    while (crowd->registered < crowd->count) {
        if (crowd->failures > 10 * crowd->count)
            errx(1, "only %zu targets can register", crowd->registered);
        for (size_t i = 0; i < crowd->count; i++) {
            struct target *target = &crowd->targets[i];

            if (target->connection != NULL)
                continue;
            target->crowd = crowd;
            target->connection =
                cedar_dial(&crowd->options, &crowd->brokers[i % BROKER_ADDRESSES],
                           (struct outgoing_command){ .command = CCB_REGISTER }, &handlers, target);
            crowd->connected++;
        }
        while (crowd->registered < crowd->connected)
            event_base_loop(crowd->options.events, EVLOOP_ONCE);
    }
    return clock_steady() - began_at;
}

static void on_call_opened(void *context, struct wire *wire)
{
    const struct crowd *crowd = context;
    struct ad_builder *request = ad_begin(crowd->store);

    ad_set_string(request, ATTR_CCBID, strchr(contact_of(crowd->called), '#') + 1);
    ad_set_string(request, ATTR_CLAIM_ID, "connect id");
    ad_set_string(request, ATTR_MY_ADDRESS, "<127.0.0.1:9>");
    wire_send_ad(wire, request);
}

static void on_call_heard(void *context, struct wire *wire)
{
    struct crowd *crowd = context;
    const struct ad *reply = get_ad(crowd, wire);

    if (!ad_bool(reply, ATTR_RESULT, false))
        errx(1, "a call failed: %s", ad_text(reply, ATTR_ERROR_STRING));
    ad_release(reply);
    crowd->called = NULL;
}

static void on_call_closed(void *context, const char *failure)
{
    (void)context;
    if (failure != NULL)
        errx(1, "a call failed: %s", failure);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void time_calls(struct crowd *crowd)
{
    static const struct cedar_handlers handlers = { on_call_opened, on_call_heard,
                                                    .closed = on_call_closed };
    double times[CALLS];

    for (size_t i = 0; i < CALLS; i++) {
        double began_at = clock_steady();

        crowd->called = &crowd->targets[arc4random_uniform((uint32_t)crowd->count)];
        cedar_dial(&crowd->options, &crowd->brokers[0],
                   (struct outgoing_command){ CCB_REQUEST, .only_reads = true }, &handlers, crowd);
        while (crowd->called != NULL)
            event_base_loop(crowd->options.events, EVLOOP_ONCE);
        times[i] = clock_steady() - began_at;
    }
    qsort(times, CALLS, sizeof(times[0]), compare_times);
    printf("%f %f\n", times[CALLS / 2], times[CALLS * 99 / 100]);
}

static void set_up(struct crowd *crowd, uint16_t port)
{
    struct allot_err err;
    struct config *config = config_load(NULL, "COLLECTOR", &err);
    struct rlimit files;

    crowd->store = ad_store_create();
    if (config == NULL ||
        (crowd->options.security = security_create(config, crowd->store, &err)) == NULL)
        errx(1, "%s", err.text);
    crowd->options.events = must_alloc(event_base_new());
    crowd->options.timeout_s = CCB_TIMEOUT_S;
    routing_configure(&crowd->options.routing, config);
    config_destroy(config);
    for (int i = 0; i < BROKER_ADDRESSES; i++) {
        char *host = xasprintf("127.0.1.%d", i + 1);

        address_set(&crowd->brokers[i].address, host, port);
        free(host);
    }
    crowd->targets = xcalloc(crowd->count, sizeof(*crowd->targets));
    signal(SIGPIPE, SIG_IGN);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    setlinebuf(stdout);
}

int main(int argc, char **argv)
{
    static struct crowd crowd; /* lives until the exit */
    int64_t port, count;
    double seconds;

    if (argc != 3 || !text_to_int(argv[1], &port) || !text_to_int(argv[2], &count) || count < 1)
        errx(2, "usage: ccb_targets PORT COUNT");
    crowd.count = (size_t)count;
    set_up(&crowd, (uint16_t)port);
    seconds = register_all(&crowd);
    printf("%f %zu\n", seconds, crowd.failures);
    time_calls(&crowd);
    while (crowd.connected > 0)
        event_base_loop(crowd.options.events, EVLOOP_ONCE);
    getchar(); /* says that allotd is back */
    seconds = register_all(&crowd);
    printf("%f %zu %zu\n", seconds, crowd.failures, crowd.ids_kept);
    return EXIT_SUCCESS;
}
