#include "cli/wait/waiting.h"

#include <math.h>
#include <poll.h>
#include <sys/param.h>

#include "base/clock.h"

enum {
    PAUSE_STEP_MS = 25,
    PAUSE_MAX_MS = 2000,
};

bool waiting_pause(struct waiting *waiting)
{
    double left_ms = ceil((waiting->deadline - clock_steady()) * 1000);

    if (left_ms <= 0)
        return false;
    waiting->pause_ms = MIN(waiting->pause_ms + PAUSE_STEP_MS, PAUSE_MAX_MS);
    poll(NULL, 0, (int)fmin(waiting->pause_ms, left_ms));
    return true;
}

void waiting_count_end(struct waiting *waiting, struct job_id job, struct job_result result)
{
    waiting->ended++;
    if (!job_result_is_failure(result) || waiting->failed++ > 0)
        return;
    buf_printf(&waiting->first_failure, JOB_ID_FORMAT ": ", JOB_ID_ARGS(job));
    job_result_print(&waiting->first_failure, result);
}

char *job_id_text(struct job_id id)
{
    return id.proc == ALL_PROCS ? xasprintf("%d", id.cluster)
                                : xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(id));
}
