/* job_needs.h - what a cycle reads from a job's ad, once for its whole autocluster. */
#ifndef ALLOT_NEGOTIATOR_SHARES_JOB_NEEDS_H
#define ALLOT_NEGOTIATOR_SHARES_JOB_NEEDS_H

#include "negotiator/shares/cycle_state.h"
#include "pool/run_times.h"

enum {
    JOB_PRIORITY_COUNT = 5 /* PreJobPrio1 to PostJobPrio2 */
};

struct job_needs {
    struct submitter *submitter;         /* NULL if the job names none */
    struct work_account *work;           /* NULL likewise */
    double requests[STANDARD_RESOURCES]; /* as far as they are known without a slot */
    double weight;                       /* by its requests */
    double stated_s;                     /* its MaxRuntime, or 0 */
    struct limit_uses limits;
    char *limits_text;
    bool limits_need_slot;
    bool varies; /* something here read the clock or random(), and holds for this cycle only */
    enum reason_kind aside_for;
    const char *aside_subject; /* NULL unless the job is bad or hidden, and so gets no turn */
    uint32_t queue_rank;       /* the queue, unless priorities count across queues */
    int64_t priorities[JOB_PRIORITY_COUNT];
};

/* Before usage_enrol(). The submitter and the limits stay known until job_needs_free(). */
struct job_needs job_needs_read(struct cycle *cycle, const struct request *request);
void job_needs_free(struct job_needs *needs);
/* For a job that has a submitter, whose name it borrows. */
struct job_profile job_needs_profile(const struct job_needs *needs);

#endif
