/*
 * load.c - many nodes, slow readers and a prober against one allotd, each on its own connection.
 *
 *     load CONFIG ALLOTD_PID NODES UPDATES UPDATES_PER_S SLOW_READERS [churn|changes]
 *
 * All nodes connect at once. Then they take turns to send whole 24 KB ads with 100 changed
 * counters; a rate of 0 is as fast as allotd answers. With "churn", each also has a name and a
 * string never seen before. With "changes", a node has 32 such slots, and after their first ads
 * sends only what has changed, as allot-node does. Prints one figure a line, and fails if an update
 * was lost. CONFIG is the one that `allot init` wrote.
 */
#include <bsd/err.h>
#include <event2/event.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "proto/tls/authority.h"
#include "proto/tls/client.h"
#include "proto/tls/route.h"
#include "proto/verbs.h"

enum {
    FIXED_ATTRIBUTES = 430,
    COUNTERS = 100,
    SLOTS_WITH_CHANGES = 32,
    UNANSWERED_MAX = 64,
    PATIENCE_S = 600,
    SLOW_READ_PAUSE_US = 50000, /* after each part: about a megabyte a second */
    PROBE_PAUSE_US = 10000,
    PACE_US = 1000,
};

struct node {
    struct load *load;
    struct credentials *credentials;
    struct link_options options;
    struct link *link;
    int64_t last_sequence;
};

struct load {
    pid_t allotd;
    size_t node_count;
    int64_t updates;
    int64_t rate;
    size_t reader_count;
    bool churns;
    bool sends_changes;
    int64_t slots; /* of each node */

    struct config *config;
    char *hosts;
    struct credentials *admin;
    struct event_base *events;
    struct ad_store *store;
    struct node *nodes;
    struct buf fixed_lines;
    int64_t sent;
    int64_t answered;
    atomic_bool is_over;
    VEC(double) latencies_ms; /* the prober's */
};

static void check(int rc, const struct allot_err *err)
{
    if (rc < 0)
        errx(EXIT_FAILURE, "%s", err->text);
}

