/* resource_request_list.h - the idle jobs of one submitter, as a schedd lists them. */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_RESOURCE_REQUEST_LIST_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_RESOURCE_REQUEST_LIST_H

#include "classad/adfile.h"
#include "pool/job_id.h"

/* The idle jobs of one autocluster. */
struct resource_request {
    const struct ad *job;
    struct job_id first;
    int64_t count;   /* of those that are not matched yet */
    bool has_reason; /* for their wait, which the schedd hears once */
    char *rejection; /* that reason, until it is sent */
};

/* Start from `{ 0 }`. */
struct resource_request_list {
    VEC(struct resource_request) by_first_job;
    double widest_cores;
    bool has_rejections;
};

/* In place of what it had. Empties `listed`. */
void resource_request_list_adopt(struct resource_request_list *requests, advec *listed);
void resource_request_list_drop(struct resource_request_list *requests);

/* Both give NULL if there is none. */
struct resource_request *resource_request_at(const struct resource_request_list *requests,
                                             struct job_id first);
/* The job may be from an earlier list, in which its autocluster began with another. */
struct resource_request *resource_request_like(const struct resource_request_list *requests,
                                               const struct ad *job);

#endif
