#include "negotiator/match/eviction.h"

#include <math.h>

void incumbent_describe(const struct job_query *query, const struct slot_record *record,
                        struct incumbent *incumbent)
{
    incumbent->count = 0;
    incumbent->is_sure_to_lose = false;
    if (query->describe_holder != NULL)
        incumbent->count =
            query->describe_holder(query->context, &record->slot, incumbent->bindings);
    incumbent->may_lose_by_priority =
        !query->rank_only &&
        (query->submitter == NULL || strcmp(query->submitter, record->slot.incumbent) != 0);
}

struct ad_view incumbent_view(const struct match_index *index, struct incumbent *incumbent,
                              const struct slot_record *record)
{
    struct ad_view view = { record->slot.ad, incumbent->bindings, incumbent->count, NULL };

    if (record->lacks_weight)
        incumbent->bindings[view.count++] = record->weight;
    if (record->is_leaving && !isnan(record->current_rank)) {
        incumbent->bindings[view.count++] =
            (struct ad_binding){ index->keys[KEY_CURRENT_RANK], value_real(record->current_rank) };
    }
    return view;
}

/* NAN if it is no number, so that it is neither above nor equal to the current rank. */
static double slot_rank(const struct match_index *index, const struct slot_record *record,
                        const struct ad_view *slot, const struct ad_view *job)
{
    double rank = NAN;

    record_seed(index, record);
    value_to_real(eval_key(index->ev, index->keys[KEY_RANK], slot, job), &rank);
    return rank;
}

struct score score_eviction(const struct match_index *index, const struct slot_record *record,
                            const struct ad_view *slot, const struct ad_view *job, enum rank end)
{
    struct score score = score_match(index, record, slot, job, end);

    if (index->rules->merges_dynamic_slots)
        score.ranks[RANK_WASTE_AVOIDED] = -record->slot.weight;
    if (end == RANK_COUNT) {
        score.ranks[RANK_BY_SLOT_RANK] = slot_rank(index, record, slot, job) > record->current_rank;
        score.ranks[RANK_PREEMPTION] = rank_by(index, index->rules->preemption_rank, slot, job);
    }
    return score;
}

bool find_grounds(const struct choice *choice, const struct slot_record *record,
                  struct incumbent *incumbent, struct victim *victim)
{
    const struct match_index *index = choice->index;
    const struct ad_view *job = &choice->query->job;
    struct ad_view slot = incumbent_view(index, incumbent, record);
    bool rank_is_current = record->rank_is_current;

    *victim = (struct victim){ record->slot.id, EVICT_BY_RANK };
    record_seed(index, record);
    if (record->may_yield_by_rank) {
        double rank = slot_rank(index, record, &slot, job);

        if (rank > record->current_rank)
            return true;
        rank_is_current = rank == record->current_rank;
    }
    victim->kind = EVICT_BY_PRIORITY;
    return rank_is_current && index->preempts_by_priority && incumbent->may_lose_by_priority &&
           (incumbent->is_sure_to_lose ||
            value_is_true(eval_term(index->ev, expr_term(index->rules->preemption_requirements),
                                    &slot, job)));
}

void choice_weigh_eviction(struct choice *choice, const struct slot_record *record,
                           struct incumbent *incumbent)
{
    const struct match_index *index = choice->index;
    struct placement placement;
    struct victim victim;
    struct ad_view slot;
    struct score score;

    if (!find_grounds(choice, record, incumbent, &victim))
        return;
    slot = incumbent_view(index, incumbent, record);
    score = score_eviction(index, record, &slot, &choice->query->job, RANK_COUNT);
    placement = (struct placement){
        .slot = record->slot.id,
        .weight = record->slot.weight,
        .taken = resources_of_slot(index->ev, record->resources, record->slot.ad),
        .waits = true,
        .victims = &victim,
        .victim_count = 1,
    };
    choice_weigh(choice, &placement, &score, &placement.taken);
}
