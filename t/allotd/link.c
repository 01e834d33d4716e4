/* Both ends of a real TLS connection, over a socket pair in one event loop. */
#include "t/lib/unit.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "proto/tls/authority.h"
#include "proto/tls/link.h"

enum {
    WATCHDOG_S = 300,
    PARTS = 200,
};

struct end {
    struct link_options options;
    struct credentials *credentials;
    struct link *link; /* NULL once it has closed */
    struct allot_err ending;
    VEC(struct call *) calls;
    bool has_drained;
};

struct pair {
    char dir[sizeof("/tmp/allot-link-XXXXXX")];
    struct event_base *events;
    struct ad_store *store;
    struct end server;
    struct end client;
    struct buf answers; /* their bodies, in order */
    int parts_made;
    int parts_seen;
    int widest_lead;
    bool stream_finished;
};

#define RUN_UNTIL(pair, condition)                                                                 \
    while (!(condition))                                                                           \
    event_base_loop((pair)->events, EVLOOP_ONCE)

static void on_opened(void *context, struct link *link)
{
    (void)context;
    if (link_greeting(link) == NULL)
        link_greet(link, NULL);
}

static void on_called(void *end, struct call *call)
{
    vec_push(&((struct end *)end)->calls, call);
}

static void on_drained(void *end, struct link *link)
{
    (void)link;
    ((struct end *)end)->has_drained = true;
}

static void on_closed(void *context, struct link *link, const char *why)
{
    struct end *end = context;

    (void)link;
    end->link = NULL;
    err_set(&end->ending, "%s", why);
}

static void on_answer(void *context, const struct message *answer)
{
    struct pair *pair = context;

    if (answer->kind == MESSAGE_PART)
        pair->parts_seen++;
    else
        buf_printf(&pair->answers, "%s%.*s;", answer_was_lost(answer) ? "lost: " : "",
                   SPAN_ARGS(answer->body));
}

static void open_end(struct pair *pair, struct end *end, const struct config *config, int fd)
{
    static const struct link_handlers handlers = { on_opened, on_called, on_drained, on_closed };
    bool serves = end == &pair->server;

    end->credentials =
        credentials_load(config, serves ? CREDENTIALS_MANAGER : CREDENTIALS_NODE, NULL);
    assert_non_null(end->credentials);
    end->options = (struct link_options){ pair->events, pair->store, end->credentials,
                                          WATCHDOG_S,   &handlers,   NULL };
    end->link = link_create(&end->options, fd, serves ? NULL : "cm.test", end);
}

static struct config *make_certificates(void)
{
    char *hosts[] = { "cm.test" };
    struct certificate_order manager = { ROLE_MANAGER, "cm.test", 1, { hosts, 1, 1 } };
    struct certificate_order node = { ROLE_NODE, "wn1", 1, { 0 } };
    struct authority *authority = authority_create("ca", NULL);
    struct config *config = config_create(NULL);

    assert_int_equal(authority_write_certificate(authority, "ca.pem", NULL), 0);
    assert_int_equal(authority_issue(authority, &manager, "cm.pem", NULL), 0);
    assert_int_equal(authority_issue(authority, &node, "wn1.pem", NULL), 0);
    authority_close(authority);
    config_read_text(config,
                     "TLS_CA_FILE = ca.pem\nTLS_MANAGER_CERT = cm.pem\nTLS_NODE_CERT = wn1.pem\n",
                     "test", NULL);
    return config;
}

