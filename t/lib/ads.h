/* ads.h - ads and expressions for unit tests, in a store that is checked for leaks at the end. */
#ifndef ALLOT_T_LIB_ADS_H
#define ALLOT_T_LIB_ADS_H

#include "t/lib/unit.h"

#include "classad/adfile.h"
#include "classad/builder.h"

static inline struct ad_builder *with_lines(struct ad_builder *builder, const char *lines)
{
    struct span text = span_of(lines);
    struct allot_err err;
    size_t line = 0;

    if (ad_set_lines(builder, &text, SYNTAX_NEW, &line, &err) < 0)
        fail_msg("line %zu: %s", line, err.text);
    return builder;
}

static inline const struct ad *ad_of_lines(struct ad_store *store, const char *lines)
{
    return ad_finish(with_lines(ad_begin(store), lines));
}

static inline void destroy_empty_store(struct ad_store *store)
{
    struct ad_store_counts left = ad_store_counts(store);

    assert_int_equal(left.ads + left.names + left.expressions + left.layouts, 0);
    ad_store_destroy(store);
}

#endif
