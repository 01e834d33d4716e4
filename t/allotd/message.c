#include "t/lib/unit.h"

#include <event2/event.h>

#include "proto/cedar/wire_ad.h"
#include "proto/message.h"

static int header_of(const char *text, struct frame_header *header, struct allot_err *err)
{
    return frame_read_header(span_of(text), header, err);
}

UNIT_TEST(a_frame_comes_back_as_it_was_written)
{
    struct ad_store *store = ad_store_create();
    struct payload payload = { ad_begin(store), { "a\0b\n", 4 } };
    struct frame_header header;
    struct message message;
    struct buf frame = { 0 };

    ad_set_string(payload.fields, "Text", "line\nbreak \"quoted\" \\");
    assert_int_equal(frame_write(&frame, MESSAGE_PART, UINT32_MAX, "a-1", payload, NULL), 0);
    for (size_t len = 0; frame.data[len] != '\n'; len++)
        assert_int_equal(frame_read_header((struct span){ frame.data, len }, &header, NULL), 0);
    assert_int_equal(frame_read_header(body_of(&frame), &header, NULL), 1);
    assert_int_equal(frame_len(&header), frame.len);
    assert_int_equal(frame_read(store, &header, frame.data, &message, NULL), 0);
    assert_int_equal(message.kind, MESSAGE_PART);
    assert_int_equal(message.tag, UINT32_MAX);
    assert_string_equal(message.verb, "a-1");
    assert_string_equal(ad_string(message.fields, "Text"), "line\nbreak \"quoted\" \\");
    assert_int_equal(message.body.len, 4);
    assert_memory_equal(message.body.data, "a\0b\n", 4);
    ad_release(message.fields);
    buf_free(&frame);
    ad_store_destroy(store);
}

UNIT_TEST(a_bad_header_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        { "G", "not Allot's protocol" },
        { "allot/2 request 1 ping 0 0\n", "speaks allot/1" },
        { "allot/1 demand 1 ping 0 0\n", "KIND TAG VERB" },
        { "allot/1 request -1 ping 0 0\n", "KIND TAG VERB" },
        { "allot/1 request 4294967296 ping 0 0\n", "KIND TAG VERB" },
        { "allot/1 request 1 Ping 0 0\n", "KIND TAG VERB" },
        { "allot/1 request 1 ping 0\n", "KIND TAG VERB" },
        { "allot/1 request 1 ping 0 0 0\n", "KIND TAG VERB" },
        { "allot/1 request 1 a-verb-that-is-longer-than-any-may-be 0 0\n", "KIND TAG VERB" },
        { "allot/1 request 1 ping 1048577 0\n", "the limit is 1048576" },
        { "allot/1 request 1 ping 0 33554433\n", "the limit is 33554432" },
    };
    struct frame_header header;
    struct allot_err err;
    char *endless = xasprintf("allot/1 %*s", MESSAGE_HEADER_MAX, "");

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_int_equal(header_of(cases[i][0], &header, &err), -1);
        assert_contains(err.text, cases[i][1]);
    }
    assert_int_equal(header_of(endless, &header, &err), -1);
    assert_contains(err.text, "longer than");
    free(endless);
}

UNIT_TEST(an_oversized_body_is_not_written)
{
    struct payload payload = { .body = { "", MESSAGE_BODY_MAX + 1 } };
    struct buf frame = { 0 };

    assert_int_equal(frame_write(&frame, MESSAGE_REPLY, 1, "x", payload, NULL), -1);
    assert_int_equal(frame.len, 0);
}

UNIT_TEST(a_body_keeps_empty_ads_and_names_a_bad_one)
{
    struct ad_store *store = ad_store_create();
    struct allot_err err;
    advec ads = { 0 };

    assert_int_equal(
        body_load_ads(store, span_of("A = 1\n\n\nA = 3\n\nA = 4\nB = (\n\n"), &ads, &err), -1);
    assert_contains(err.text, "ad 4: line 2");
    assert_int_equal(ads.count, 3);
    assert_int_equal(ad_count(ads.items[1]), 0);
    assert_int_equal(ad_int(ads.items[2], "A", 0), 3);
    advec_free(&ads);
    ad_store_destroy(store);
}

static const struct ad *ad_of_size(struct ad_store *store, int bytes)
{
    struct ad_builder *ad = ad_begin(store);
    char *text = xasprintf("%*s", bytes, "");

    ad_set_int(ad, "First", 1);
    ad_set_string(ad, "Long", text);
    free(text);
    return ad_finish(ad);
}

