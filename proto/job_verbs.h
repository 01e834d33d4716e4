/* job_verbs.h - the messages about jobs. docs/protocol-jobs.md gives their fields and rules. */
#ifndef ALLOT_PROTO_JOB_VERBS_H
#define ALLOT_PROTO_JOB_VERBS_H

#include "pool/transfer.h"

/* From allotd to a node. */
#define VERB_CLAIM_OFFER "claim-offer"
#define VERB_CLAIM_STOP "claim-stop"

/* From a node to allotd. */
#define VERB_CLAIM_LIST "claim-list"
#define VERB_CLAIM_RENEW "claim-renew"
#define VERB_CLAIM_INPUT "claim-input"
#define VERB_CLAIM_UPDATE "claim-update"
#define VERB_CLAIM_OUTPUT "claim-output"
#define VERB_CLAIM_END "claim-end"

/* From a command to allotd. */
#define VERB_SUBMIT_BEGIN "submit-begin"
#define VERB_SUBMIT_JOBS "submit-jobs"
#define VERB_SUBMIT_FILE "submit-file"
#define VERB_SUBMIT_COMMIT "submit-commit"
#define VERB_JOB_QUERY "job-query"
#define VERB_JOB_HISTORY "job-history"
#define VERB_JOB_REMOVE "job-remove"
#define VERB_JOB_HOLD "job-hold"
#define VERB_JOB_RELEASE "job-release"
#define VERB_JOB_EDIT "job-edit"
#define VERB_JOB_FETCH "job-fetch"

#endif
