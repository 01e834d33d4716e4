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

void preparsed_add_line(struct preparsed *preparsed, struct span line, enum ad_syntax syntax)
{
    struct preparsed_text known = { .text = span_trim(line) };
    const struct term *root;
    struct allot_err err;
    struct value constant;
    struct span name;

    if (line_cut_name(&known.text, &name, &preparsed->parsing) && known.text.len > 0 &&
        lex_everyday_constant(known.text, &constant) != known.text.len &&
        hashset_find(&preparsed->by_address, hash_address(known.text), lies_at, &known.text) ==
            NULL) {
        root = parse_expression(&preparsed->parsing, known.text, syntax, &err);
        if (root != NULL)
            known.expr = expr_create(NULL, known.text, syntax, root);
        else
            known.failure = arena_strdup(&preparsed->memory, err.text);
        hashset_add(&preparsed->by_address, hash_address(known.text),
                    arena_copy(&preparsed->memory, &known, sizeof(known)));
    }
    arena_reset(&preparsed->parsing);
}

void preparsed_add_lines(struct preparsed *preparsed, struct span text, enum ad_syntax syntax)
{
    struct span line;

    while (span_next_line(&text, &line))
        preparsed_add_line(preparsed, span_without_bom(line), syntax);
}

void ad_store_use_preparsed(struct ad_store *store, struct preparsed *preparsed)
{
    store->preparsed = preparsed;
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
