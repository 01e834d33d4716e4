/* Any text makes jobs or is refused, as a submit file or as JDL, and nothing stays in the store. */
#include <assert.h>

#include "submit/submit.h"

enum {
    JOBS_MAX = 20
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void submit_text(struct span text, const struct submit_context *context)
{
    struct submit *submit = submit_open_text(text, "input", context, NULL);
    const struct ad *job;

    for (int i = 0; submit != NULL && i < JOBS_MAX && submit_next(submit, &job, NULL) > 0; i++)
        ad_release(job);
    submit_close(submit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = { (const char *)data, size };
    struct config *config = config_create(NULL);
    struct submit_context context = { .store = ad_store_create(),
                                      .config = config,
                                      .owner = "alice",
                                      .domain = "pool.test",
                                      .cwd = "/home/alice" };

    config_read_text(config, "FULL_HOSTNAME = host.test", "fuzzer", NULL);
    submit_text(text, &context);
    assert(ad_store_counts(context.store).names == 0);
    ad_store_destroy(context.store);
    config_destroy(config);
    return 0;
}
