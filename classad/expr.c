/* expr.c - interns expressions by their text, each packed into one allocation. */
#include "classad/expr.h"

#include <stdalign.h>

#include "base/hash.h"
#include "classad/parser.h"
#include "classad/representation.h"

struct expr_source {
    struct span text;
    enum ad_syntax syntax;
};

/* Where the next terms and the next string go. */
struct packing {
    struct ad_store *store;
    struct term *terms;
    char *strings;
};

struct packed_size {
    size_t terms;
    size_t string_bytes;
};

static bool is_string(const struct term *term)
{
    return term->kind == TERM_LITERAL && term->literal.type == VALUE_STRING;
}

static void measure(const struct term *term, struct packed_size *size)
{
    if (is_string(term))
        size->string_bytes += term->literal.len + 1;
    size->terms += term->count;
    for (size_t i = 0; i < term->count; i++)
        measure(&term->operands[i], size);
}

/* Moves all that `term` points to out of the parser's arena. */
static void pack(struct term *term, struct packing *packing)
{
    struct term *operands = packing->terms;

    if (is_string(term)) {
        term->literal.string =
            memcpy(packing->strings, term->literal.string, term->literal.len + 1);
        packing->strings += term->literal.len + 1;
    }
    if (term->kind == TERM_LITERAL)
        return;
    if (term->name != NULL)
        term->name = name_intern(packing->store, span_of(term->name->spelling));
    packing->terms += term->count;
    for (size_t i = 0; i < term->count; i++) {
        operands[i] = term->operands[i];
        pack(&operands[i], packing);
    }
    term->operands = operands;
}

static struct expr *expr_create(struct ad_store *store, struct expr_source source,
                                const struct term *root)
{
    size_t head = offsetof(struct expr, source) + source.text.len + 1;
    struct packed_size size = { 0 };
    struct packing packing = { .store = store };
    struct expr *expr;

    measure(root, &size);
    head += -head % alignof(struct term);
    expr = xmalloc(head + size.terms * sizeof(struct term) + size.string_bytes);
    expr->store = store;
    expr->serial = ++store->last_serial;
    expr->references = 0;
    expr->source_len = (uint32_t)source.text.len;
    expr->root = *root;
    expr->syntax = source.syntax;
    memcpy(expr->source, source.text.data, source.text.len);
    expr->source[source.text.len] = '\0';
    expr->is_portable = strpbrk(expr->source, "\\\n\r") == NULL;
    packing.terms = (struct term *)((char *)expr + head);
    packing.strings = (char *)(packing.terms + size.terms);
    pack(&expr->root, &packing);
    return expr;
}

static bool has_source(const void *item, const void *key)
{
    const struct expr *expr = item;
    const struct expr_source *source = key;

    return expr->source_len == source->text.len &&
           (expr->is_portable || expr->syntax == source->syntax) &&
           memcmp(expr->source, source->text.data, source->text.len) == 0;
}

const struct expr *expr_parse(struct ad_store *store, struct span text, enum ad_syntax syntax,
                              struct allot_err *err)
{
    struct expr_source source = { span_trim(text), syntax };
    uint64_t hash = hash_bytes(source.text.data, source.text.len);
    struct expr *expr = hashset_find(&store->expressions, hash, has_source, &source);

    if (expr == NULL) {
        const struct term *root = parse_expression(&store->parsing, source.text, syntax, err);

        if (root != NULL) {
            expr = expr_create(store, source, root);
            hashset_add(&store->expressions, hash, expr);
        }
        arena_reset(&store->parsing);
    }
    return expr_keep(expr);
}

int expr_check(struct span text, enum ad_syntax syntax, struct allot_err *err)
{
    struct arena arena = { 0 };
    bool parses = parse_expression(&arena, span_trim(text), syntax, err) != NULL;

    arena_free(&arena);
    return parses ? 0 : -1;
}

const struct expr *expr_keep(const struct expr *expr)
{
    if (expr != NULL)
        cell_keep((ad_cell)expr);
    return expr;
}

void expr_release(const struct expr *expr)
{
    if (expr != NULL)
        cell_release((ad_cell)expr);
}

static void release_names(struct ad_store *store, const struct term *term)
{
    if (term->kind != TERM_LITERAL && term->name != NULL)
        name_release(store, (struct ad_name *)term->name);
    for (size_t i = 0; i < term->count; i++)
        release_names(store, &term->operands[i]);
}

void expr_destroy(struct expr *expr)
{
    hashset_remove(&expr->store->expressions, hash_bytes(expr->source, expr->source_len), expr);
    release_names(expr->store, &expr->root);
    free(expr);
}

const char *expr_source(const struct expr *expr)
{
    return expr->source;
}

size_t expr_source_len(const struct expr *expr)
{
    return expr->source_len;
}

bool expr_is_portable(const struct expr *expr)
{
    return expr->is_portable;
}

const struct term *expr_term(const struct expr *expr)
{
    return &expr->root;
}
