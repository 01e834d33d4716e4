#include "negotiator/match/choice.h"

#include <math.h>

#include "negotiator/match/future_matches.h"

static bool needs_reserved_room(const struct slot_record *record, const struct amounts *taken,
                                const struct amounts *available)
{
    for (size_t i = 0; record->use != NULL && i < record->resources->count; i++) {
        double reserved = record->use->reserved.of[i];

        if (reserved > 0 && taken->of[i] > 0 && taken->of[i] > available->of[i] - reserved)
            return true;
    }
    return false;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const slot_id *)a, *(const slot_id *)b);
}

bool job_query_backs_off(const struct job_query *query, slot_id slot)
{
    return query->backed_off.count > 0 &&
           bsearch(&slot, query->backed_off.ids, query->backed_off.count, sizeof(slot),
                   compare_ids) != NULL;
}

static enum search_result judge(const struct choice *choice, const struct placement *placement,
                                const struct amounts *available)
{
    const struct job_query *query = choice->query;

    if (job_query_backs_off(query, placement->slot))
        return SEARCH_BACKED_OFF;
    if (placement->weight > choice_weight_bound(choice))
        return SEARCH_TOO_HEAVY;
    if (needs_reserved_room(record_of(choice->index, placement->slot), &placement->taken,
                            available) &&
        (query->may_use_reserved == NULL || !query->may_use_reserved(query->context, placement)))
        return SEARCH_RESERVED;
    if (query->allows != NULL && !query->allows(query->context, placement))
        return SEARCH_REFUSED;
    return SEARCH_FOUND;
}

bool choice_permits(struct choice *choice, const struct placement *placement,
                    const struct amounts *available)
{
    enum search_result result = judge(choice, placement, available);

    if (result != SEARCH_FOUND && result < choice->result)
        choice->result = result;
    return result == SEARCH_FOUND;
}

void choice_weigh(struct choice *choice, const struct placement *placement,
                  const struct score *score, const struct amounts *available)
{
    victimvec *victims = &choice->index->victims;

    if (!choice_is_improved_by(choice, score) || !choice_permits(choice, placement, available))
        return;
    choice->result = SEARCH_FOUND;
    choice->score = *score;
    *choice->best = *placement;
    victims->count = 0;
    for (size_t i = 0; i < placement->victim_count; i++)
        vec_push(victims, placement->victims[i]);
    choice->best->victims = victims->items;
}

bool demand_on(const struct match_index *index, const struct slot_record *record,
               const struct ad_view *slot, const struct ad_view *job, struct slot_demand *demand)
{
    const struct resource_list *resources = record->resources;

    demand->job = *job;
    if (!record_is_carvable(record)) {
        demand->taken = (struct amounts){ 0 };
        return true;
    }
    record_seed(index, record);
    if (!resources_consumed(index->ev, resources, slot, job, &demand->taken))
        return false;
    if (record->consumed == 0)
        return true;
    for (size_t i = 0; i < job->count; i++)
        demand->bindings[i] = job->bindings[i];
    demand->job.bindings = demand->bindings;
    for (size_t i = 0; i < resources->count; i++) {
        if ((record->consumed & 1U << i) != 0) {
            demand->bindings[demand->job.count++] =
                (struct ad_binding){ resources->items[i].request,
                                     value_of_amount(demand->taken.of[i]) };
        }
    }
    return true;
}

bool requests_are_sound(const struct match_index *index, const struct ad_view *job)
{
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        struct ad_attr request;
        double amount;

        if (!ad_find(job->ad, index->standard_resources->items[i].request, &request) ||
            !request.is_constant)
            continue;
        if (!value_to_amount(request.constant, &amount) || (i == RESOURCE_CPUS && amount == 0))
            return false;
    }
    return true;
}

struct ad_key requirements_key(const struct match_index *index, const struct slot_record *record)
{
    return index->keys[record->has_stand_in ? KEY_NEGOTIATOR_REQUIREMENTS : KEY_REQUIREMENTS];
}

bool both_accept(const struct match_index *index, const struct slot_record *record,
                 const struct ad_view *slot, const struct ad_view *job)
{
    record_seed(index, record);
    return value_is_true(eval_key(index->ev, index->keys[KEY_REQUIREMENTS], job, slot)) &&
           value_is_true(eval_key(index->ev, requirements_key(index, record), slot, job));
}

static double number_or(struct value value, double otherwise)
{
    double number;

    return value_to_real(value, &number) && !isnan(number) ? number : otherwise;
}

