/* examiner.h - whether one job fits and matches each of many slots, at a few looks a slot. */
#ifndef ALLOT_NEGOTIATOR_MARKET_EXAMINER_H
#define ALLOT_NEGOTIATOR_MARKET_EXAMINER_H

#include "negotiator/market/choice.h"
#include "negotiator/market/verdicts.h"

/* Partitionable slots with the same resources and the same Consumption<R>. */
struct recipe;

enum slot_state {
    AS_IT_IS,
    AS_IF_FREE, /* with none of its jobs running */
    SLOT_STATE_COUNT,
};

/* What the examiner keeps of a slot. */
struct dossier {
    uint64_t serial;       /* of the ad that the rest describes */
    struct family *family; /* NULL until it is needed */
    struct recipe *recipe; /* NULL unless the slot is partitionable */
    struct seat seats[SLOT_STATE_COUNT];
};

struct examiner {
    const struct market *market;
    struct lenses lenses;
    struct verdicts verdicts;
    VEC(struct dossier) dossiers; /* by slot id */
    struct numbering recipe_numbers;
    VEC(struct recipe *) recipes;
    wordvec words;

    struct ad_view job; /* a copy of the bid's */
    struct ad_binding job_bindings[JOB_BINDINGS_MAX];
    uint64_t job_serial;
    uint64_t job_cycle;
    uint64_t turn; /* counts the jobs examined */
    struct seat job_seat;
    struct amounts floors;
    uint64_t floors_turn;
    struct demand demand; /* on the last slot, where it differs from slot to slot */
};

void examiner_init(struct examiner *examiner, const struct market *market);
void examiner_free(struct examiner *examiner);
size_t examiner_bytes(const struct examiner *examiner);

/* Call for every slot that has changed, before examining any. True if it has a new ad. */
bool examiner_update(struct examiner *examiner, slot_id slot);
void examiner_set_job(struct examiner *examiner, const struct ad_view *job);

/* A number for the job, under `lens`, that no other lens gives. */
uint64_t examiner_job_class(struct examiner *examiner, struct lens *lens);
/* Jobs of one shape have had equal answers, and will until the shapes are split further. */
uint64_t examiner_shape(struct examiner *examiner);

/* What the job's Requirements want at least of slots that are taken whole, such as this one. */
const struct amounts *examiner_floors(struct examiner *examiner, const struct listing *listing);

enum common_demand {
    DEMAND_COMMON,
    DEMAND_VARIES,     /* from slot to slot */
    DEMAND_IMPOSSIBLE, /* on any of them */
};

/* What the job would take from each partitionable slot that has the same recipe as this one. */
enum common_demand examiner_common_demand(struct examiner *examiner, const struct listing *listing,
                                          const struct amounts **taken);

/* NULL unless the job fits and matches. Else what it takes, as in a struct demand, until the next
 * call. */
const struct amounts *examiner_match(struct examiner *examiner, slot_id slot,
                                     enum slot_state state);

#endif
