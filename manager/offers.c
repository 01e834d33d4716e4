#include "manager/offers.h"

#include <bsd/sys/queue.h>
#include <math.h>

#include "base/log.h"
#include "manager/cycle_log.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

TAILQ_HEAD(offer_list, offer);

struct offer {
    TAILQ_ENTRY(offer) entry;
    struct offers *offers;
    struct match *match;
    const struct ad *job;
    bool only_limits;
    double made_at; /* INFINITY for a charge */
    offer_expiry *expired;
    void *source;
    void *context;
};

struct offers {
    const struct collector *collector;
    struct backoffs *backoffs;
    void (*closed)(void *context);
    void *context;
    struct offer_list timed; /* oldest first */
    struct offer_list charges;
    struct offer_counters counters;

    offer_viewvec lent;
    VEC(struct match *) lent_copies; /* of the matches with victims */
    struct offer_list discarded;     /* since they were lent */
};

struct offers *offers_create(const struct collector *collector, struct backoffs *backoffs,
                             void (*closed)(void *context), void *context)
{
    struct offers *offers = xmalloc(sizeof(*offers));

    *offers = (struct offers){
        .collector = collector, .backoffs = backoffs, .closed = closed, .context = context
    };
    TAILQ_INIT(&offers->timed);
    TAILQ_INIT(&offers->charges);
    TAILQ_INIT(&offers->discarded);
    return offers;
}

static struct offer_list *list_of(const struct offer *offer)
{
    return isinf(offer->made_at) ? &offer->offers->charges : &offer->offers->timed;
}

static struct offer *add_offer(struct offers *offers, const struct match *match,
                               const struct ad *job, double made_at)
{
    struct offer *offer = xmalloc(sizeof(*offer));

    *offer = (struct offer){
        .offers = offers, .match = match_copy(match), .job = ad_keep(job), .made_at = made_at
    };
    TAILQ_INSERT_TAIL(list_of(offer), offer, entry);
    offers->counters.open++;
    return offer;
}

static void offer_free(struct offer *offer)
{
    ad_release(offer->job);
    free(offer->match);
    free(offer);
}

void offer_discard(struct offer *offer)
{
    struct offers *offers = offer->offers;

    TAILQ_REMOVE(list_of(offer), offer, entry);
    offers->counters.open--;
    if (offers->lent.count > 0)
        TAILQ_INSERT_TAIL(&offers->discarded, offer, entry);
    else
        offer_free(offer);
}

static void free_all(struct offer_list *list)
{
    struct offer *offer;
    struct offer *next;

    TAILQ_FOREACH_SAFE (offer, list, entry, next)
        offer_free(offer);
    TAILQ_INIT(list);
}

void offers_destroy(struct offers *offers)
{
    free_all(&offers->timed);
    free_all(&offers->charges);
    vec_free(&offers->lent);
    vec_free(&offers->lent_copies);
    free(offers);
}

struct offer *offers_open(struct offers *offers, const struct match *match, const struct ad *job,
                          offer_expiry *expired, void *source, double now)
{
    struct offer *offer = add_offer(offers, match, job, now);

    offer->expired = expired;
    offer->source = source;
    return offer;
}

struct offer *offers_charge(struct offers *offers, const struct match *match, const struct ad *job)
{
    return add_offer(offers, match, job, INFINITY);
}

double offers_oldest(const struct offers *offers)
{
    return TAILQ_EMPTY(&offers->timed) ? INFINITY : TAILQ_FIRST(&offers->timed)->made_at;
}

void offers_expire_oldest(struct offers *offers)
{
    struct offer *offer = TAILQ_FIRST(&offers->timed);

    log_warning("the offer of %s to job " JOB_ID_FORMAT " has timed out", offer->match->slot_name,
                JOB_ID_ARGS(offer->match->job));
    offers->counters.expired++;
    offer->expired(offer->source, offer);
    offer_discard(offer);
}

struct offer_counters offers_counters(const struct offers *offers)
{
    return offers->counters;
}

/* Mostly it still has the id that it had. */
static slot_id find_slot(const struct offers *offers, const char *name, slot_id had)
{
    const struct stored_ad *stored = collector_slot(offers->collector, had);

    if (name == NULL)
        return NO_SLOT;
    if (stored == NULL || strcmp(ad_text(stored->ad, ATTR_NAME), name) != 0)
        stored = collector_find(offers->collector, ADTYPE_SLOT, name);
    return stored != NULL ? stored->slot : NO_SLOT;
}

/* A victim that has gone is left out. */
static const struct match *with_present_victims(struct offers *offers, const struct match *match)
{
    struct match present = *match;
    VEC(struct eviction) victims = { 0 };

    for (size_t i = 0; i < match->victim_count; i++) {
        struct eviction victim = match->victims[i];

        victim.slot = find_slot(offers, victim.slot_name, victim.slot);
        if (victim.slot != NO_SLOT)
            vec_push(&victims, victim);
    }
    present.victims = victims.items;
    present.victim_count = victims.count;
    vec_push(&offers->lent_copies, match_copy(&present));
    vec_free(&victims);
    return vec_last(&offers->lent_copies);
}

static void lend_all(struct offers *offers, const struct offer_list *list)
{
    const struct offer *offer;

    TAILQ_FOREACH (offer, list, entry) {
        const struct match *match = offer->match;
        struct offer_view view = { match->victim_count > 0 ? with_present_victims(offers, match)
                                                           : match,
                                   offer->job, find_slot(offers, match->slot_name, match->slot),
                                   offer->only_limits };

        vec_push(&offers->lent, view);
    }
}

const offer_viewvec *offers_lend(struct offers *offers)
{
    lend_all(offers, &offers->charges);
    lend_all(offers, &offers->timed);
    return &offers->lent;
}

void offers_take_back(struct offers *offers)
{
    offers->lent.count = 0;
    while (offers->lent_copies.count > 0)
        free(vec_pop(&offers->lent_copies));
    free_all(&offers->discarded);
}

const struct match *offer_match(const struct offer *offer)
{
    return offer->match;
}

const struct ad *offer_job(const struct offer *offer)
{
    return offer->job;
}

void offer_set_context(struct offer *offer, void *context)
{
    offer->context = context;
}

void *offer_context(const struct offer *offer)
{
    return offer->context;
}

void offer_sent(struct offer *offer)
{
    log_match(offer->match);
    offer->offers->counters.sent++;
    offer->offers->counters.evictions += offer->match->victim_count;
}

void offer_drop_victims(struct offer *offer)
{
    if (offer->match->victim_count > 0) /* else a cycle may be reading it */
        offer->match->victim_count = 0;
}

void offer_keep_only_limits(struct offer *offer)
{
    offer->only_limits = true;
}

void offer_close(struct offer *offer)
{
    struct offers *offers = offer->offers;

    offer_discard(offer);
    offers->closed(offers->context);
}

void offer_accept(struct offer *offer)
{
    backoffs_accepted(offer->offers->backoffs, offer->match->slot_name, offer->job);
    offer_close(offer);
}

void offer_refuse(struct offer *offer, double steady_now)
{
    offer->offers->counters.refused++;
    backoffs_refused(offer->offers->backoffs, offer->match->slot_name, offer->job,
                     fmin(offer->made_at, steady_now), steady_now);
    offer_close(offer);
}
