#include "sim/work.h"

enum {
    NOTES_MAX = 20
};

struct job_kind *work_add_kind(const struct work_setting *setting, struct ad_builder *ad)
{
    const struct ad *plain = ad_finish(ad), *transformed;
    strvec warnings = { 0 };
    struct allot_err err;

    transformed = admission_apply(setting->admission, plain, 0, &warnings, &err);
    strvec_free(&warnings);
    if (transformed == NULL) {
        if (setting->result->notes.count < NOTES_MAX)
            result_note(setting->result, "some jobs are not transformed: %s", err.text);
        return backlog_add_kind(setting->backlog, plain);
    }
    ad_release(plain);
    return backlog_add_kind(setting->backlog, transformed);
}