double rank_by(const struct match_index *index, const struct expr *rank, const struct ad_view *slot,
               const struct ad_view *job)
{
    if (rank == NULL)
        return -INFINITY;
    return number_or(eval_term(index->ev, expr_term(rank), slot, job), -INFINITY);
}

struct score score_match(const struct match_index *index, const struct slot_record *record,
                         const struct ad_view *slot, const struct ad_view *job, enum rank end)
{
    const struct match_rules *rules = index->rules;
    struct score score = { .name = record->slot.name };

    record_seed(index, record);
    if (end > RANK_PRE_JOB)
        score.ranks[RANK_PRE_JOB] = rank_by(index, rules->pre_job_rank, slot, job);
    if (end > RANK_JOB && !rules->ignores_job_ranks)
        score.ranks[RANK_JOB] = number_or(eval_key(index->ev, index->keys[KEY_RANK], job, slot), 0);
    if (end > RANK_POST_JOB)
        score.ranks[RANK_POST_JOB] = rank_by(index, rules->post_job_rank, slot, job);
    return score;
}

void choice_weigh_idle(struct choice *choice, const struct slot_record *record,
                       const struct amounts *taken, struct score score)
{
    const struct match_index *index = choice->index;
    const struct amounts available = match_index_free(index, record->slot.id);
    struct placement placement = { record->slot.id, record->slot.weight, .taken = available };

    if (record_is_carvable(record)) {
        placement.taken = *taken;
        placement.weight = carving_cost(index, record, &available, taken);
    }
    score.ranks[RANK_WASTE_AVOIDED] =
        -future_matches_lost(index->rules, &available, &placement.taken);
    choice_weigh(choice, &placement, &score, &available);
}

void choice_try_idle(struct choice *choice, const struct slot_record *record)
{
    const struct match_index *index = choice->index;
    const struct ad_view *job = &choice->query->job;
    struct ad_view slot = record_view(record);
    struct slot_demand demand;

    if (!record_is_on_offer(record) || (record->slot.protocol & choice->query->protocols) == 0 ||
        !demand_on(index, record, &slot, job, &demand))
        return;
    if (record_is_carvable(record) && !amounts_fit(&demand.taken, record_free(record)))
        return;
    if (both_accept(index, record, &slot, &demand.job)) {
        choice_weigh_idle(choice, record, &demand.taken,
                          score_match(index, record, &slot, job, RANK_COUNT));
    }
}

static enum search_result search(struct match_index *index, const struct job_query *query,
                                 double max_weight, void (*find)(struct choice *),
                                 struct placement *best)
{
    struct choice choice = { index, query, max_weight, SEARCH_NO_MATCH, .best = best };

    find(&choice);
    return choice.result;
}

/* The bound seldom matters, and a search without it can use all that earlier ones have learnt. */
static enum search_result search_within_bound(struct match_index *index,
                                              const struct job_query *query,
                                              void (*find)(struct choice *), struct placement *best)
{
    const struct choice bounded = { .max_weight = query->max_weight };
    enum search_result result;

    if (!requests_are_sound(index, &query->job))
        return SEARCH_NO_MATCH;
    result = search(index, query, INFINITY, find, best);
    if (result != SEARCH_FOUND || best->weight <= choice_weight_bound(&bounded))
        return result;
    result = search(index, query, query->max_weight, find, best);
    return result == SEARCH_FOUND ? SEARCH_FOUND : SEARCH_TOO_HEAVY;
}

enum search_result match_index_find(struct match_index *index, const struct job_query *query,
                                    struct placement *best)
{
    if (index->searcher->is_known_to_fail != NULL &&
        index->searcher->is_known_to_fail(index, query))
        return SEARCH_NO_MATCH;
    return search_within_bound(index, query, index->searcher->find_idle, best);
}

bool match_index_has_victims(const struct match_index *index)
{
    return index->evictable_count > 0 || index->has_merged;
}

enum search_result match_index_find_eviction(struct match_index *index,
                                             const struct job_query *query, struct placement *best)
{
    if (!match_index_has_victims(index))
        return SEARCH_NO_MATCH;
    return search_within_bound(index, query, index->searcher->find_eviction, best);
}

enum search_result match_index_try(struct match_index *index, const struct job_query *query,
                                   slot_id slot, struct placement *placement)
{
    struct choice choice = { index, query, INFINITY, SEARCH_NO_MATCH, .best = placement };

    if (match_index_slot(index, slot) != NULL && requests_are_sound(index, &query->job))
        choice_try_idle(&choice, record_of(index, slot));
    choice.max_weight = query->max_weight;
    if (choice.result == SEARCH_FOUND && placement->weight > choice_weight_bound(&choice))
        return SEARCH_TOO_HEAVY;
    return choice.result;
}
