/* queue_query.h - what `allot q` and `allot history` share: their options, operands and request. */
#ifndef ALLOT_CLI_JOBS_QUEUE_QUERY_H
#define ALLOT_CLI_JOBS_QUEUE_QUERY_H

#include "cli/common/connect.h"
#include "cli/common/listing.h"
#include "pool/job_id.h"

/* For `shared` in a struct options. */
extern const struct option_spec *const queue_query_options[];

struct queue_query {
    struct manager_connection connection;
    struct listing *listing;
    struct buf wanted; /* a constraint from the operands: any of the jobs, clusters and owners */
    size_t operand_count;
    const char *last_job;   /* the last operand that is a job or a cluster */
    const struct ad *reply; /* its fields */
};

void queue_query_init(struct queue_query *query);
void queue_query_free(struct queue_query *query);
/* Takes an operand, or one of `queue_query_options`. */
void queue_query_option(struct queue_query *query, int id, struct options *options);

/* On an open connection. Adds to `fields`, ends them, and passes each job to `receive`. */
int queue_query_run(struct queue_query *query, const char *verb, struct ad_builder *fields,
                    const char *view_reads, ad_receiver *receive, void *context,
                    struct allot_err *err);

/* Whether the operand is a job or a cluster, and not an owner. A malformed one is wrong usage. */
bool operand_is_job(const struct options *options);

#endif
