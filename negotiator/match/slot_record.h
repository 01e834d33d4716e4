/* slot_record.h - the inside of the match index: what it has read of each slot, and done to it. */
#ifndef ALLOT_NEGOTIATOR_MATCH_SLOT_RECORD_H
#define ALLOT_NEGOTIATOR_MATCH_SLOT_RECORD_H

#include <pthread.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/map.h"
#include "classad/picker.h"
#include "negotiator/match/match_index.h"
#include "negotiator/match/slot_devices.h"
#include "pool/name_set.h"

typedef VEC(slot_id) slotvec;
typedef VEC(struct victim) victimvec;

enum {
    NAMES_PREFETCHED_MAX = 48
};

/* Lists of slots, which the index keeps as slots come and go. */
enum slot_list_kind {
    LIST_WHOLE, /* static and partitionable */
    LIST_PARTITIONABLE,
    LIST_OPEN,
    LIST_OFFLINE,
    LIST_SIBLINGS, /* one a machine; the others are the match index's */
    LIST_COUNT,
};

/* What evicting dynamic slots of one machine can gain at best. */
struct yield {
    bool is_known;
    bool has_whole_weights;
    bool has_whole_cores;
    double cores;  /* of them all */
    uint64_t sums; /* with whole weights: bit N says that some of them weigh N together */
    double lightest;
    double most_per_weight[STANDARD_RESOURCES];
};

/* A partitionable slot and its dynamic ones. Either may be advertised without the other. */
struct pslot {
    const char *name; /* its key among the match index's machines, or NULL if it is not there */
    slot_id parent;
    slotvec children;
    struct amounts advertised; /* free in the parent */
    struct portion *whole;     /* the parent with no jobs; NULL until it is asked for */
    struct yield yield;
    int least_cores; /* as slot_least_cores() gives; negative until it is asked for */
};

/* A partitionable slot as it would be with these amounts free. */
struct portion {
    struct amounts amounts;
    double weight;
    struct ad_view view;
    /* One a resource, then SlotWeight, then the lists of devices. See portion_size(). */
    struct ad_binding bindings[RESOURCES_MAX + 1 + DEVICE_RESOURCES_MAX];
};

/* What a record has beside if its slot has devices. */
struct record_devices {
    struct slot_devices *all;
    struct device_set free;      /* as this cycle has left them */
    struct device_set releasing; /* as in a struct slot_use */
    struct ad_view view;         /* of the slot as it is advertised */
    struct ad_binding bindings[1 + DEVICE_RESOURCES_MAX];
};

/* What this cycle has done to a slot. */
struct slot_use {
    bool is_gone; /* taken whole, evicted or closed */
    bool has_victims;
    struct portion *left; /* NULL until it is carved */
    struct amounts reserved;
    struct amounts releasing; /* what victims will free beyond the needs of those who evict them */
};

struct slot_record {
    struct slot_facts slot; /* its ad is NULL where no slot is listed */
    const struct resource_list *resources;
    struct pslot *pslot;            /* NULL for a static slot */
    struct slot_use *use;           /* NULL if none */
    struct record_devices *devices; /* NULL if none */
    struct ad_binding weight;       /* stands in for a missing SlotWeight */
    double current_rank;            /* NAN if it is no number */
    double has[STANDARD_RESOURCES]; /* if it can match; see record_resources() */
    uint64_t name_hash;             /* the same in every run */
    uint64_t reading; /* new each time that the ad is read; 0 where no slot is listed */
    uint32_t places[LIST_COUNT];
    uint16_t consumed; /* a bit for each resource that has a Consumption<R> */
    bool lacks_weight;
    bool weighs_its_cores; /* so that a match costs the cores that it takes */
    bool is_idle;
    bool is_evictable;
    bool is_leaving;         /* its job is retiring, or being preempted already */
    bool may_yield_by_rank;  /* its Rank can be above its CurrentRank */
    bool rank_is_current;    /* if it cannot: the two are equal */
    bool is_only_merged;     /* it is evicted through its parent, and never offered itself */
    bool is_known_available; /* availability.c has found so, and only a new ad can change that */
    bool has_stand_in;       /* NegotiatorRequirements */
};

struct choice;

/* Each shows a choice at least the best candidate for its query. */
struct searcher {
    void (*find_idle)(struct choice *choice);
    void (*find_eviction)(struct choice *choice);
    /* May be NULL. True only if find_idle() would find no slot that matches. */
    bool (*is_known_to_fail)(struct match_index *index, const struct job_query *query);
};

/* By the text of MachineResources. Threads that read slots share it. */
struct resource_lists {
    pthread_mutex_t lock;
    struct map by_text;
};

struct match_index {
    const struct match_rules *rules;
    const struct searcher *searcher;
    bool preempts_by_priority; /* PREEMPTION_REQUIREMENTS can be true */
    bool screens_slots;
    struct ad_key keys[KEY_COUNT];
    struct evaluator *ev;     /* index_for_thread() gives a thread its own of these two */
    struct ad_picker *picker; /* of the keys that are read from ads */

