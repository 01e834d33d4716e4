/* examiner.h - whether one job fits and matches each of many slots, at a few looks a slot. */
#ifndef ALLOT_NEGOTIATOR_MATCH_EXAMINER_H
#define ALLOT_NEGOTIATOR_MATCH_EXAMINER_H

#include "negotiator/match/choice.h"
#include "negotiator/match/clause_cache.h"

/* Partitionable slots with the same resources and the same Consumption<R>. */
struct consumption_class;

enum slot_condition {
    AS_IT_IS,
    AS_IF_FREE, /* with none of its jobs running */
    SLOT_CONDITION_COUNT,
};

/* What the examiner keeps of a slot. */
struct examined_slot {
    uint64_t reading;                      /* of the record that the rest describes */
    struct clause_set *clause_set;         /* NULL until it is needed */
    struct consumption_class *consumption; /* NULL unless the slot is partitionable */
    uint64_t filter_bit;                   /* 0 until it is needed */
    struct class_handle ad_handle;
    struct class_handle view_handles[SLOT_CONDITION_COUNT];
    bool was_examined; /* with this ad, which is asked for ahead only the first time */
};

struct examiner {
    const struct match_index *index;
    struct clause_cache clause_cache;
    VEC(struct examined_slot) slots; /* by slot id */
    struct numbering consumption_numbers;
    VEC(struct consumption_class *) consumptions;
    uint32_t
        disagreements; /* how often a slot has broken up what its consumption class agreed on */
    struct numbering profiles;
    bool has_filled_filter;
    wordvec words;

    struct ad_view job; /* a copy of the query's */
    struct ad_binding job_bindings[JOB_BINDINGS_MAX];
    uint64_t job_serial;
    uint64_t job_cycle;
    uint64_t turn; /* counts the jobs examined */
    struct class_handle job_handle;
    struct amounts floors;
    uint64_t floors_turn;
    struct slot_demand demand; /* on the last slot, where it differs from slot to slot */
};

void examiner_init(struct examiner *examiner, const struct match_index *index);
void examiner_free(struct examiner *examiner);
size_t examiner_bytes(const struct examiner *examiner);

/* Call for every slot that has changed, before examining any. True if it has a new ad. */
bool examiner_update(struct examiner *examiner, slot_id slot);
void examiner_set_job(struct examiner *examiner, const struct ad_view *job);

/* A number for the job, under `classifier`, that no other classifier gives. */
uint64_t examiner_job_class(struct examiner *examiner, struct classifier *classifier);
/* Jobs of one autocluster have had equal answers, and will until the autoclusters are split
 * further. */
uint64_t examiner_autocluster(struct examiner *examiner);

/* What the job's Requirements want at least of slots that are taken whole, such as this one. */
const struct amounts *examiner_floors(struct examiner *examiner, const struct slot_record *record);

enum common_demand {
    DEMAND_COMMON,
    DEMAND_VARIES,     /* from slot to slot */
    DEMAND_IMPOSSIBLE, /* on any of them */
};

/* What the job would take from each partitionable slot that has the same consumption class as this
 * one. */
enum common_demand examiner_common_demand(struct examiner *examiner,
                                          const struct slot_record *record,
                                          const struct slot_demand **demand);

/* NULL unless the job fits and matches. Else what it takes, as in a struct demand, until the next
 * call. */
const struct amounts *examiner_match(struct examiner *examiner, slot_id slot,
                                     enum slot_condition state);

/* Asks ahead for what Requirements read of the slot. */
void examiner_prefetch(const struct examiner *examiner, const struct slot_record *record);

/* The filter is clause_cache.h's. */
static inline bool examiner_has_filter(const struct examiner *examiner)
{
    return examiner->clause_cache.filter != NULL;
}

/* Once there is a filter, as clause_cache_fill_filter(). */
void examiner_fill_filter(struct examiner *examiner, size_t bytes_allowed);
uint64_t examiner_filter_bit(struct examiner *examiner, slot_id slot);
/* Holds in any condition, for the slots that have the consumption class of this one, or none. */
uint64_t examiner_filtered_out(struct examiner *examiner, slot_id sample);

/*
 * Whole slots with the same profile, which is above 0, would give every job the same answer if they
 * were free. Profiles may be compared only while their basis stays the same.
 */
uint32_t examiner_profile(struct examiner *examiner, slot_id slot);
uint64_t examiner_profile_basis(const struct examiner *examiner);
/* Has its autoclusters and profiles hold for the answers of another too. False if they cannot. */
bool examiner_learn_reads(struct examiner *examiner, const struct examiner *other);

enum acceptance {
    ACCEPTANCE_VARIES, /* with the clock, or with more than the profile */
    ACCEPTS_IF_FREE,
    REFUSES_IF_FREE,
    REFUSES_ALWAYS, /* whatever the slot has free */
};

enum acceptance examiner_acceptance(struct examiner *examiner, slot_id slot);

/* The bit that stands for a partitionable slot's consumption class; 0 if there are too many. */
uint64_t examiner_consumption_bit(const struct examiner *examiner, slot_id slot);
/* Returns the classes of which the job is now known to take at least `least` from any slot. */
uint64_t examiner_least_demand(const struct examiner *examiner, float least[STANDARD_RESOURCES]);

#endif
