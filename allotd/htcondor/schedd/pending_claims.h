/*
 * pending_claims.h - matches on HTCondor's slots, from the cycle until the slots' ads show them.
 *
 * A match needs a claim id, which works once. A partitionable slot offers one at a time, unless it
 * has a consumption policy. So the matches of one submitter there go together, as one match whose
 * leftovers are fenced to the rest. Other submitters' wait, and count as used, for the next id:
 *
 *     cycle      ann: 6 jobs, bob: 2
 *     0.0 s      ann's schedd gets the id, with a fence at 6, and starts them
 *     1.0 s      the startd's ad lists ann's 6 dynamic slots, and has a new id
 *     1.0 s      bob's schedd gets that, with a fence at 2
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_PENDING_CLAIMS_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_PENDING_CLAIMS_H

#include "allotd/htcondor/schedd/match_ad.h"

/* The idle jobs that a match is for. */
struct matched_request {
    uint32_t queue;
    const char *submitter;
    const struct ad *job;
};

/* None of these may call back. */
struct pending_claims_listener {
    /* pending_claims_send() would find something for this queue. */
    void (*can_send)(void *context, uint32_t queue);
    /* So many more of these jobs are idle than it seemed; with 0, only their schedd knows. */
    void (*recount)(void *context, struct matched_request request, int64_t change);
    /* The schedd has started a job beyond a fence. */
    void (*passed_fence)(void *context, struct matched_request request, const char *slot_name);
    /* Whether reuse of claims on this slot can be ended later. */
    bool (*can_stop_reuse)(void *context, const struct ad *slot);
    void *context;
};

struct pending_claims;

/* Follows the collector from then on. */
struct pending_claims *pending_claims_create(const struct htcondor *htcondor,
                                             struct pending_claims_listener listener);
/* Leaves the offers open. */
void pending_claims_destroy(struct pending_claims *pending);
/* Closes the offers that have come to nothing, and says who has matches to send. */
/* Returns whether some slot's next ad is awaited. */
bool pending_claims_tick(struct pending_claims *pending, double now);

/*
 * Takes over the offer, unless its slot has gone. `widest_cores` is the most that any idle job of
 * its submitter at that schedd would take, or INFINITY if that does not bound what they weigh.
 */
bool pending_claims_add(struct pending_claims *pending, struct offer *offer, double widest_cores);
/* The offer is about to be freed. */
void pending_claims_forget(struct pending_claims *pending, struct offer *offer);
/* The schedd cannot be reached, so its offers are closed at the next tick. */
void pending_claims_release(struct pending_claims *pending, uint32_t queue);
/* Likewise, those of one submitter that have not been sent. */
void pending_claims_withdraw(struct pending_claims *pending, uint32_t queue, const char *submitter);

/* Takes over the message. */
typedef void match_sender(void *context, const char *submitter, struct match_message message);
/*
 * Passes on each of the queue's matches that has a claim id. They count as sent. False if it has
 * stopped after some milliseconds' work, and should be called again.
 */
bool pending_claims_send(struct pending_claims *pending, uint32_t queue, match_sender *send,
                         void *context);
/* The schedd is still reading its matches, so none of them is late yet. */
void pending_claims_prolong(struct pending_claims *pending, uint32_t queue);
/* The schedd has just listed its jobs anew: recounts those that it does not yet know as matched. */
void pending_claims_recount(struct pending_claims *pending, uint32_t queue);

#endif
