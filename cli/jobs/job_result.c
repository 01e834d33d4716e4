#include "cli/jobs/job_result.h"

#include <inttypes.h>

#include "pool/attr_names.h"
#include "pool/job_id.h"

struct job_result job_result_of(const struct ad *job)
{
    if (ad_int(job, ATTR_JOB_STATUS, 0) == JOB_REMOVED)
        return (struct job_result){ .kind = RESULT_REMOVED };
    if (ad_bool(job, ATTR_EXIT_BY_SIGNAL, false))
        return (struct job_result){ RESULT_SIGNALLED, .number = ad_int(job, ATTR_EXIT_SIGNAL, 0) };
    return (struct job_result){ RESULT_EXITED, ad_int(job, ATTR_EXIT_CODE, 0),
                                ad_int(job, ATTR_JOB_SUCCESS_EXIT_CODE, 0) };
}

bool job_result_is_failure(struct job_result result)
{
    return result.kind != RESULT_EXITED || result.number != result.success_code;
}

void job_result_print(struct buf *out, struct job_result result)
{
    if (!job_result_is_failure(result))
        buf_puts(out, "ok");
    else if (result.kind == RESULT_REMOVED)
        buf_puts(out, "removed");
    else
        buf_printf(out, "%s %" PRId64, result.kind == RESULT_EXITED ? "exit" : "signal",
                   result.number);
}
