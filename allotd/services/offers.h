/* offers.h - the matches that no ad shows yet. For negotiation.c; parties use negotiation.h. */
#ifndef ALLOT_ALLOTD_SERVICES_OFFERS_H
#define ALLOT_ALLOTD_SERVICES_OFFERS_H

#include "allotd/services/negotiation.h"
#include "collector/collector.h"

/* A party that has joined. */
struct member {
    const struct party *party;
    void *self;
};

struct offers;

struct offers *offers_create(struct negotiation *negotiation);
void offers_destroy(struct offers *offers);

/* Offers the match to the member. `address` is its slot's MyAddress, or NULL. */
void offers_make(struct offers *offers, const struct match *match, const struct ad *job,
                 const char *address, struct member member, double now);
/* In negotiation.c, for offer_sent(). */
void negotiation_count_match(struct negotiation *negotiation, const struct match *match);
/* One that never expires. */
struct open_offer *offers_charge(struct offers *offers, const struct match *match,
                                 const struct ad *job);
/* Ends those that were made before this moment of the steady clock, and returns how many. */
size_t offers_expire(struct offers *offers, double made_before);
size_t offers_count(const struct offers *offers);

/* Copies that stand still while a cycle runs, with the ids that their slots have now. */
typedef VEC(struct offer) offervec;
offervec offers_copy(const struct offers *offers, const struct collector *collector);
void offervec_free(offervec *copies);

#endif
