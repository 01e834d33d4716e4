/* draft.h - an ad while it is being built. For classad/ alone. */
#ifndef ALLOT_CLASSAD_DRAFT_H
#define ALLOT_CLASSAD_DRAFT_H

#include "classad/builder.h"
#include "classad/internal.h"

/*
 * Attributes are appended as they come, and a repeated name is resolved at the end. The builder
 * holds a reference to each cell. Its names are kept alive by `like` or by `held`.
 */
struct ad_builder {
    struct ad_store *store;
    const struct ad *like;
    const struct ad *parent;
    VEC(struct ad_name *) names;
    VEC(ad_cell) cells;
    VEC(struct ad_name *) held;
    size_t aligned;  /* how many names, from the first, are those of `like` */
    size_t expected; /* the position in `like` that the next line probably repeats */
    struct buf scratch;
};

/* Takes over the reference to `cell`. */
static inline void builder_append(struct ad_builder *builder, struct ad_name *name, ad_cell cell)
{
    size_t position = builder->names.count;

    if (builder->aligned == position && builder->like != NULL &&
        position < builder->like->layout->count && builder->like->layout->names[position] == name)
        builder->aligned++;
    vec_push(&builder->names, name);
    vec_push(&builder->cells, cell);
}

/* The name in the store, alive as long as the builder. */
struct ad_name *builder_name(struct ad_builder *builder, struct span spelling);
/* As builder_append(), but takes the place of an earlier value where that is cheap to find. */
void builder_put(struct ad_builder *builder, const char *name, ad_cell cell);
/* Takes over the reference to `expr`. A number or boolean is kept in the cell itself. */
ad_cell cell_from_expr(const struct expr *expr);

#endif
