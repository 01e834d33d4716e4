#include "t/lib/unit.h"

#include <stdio.h>

#include "allotd/htcondor/tokens/token_requests.h"

static struct token_request *ask(struct token_requests *requests, int host, int64_t now)
{
    struct token_request request = { .client_id = "wn-1",
                                     .subject = "condor@pool",
                                     .levels = "ADVERTISE_STARTD",
                                     .made_at = now,
                                     .expires_at = now + 100 };

    snprintf(request.address, sizeof(request.address), "192.0.2.%d", host);
    return token_requests_add(requests, &request, NULL);
}

UNIT_TEST(one_host_cannot_fill_the_table_and_expiry_makes_room)
{
    struct token_requests *requests = token_requests_create();

    for (int i = 0; i < TOKEN_REQUESTS_MAX; i++) {
        assert_non_null(ask(requests, i / TOKEN_REQUESTS_OF_A_HOST_MAX, 0));
        if (i >= TOKEN_REQUESTS_OF_A_HOST_MAX)
            assert_null(ask(requests, 0, 0));
    }
    assert_null(ask(requests, 200, 0));
    token_requests_expire(requests, 100);
    assert_non_null(ask(requests, 0, 100));
    token_requests_destroy(requests);
}

UNIT_TEST(wrong_ids_hide_a_request_for_the_rest_of_the_second)
{
    struct token_requests *requests = token_requests_create();
    const struct token_request *request = ask(requests, 1, 0);

    assert_null(token_requests_find(requests, request->id, "wn-2", 5));
    for (int i = 0; i < TOKEN_GUESSES_A_SECOND_MAX; i++) {
        assert_ptr_equal(token_requests_find(requests, request->id, "wn-1", 5), request);
        assert_null(token_requests_find(requests, "wrong", "wn-1", 5));
    }
    assert_null(token_requests_find(requests, request->id, "wn-1", 5));
    assert_ptr_equal(token_requests_find(requests, request->id, "wn-1", 6), request);
    token_requests_destroy(requests);
}

UNIT_TEST(a_rule_covers_its_lifetime_and_the_minute_before)
{
    struct token_requests *requests = token_requests_create();
    struct network network;

    assert_true(network_parse("192.0.2.0/28", &network));
    token_requests_add_rule(requests, &network, 30, 1000);
    assert_false(token_requests_cover(requests, ask(requests, 1, 939)));
    assert_true(token_requests_cover(requests, ask(requests, 1, 940)));
    assert_true(token_requests_cover(requests, ask(requests, 1, 1030)));
    assert_false(token_requests_cover(requests, ask(requests, 1, 1031)));
    assert_false(token_requests_cover(requests, ask(requests, 16, 1000)));
    token_requests_destroy(requests);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_host_cannot_fill_the_table_and_expiry_makes_room),
        cmocka_unit_test(wrong_ids_hide_a_request_for_the_rest_of_the_second),
        cmocka_unit_test(a_rule_covers_its_lifetime_and_the_minute_before),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
