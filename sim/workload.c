#include "sim/workload.h"

enum {
    NOTES_MAX = 20
};

struct job_template *workload_add_template(const struct workload_setup *setup,
                                           struct ad_builder *ad)
{
    const struct ad *plain = ad_finish(ad), *transformed;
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
