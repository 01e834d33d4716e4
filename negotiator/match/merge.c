#include "negotiator/match/merge.h"

#include <math.h>

/* A dynamic slot that a merge may evict, if there turn out to be grounds. */
struct prospect {
    const struct slot_record *record;
    double spare_cores; /* that it would free beyond what the job lacks */
    double preemption_rank;
    struct device_set devices; /* known once it is a victim */
};

struct merge {
    struct choice *choice;
    const struct slot_record *parent;
    VEC(struct prospect) prospects; /* once victims are chosen, theirs are the first */
    victimvec victims;
    struct portion freed;      /* the parent once the victims have gone */
    struct device_set devices; /* that are free then */
    struct slot_demand demand;
};

/* The order in which they are evicted. */
static int compare_prospects(const void *left, const void *right)
{
    const struct prospect *a = left, *b = right;

    if (a->record->current_rank != b->record->current_rank)
        return COMPARE(a->record->current_rank, b->record->current_rank);
    if (a->spare_cores != b->spare_cores)
        return COMPARE(a->spare_cores, b->spare_cores);
    if (a->preemption_rank != b->preemption_rank)
        return COMPARE(b->preemption_rank, a->preemption_rank);
    return strcmp(a->record->slot.name, b->record->slot.name);
}

static double cores_lacking(struct merge *merge, const struct amounts *available)
{
    const struct match_index *index = merge->choice->index;

    if (!demand_on(index, merge->parent, &record_whole(index, merge->parent)->view,
                   &merge->choice->query->job, &merge->demand))
        return INFINITY;
    return merge->demand.taken.of[RESOURCE_CPUS] - available->of[RESOURCE_CPUS];
}

static void gather_prospects(struct merge *merge, double lacking, victim_filter *filter,
                             void *context)
{
    const struct match_index *index = merge->choice->index;
    const struct job_query *query = merge->choice->query;

    vec_foreach (child, &merge->parent->pslot->children) {
        struct prospect prospect = { .record = record_of(index, *child) };
        const struct slot_record *record = prospect.record;
        struct incumbent incumbent;
        struct ad_view slot;

        if (!record_can_be_merged(record) ||
            record->slot.protocol != merge->parent->slot.protocol || !filter(context, record))
            continue;
        incumbent_describe(query, record, &incumbent);
        slot = incumbent_view(index, &incumbent, record);
        record_seed(index, record);
        prospect.spare_cores = fmax(0, record->slot.cores - lacking);
        prospect.preemption_rank =
            rank_by(index, index->rules->preemption_rank, &slot, &query->job);
        vec_push(&merge->prospects, prospect);
    }
    vec_sort(&merge->prospects, compare_prospects);
}

static bool matches_with(struct merge *merge, const struct amounts *available)
{
    const struct match_index *index = merge->choice->index;

    portion_fill(index, merge->parent, available, &merge->freed);
    if (merge->parent->devices != NULL)
        portion_add_devices(merge->parent, DEVICES_AFTER_EVICTION, &merge->devices, &merge->freed);
    return demand_on(index, merge->parent, &merge->freed.view, &merge->choice->query->job,
                     &merge->demand) &&
           amounts_fit(&merge->demand.taken, available) &&
           both_accept(index, merge->parent, &merge->freed.view, &merge->demand.job);
}

static struct amounts freed_by(const struct merge *merge, const struct prospect *prospect)
{
    return resources_of_slot(merge->choice->index->ev, merge->parent->resources,
                             prospect->record->slot.ad);
}

/* Adds victims, and what they free, until the job matches. False if it never does. */
static bool choose_victims(struct merge *merge, struct amounts *available)
{
    vec_foreach (prospect, &merge->prospects) {
        struct incumbent incumbent;
        struct victim victim;
        struct amounts freed;

        incumbent_describe(merge->choice->query, prospect->record, &incumbent);
        if (!find_grounds(merge->choice, prospect->record, &incumbent, &victim))
            continue;
        freed = freed_by(merge, prospect);
        amounts_add(available, &freed);
        if (merge->parent->devices != NULL) {
            prospect->devices = slot_devices_of_child(merge->parent->devices->all,
                                                      prospect->record->slot.ad, &merge->devices);
            device_set_add(&merge->devices, &prospect->devices);
        }
        merge->prospects.items[merge->victims.count] = *prospect;
        vec_push(&merge->victims, victim);
        if (matches_with(merge, available))
            return true;
    }
    return false;
}

