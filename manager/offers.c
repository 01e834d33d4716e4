#include "manager/offers.h"

#include <bsd/sys/queue.h>
#include <math.h>

#include "base/log.h"
#include "manager/cycle_log.h"
#include "pool/ad_type_names.h"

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

void offer_discard(struct offer *offer)
{
    TAILQ_REMOVE(list_of(offer), offer, entry);
    offer->offers->counters.open--;
    ad_release(offer->job);
    free(offer->match);
    free(offer);
}

static void discard_all(struct offer_list *list)
{
    struct offer *offer;
    struct offer *next;

    TAILQ_FOREACH_SAFE (offer, list, entry, next)
        offer_discard(offer);
}

void offers_destroy(struct offers *offers)
{
    discard_all(&offers->timed);
    discard_all(&offers->charges);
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

static slot_id find_slot(const struct offer *offer, const char *name)
{
    const struct stored_ad *stored =
        name != NULL ? collector_find(offer->offers->collector, ADTYPE_SLOT, name) : NULL;

    return stored != NULL ? stored->slot : NO_SLOT;
}

/* A victim that has gone is left out. */
static struct offer_view copy_offer(const struct offer *offer)
{
    struct match match = *offer->match;
    VEC(struct eviction) victims = { 0 };
    struct offer_view copy;

    for (size_t i = 0; i < match.victim_count; i++) {
        struct eviction victim = match.victims[i];

        victim.slot = find_slot(offer, victim.slot_name);
        if (victim.slot != NO_SLOT)
            vec_push(&victims, victim);
    }
    match.slot = find_slot(offer, match.slot_name);
    match.victims = victims.items;
    match.victim_count = victims.count;
    copy = (struct offer_view){ match_copy(&match), ad_keep(offer->job), match.slot,
                                offer->only_limits };
    vec_free(&victims);
    return copy;
}

void offers_copy(const struct offers *offers, offer_viewvec *copies)
{
    const struct offer *offer;

    TAILQ_FOREACH (offer, &offers->charges, entry)
        vec_push(copies, copy_offer(offer));
    TAILQ_FOREACH (offer, &offers->timed, entry)
        vec_push(copies, copy_offer(offer));
}

void offer_viewvec_clear(offer_viewvec *copies)
{
    vec_foreach (copy, copies) {
        free((struct match *)copy->match);
        ad_release(copy->job);
    }
    copies->count = 0;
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
