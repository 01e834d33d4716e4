/* Any text serves as a job transform and as a user map, or is refused. */
#include <assert.h>

#include "classad/builder.h"
#include "submit/admission.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void admit_with(const char *knob, struct span text, struct ad_store *store)
{
    struct config *config = config_create(NULL);
    char *site = xasprintf("FULL_HOSTNAME = host.test\nJOB_TRANSFORM_NAMES = t\n"
                           "JOB_TRANSFORM_t = EVALSET G userMap(\"m\", Owner, \"b\")\n"
                           "%s @=end\n%.*s\n@end\n",
                           knob, SPAN_ARGS(text));
    struct ad_builder *builder = ad_begin(store);
    struct admission *admission = NULL;
    strvec warnings = { 0 };
    const struct ad *job;

    ad_set_string(builder, "Owner", "alice");
    job = ad_finish(builder);
    /* Text that closed the block could name a map's file. */
    if (memmem(text.data, text.len, "@", 1) == NULL &&
        config_read_text(config, site, "site", NULL) == 0)
        admission = admission_create(config, store, NULL);
    if (admission != NULL)
        ad_release(admission_apply(admission, job, 1, &warnings, NULL));
    admission_destroy(admission);
    ad_release(job);
    strvec_free(&warnings);
    config_destroy(config);
    free(site);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = { (const char *)data, size };
    struct ad_store *store = ad_store_create();

    admit_with("JOB_TRANSFORM_t", text, store);
    admit_with("CLASSAD_USER_MAPDATA_m", text, store);
    assert(ad_store_counts(store).names == 0);
    ad_store_destroy(store);
    return 0;
}
