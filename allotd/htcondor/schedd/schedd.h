/*
 * schedd.h - one schedd: its submitters, the fetching of their idle jobs, and the delivery of what
 * cycles decide for them.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_SCHEDD_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_SCHEDD_H

#include "allotd/htcondor/schedd/pending_claims.h"

/* What is the same for all schedds. */
struct schedd_context {
    struct htcondor *htcondor;
    struct pending_claims *pending;
    struct buf attributes; /* the significant ones, separated by commas */
    uint64_t edition;      /* of those */
};

struct schedd;

/* Borrows the context and the name. */
struct schedd *schedd_create(const struct schedd_context *context, const char *name,
                             uint32_t queue);
void schedd_destroy(struct schedd *schedd);
uint32_t schedd_queue(const struct schedd *schedd);
const char *schedd_address(const struct schedd *schedd);

/* A Submitter ad has come, or gone. `secrets` may be NULL. */
void schedd_note_submitter(struct schedd *schedd, const struct ad *ad, const struct ad *secrets);
void schedd_note_departure(struct schedd *schedd, const char *submitter_name);

/* Starts the fetch or the delivery that is due. False once no submitter is left. */
bool schedd_tick(struct schedd *schedd, double now);
void schedd_want_fetch(struct schedd *schedd);
void schedd_want_delivery(struct schedd *schedd);
/* Hangs up, and forgets its jobs and the matches not yet claimed. */
void schedd_stand_by(struct schedd *schedd);

/* Gives the manager the jobs for a cycle. */
void schedd_add_requests(const struct schedd *schedd, double now);
/* Takes over the offer, unless its job or its slot has gone. */
bool schedd_take_offer(struct schedd *schedd, struct offer *offer);
void schedd_queue_rejection(struct schedd *schedd, const char *submitter_name,
                            const struct outcome *outcome);

/* As struct pending_claims_listener has them. */
void schedd_recount(struct schedd *schedd, struct matched_request matched, int64_t change);
void schedd_note_passed_fence(struct schedd *schedd, struct matched_request matched,
                              const char *slot_name);

/* The first job of the resource request that has this one, which is a whole ad, still waiting. */
bool schedd_find_request(const struct schedd *schedd, const struct ad *job, struct job_id *first);
bool schedd_has_lately_passed_fence(const struct schedd *schedd);

#endif