/* A large victim may have made smaller ones before it needless. */
static void spare_victims(struct merge *merge, struct amounts *available)
{
    for (size_t i = merge->victims.count - 1; i-- > 0;) {
        struct amounts freed = freed_by(merge, &merge->prospects.items[i]);
        struct amounts without = *available;

        amounts_subtract(&without, &freed);
        device_set_subtract(&merge->devices, &merge->prospects.items[i].devices);
        if (!matches_with(merge, &without)) {
            device_set_add(&merge->devices, &merge->prospects.items[i].devices);
            continue;
        }
        *available = without;
        merge->victims.count--;
        for (size_t later = i; later < merge->victims.count; later++) {
            merge->prospects.items[later] = merge->prospects.items[later + 1];
            merge->victims.items[later] = merge->victims.items[later + 1];
        }
    }
    matches_with(merge, available);
}

/* The ranks of preemption are those of the victim that is least welcome. */
static void weigh_merge(struct merge *merge)
{
    const struct match_index *index = merge->choice->index;
    const struct amounts *available = &merge->freed.amounts;
    struct ad_view as_it_is = record_view(merge->parent);
    struct score score =
        score_match(index, merge->parent, &as_it_is, &merge->choice->query->job, RANK_COUNT);
    struct placement placement = {
        .slot = merge->parent->slot.id,
        .weight = carving_cost(index, merge->parent, available, &merge->demand.taken),
        .taken = merge->demand.taken,
        .waits = true,
        .victims = merge->victims.items,
        .victim_count = merge->victims.count,
    };

    score.ranks[RANK_BY_SLOT_RANK] = 1;
    score.ranks[RANK_PREEMPTION] = INFINITY;
    for (size_t i = 0; i < merge->victims.count; i++) {
        const struct prospect *prospect = &merge->prospects.items[i];

        score.ranks[RANK_WASTE_AVOIDED] -= prospect->record->slot.weight;
        if (merge->victims.items[i].kind != EVICT_BY_RANK)
            score.ranks[RANK_BY_SLOT_RANK] = 0;
        score.ranks[RANK_PREEMPTION] =
            fmin(score.ranks[RANK_PREEMPTION], prospect->preemption_rank);
    }
    choice_weigh(merge->choice, &placement, &score, available);
}

void choice_weigh_merge(struct choice *choice, const struct slot_record *parent,
                        victim_filter *filter, void *context)
{
    struct merge merge = { .choice = choice, .parent = parent };
    struct amounts available = *record_free(parent);

    if (parent->devices != NULL) {
        merge.devices = parent->devices->free;
        device_set_add(&merge.devices, &parent->devices->releasing);
    }
    if (record_is_releasing(parent)) {
        amounts_add(&available, &parent->use->releasing);
        if (matches_with(&merge, &available)) {
            weigh_merge(&merge);
            return;
        }
    }
    gather_prospects(&merge, cores_lacking(&merge, &available), filter, context);
    if (choose_victims(&merge, &available)) {
        spare_victims(&merge, &available);
        weigh_merge(&merge);
    }
    vec_free(&merge.prospects);
    vec_free(&merge.victims);
}

static const struct yield *yield_of(const struct match_index *index,
                                    const struct slot_record *parent)
{
    struct yield *yield = &parent->pslot->yield;

    if (yield->is_known)
        return yield;
    *yield = (struct yield){ .is_known = true, .has_whole_weights = true, .lightest = INFINITY };
    vec_foreach (id, &parent->pslot->children) {
        const struct slot_record *child = record_of(index, *id);
        struct amounts amounts;

        if (!child->is_evictable)
            continue;
        amounts = resources_of_slot(index->ev, index->standard_resources, child->slot.ad);
        yield->has_whole_weights &= child->slot.weight == floor(child->slot.weight);
        yield->lightest = fmin(yield->lightest, child->slot.weight);
        for (size_t i = 0; i < STANDARD_RESOURCES; i++)
            yield->most_per_weight[i] =
                fmax(yield->most_per_weight[i], amounts.of[i] / child->slot.weight);
    }
    return yield;
}

double merge_evicts_at_least(const struct match_index *index, const struct slot_record *parent,
                             const struct amounts *taken)
{
    const double rounding_allowance = 1 - 1e-9;
    const struct yield *yield = yield_of(index, parent);
    bool is_releasing = record_is_releasing(parent);
    double weight = is_releasing ? 0 : yield->lightest;

    for (size_t i = 0; taken != NULL && i < STANDARD_RESOURCES; i++) {
        double lacking = taken->of[i] - record_free(parent)->of[i] -
                         (is_releasing ? parent->use->releasing.of[i] : 0);

        if (lacking > weight * yield->most_per_weight[i])
            weight = lacking / yield->most_per_weight[i] * rounding_allowance;
    }
    return yield->has_whole_weights ? ceil(weight) : weight;
}
