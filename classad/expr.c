/* expr.c - interns expressions by their text, each packed into one allocation. */
#include "classad/expr.h"

#include <stdalign.h>

#include "base/hash.h"
#include "classad/parser.h"
#include "classad/preparsed.h"
#include "classad/representation.h"

struct expr_source {
    struct span text;
    enum ad_syntax syntax;
};

/* Where the next terms, name and string go. */
struct packing {
    struct ad_store *store;   /* NULL if the expression has its own names */
    struct hashset own_names; /* one of each spelling in the parser's arena */
    size_t term_count;
    size_t name_bytes;
    size_t string_bytes;
    struct term *terms;
    char *names;
    char *strings;
};

static bool is_string(const struct term *term)
{
    return term->kind == TERM_LITERAL && term->literal.type == VALUE_STRING;
}

static size_t name_size(const struct ad_name *name)
{
    size_t size = offsetof(struct ad_name, spelling) + name->key.len + 1;

    return size + -size % alignof(struct ad_name);
}

static bool is_spelled_alike(const void *a, const void *b)
{
    return strcmp(((const struct ad_name *)a)->spelling, ((const struct ad_name *)b)->spelling) ==
           0;
}

static struct ad_name *own_name(struct packing *packing, const struct ad_name *name)
{
    uint64_t hash = hash_bytes(name->spelling, name->key.len);
    struct ad_name *known = hashset_find(&packing->own_names, hash, is_spelled_alike, name);

    if (known != NULL)
        return known;
    hashset_add(&packing->own_names, hash, (struct ad_name *)name);
    packing->name_bytes += name_size(name);
    return (struct ad_name *)name;
}

static void measure(const struct term *term, struct packing *packing)
{
    if (is_string(term))
        packing->string_bytes += term->literal.len + 1;
    if (packing->store == NULL && term->kind != TERM_LITERAL && term->name != NULL)
        own_name(packing, term->name);
    packing->term_count += term->count;
    for (size_t i = 0; i < term->count; i++)
        measure(&term->operands[i], packing);
}

/* The `first` of a name in the arena is itself, until it has a copy. */
static const struct ad_name *pack_name(struct packing *packing, const struct ad_name *name)
{
    struct ad_name *known, *copy;

    if (packing->store != NULL)
        return name_intern(packing->store, span_of(name->spelling));
    known = own_name(packing, name);
    if (known->first == known) {
        copy = memcpy(packing->names, known, name_size(known));
        copy->key.text = copy->spelling;
        copy->first = known->first = copy;
        packing->names += name_size(known);
    }
    return known->first;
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
        term->name = pack_name(packing, term->name);
    packing->terms += term->count;
    for (size_t i = 0; i < term->count; i++) {
        operands[i] = term->operands[i];
        pack(&operands[i], packing);
    }
    term->operands = operands;
}

struct expr *expr_create(struct ad_store *store, struct span text, enum ad_syntax syntax,
                         const struct term *root)
{
    size_t head = offsetof(struct expr, source) + text.len + 1;
    struct packing packing = { .store = store };
    struct expr *expr;

    measure(root, &packing);
    head += -head % alignof(struct term);
    expr = xmalloc(head + packing.term_count * sizeof(struct term) + packing.name_bytes +
                   packing.string_bytes);
    expr->references = 0;
    expr->source_len = (uint32_t)text.len;
    expr->root = *root;
    expr->syntax = syntax;
    memcpy(expr->source, text.data, text.len);
    expr->source[text.len] = '\0';
    expr->is_portable = strpbrk(expr->source, "\\\n\r") == NULL;
    expr->has_own_names = store == NULL;
    packing.terms = (struct term *)((char *)expr + head);
    packing.names = (char *)(packing.terms + packing.term_count);
    packing.strings = packing.names + packing.name_bytes;
    pack(&expr->root, &packing);
    if (expr->has_own_names)
        hashset_free(&packing.own_names);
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

static struct expr *parse_new(struct ad_store *store, struct expr_source source,
                              struct allot_err *err)
{
    struct expr *expr = NULL;
    const struct term *root;

    if (store->preparsed != NULL && preparsed_take(store->preparsed, source.text, &expr, err))
        return expr;
    root = parse_expression(&store->parsing, source.text, source.syntax, err);
    if (root != NULL)
        expr = expr_create(store, source.text, source.syntax, root);
    arena_reset(&store->parsing);
    return expr;
}

const struct expr *expr_parse(struct ad_store *store, struct span text, enum ad_syntax syntax,
                              struct allot_err *err)
{
    struct expr_source source = { span_trim(text), syntax };
    uint64_t hash = hash_bytes(source.text.data, source.text.len);
    struct expr *expr = hashset_find(&store->expressions, hash, has_source, &source);

    if (expr == NULL && (expr = parse_new(store, source, err)) != NULL) {
        expr->store = store;
        expr->serial = ++store->last_serial;
        hashset_add(&store->expressions, hash, expr);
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
    struct ad_store *store = expr->store;

    hashset_remove(&store->expressions, hash_bytes(expr->source, expr->source_len), expr);
    if (!expr->has_own_names)
        release_names(store, &expr->root);
    if (expr->source_len > LOOP_PARSES_BYTES_MAX && store->dispose != NULL)
        store->dispose(store->dispose_context, expr);
    else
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
