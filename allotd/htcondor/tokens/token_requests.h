/*
 * token_requests.h - requests for tokens that wait for approval, and the rules that approve them by
 * themselves. Like HTCondor's, they are lost at a restart. No I/O, and time is an argument.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_TOKENS_TOKEN_REQUESTS_H
#define ALLOT_ALLOTD_HTCONDOR_TOKENS_TOKEN_REQUESTS_H

#include "base/buf.h"
#include "base/err.h"
#include "base/map.h"
#include "base/vec.h"
#include "proto/network.h"
#include "proto/peer.h"

enum {
    TOKEN_REQUESTS_MAX = 1000,
    TOKEN_REQUESTS_OF_A_HOST_MAX = 100,
    TOKEN_GUESSES_A_SECOND_MAX = 10, /* at the id of one request */
    TOKEN_FIELD_BYTES = 256,
};

struct token_request {
    const char *id; /* seven random digits, which with `client_id` fetch the token */
    char client_id[TOKEN_FIELD_BYTES];
    char subject[TOKEN_FIELD_BYTES];
    char levels[TOKEN_FIELD_BYTES]; /* "" for no limit */
    int64_t lifetime_s;             /* the token's; negative for no limit */
    char requester[sizeof(((struct peer *)0)->principal)];
    char address[PEER_ADDRESS_MAX];
    int64_t made_at;
    int64_t expires_at;
    struct buf token; /* empty until it is approved */
    int64_t guessed_at;
    unsigned guesses; /* wrong ones, in that second */
};

struct approval_rule {
    struct network network;
    int64_t from;
    int64_t until;
};

/* Read-only for all but token_requests.c, except each request's token. */
struct token_requests {
    struct map by_id;
    VEC(struct approval_rule) rules;
};

struct token_requests *token_requests_create(void);
void token_requests_destroy(struct token_requests *requests);
void token_requests_expire(struct token_requests *requests, int64_t now);

/* Keeps a copy under a new id. NULL if too many are waiting. */
struct token_request *token_requests_add(struct token_requests *requests,
                                         const struct token_request *request,
                                         struct allot_err *err);
void token_requests_remove(struct token_requests *requests, const struct token_request *request);
/* NULL unless both fit; and also while too many wrong ids are being tried with this client's. */
struct token_request *token_requests_find(struct token_requests *requests, const char *id,
                                          const char *client_id, int64_t now);

/* The rule also covers the requests of the minute before. */
void token_requests_add_rule(struct token_requests *requests, const struct network *network,
                             int64_t lifetime_s, int64_t now);
/* Only a daemon's request, for nothing but advertising, is ever covered. */
bool token_requests_cover(const struct token_requests *requests,
                          const struct token_request *request);

#endif