static double allotd_cpu_s(const struct load *load)
{
    struct timespec used;
    clockid_t clock;

    if (clock_getcpuclockid(load->allotd, &clock) != 0 || clock_gettime(clock, &used) < 0)
        errx(EXIT_FAILURE, "allotd has gone");
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* Without its cycles. */
static double allotd_loop_cpu_s(const struct load *load)
{
    char *path = xasprintf("/proc/%d/schedstat", load->allotd);
    struct buf figures = { 0 };
    struct allot_err err;
    double ns;

    check(file_read(path, 1 << 10, &figures, &err), &err);
    ns = strtod(figures.data, NULL);
    buf_free(&figures);
    free(path);
    return ns / 1e9;
}

static double allotd_resident_kb(const struct load *load)
{
    char *path = xasprintf("/proc/%d/status", load->allotd);
    struct buf status = { 0 };
    struct allot_err err;
    double kb;

    check(file_read(path, 1 << 20, &status, &err), &err);
    kb = strtod(strstr(status.data, "VmRSS:") + strlen("VmRSS:"), NULL);
    buf_free(&status);
    free(path);
    return kb;
}

static void on_answer(void *load, const struct message *answer)
{
    if (answer->kind != MESSAGE_REPLY)
        errx(EXIT_FAILURE, "an update failed: %.*s", SPAN_ARGS(answer->body));
    ((struct load *)load)->answered++;
}

static void add_ad(struct buf *body, const struct node *node, int64_t slot, bool is_whole)
{
    const struct load *load = node->load;
    const char *name = credentials_name(node->credentials);
    int64_t sequence = node->last_sequence;

    buf_printf(body,
               "MyType = \"Machine\"\nName = \"slot%" PRId64 "@%s\"\nSequence = %" PRId64 "\n",
               slot, name, sequence);
    if (is_whole)
        buf_printf(body, "Machine = \"%s\"\n%s", name, load->fixed_lines.data);
    for (int i = 0; i < COUNTERS; i++)
        buf_printf(body, "RecentStatistic%d = %" PRId64 "\n", i, sequence * i);
    if (load->churns)
        buf_printf(body, "New%" PRId64 " = \"value %" PRId64 "\"\n", sequence, sequence);
    buf_printf(body, "Disk = %" PRId64 "\n\n", 1000000 + sequence / 100);
}

static void send_update(struct node *node, bool is_whole)
{
    struct buf body = { 0 };

    node->last_sequence = node->load->sent++;
    for (int64_t slot = 1; slot <= node->load->slots; slot++)
        add_ad(&body, node, slot, is_whole);
    link_request(node->link, is_whole ? VERB_UPDATE : VERB_MERGE,
                 (struct payload){ .body = body_of(&body) }, on_answer, node->load);
    buf_free(&body);
}

static void on_opened(void *node, struct link *link)
{
    (void)link;
    send_update(node, true);
}

static void on_called(void *node, struct call *call)
{
    (void)node;
    call_fail(call, "this node runs no jobs");
}

static void on_closed(void *node, struct link *link, const char *why)
{
    (void)link;
    if (!((struct node *)node)->load->is_over)
        errx(EXIT_FAILURE, "a node lost its connection: %s", why);
}

static void make_nodes(struct load *load)
{
    static const struct link_handlers handlers = { on_opened, on_called, NULL, on_closed };
    char *path = path_join(config_string(load->config, "LOCAL_DIR"), "load.pem");
    char *setting = xasprintf("TLS_NODE_CERT = %s\n", path);
    struct allot_err err;
    struct authority *authority =
        authority_open(config_string(load->config, "TLS_AUTHORITY_DIR"), &err);

    check(authority != NULL ? config_read_text(load->config, setting, "load", &err) : -1, &err);
    load->nodes = xcalloc(load->node_count, sizeof(*load->nodes));
    for (size_t i = 0; i < load->node_count; i++) {
        struct node *node = &load->nodes[i];
        char name[PEER_NAME_MAX];

        snprintf(name, sizeof(name), "wn%zu.load.test", i);
        check(
            authority_issue(authority,
                            &(struct certificate_order){ ROLE_NODE, name, CERTIFICATE_DAYS, { 0 } },
                            path, &err),
            &err);
        node->load = load;
        node->credentials = credentials_load(load->config, CREDENTIALS_NODE, &err);
        check(node->credentials != NULL ? 0 : -1, &err);
        node->options = (struct link_options){ load->events, load->store, node->credentials,
                                               PATIENCE_S,   &handlers,   NULL };
    }
    authority_close(authority);
    free(setting);
    free(path);
}

static void make_fixed_lines(struct buf *lines)
{
    buf_puts(lines, "State = \"Unclaimed\"\nActivity = \"Idle\"\nCpus = 8\n"
                    "Memory = 16000\nStart = TARGET.RequestCpus <= 8\nRequirements = Start\n");
    for (int i = 0; i < FIXED_ATTRIBUTES; i++)
        buf_printf(lines,
                   i % 2 == 0
                       ? "SiteDescription%d = \"the same text on every machine of this pool\"\n"
                       : "HasSiteCapability%d = true\n",
                   i);
}

static void connect_all(struct load *load)
{
    double started_at = clock_steady();
    double cpu_before_s = allotd_cpu_s(load);
    double kb_before = allotd_resident_kb(load);
    double count = (double)load->node_count;

    for (size_t i = 0; i < load->node_count; i++) {
        struct route route = { 0 };
        struct allot_err err;

        check(address_parse_list(load->hosts, &route.hosts, &err), &err);
        load->nodes[i].link = route_next(&route, &load->nodes[i].options, &load->nodes[i]);
        if (load->nodes[i].link == NULL)
            errx(EXIT_FAILURE, "cannot connect to %s", buf_text(&route.failures));
        route_free(&route);
    }
    while (load->answered < (int64_t)load->node_count)
        event_base_loop(load->events, EVLOOP_ONCE);
    printf("connect_all_s %.2f\n", clock_steady() - started_at);
    printf("cpu_per_connect_us %.0f\n", (allotd_cpu_s(load) - cpu_before_s) / count * 1e6);
    printf("kb_per_node_with_ad %.1f\n", (allotd_resident_kb(load) - kb_before) / count);
}

static void send_updates(struct load *load, int64_t count)
{
    int64_t first = load->sent;
    double started_at = clock_steady();

    while (load->answered < first + count) {
        double due =
            load->rate > 0 ? (clock_steady() - started_at) * (double)load->rate : (double)count;

        while (load->sent < first + count && (double)(load->sent - first) < due &&
               load->sent - load->answered < UNANSWERED_MAX)
            send_update(&load->nodes[(size_t)load->sent % load->node_count], !load->sends_changes);
        if (load->sent > load->answered)
            event_base_loop(load->events, EVLOOP_ONCE);
        else
            usleep(PACE_US);
    }
}

static struct client *connect_as_admin(const struct load *load, struct ad_store *store)
{
    struct allot_err err;
    struct client *client = client_connect(load->hosts, load->admin, PATIENCE_S, store, &err);

    check(client != NULL ? 0 : -1, &err);
    return client;
}

static int read_slowly(void *load, const struct message *part, struct allot_err *err)
{
    (void)part;
    usleep(SLOW_READ_PAUSE_US);
    return ((struct load *)load)->is_over ? err_set(err, "the load is over") : 0;
}

static void *run_reader(void *context)
{
    struct load *load = context;
    struct ad_store *store = ad_store_create();
    struct client *client = connect_as_admin(load, store);
    struct allot_err err;

    while (client_call(client, VERB_QUERY, NO_PAYLOAD, read_slowly, load, &err) == 0)
        continue;
    check(load->is_over ? 0 : -1, &err);
    client_close(client);
    ad_store_destroy(store);
    return NULL;
}

static void *run_prober(void *context)
{
    struct load *load = context;
    struct ad_store *store = ad_store_create();
    struct client *client = connect_as_admin(load, store);
    struct allot_err err;

    do {
        struct payload query = { .fields = ad_begin(store) };
        double asked_at = clock_steady();

        ad_set_string(query.fields, "Type", "Machine");
        ad_set_line(query.fields, span_of("Constraint = Name == \"slot1@wn0.load.test\""),
                    SYNTAX_NEW, NULL);
        check(client_call(client, VERB_QUERY, query, NULL, NULL, &err), &err);
        vec_push(&load->latencies_ms, (clock_steady() - asked_at) * 1e3);
        usleep(PROBE_PAUSE_US);
    } while (!load->is_over);
    client_close(client);
    ad_store_destroy(store);
    return NULL;
}

static int compare_reals(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void update_all(struct load *load)
{
    pthread_t *threads = xcalloc(load->reader_count + 1, sizeof(*threads));
    struct ad_store *store = ad_store_create();
    double started_at, cpu_before_s, loop_before_s;

    /* The first handshake fills OpenSSL's caches, behind atomics that ThreadSanitizer cannot see.
     */
    client_close(connect_as_admin(load, store));
    ad_store_destroy(store);
    started_at = clock_steady();
    cpu_before_s = allotd_cpu_s(load);
    loop_before_s = allotd_loop_cpu_s(load);
    for (size_t i = 0; i <= load->reader_count; i++)
        pthread_create(&threads[i], NULL, i == 0 ? run_prober : run_reader, load);
    send_updates(load, load->updates / 2);
    printf("resident_halfway_mb %.1f\n", allotd_resident_kb(load) / 1024);
    send_updates(load, load->updates - load->updates / 2);
    printf("resident_at_end_mb %.1f\n", allotd_resident_kb(load) / 1024);
    printf("updates_per_s %.0f\n",
           (double)(load->updates * load->slots) / (clock_steady() - started_at));
    printf("cpu_per_update_us %.1f\n",
           (allotd_cpu_s(load) - cpu_before_s) / (double)(load->updates * load->slots) * 1e6);
    printf("loop_cpu_per_update_us %.1f\n",
           (allotd_loop_cpu_s(load) - loop_before_s) / (double)(load->updates * load->slots) * 1e6);
    load->is_over = true;
    for (size_t i = 0; i <= load->reader_count; i++)
        pthread_join(threads[i], NULL);
    vec_sort(&load->latencies_ms, compare_reals);
    printf("query_median_ms %.1f\n", load->latencies_ms.items[load->latencies_ms.count / 2]);
    printf("query_p99_ms %.1f\n", load->latencies_ms.items[load->latencies_ms.count * 99 / 100]);
    free(threads);
}

static int subtract_sequence(void *sum, const struct ad *ad, struct allot_err *err)
{
    (void)err;
    *(int64_t *)sum -= ad_int(ad, "Sequence", -1) + 1;
    return 0;
}

/* No stored ad can be newer than the last one sent, so equal sums mean equal ads. */
static bool nothing_was_lost(const struct load *load)
{
    struct client *client = connect_as_admin(load, load->store);
    struct payload query = { .fields = ad_begin(load->store) };
    struct allot_err err;
    int64_t sum = 0;

    for (size_t i = 0; i < load->node_count; i++)
        sum += (load->nodes[i].last_sequence + 1) * load->slots;
    ad_set_string(query.fields, "Projection", "Sequence");
    check(client_call_ads(client, VERB_QUERY, query, subtract_sequence, &sum, &err), &err);
    client_close(client);
    printf("updates_lost %s\n", sum == 0 ? "none" : "some");
    return sum == 0;
}

static int64_t number_of(const char *text, int64_t least)
{
    int64_t number;

    if (!text_to_int(text, &number) || number < least)
        errx(2, "\"%s\" is not a number of at least %" PRId64, text, least);
    return number;
}

static void set_up(struct load *load, const char *config_file)
{
    struct allot_err err;
    struct rlimit files;

    signal(SIGPIPE, SIG_IGN);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    load->config = config_load(config_file, NULL, &err);
    check(load->config != NULL ? 0 : -1, &err);
    load->admin = credentials_load(load->config, CREDENTIALS_CLIENT, &err);
    check(load->admin != NULL ? 0 : -1, &err);
    load->hosts = xstrdup(config_string(load->config, "COLLECTOR_HOST"));
    load->events = must_alloc(event_base_new());
    load->store = ad_store_create();
    make_fixed_lines(&load->fixed_lines);
    make_nodes(load);
}

int main(int argc, char **argv)
{
    static struct load load; /* lives until the exit */

    load.churns = argc == 8 && strcmp(argv[7], "churn") == 0;
    load.sends_changes = argc == 8 && strcmp(argv[7], "changes") == 0;
    load.slots = load.sends_changes ? SLOTS_WITH_CHANGES : 1;
    if (argc != 7 && !load.churns && !load.sends_changes)
        errx(2, "usage: load CONFIG ALLOTD_PID NODES UPDATES UPDATES_PER_S SLOW_READERS "
                "[churn|changes]");
    load.allotd = (pid_t)number_of(argv[2], 1);
    load.node_count = (size_t)number_of(argv[3], 1);
    load.updates = number_of(argv[4], 1);
    load.rate = number_of(argv[5], 0);
    load.reader_count = (size_t)number_of(argv[6], 0);
    set_up(&load, argv[1]);
    connect_all(&load);
    update_all(&load);
    return nothing_was_lost(&load) ? EXIT_SUCCESS : EXIT_FAILURE;
}
