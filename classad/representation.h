/* representation.h - how ads lie in memory. For classad/ alone. */
#ifndef ALLOT_CLASSAD_REPRESENTATION_H
#define ALLOT_CLASSAD_REPRESENTATION_H

#include <math.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/hashset.h"
#include "classad/ad.h"

struct ad_store {
    struct hashset spellings; /* every struct ad_name */
    struct hashset keys;      /* the first spelling of each name */
    struct hashset expressions;
    struct hashset layouts;
    struct arena parsing;        /* holds one expression between its parse and its copy */
    struct preparsed *preparsed; /* borrowed; mostly NULL */
    void (*dispose)(void *context, void *memory); /* may be NULL */
    void *dispose_context;
    struct ad_builder *spare_builder;
    uint64_t last_serial;
    uint64_t last_layout_serial;
    size_t ad_count;
};

/* One allocation: this, the source, then the other terms, any names of its own, and the strings. */
struct expr {
    struct ad_store *store;
    uint64_t serial;
    uint32_t references;
    uint32_t source_len;
    struct term root;
    uint8_t syntax;
    bool is_portable;   /* one line with no backslash, which reads the same in either syntax */
    bool has_own_names; /* as it was made outside its store */
    char source[];
};

/* The names of an ad, in order, with an index. Ads with the same names share one. */
struct layout {
    struct ad_store *store;
    size_t references;
    uint64_t serial; /* never 0, and never used again in this store */
    uint32_t count;
    uint32_t mask;
    bool (*picks_none)(const struct ad_name *); /* for ad_extract(), and the store's owner */
    uint32_t *index; /* open addressing: a hash's high half over position + 1, or 0 */
    struct ad_name *names[];
};

/*
 * A value in 8 bytes. The top 16 bits say what it is:
 *   0     the address of a struct expr
 *   1     an integer of 48 bits
 *   2     undefined, error or a boolean: the value_type, and the truth above it
 *   more  the bits of a double, plus CELL_REAL. Only unusual NaNs would overflow.
 */
typedef uint64_t ad_cell;

#define CELL_INT (UINT64_C(1) << 48)
#define CELL_SIMPLE (UINT64_C(2) << 48)
#define CELL_REAL (UINT64_C(3) << 48)
#define CELL_INT_LIMIT (INT64_C(1) << 47)

struct ad {
    struct layout *layout;
    const struct ad *parent;
    uint64_t serial;
    size_t references;
    ad_cell cells[];
};

/* NULL if the cell holds its value itself. */
static inline struct expr *cell_expr(ad_cell cell)
{
    return cell < CELL_INT ? (struct expr *)cell : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static inline struct value cell_value(ad_cell cell)
{
    double real;

    if (cell < CELL_SIMPLE)
        return value_int((int64_t)(cell << 16) >> 16);
    if (cell < CELL_REAL)
        return (struct value){ .type = cell & 0xff, .integer = (int64_t)(cell >> 8 & 1) };
    cell -= CELL_REAL;
    memcpy(&real, &cell, sizeof(real));
    return value_real(real);
}

static inline void cell_describe(ad_cell cell, const struct ad_name *name, struct ad_attr *attr)
{
    const struct expr *expr = cell_expr(cell);

    attr->name = name;
    attr->expr = expr;
    attr->is_constant = expr == NULL || expr->root.kind == TERM_LITERAL;
    if (expr == NULL)
        attr->constant = cell_value(cell);
    else
        attr->constant = attr->is_constant ? expr->root.literal : value_undefined();
}

static inline uint64_t cell_fingerprint(ad_cell cell)
{
    return cell_expr(cell) != NULL ? cell_expr(cell)->serial : cell;
}

/* 0 if the value needs an expression. */
static inline ad_cell cell_of(struct value value)
{
    ad_cell bits;

    switch (value.type) {
    case VALUE_UNDEFINED:
    case VALUE_ERROR:
        return CELL_SIMPLE | value.type;
    case VALUE_BOOL:
        return CELL_SIMPLE | (ad_cell)(value.integer != 0) << 8 | value.type;
    case VALUE_INT:
        if (value.integer < -CELL_INT_LIMIT || value.integer >= CELL_INT_LIMIT)
            return 0;
        return CELL_INT | ((ad_cell)value.integer & (CELL_INT - 1));
    case VALUE_REAL:
        if (isnan(value.real))
            value.real = NAN;
        memcpy(&bits, &value.real, sizeof(bits));
        return bits + CELL_REAL;
    default:
        return 0;
    }
}

static inline void cell_keep(ad_cell cell)
{
    if (cell < CELL_INT)
        cell_expr(cell)->references++;
}

/* Copies the terms. It is in no table yet. With `store` NULL it may be made on any thread. */
struct expr *expr_create(struct ad_store *store, struct span text, enum ad_syntax syntax,
                         const struct term *root);
void expr_destroy(struct expr *expr);

static inline void cell_release(ad_cell cell)
{
    if (cell < CELL_INT && --cell_expr(cell)->references == 0)
        expr_destroy(cell_expr(cell));
}

#define NO_POSITION UINT32_MAX
#define LAYOUT_NAMES_MAX 0xfffe /* what the low half of an index entry can count */

static inline uint32_t layout_find(const struct layout *layout, struct ad_key key)
{
    for (uint32_t at = key.hash;; at++) {
        uint32_t entry = layout->index[at & layout->mask];

        if (entry == 0)
            return NO_POSITION;
        if ((entry ^ key.hash) >> 16 == 0 &&
            ad_key_equals(layout->names[(entry & 0xffff) - 1]->key, key))
            return (entry & 0xffff) - 1;
    }
}

/* 0 if neither the ad nor a parent has the attribute. */
static inline ad_cell ad_cell_of(const struct ad *ad, struct ad_key key)
{
    for (; ad != NULL; ad = ad->parent) {
        uint32_t position = layout_find(ad->layout, key);

        if (position != NO_POSITION)
            return ad->cells[position];
    }
    return 0;
}

/* Returns a reference, or NULL if a name stands twice or there are too many to index. */
struct layout *layout_intern(struct ad_store *store, struct ad_name *const *names, size_t count);
void layout_release(struct layout *layout);

/* Returns a reference. */
struct ad_name *name_intern(struct ad_store *store, struct span spelling);
void name_release(struct ad_store *store, struct ad_name *name);
/* A name outside any store. */
const struct ad_name *name_in_arena(struct arena *arena, struct span spelling);

enum line_kind {
    LINE_ATTRIBUTE,
    LINE_COMMENT,
    LINE_BETWEEN_ADS,
};

/* Of a line in a text of ads, which it trims. */
enum line_kind line_classify(struct span *line);
/* Cuts `Name =` off a trimmed line. False if it does not start so. */
bool line_cut_name(struct span *line, struct span *name, struct arena *arena);
/* False if the text is not there. Else gives up its expression, or gives NULL and its error. */
bool preparsed_take(struct preparsed *preparsed, struct span text, struct expr **expr,
                    struct allot_err *err);

void builder_destroy(struct ad_builder *builder);

#endif
