/*
 * offers.h - the matches that no ad shows yet. Every cycle counts them as used, so that a stale ad
 * is never handed out twice, until their job source closes them or they time out.
 */
#ifndef ALLOT_MANAGER_OFFERS_H
#define ALLOT_MANAGER_OFFERS_H

#include "collector/collector.h"
#include "manager/backoffs.h"
#include "pool/decision.h"

struct offer;

/* Both are borrowed while the offer is open. The job is the one that stood for its request. */
const struct match *offer_match(const struct offer *offer);
const struct ad *offer_job(const struct offer *offer);
/* One pointer for the source's own use. */
void offer_set_context(struct offer *offer, void *context);
void *offer_context(const struct offer *offer);

/* It has gone to its node or schedd. Only then is it logged and counted as a match. */
void offer_sent(struct offer *offer);
/* Its victims have left, though its job has not started. The room stays set aside for it. */
void offer_drop_victims(struct offer *offer);
/* Ads show the claim but for its concurrency limits, so only those are charged from now on. */
void offer_keep_only_limits(struct offer *offer);

/*
 * Each of these three frees the offer and asks for a cycle. An Allot node sends its new ads before
 * it answers a claim, so its answer is the moment.
 */

/* The collector's ads now show the claim. */
void offer_accept(struct offer *offer);
/*
 * The slot has not taken the job, and is offered none of its autocluster for a while. The job may
 * be among the requests again at once.
 */
void offer_refuse(struct offer *offer, double steady_now);
/* It has ended in a way that says nothing of the slot. */
void offer_close(struct offer *offer);

/* The rest is for the manager. */

struct offer_counters {
    uint64_t sent;
    uint64_t evictions; /* by those */
    uint64_t refused;
    uint64_t expired;
    size_t open;
};

struct offers;

/* Borrows the first two. `closed` hears whenever a source has ended an offer. */
struct offers *offers_create(const struct collector *collector, struct backoffs *backoffs,
                             void (*closed)(void *context), void *context);
void offers_destroy(struct offers *offers);

typedef void offer_expiry(void *source, struct offer *offer);

/* Copies the match. */
struct offer *offers_open(struct offers *offers, const struct match *match, const struct ad *job,
                          offer_expiry *expired, void *source, double now);
/* One that never expires. */
struct offer *offers_charge(struct offers *offers, const struct match *match, const struct ad *job);
/* Frees one that its source has not taken up. */
void offer_discard(struct offer *offer);

/* When the oldest that can expire was made, or INFINITY. */
double offers_oldest(const struct offers *offers);
/* Tells its source of that one, and frees it. */
void offers_expire_oldest(struct offers *offers);
struct offer_counters offers_counters(const struct offers *offers);

typedef VEC(struct offer_view) offer_viewvec;

/* The open ones, with the ids that their slots have now. They stand still until the next call. */
const offer_viewvec *offers_lend(struct offers *offers);
/* When the cycle has run. */
void offers_take_back(struct offers *offers);

#endif
