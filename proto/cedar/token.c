#include "proto/cedar/token.h"

#include <jansson.h>

#include "classad/builder.h"
#include "pool/attr_names.h"
#include "proto/access.h"
#include "proto/cedar/wire_ad.h"

enum {
    TOKEN_BYTES_MAX = 16 << 10
};

static void set_claim(struct ad_builder *claims, const char *name, const json_t *value)
{
    if (json_is_string(value))
        ad_set_string(claims, name, json_string_value(value));
    else if (json_is_integer(value))
        ad_set_int(claims, name, json_integer_value(value));
    else if (json_is_real(value))
        ad_set_real(claims, name, json_real_value(value));
    else if (json_is_boolean(value))
        ad_set_bool(claims, name, json_is_true(value));
    else /* still there, so that a scope of the wrong type grants nothing */
        ad_set_value(claims, name, value_error());
}

static bool read_part(struct ad_builder *claims, struct span encoded)
{
    struct buf text = { 0 };
    json_t *object = base64_read(&text, encoded) ? json_loadb(text.data, text.len, 0, NULL) : NULL;
    bool is_object = json_is_object(object);
    const char *name;
    json_t *value;

    json_object_foreach (object, name, value) {
        if (strlen(name) <= AD_NAME_BYTES_MAX && ad_name_is_plain(span_of(name)))
            set_claim(claims, name, value);
    }
    json_decref(object);
    buf_free(&text);
    return is_object;
}

int token_parse(struct ad_store *store, struct span text, struct token *token,
                struct allot_err *err)
{
    const char *dot = memchr(text.data, '.', text.len);
    struct ad_builder *claims;
    size_t header_len;

    if (dot == NULL || text.len > TOKEN_BYTES_MAX)
        return err_set(err, "the token is not a JWT of at most %d bytes", TOKEN_BYTES_MAX);
    header_len = (size_t)(dot - text.data);
    claims = ad_begin(store);
    if (!read_part(claims, span_after(text, header_len + 1)) ||
        !read_part(claims, (struct span){ text.data, header_len })) {
        ad_abandon(claims);
        return err_set(err, "the token is not made of JSON objects");
    }
    *token = (struct token){ .text = span_dup(text), .claims = ad_finish(claims) };
    return 0;
}

void token_free(struct token *token)
{
    free(token->text);
    ad_release(token->claims);
    explicit_bzero(token, sizeof(*token));
}

int64_t token_expiry(const struct token *token)
{
    return ad_has(token->claims, ATTR_TOKEN_EXPIRY) ? ad_int(token->claims, ATTR_TOKEN_EXPIRY, 0)
                                                    : INT64_MAX;
}

static unsigned with_implied(enum permission level)
{
    unsigned bits = 1U << level | 1U << PERMIT_READ;

    if (level == PERMIT_ADMINISTRATOR || level == PERMIT_DAEMON)
        bits |= 1U << PERMIT_WRITE;
    return bits;
}

unsigned token_scope(const struct token *token)
{
    struct span rest = span_of(ad_text(token->claims, ATTR_TOKEN_SCOPE));
    struct span word;
    unsigned bits = 0;

    if (!ad_has(token->claims, ATTR_TOKEN_SCOPE))
        return ~0U;
    while (span_next_word(&rest, LIST_SEPARATORS, &word)) {
        for (enum permission level = 0; level < PERMISSION_COUNT; level++) {
            if (text_starts(word.data, SCOPE_PREFIX) &&
                span_equals_folded(span_after(word, strlen(SCOPE_PREFIX)), permission_name(level)))
                bits |= with_implied(level);
        }
    }
    return bits;
}
