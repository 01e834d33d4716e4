#include "allotd/htcondor/tokens/token_requests.h"

#include <bsd/stdlib.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum {
    REQUEST_IDS = 10000000,
    RULE_LOOKS_BACK_S = 60,
};

static void request_destroy(void *value)
{
    struct token_request *request = value;

    if (request->token.len > 0)
        explicit_bzero(request->token.data, request->token.len);
    buf_free(&request->token);
    free(request);
}

struct token_requests *token_requests_create(void)
{
    return xcalloc(1, sizeof(struct token_requests));
}

void token_requests_destroy(struct token_requests *requests)
{
    map_free(&requests->by_id, request_destroy);
    vec_free(&requests->rules);
    free(requests);
}

void token_requests_remove(struct token_requests *requests, const struct token_request *request)
{
    request_destroy(map_remove(&requests->by_id, request->id));
}

void token_requests_expire(struct token_requests *requests, int64_t now)
{
    size_t kept = 0;

    map_foreach (entry, &requests->by_id) {
        if (((struct token_request *)entry->value)->expires_at <= now)
            token_requests_remove(requests, entry->value);
    }
    vec_foreach (rule, &requests->rules) {
        if (rule->until >= now)
            requests->rules.items[kept++] = *rule;
    }
    requests->rules.count = kept;
}

struct token_request *token_requests_add(struct token_requests *requests,
                                         const struct token_request *request, struct allot_err *err)
{
    struct token_request *kept;
    struct map_entry *place;
    size_t of_host = 0;
    char id[16];

    map_foreach (entry, &requests->by_id)
        of_host += strcmp(((struct token_request *)entry->value)->address, request->address) == 0;
    if (map_count(&requests->by_id) >= TOKEN_REQUESTS_MAX ||
        of_host >= TOKEN_REQUESTS_OF_A_HOST_MAX) {
        err_set(err, "too many requests are waiting: the limit is %d, and %d from one host",
                TOKEN_REQUESTS_MAX, TOKEN_REQUESTS_OF_A_HOST_MAX);
        return NULL;
    }
    do
        snprintf(id, sizeof(id), "%07u", arc4random_uniform(REQUEST_IDS));
    while (map_has(&requests->by_id, id));
    place = map_entry(&requests->by_id, id);
    place->value = kept = xmemdup(request, sizeof(*request));
    kept->id = place->key;
    return kept;
}

struct token_request *token_requests_find(struct token_requests *requests, const char *id,
                                          const char *client_id, int64_t now)
{
    struct token_request *found = map_get(&requests->by_id, id);

    if (found != NULL && strcmp(found->client_id, client_id) == 0)
        return found->guessed_at != now || found->guesses < TOKEN_GUESSES_A_SECOND_MAX ? found
                                                                                       : NULL;
    /* A client's id is easy to guess, so the seven digits are all that guard a token. */
    map_foreach (entry, &requests->by_id) {
        struct token_request *request = entry->value;

        if (strcmp(request->client_id, client_id) == 0) {
            request->guesses = request->guessed_at == now ? request->guesses + 1 : 1;
            request->guessed_at = now;
        }
    }
    return NULL;
}

void token_requests_add_rule(struct token_requests *requests, const struct network *network,
                             int64_t lifetime_s, int64_t now)
{
    vec_push(&requests->rules,
             (struct approval_rule){ *network, now - RULE_LOOKS_BACK_S, now + lifetime_s });
}

static bool is_only_for_advertising(const struct token_request *request)
{
    struct span rest = span_of(request->levels), level;
    size_t count = 0;

    for (; span_next_word(&rest, LIST_SEPARATORS, &level); count++) {
        if (!span_equals(level, "ADVERTISE_STARTD") && !span_equals(level, "ADVERTISE_SCHEDD") &&
            !span_equals(level, "ADVERTISE_MASTER"))
            return false;
    }
    return count > 0;
}

bool token_requests_cover(const struct token_requests *requests,
                          const struct token_request *request)
{
    struct network address;

    if (!text_starts(request->subject, "condor@") || !is_only_for_advertising(request) ||
        !network_parse(request->address, &address))
        return false;
    vec_foreach (rule, &requests->rules) {
        if (request->made_at >= rule->from && request->made_at <= rule->until &&
            network_contains(&rule->network, &address))
            return true;
    }
    return false;
}
