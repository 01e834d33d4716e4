/* query.h - what `allot q` and `allot history` share: their options, operands and request. */
#ifndef ALLOT_CLI_JOBS_QUERY_H
#define ALLOT_CLI_JOBS_QUERY_H

#include "cli/connect.h"
#include "cli/listing.h"

/* For `shared` in a struct options. */
extern const struct option_spec *const job_query_options[];

struct job_query {
    struct connection connection;
    struct listing *listing;
    struct buf wanted; /* a constraint from the operands: any of the jobs, clusters and owners */
    size_t operand_count;
    const char *last_job;   /* the last operand that is a job or a cluster */
    const struct ad *reply; /* its fields */
};

void job_query_init(struct job_query *query);
void job_query_free(struct job_query *query);
/* Takes an operand, or one of `job_query_options`. */
void job_query_option(struct job_query *query, int id, struct options *options);

/* On an open connection. Adds to `fields`, ends them, and passes each job to `receive`. */
int job_query_run(struct job_query *query, const char *verb, struct ad_builder *fields,
                  const char *view_reads, ad_receiver *receive, void *context,
                  struct allot_err *err);

/* Whether the operand is a job or a cluster, and not an owner. A malformed one is wrong usage. */
bool operand_is_job(const struct options *options);

#endif