static int set_up(void **state)
{
    struct pair *pair = *state = xmalloc(sizeof(*pair));
    struct config *config;
    int fds[2];

    *pair = (struct pair){ .dir = "/tmp/allot-link-XXXXXX",
                           .events = event_base_new(),
                           .store = ad_store_create() };
    assert_int_equal(chdir(mkdtemp(pair->dir)), 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
    config = make_certificates();
    open_end(pair, &pair->server, config, fds[0]);
    open_end(pair, &pair->client, config, fds[1]);
    config_destroy(config);
    RUN_UNTIL(pair, link_is_open(pair->client.link));
    return 0;
}

static void close_end(struct end *end)
{
    if (end->link != NULL)
        link_destroy(end->link, "the test has ended");
    vec_foreach (call, &end->calls)
        call_reply(*call, NO_PAYLOAD);
    vec_free(&end->calls);
    credentials_destroy(end->credentials);
}

static int tear_down(void **state)
{
    struct pair *pair = *state;

    close_end(&pair->server);
    close_end(&pair->client);
    assert_int_equal(ad_store_counts(pair->store).ads, 0);
    ad_store_destroy(pair->store);
    event_base_free(pair->events);
    dir_remove(pair->dir, NULL);
    buf_free(&pair->answers);
    free(pair);
    return 0;
}

UNIT_TEST(identity_comes_from_the_certificate)
{
    struct pair *pair = *state;

    assert_string_equal(link_peer(pair->server.link)->principal, "wn1@node");
    assert_int_equal(link_peer(pair->client.link)->role, ROLE_MANAGER);
}

UNIT_TEST(a_server_may_ask_and_answers_may_come_in_any_order)
{
    struct pair *pair = *state;

    link_request(pair->server.link, "first", NO_PAYLOAD, on_answer, pair);
    link_request(pair->server.link, "second", NO_PAYLOAD, on_answer, pair);
    RUN_UNTIL(pair, pair->client.calls.count == 2);
    assert_string_equal(call_verb(vec_last(&pair->client.calls)), "second");
    call_deny(vec_pop(&pair->client.calls), "no");
    call_reply(vec_pop(&pair->client.calls), (struct payload){ .body = span_of("yes") });
    RUN_UNTIL(pair, text_ends(buf_text(&pair->answers), "yes;"));
    assert_string_equal(pair->answers.data, "permission denied: no;yes;");
}

UNIT_TEST(closing_loses_answers_and_leaves_calls_safe_to_end)
{
    struct pair *pair = *state;

    link_request(pair->client.link, "slow", NO_PAYLOAD, on_answer, pair);
    RUN_UNTIL(pair, pair->server.calls.count == 1);
    link_close(pair->server.link, "for a reason");
    RUN_UNTIL(pair, pair->client.link == NULL && pair->server.link == NULL);
    assert_string_equal(pair->answers.data, "lost: for a reason;");
    assert_null(call_link(pair->server.calls.items[0]));
    assert_string_equal(call_peer(pair->server.calls.items[0])->name, "wn1");
}

static int make_part(void *context, struct buf *body, struct ad_builder **fields,
                     struct allot_err *err)
{
    struct pair *pair = context;

    (void)fields;
    if (pair->parts_made - pair->parts_seen > pair->widest_lead)
        pair->widest_lead = pair->parts_made - pair->parts_seen;
    if (pair->parts_made == PARTS)
        return err_set(err, "no more");
    pair->parts_made++;
    buf_repeat(body, 'x', MESSAGE_PART_BYTES);
    return 1;
}

static void finish_stream(void *pair)
{
    ((struct pair *)pair)->stream_finished = true;
}

static void start_stream(struct pair *pair)
{
    static const struct stream stream = { make_part, finish_stream };

    link_request(pair->client.link, "long", NO_PAYLOAD, on_answer, pair);
    RUN_UNTIL(pair, pair->server.calls.count == 1);
    call_stream(vec_pop(&pair->server.calls), &stream, pair);
}

UNIT_TEST(a_stream_keeps_pace_with_its_reader_and_may_fail_late)
{
    struct pair *pair = *state;

    start_stream(pair);
    RUN_UNTIL(pair, pair->answers.len > 0);
    assert_string_equal(pair->answers.data, "no more;");
    assert_int_equal(pair->parts_seen, PARTS);
    assert_in_range(pair->widest_lead, 0, PARTS / 4);
    assert_true(pair->stream_finished);
}

UNIT_TEST(a_stream_is_finished_when_its_reader_leaves)
{
    struct pair *pair = *state;

    start_stream(pair);
    RUN_UNTIL(pair, pair->parts_seen > 0);
    link_close(pair->client.link, "enough");
    RUN_UNTIL(pair, pair->stream_finished);
    assert_in_range(pair->parts_made, 1, PARTS - 1);
}

UNIT_TEST(the_largest_bodies_cross_in_both_directions_at_once)
{
    struct pair *pair = *state;
    struct buf body = { 0 };

    buf_repeat(&body, 'x', MESSAGE_BODY_MAX);
    link_notify(pair->client.link, "up", (struct payload){ .body = body_of(&body) });
    link_notify(pair->server.link, "down", (struct payload){ .body = body_of(&body) });
    buf_free(&body);
    assert_true(link_is_congested(pair->client.link));
    RUN_UNTIL(pair, pair->server.calls.count == 1 && pair->client.calls.count == 1);
    assert_int_equal(call_body(pair->server.calls.items[0]).len, MESSAGE_BODY_MAX);
    assert_true(pair->client.has_drained && pair->server.has_drained);
}

UNIT_TEST(unanswered_requests_are_limited)
{
    struct pair *pair = *state;

    for (int i = 0; i < 5000; i++)
        link_request(pair->client.link, "wait", NO_PAYLOAD, on_answer, pair);
    RUN_UNTIL(pair, pair->answers.len > 0);
    assert_contains(pair->answers.data, "requests are unanswered");
    assert_int_equal(pair->server.calls.count, 4096);
}

#define LINK_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LINK_TEST(identity_comes_from_the_certificate),
        LINK_TEST(a_server_may_ask_and_answers_may_come_in_any_order),
        LINK_TEST(closing_loses_answers_and_leaves_calls_safe_to_end),
        LINK_TEST(a_stream_keeps_pace_with_its_reader_and_may_fail_late),
        LINK_TEST(a_stream_is_finished_when_its_reader_leaves),
        LINK_TEST(the_largest_bodies_cross_in_both_directions_at_once),
        LINK_TEST(unanswered_requests_are_limited),
    };

    signal(SIGPIPE, SIG_IGN);
    alarm(WATCHDOG_S);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
