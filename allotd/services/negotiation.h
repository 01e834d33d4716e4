/*
 * negotiation.h - allotd's cycles: when they run, what goes in, and who hears of the result.
 *
 * Services join as parties. A cycle asks each for its input, runs on a worker thread while the
 * event loop goes on, and then hands out what it decided. All calls are for the event loop.
 */
#ifndef ALLOT_ALLOTD_SERVICES_NEGOTIATION_H
#define ALLOT_ALLOTD_SERVICES_NEGOTIATION_H

#include "allotd/server/server.h"
#include "negotiator/cycle.h"

struct negotiation; /* server_service(server, &negotiation_service) */
struct round;       /* the input of one cycle, as it is gathered */
struct open_offer;  /* a match that cycles count as used, since no ad shows it yet */

/* Any member may be NULL, but a party that adds requests needs `matched` and `expired`. */
struct party {
    /*
     * A cycle is about to run. A party that must ask others for its jobs does that beforehand, and
     * calls negotiation_trigger() when it has them.
     */
    void (*gather)(void *self, struct round *round);
    /*
     * One of this party's jobs has a match; both may have changed since `gather`. True keeps the
     * offer open until offer_close(). False drops it, as for a job that has gone or in shadow mode.
     */
    bool (*matched)(void *self, struct open_offer *offer);
    /* The offer has been open for OFFER_TIMEOUT. It is freed when this returns. */
    void (*expired)(void *self, struct open_offer *offer);
    /* After the matches: for the ledger, for drains, and to end a talk with a schedd. */
    void (*decided)(void *self, const struct decision *decision);
    /* Adds to the Negotiator ad, which is published after each cycle. */
    void (*describe)(void *self, struct ad_builder *ad);
};

/* From a service's `start`. No party is called once the daemon has begun to stop. */
void negotiation_join(struct negotiation *negotiation, const struct party *party, void *self);

/* Asks for a cycle. Triggers merge, and changes in slots and the config need none. */
void negotiation_trigger(struct negotiation *negotiation);

/* Copies the request, and keeps its ads until the cycle has been handed out. */
void round_add_request(struct round *round, const struct request *request);
/* For the ledger. The round destroys them. */
void round_set_accounts(struct round *round, struct accounts *accounts);

/* Has the decision say which claims must not be reused. */
void round_plan_reuse(struct round *round);

/* Both are borrowed while the offer is open. The job is the one that stood for its request. */
const struct match *offer_match(const struct open_offer *offer);
const struct ad *offer_job(const struct open_offer *offer);
/* The MyAddress of its slot, which tells apart slots of one name; NULL if that has none. */
const char *offer_slot_address(const struct open_offer *offer);
/* It has gone to its node or schedd. Only then is it logged and counted as a match. */
void offer_sent(struct open_offer *offer);
/* Ads show the claim but for its concurrency limits, so only those are charged from now on. */
void offer_keep_only_limits(struct open_offer *offer);
/* One pointer for the party's own use. */
void offer_set_context(struct open_offer *offer, void *context);
void *offer_context(const struct open_offer *offer);
/*
 * The collector's ads now show the claim, or it was refused. An Allot node sends its new ads before
 * it answers a claim, so its answer is the moment. This starts a cycle: keep a refused job out of
 * the requests for a while. Offers still open when the daemon stops are freed after the parties.
 */
void offer_close(struct open_offer *offer);
/*
 * Charges a claim that no ad shows, such as a running job on a node that has not come back, until
 * offer_close(). It never expires. Copies the match, of which `struct offer` says what is needed.
 */
struct open_offer *negotiation_charge(struct negotiation *negotiation, const struct match *match,
                                      const struct ad *job);

/* Borrowed until control returns to the event loop. */
const struct policy *negotiation_policy(const struct negotiation *negotiation);
/* NULL before the first cycle. Borrowed likewise. */
const struct decision *negotiation_last_decision(const struct negotiation *negotiation);
/* Why no cycle can run yet, as a sentence, or NULL. Borrowed likewise. */
const char *negotiation_delay(struct negotiation *negotiation);

/*
 * The job attributes by which requests must be grouped, borrowed likewise. `*edition`, from 1 on,
 * changes when they do. A cycle that finds more of them is dropped unheard, and runs again.
 */
const strvec *negotiation_job_attributes(const struct negotiation *negotiation, uint64_t *edition);

/* Once, on the event loop. `was_asked` is false if the daemon stops first. */
typedef void question_done(void *context, bool was_asked);
/* Starts a cycle, which has the question until it is done. Mind negotiation_delay(). */
void negotiation_ask(struct negotiation *negotiation, struct question *question,
                     question_done *done, void *context);
/* Has every cycle from now on fill in `unused_cores`. */
void negotiation_count_unused(struct negotiation *negotiation);

/* Since the start. */
struct negotiation_counters {
    uint64_t cycles;
    uint64_t matches;
    uint64_t evictions;
    uint64_t offers_expired;
    size_t offers_open;
    double seconds;      /* in all cycles, from gathering to the last match handed out */
    double last_seconds; /* in the last one */
};

struct negotiation_counters negotiation_counters(const struct negotiation *negotiation);

#endif
