/* batches.h - the usual view of `allot q`: one row a cluster, or an owner's batch name. */
#ifndef ALLOT_CLI_JOBS_BATCHES_H
#define ALLOT_CLI_JOBS_BATCHES_H

#include "base/map.h"
#include "classad/ad.h"

#define BATCH_VIEW_READS                                                                           \
    "ClusterId ProcId Owner QDate JobStatus JobBatchName TotalSubmitProcs IdleReason HoldReason"

/* Start from `{ 0 }`. It keeps sums and no ads, so a million jobs need little memory. */
struct job_batches {
    struct map by_key;
};

/* Jobs must come in the order of their ids. */
void job_batches_add(struct job_batches *batches, const struct ad *job);
/* `are_whole` says that no job of these clusters was left out, so that the rest are done. */
void job_batches_print(const struct job_batches *batches, bool are_whole);
void job_batches_free(struct job_batches *batches);

#endif
