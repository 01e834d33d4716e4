#include "sim/workload.h"

#include "classad/print.h"
#include "pool/attr_names.h"

enum {
    NOTES_MAX = 20
};

/* Takes over `job`. Adds the clause that condor_submit would, unless the pool has no GPUs at all.
 */
static const struct ad *with_gpu_clause(const struct workload_setup *setup, const struct ad *job)
{
    struct buf text = { 0 };
    struct ad_builder *ad;
    struct ad_attr own;

    if (!setup->plans->has_gpus || ad_real(job, ATTR_REQUEST_GPUS, 0) <= 0 ||
        !ad_find(job, ad_key(ATTR_REQUIREMENTS), &own))
        return job;
    buf_putc(&text, '(');
    ad_attr_print_exact(&text, &own);
    buf_printf(&text, ") && %s >= RequestGPUs",
               ad_has(job, ATTR_REQUIRE_GPUS) ? "countMatches(MY.RequireGPUs, TARGET.AvailableGPUs)"
                                              : "TARGET.GPUs");
    ad = ad_begin_copy(job);
    ad_set_text(ad, ATTR_REQUIREMENTS, span_of(buf_text(&text)), SYNTAX_NEW, NULL);
    buf_free(&text);
    ad_release(job);
    return ad_finish(ad);
}

struct job_template *workload_add_template(const struct workload_setup *setup,
                                           struct ad_builder *ad)
{
    const struct ad *plain = with_gpu_clause(setup, ad_finish(ad)), *transformed;
    strvec warnings = { 0 };
    struct allot_err err;

    transformed = admission_apply(setup->admission, plain, 0, &warnings, &err);
    strvec_free(&warnings);
    if (transformed == NULL) {
        if (setup->result->notes.count < NOTES_MAX)
            result_note(setup->result, "some jobs are not transformed: %s", err.text);
        return sim_queue_add_template(setup->queue, plain);
    }
    ad_release(plain);
    return sim_queue_add_template(setup->queue, transformed);
}
