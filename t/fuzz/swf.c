/* Any line is a job that can run, a comment, or refused. */
#include <assert.h>

#include "sim/swf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span rest = { (const char *)data, size }, line;
    struct allot_err err;
    struct swf_job job;

    while (span_next_line(&rest, &line)) {
        if (swf_read_line(line, &job, &err) > 0)
            assert(job.submitted_s >= 0 && job.run_s >= 0 && job.cores > 0);
    }
    return 0;
}
