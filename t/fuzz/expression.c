/* Any text parses or is refused. What parses evaluates, and survives the protocol's form. */
#include <assert.h>

#include "classad/builder.h"
#include "classad/eval.h"
#include "classad/print.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(struct ad_store *store, const struct ad *ad)
{
    struct evaluator *ev = evaluator_create();
    struct ad_builder *copy = ad_begin(store);
    struct buf text = { 0 };
    struct span lines;
    size_t line = 0;

    evaluator_set_time(ev, 1767225600);
    value_print(&text, eval_attr(ev, "x", ad, ad), SYNTAX_OLD);
    buf_truncate(&text, 0);
    ad_print_exact(&text, ad, NULL);
    lines = span_of(buf_text(&text));
    assert(ad_set_lines(copy, &lines, SYNTAX_NEW, &line, NULL) == 0);
    ad_abandon(copy);
    buf_free(&text);
    evaluator_destroy(ev);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ad_store *store = ad_store_create();

    for (enum ad_syntax syntax = SYNTAX_NEW; syntax <= SYNTAX_OLD; syntax++) {
        struct ad_builder *builder = ad_begin(store);
        int rc = ad_set_text(builder, "x", (struct span){ (const char *)data, size }, syntax, NULL);
        const struct ad *ad = ad_finish(builder);

        if (rc == 0)
            use(store, ad);
        ad_release(ad);
    }
    assert(ad_store_counts(store).names == 0 && ad_store_counts(store).expressions == 0);
    ad_store_destroy(store);
    return 0;
}
