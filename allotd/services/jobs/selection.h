/* selection.h - which jobs a call is about, and what its caller may see of them and do to them. */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_SELECTION_H
#define ALLOT_ALLOTD_SERVICES_JOBS_SELECTION_H

#include "allotd/services/jobs/jobs.h"
#include "classad/eval.h"

/* It borrows from the call. */
struct selection {
    const struct peer *peer;
    struct job_id range; /* the field Job; cluster 0 without it */
    const char *owner;   /* the field Owner, or NULL */
    bool has_constraint;
    struct ad_attr constraint;
    struct evaluator *evaluator;
};

/* After a failure, the call has been ended and there is nothing to free. */
bool selection_read(struct selection *selection, struct call *call);
void selection_free(struct selection *selection);

/* Whether the caller is the job's owner or an administrator. */
bool selection_controls(const struct selection *selection, const struct ad *job);
/*
 * The job as the caller may see it, if that meets the Owner and the Constraint; else NULL. So a
 * constraint reveals nothing that is hidden. The caller releases the ad.
 */
const struct ad *selection_view(const struct selection *selection, const struct ad *job);

#endif
