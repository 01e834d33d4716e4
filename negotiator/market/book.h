/* book.h - the inside of a market: its record of each slot, and of what a cycle has done to it. */
#ifndef ALLOT_NEGOTIATOR_MARKET_BOOK_H
#define ALLOT_NEGOTIATOR_MARKET_BOOK_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/map.h"
#include "negotiator/market/market.h"
#include "pool/name_set.h"

typedef VEC(slot_id) slotvec;
typedef VEC(struct victim) victimvec;

/* The attributes that the market looks up by name. */
enum attribute {
    ATTR_ACCOUNTING_GROUP,
    ATTR_ACTIVITY,
    ATTR_ALLOT_VERSION,
    ATTR_CONCURRENCY_LIMITS,
    ATTR_CURRENT_RANK,
    ATTR_DRAINING,
    ATTR_DYNAMIC_SLOT,
    ATTR_EXTRA_CPUS,
    ATTR_MACHINE_RESOURCES,
    ATTR_NAME,
    ATTR_NEGOTIATOR_REQUIREMENTS,
    ATTR_OVERSUBSCRIBED,
    ATTR_PARTITIONABLE_SLOT,
    ATTR_PREEMPTING_ACCOUNTING_GROUP,
    ATTR_PREEMPTING_CONCURRENCY_LIMITS,
    ATTR_PREEMPTING_RANK,
    ATTR_PREEMPTING_USER,
    ATTR_PSLOT_ROLLUP_INFORMATION,
    ATTR_RANK,
    ATTR_REMOTE_USER,
    ATTR_REQUIREMENTS,
    ATTR_RETIREMENT_TIME_REMAINING,
    ATTR_SLOT_WEIGHT,
    ATTR_STATE,
    ATTRIBUTE_COUNT,
};

/* Lists of slots, which the book keeps as slots come and go. */
enum roster {
    ROSTER_WHOLE, /* static and partitionable */
    ROSTER_PARTITIONABLE,
    ROSTER_OPEN,
    ROSTER_SIBLINGS, /* one a machine; the others are the market's */
    ROSTER_COUNT,
};

/* What evicting dynamic slots of one machine can gain at best. */
struct yield {
    bool is_known;
    bool has_whole_weights;
    double lightest;
    double most_per_weight[STANDARD_RESOURCES];
};

/* A partitionable slot and its dynamic ones. Either may be advertised without the other. */
struct machine {
    const char *name; /* its key among the market's machines, or NULL if it is not there */
    slot_id parent;
    slotvec children;
    struct amounts advertised; /* free in the parent */
    struct portion *whole;     /* the parent with no jobs; NULL until it is asked for */
    struct yield yield;
};

/* A partitionable slot as it would be with these amounts free. */
struct portion {
    struct amounts amounts;
    double weight;
    struct ad_view view;
    struct ad_binding bindings[RESOURCES_MAX + 1]; /* one a resource, then SlotWeight */
};

/* What this cycle has done to a slot. */
struct dealings {
    bool is_gone; /* taken whole, evicted or closed */
    bool has_victims;
    struct portion *left; /* NULL until it is carved */
    struct amounts held;
    struct amounts releasing; /* what victims will free beyond the needs of those who evict them */
};

struct listing {
    struct market_slot slot; /* its ad is NULL where no slot is listed */
    const struct resource_list *resources;
    struct machine *machine;   /* NULL for a static slot */
    struct dealings *dealings; /* NULL if none */
    struct ad_binding weight;  /* stands in for a missing SlotWeight */
    double current_rank;       /* NAN if it is no number */
    uint64_t name_hash;        /* the same in every run */
    uint32_t places[ROSTER_COUNT];
    uint16_t consumed; /* a bit for each resource that has a Consumption<R> */
    bool lacks_weight;
    bool weighs_its_cores; /* so that a match costs the cores that it takes */
    bool is_idle;
    bool is_evictable;
    bool is_leaving;        /* its job is retiring, or being preempted already */
    bool may_yield_by_rank; /* its Rank can be above its CurrentRank */
    bool is_only_merged;    /* it is evicted through its parent, and never offered itself */
    bool has_stand_in;      /* NegotiatorRequirements */
};

struct choice;

/* Each shows a choice at least the best candidate for its bid. */
struct searcher {
    void (*find_idle)(struct choice *choice);
    void (*find_eviction)(struct choice *choice);
};

struct market {
    const struct market_policy *policy;
    const struct searcher *searcher;
    bool preempts_by_priority; /* PREEMPTION_REQUIREMENTS can be true */
    struct evaluator *ev;
    struct ad_key keys[ATTRIBUTE_COUNT];

    uint64_t generation;
    VEC(struct listing) listings; /* by slot id */
    slotvec rosters[ROSTER_SIBLINGS];
    size_t evictable_count;
    struct map machines;       /* by the name of the partitionable slot */
    struct map resource_lists; /* by the text of MachineResources */
    struct resource_list *standard_resources;
    struct index *index;
    struct survey *survey;

    uint64_t cycle; /* counts from 1 */
    uint64_t seed;
    bool has_merged;
    slotvec dealt;      /* the slots with dealings */
    struct arena arena; /* lasts for the cycle */
    victimvec victims;  /* of the best placement so far */
    struct buf complaint;
    struct buf scratch;
};

static inline struct listing *listing_of(const struct market *market, slot_id slot)
{
    return &market->listings.items[slot];
}

static inline bool listing_is_gone(const struct listing *listing)
{
    return listing->dealings != NULL && listing->dealings->is_gone;
}

static inline bool listing_is_carvable(const struct listing *listing)
{
    return listing->slot.kind == SLOT_PARTITIONABLE;
}

/* False for the busy dynamic slots that no job can take, which only count as usage. */
static inline bool listing_can_match(const struct listing *listing)
{
    return listing->slot.kind != SLOT_DYNAMIC || listing->is_idle || listing->is_evictable;
}

/* NULL unless this cycle has carved the slot. */
static inline const struct portion *listing_left(const struct listing *listing)
{
    return listing->dealings != NULL ? listing->dealings->left : NULL;
}

/* Of a partitionable slot. */
static inline const struct amounts *listing_free(const struct listing *listing)
{
    const struct portion *left = listing_left(listing);

    return left != NULL ? &left->amounts : &listing->machine->advertised;
}

static inline struct ad_view listing_view(const struct listing *listing)
{
    const struct portion *left = listing_left(listing);

    if (left != NULL)
        return left->view;
    return (struct ad_view){ listing->slot.ad, &listing->weight, listing->lacks_weight };
}

/* listing.c */

void market_name_attributes(struct market *market);
bool market_preempts_by_priority(const struct market *market);
/* Fills in all but the machine and the rosters. False if the policy hides the slot. */
bool listing_read(struct market *market, struct listing *listing, slot_id id, const struct ad *ad);
/* Makes random() give what it gives for this slot throughout the cycle. */
void listing_seed(const struct market *market, const struct listing *listing);

/* portion.c */

void portion_fill(const struct market *market, const struct listing *listing,
                  const struct amounts *amounts, struct portion *portion);
/* The slot as it would be with no jobs. Borrowed until the next follow. */
const struct portion *listing_whole(const struct market *market, const struct listing *listing);
/* False if it is negative or absurd, and then `*weight` is 1. */
bool view_weight(const struct market *market, const struct ad_view *slot, double *weight);
/* What it costs to take `taken` from a partitionable slot that has `available`. */
double carving_cost(const struct market *market, const struct listing *listing,
                    const struct amounts *available, const struct amounts *taken);

#endif
