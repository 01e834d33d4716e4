/* Any text loads or is refused, and what loads can be written in every form. */
#include <assert.h>

#include "classad/adfile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ad_store *store = ad_store_create();
    struct allot_err err;
    advec ads = { 0 };

    ad_text_load(store, (struct span){ (const char *)data, size }, "input", FORM_AUTO, &ads, &err);
    for (enum ad_form form = FORM_LONG; form <= FORM_XML; form++) {
        struct ad_writer writer = { .form = form };
        struct buf text = { 0 };

        vec_foreach (ad, &ads)
            ad_writer_add(&writer, &text, *ad, NULL);
        ad_writer_end(&writer, &text);
        buf_free(&text);
    }
    advec_free(&ads);
    assert(ad_store_counts(store).names == 0 && ad_store_counts(store).ads == 0);
    ad_store_destroy(store);
    return 0;
}
