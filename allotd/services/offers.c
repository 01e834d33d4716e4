#include "allotd/services/offers.h"

#include <bsd/sys/queue.h>

#include "base/log.h"

TAILQ_HEAD(offer_list, open_offer);

struct open_offer {
    TAILQ_ENTRY(open_offer) entry;
    struct offers *offers;
    struct offer_list *list;
    struct match *match;
    const struct ad *job;
    char *address;
    bool only_limits;
    struct member member;
    void *context;
    double made_at;
};

struct offers {
    struct negotiation *negotiation;
    struct offer_list timed; /* oldest first */
    struct offer_list charges;
    size_t count;
};

struct offers *offers_create(struct negotiation *negotiation)
{
    struct offers *offers = xcalloc(1, sizeof(*offers));

    offers->negotiation = negotiation;
    TAILQ_INIT(&offers->timed);
    TAILQ_INIT(&offers->charges);
    return offers;
}

static struct open_offer *add_offer(struct offers *offers, struct offer_list *list,
                                    const struct match *match, const struct ad *job)
{
    struct open_offer *offer = xmalloc(sizeof(*offer));

    *offer = (struct open_offer){
        .offers = offers,
        .list = list,
        .match = match_copy(match),
        .job = ad_keep(job),
    };
    TAILQ_INSERT_TAIL(list, offer, entry);
    offers->count++;
    return offer;
}

static void remove_offer(struct open_offer *offer)
{
    TAILQ_REMOVE(offer->list, offer, entry);
    offer->offers->count--;
    ad_release(offer->job);
    free(offer->match);
    free(offer->address);
    free(offer);
}

static void remove_all(struct offer_list *list)
{
    struct open_offer *offer;
    struct open_offer *next;

    TAILQ_FOREACH_SAFE (offer, list, entry, next)
        remove_offer(offer);
}

void offers_destroy(struct offers *offers)
{
    remove_all(&offers->timed);
    remove_all(&offers->charges);
    free(offers);
}

void offers_make(struct offers *offers, const struct match *match, const struct ad *job,
                 const char *address, struct member member, double now)
{
    struct open_offer *offer = add_offer(offers, &offers->timed, match, job);

    offer->address = address != NULL ? xstrdup(address) : NULL;
    offer->member = member;
    offer->made_at = now;
    if (!member.party->matched(member.self, offer))
        remove_offer(offer);
}

struct open_offer *offers_charge(struct offers *offers, const struct match *match,
                                 const struct ad *job)
{
    return add_offer(offers, &offers->charges, match, job);
}

size_t offers_expire(struct offers *offers, double made_before)
{
    struct open_offer *offer;
    size_t count = 0;

    /* A party may close other offers when it hears of one, so no place in the list is kept. */
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see the list's head move on */
    for (; (offer = TAILQ_FIRST(&offers->timed)) != NULL && offer->made_at < made_before; count++) {
        log_warning("the offer of %s to job " JOB_ID_FORMAT " has timed out",
                    offer->match->slot_name, JOB_ID_ARGS(offer->match->job));
        offer->member.party->expired(offer->member.self, offer);
        remove_offer(offer);
    }
    return count;
}

size_t offers_count(const struct offers *offers)
{
    return offers->count;
}

static slot_id slot_named(const struct collector *collector, const char *name)
{
    const struct stored_ad *stored =
        name != NULL ? collector_find(collector, "Machine", name) : NULL;

    return stored != NULL ? stored->slot : NO_SLOT;
}

/* Ids are used again, so slots are found by name, and a victim that has gone is left out. */
static struct offer copy_offer(const struct open_offer *offer, const struct collector *collector)
{
    struct match match = *offer->match;
    VEC(struct eviction) victims = { 0 };
    struct offer copy;

    for (size_t i = 0; i < match.victim_count; i++) {
        struct eviction victim = match.victims[i];

        victim.slot = slot_named(collector, victim.slot_name);
        if (victim.slot != NO_SLOT)
            vec_push(&victims, victim);
    }
    match.slot = slot_named(collector, match.slot_name);
    match.victims = victims.items;
    match.victim_count = victims.count;
    copy =
        (struct offer){ match_copy(&match), ad_keep(offer->job), match.slot, offer->only_limits };
    vec_free(&victims);
    return copy;
}

offervec offers_copy(const struct offers *offers, const struct collector *collector)
{
    const struct open_offer *offer;
    offervec copies = { 0 };

    TAILQ_FOREACH (offer, &offers->charges, entry)
        vec_push(&copies, copy_offer(offer, collector));
    TAILQ_FOREACH (offer, &offers->timed, entry)
        vec_push(&copies, copy_offer(offer, collector));
    return copies;
}

void offervec_free(offervec *copies)
{
    vec_foreach (copy, copies) {
        free((struct match *)copy->match);
        ad_release(copy->job);
    }
    vec_free(copies);
}

const struct match *offer_match(const struct open_offer *offer)
{
    return offer->match;
}

const struct ad *offer_job(const struct open_offer *offer)
{
    return offer->job;
}

const char *offer_slot_address(const struct open_offer *offer)
{
    return offer->address;
}

void offer_sent(struct open_offer *offer)
{
    negotiation_count_match(offer->offers->negotiation, offer->match);
}

void offer_keep_only_limits(struct open_offer *offer)
{
    offer->only_limits = true;
}

void offer_set_context(struct open_offer *offer, void *context)
{
    offer->context = context;
}

void *offer_context(const struct open_offer *offer)
{
    return offer->context;
}

void offer_close(struct open_offer *offer)
{
    negotiation_trigger(offer->offers->negotiation);
    remove_offer(offer);
}
