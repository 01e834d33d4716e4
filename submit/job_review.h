/* job_review.h - warns of what a finished job counts on in vain. */
#ifndef ALLOT_SUBMIT_JOB_REVIEW_H
#define ALLOT_SUBMIT_JOB_REVIEW_H

#include "submit/description.h"

/* `origin` is that of the queue statement. */
void job_review(struct description *description, const struct ad *job, const char *origin);

#endif