/* Frees the input. */
static void assert_has_only_large_ad(struct preparse_input input, bool has_large_ad)
{
    assert_int_equal(input.ads.count + input.lines.count > 0, has_large_ad);
    vec_foreach (text, &input.ads)
        assert_in_range(text->len, LOOP_PARSES_BYTES_MAX, LOOP_PARSES_BYTES_MAX + 100);
    vec_foreach (text, &input.lines)
        assert_in_range(text->len, LOOP_PARSES_BYTES_MAX, LOOP_PARSES_BYTES_MAX + 100);
    vec_free(&input.ads);
    vec_free(&input.lines);
}

static void check_large_ads(struct ad_store *store, int last_bytes, bool has_large_ad)
{
    const struct ad *small = ad_of_size(store, 30000), *last = ad_of_size(store, last_bytes);
    struct buf body = { 0 };

    for (int ints = 0; ints <= 2; ints++) {
        struct wire *sender = wire_create(), *receiver = wire_create();
        struct span packets;

        for (int i = 0; i < 10; i++) {
            if (ints == 2 || (ints == 1 && i == 0))
                wire_put_int(sender, 1);
            wire_put_ad(sender, i < 9 ? small : last, NULL);
        }
        wire_end_message(sender);
        packets = body_of(wire_output(sender));
        wire_set_limit(receiver, WIRE_TRUSTED_MAX);
        assert_int_equal(wire_receive(receiver, &packets, NULL), 1);
        assert_has_only_large_ad(wire_large_ads(receiver), has_large_ad);
        assert_int_equal(wire_get_int(receiver), ints > 0 ? 1 : 2);
        wire_destroy(sender);
        wire_destroy(receiver);
    }
    for (int i = 0; i < 10; i++)
        body_add_ad(&body, i < 9 ? small : last, NULL);
    assert_has_only_large_ad(
        frame_large_ads(&(struct frame_header){ .verb = "update", .body_len = body.len },
                        body.data),
        has_large_ad);
    assert_has_only_large_ad(
        frame_large_ads(&(struct frame_header){ .verb = "submit-file", .body_len = body.len },
                        body.data),
        false);
    buf_free(&body);
    ad_release(small);
    ad_release(last);
}

UNIT_TEST(in_either_protocol_only_a_large_ad_is_left_to_a_thread)
{
    struct ad_store *store = ad_store_create();

    check_large_ads(store, LOOP_PARSES_BYTES_MAX - 100, false);
    check_large_ads(store, LOOP_PARSES_BYTES_MAX, true);
    ad_store_destroy(store);
}

struct finishing {
    struct buf *order;
    char name;
};

static void note_finish(void *context)
{
    buf_putc(((struct finishing *)context)->order, ((struct finishing *)context)->name);
}

UNIT_TEST(a_sender_of_many_large_ads_lets_another_go_first)
{
    struct event_base *events = event_base_new();
    struct ad_store *store = ad_store_create();
    struct preparser *preparser = preparser_create(events, store);
    const struct ad *ad = ad_of_size(store, LOOP_PARSES_BYTES_MAX);
    struct buf text = { 0 }, order = { 0 };
    struct finishing senders[] = { { &order, 'a' }, { &order, 'b' } };
    struct preparse *preparses[5];

    body_add_ad(&text, ad, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(preparses); i++) {
        struct finishing *sender = &senders[i == ARRAY_SIZE(preparses) - 1];
        struct preparse_input input = { 0 };

        preparse_input_add_ads(&input, body_of(&text));
        preparses[i] = preparse_start(preparser, input, sender, note_finish, sender);
    }
    while (order.len < ARRAY_SIZE(preparses))
        event_base_loop(events, EVLOOP_ONCE);
    assert_string_equal(order.data, "abaaa");
    for (size_t i = 0; i < ARRAY_SIZE(preparses); i++)
        preparse_end(preparses[i], &text);
    preparser_destroy(preparser);
    event_base_free(events);
    buf_free(&text);
    buf_free(&order);
    ad_release(ad);
    ad_store_destroy(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_comes_back_as_it_was_written),
        cmocka_unit_test(a_bad_header_is_refused_with_its_cause),
        cmocka_unit_test(an_oversized_body_is_not_written),
        cmocka_unit_test(a_body_keeps_empty_ads_and_names_a_bad_one),
        cmocka_unit_test(in_either_protocol_only_a_large_ad_is_left_to_a_thread),
        cmocka_unit_test(a_sender_of_many_large_ads_lets_another_go_first),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
