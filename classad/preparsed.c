#include "classad/preparsed.h"

#include "base/hash.h"
#include "classad/parser.h"
#include "classad/representation.h"

struct preparsed_text {
    struct span text;
    struct expr *expr;   /* NULL once a store has taken it */
    const char *failure; /* or if there is this */
};

struct preparsed {
    struct hashset by_address;
    struct arena memory;
    struct arena parsing;
    size_t ad_bytes; /* so far, in the ad whose lines are being added */
    size_t ad_lines;
};

struct preparsed *preparsed_create(void)
{
    return xcalloc(1, sizeof(struct preparsed));
}

void preparsed_destroy(struct preparsed *preparsed)
{
    struct preparsed_text *known;

    if (preparsed == NULL)
        return;
    hashset_foreach (known, &preparsed->by_address)
        free(known->expr);
    hashset_free(&preparsed->by_address);
    arena_free(&preparsed->memory);
    arena_free(&preparsed->parsing);
    free(preparsed);
}

static uint64_t hash_address(struct span text)
{
    return hash_mix(0, (uintptr_t)text.data);
}

static bool lies_at(const void *item, const void *key)
{
    const struct preparsed_text *known = item;
    const struct span *text = key;

    return known->text.data == text->data && known->text.len == text->len;
}

static const struct preparsed_text *add_text(struct preparsed *preparsed, struct span text,
                                             enum ad_syntax syntax)
{
    struct preparsed_text *known =
        hashset_find(&preparsed->by_address, hash_address(text), lies_at, &text);
    const struct term *root;
    struct allot_err err;

    if (known != NULL)
        return known;
    known = arena_alloc(&preparsed->memory, 1, sizeof(*known));
    known->text = text;
    if ((root = parse_expression(&preparsed->parsing, text, syntax, &err)) != NULL)
        known->expr = expr_create(NULL, text, syntax, root);
    else
        known->failure = arena_strdup(&preparsed->memory, err.text);
    hashset_add(&preparsed->by_address, hash_address(text), known);
    return known;
}

bool preparsed_add_line(struct preparsed *preparsed, struct span line, enum ad_syntax syntax)
{
    struct span text = span_trim(line), name;
    struct value constant;
    bool parses = line_cut_name(&text, &name, &preparsed->parsing) && text.len > 0 &&
                  (lex_everyday_constant(text, &constant) == text.len ||
                   add_text(preparsed, text, syntax)->failure == NULL);

    arena_reset(&preparsed->parsing);
    return parses;
}

size_t preparsed_add_next_line(struct preparsed *preparsed, struct span *ads)
{
    size_t len = ads->len;
    struct span line = { 0 };
    enum line_kind kind;

    span_next_line(ads, &line);
    len -= ads->len;
    kind = line_classify(&line);
    preparsed->ad_bytes += len;
    if (kind == LINE_ATTRIBUTE && (++preparsed->ad_lines > AD_ATTRIBUTES_MAX ||
                                   (preparsed->ad_bytes > LOOP_PARSES_BYTES_MAX &&
                                    !preparsed_add_line(preparsed, line, SYNTAX_NEW))))
        ads->len = 0;
    if (kind == LINE_BETWEEN_ADS || ads->len == 0)
        preparsed->ad_bytes = preparsed->ad_lines = 0;
    return len;
}

void ad_store_use_preparsed(struct ad_store *store, struct preparsed *preparsed)
{
    store->preparsed = preparsed;
}

void ad_store_free_with(struct ad_store *store, void (*dispose)(void *context, void *memory),
                        void *context)
{
    store->dispose = dispose;
    store->dispose_context = context;
}

bool preparsed_take(struct preparsed *preparsed, struct span text, struct expr **expr,
                    struct allot_err *err)
{
    struct preparsed_text *known =
        hashset_find(&preparsed->by_address, hash_address(text), lies_at, &text);

    if (known == NULL)
        return false;
    if (known->failure != NULL)
        err_set(err, "%s", known->failure);
    *expr = known->expr;
    known->expr = NULL;
    return *expr != NULL || known->failure != NULL;
}