    uint64_t generation;
    VEC(struct slot_record) records; /* by slot id */
    slotvec lists[LIST_SIBLINGS];
    size_t evictable_count;
    size_t claimable_counts[CLAIM_ANY + 1]; /* of LIST_WHOLE, by the protocols of a query */
    uint64_t readings;
    uint32_t memo_epochs;
    int64_t followed_at;
    slotvec timed;              /* slots, even hidden ones, whose reading took the time */
    VEC(uint32_t) timed_places; /* by slot id: 1 more than its place there, or 0 */
    struct map pslots;          /* by the name of the partitionable slot */
    struct pslot *last_joined;  /* one of those, or NULL */
    struct resource_lists *resource_lists;
    struct resource_list *standard_resources;
    struct search_cache *cache;
    struct attribute_scan *scan;

    uint64_t cycle; /* counts from 1 */
    uint64_t seed;
    struct waiting_jobs waiting;
    bool has_merged;
    slotvec used_slots; /* the slots with a use */
    struct arena arena; /* lasts for the cycle */
    victimvec victims;  /* of the best placement so far */
    struct buf complaint;
    struct buf scratch;
};

static inline struct slot_record *record_of(const struct match_index *index, slot_id slot)
{
    return &index->records.items[slot];
}

static inline bool record_is_gone(const struct slot_record *record)
{
    return record->use != NULL && record->use->is_gone;
}

static inline bool record_is_carvable(const struct slot_record *record)
{
    return record->slot.kind == SLOT_PARTITIONABLE;
}

/* Static or partitionable, and not set aside. */
static inline bool record_is_whole(const struct slot_record *record)
{
    return record->slot.ad != NULL && record->slot.kind != SLOT_DYNAMIC &&
           record->slot.fault == NULL;
}

/* False for the busy dynamic slots that no job can take, which only count as usage. */
static inline bool record_can_match(const struct slot_record *record)
{
    return record->slot.kind != SLOT_DYNAMIC || record->is_idle || record->is_evictable;
}

/* NULL unless this cycle has carved the slot. */
static inline const struct portion *record_left(const struct slot_record *record)
{
    return record->use != NULL ? record->use->left : NULL;
}

/* Of a partitionable slot. */
static inline const struct amounts *record_free(const struct slot_record *record)
{
    const struct portion *left = record_left(record);

    return left != NULL ? &left->amounts : &record->pslot->advertised;
}

static inline struct ad_view record_view(const struct slot_record *record)
{
    const struct portion *left = record_left(record);

    if (left != NULL)
        return left->view;
    if (record->devices != NULL)
        return record->devices->view;
    return (struct ad_view){ record->slot.ad, &record->weight, record->lacks_weight, NULL };
}

/*
 * A copy through which another thread may read and evaluate while the index stands still. It lacks
 * the functions from evaluator_define(), so whatever has READS_HOST must be done again.
 */
struct match_index *index_for_thread(const struct match_index *index);
/* For a copy that is kept while the index goes on. */
void index_for_thread_renew(struct match_index *copy, const struct match_index *index);
void index_for_thread_destroy(struct match_index *copy); /* accepts NULL */

/*
 * A slot costs less to work on than to fetch from memory. Call this at each step of a walk: it asks
 * for several slots at once, with these of their attributes. `names` may be NULL.
 */
void records_prefetch(const struct match_index *index, const slotvec *slots, size_t at,
                      const struct name_set *names);

bool may_preempt_by_priority(const struct match_index *index);
/*
 * Fills in all but `pslot`, `devices`, `places` and `reading`. Of `given` it takes the id, the ad,
 * the protocol and `costly`. False if the policy hides the slot.
 */
bool record_read(const struct match_index *index, struct slot_record *record,
                 struct slot_facts given);
/* As resources_of_slot() for a slot that can match, mostly without a look at its ad. */
struct amounts record_resources(const struct match_index *index, const struct slot_record *record,
                                const struct resource_list *resources);
/* Whether a match may change this attribute of a partitionable slot. */
bool record_carves(const struct slot_record *record, struct ad_key key);
void record_read_devices(struct slot_record *record);
void record_free_devices(const struct slot_record *record);
/* Whether two readings of one ad, at different times, came out the same. */
bool record_equals(const struct slot_record *a, const struct slot_record *b);
/* Makes random() give what it gives for this slot throughout the cycle. */
void record_seed(const struct match_index *index, const struct slot_record *record);

/* Enough for a portion of this slot, whose last bindings are never touched. */
size_t portion_size(const struct slot_record *record);
void portion_fill(const struct match_index *index, const struct slot_record *record,
                  const struct amounts *amounts, struct portion *portion);
/* After that, for a slot that has devices. */
void portion_add_devices(const struct slot_record *record, enum device_view view,
                         const struct device_set *set, struct portion *portion);
/* The slot as it would be with no jobs. Borrowed until the next follow. */
const struct portion *record_whole(const struct match_index *index,
                                   const struct slot_record *record);
/* False if it is negative or absurd, and then `*weight` is 1. */
bool view_weight(const struct match_index *index, const struct ad_view *slot, double *weight);
/* What it costs to take `taken` from a partitionable slot that has `available`. */
double carving_cost(const struct match_index *index, const struct slot_record *record,
                    const struct amounts *available, const struct amounts *taken);

#endif
