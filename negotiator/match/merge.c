#include "negotiator/match/merge.h"

#include <math.h>

#include "negotiator/match/availability.h"

enum {
    SUMS_KNOWN = 64 /* the bits of a yield's sums */
};

struct chosen_prospect {
    const struct prospect *prospect;
    struct amounts freed;
    struct device_set devices;
};

/* The last amounts with which the job was tried. */
struct merge_trial {
    bool has_matched;
    struct portion freed;
    struct slot_demand demand;
};

struct merge {
    struct choice *choice;
    const struct slot_record *parent;
    const struct merge_hints *hints;
    victimvec victims;
    VEC(struct chosen_prospect) chosen; /* one for each victim */
    struct device_set devices;          /* that are free once the victims have gone */
    struct merge_trial *trial;
};

static int compare_prospects(const void *left, const void *right)
{
    const struct prospect *a = left, *b = right;

    if (a->preemption_rank != b->preemption_rank)
        return COMPARE(b->preemption_rank, a->preemption_rank);
    return strcmp(a->record->slot.name, b->record->slot.name);
}

void merge_list_prospects(const struct choice *choice, const struct slot_record *parent,
                          prospectvec *prospects)
{
    const struct match_index *index = choice->index;

    prospects->count = 0;
    vec_foreach (child, &parent->pslot->children) {
        const struct slot_record *record = record_of(index, *child);
        struct incumbent incumbent;
        struct ad_view slot;

        if (!record_can_be_merged(record) || record->slot.protocol != parent->slot.protocol ||
            isnan(record->current_rank))
            continue;
        incumbent_describe(choice->query, record, &incumbent);
        slot = incumbent_view(index, &incumbent, record);
        record_seed(index, record);
        vec_push(prospects, (struct prospect){ record, record->current_rank, record->slot.cores,
                                               rank_by(index, index->rules->preemption_rank, &slot,
                                                       &choice->query->job) });
    }
    vec_sort(prospects, compare_prospects);
}

/* Prospects go tier by tier, and within a tier in the order of their list. */
struct tier {
    double current_rank;
    double spare_cores; /* that it would free beyond what the job lacks */
};

static struct tier tier_of(const struct prospect *prospect, double lacking)
{
    return (struct tier){ prospect->current_rank,
                          prospect->cores > lacking ? prospect->cores - lacking : 0 };
}

static bool goes_before(struct tier a, struct tier b)
{
    return a.current_rank != b.current_rank ? a.current_rank < b.current_rank
                                            : a.spare_cores < b.spare_cores;
}

/* False after the last. */
static bool next_tier(const prospectvec *prospects, double lacking, struct tier *tier)
{
    const struct tier last = *tier;
    bool is_found = false;

    vec_foreach (prospect, prospects) {
        struct tier own = tier_of(prospect, lacking);

        if (goes_before(last, own) && (!is_found || goes_before(own, *tier))) {
            *tier = own;
            is_found = true;
        }
    }
    return is_found;
}

static double cores_lacking(struct merge *merge, const struct amounts *available)
{
    const struct match_index *index = merge->choice->index;

    if (merge->hints->demand != NULL)
        return merge->hints->demand->taken.of[RESOURCE_CPUS] - available->of[RESOURCE_CPUS];
    if (!demand_on(index, merge->parent, &record_whole(index, merge->parent)->view,
                   &merge->choice->query->job, &merge->trial->demand))
        return INFINITY;
    return merge->trial->demand.taken.of[RESOURCE_CPUS] - available->of[RESOURCE_CPUS];
}

static const struct slot_demand *demand_of(const struct merge *merge)
{
    return merge->hints->demand != NULL ? merge->hints->demand : &merge->trial->demand;
}

static bool matches_with(struct merge *merge, const struct amounts *available)
{
    const struct match_index *index = merge->choice->index;
    struct merge_trial *trial = merge->trial;

    if (available->of[RESOURCE_CPUS] < merge->hints->least_cores ||
        (merge->hints->demand != NULL && !amounts_fit(&merge->hints->demand->taken, available)))
        return false;
    portion_fill(index, merge->parent, available, &trial->freed);
    if (merge->parent->devices != NULL)
        portion_add_devices(merge->parent, DEVICES_AFTER_EVICTION, &merge->devices, &trial->freed);
    trial->has_matched =
        (merge->hints->demand != NULL || demand_on(index, merge->parent, &trial->freed.view,
                                                   &merge->choice->query->job, &trial->demand)) &&
        amounts_fit(&demand_of(merge)->taken, available) &&
        both_accept(index, merge->parent, &trial->freed.view, &demand_of(merge)->job);
    return trial->has_matched;
}

/* False if there are no grounds. Else adds the victim, and what it frees. */
static bool add_victim(struct merge *merge, const struct prospect *prospect,
                       struct amounts *available)
{
    const struct slot_record *parent = merge->parent, *record = prospect->record;
    struct incumbent *incumbent = merge->hints->incumbent_of(merge->hints->context, record);
    struct chosen_prospect chosen;
    struct victim victim;

    if (incumbent == NULL || !find_grounds(merge->choice, record, incumbent, &victim))
        return false;
    chosen =
        (struct chosen_prospect){ prospect, .freed = record_resources(merge->choice->index, record,
                                                                      parent->resources) };
    amounts_add(available, &chosen.freed);
    if (parent->devices != NULL) {
        chosen.devices =
            slot_devices_of_child(parent->devices->all, record->slot.ad, &merge->devices);
        device_set_add(&merge->devices, &chosen.devices);
    }
    vec_push(&merge->chosen, chosen);
    vec_push(&merge->victims, victim);
    return true;
}

/* Adds victims until the job matches. False if it never does. */
static bool choose_victims(struct merge *merge, const prospectvec *prospects,
                           struct amounts *available)
{
    double lacking = cores_lacking(merge, available);

    for (struct tier tier = { -INFINITY, -1 }; next_tier(prospects, lacking, &tier);) {
        vec_foreach (prospect, prospects) {
            struct tier own = tier_of(prospect, lacking);

            if (own.current_rank == tier.current_rank && own.spare_cores == tier.spare_cores &&
                add_victim(merge, prospect, available) && matches_with(merge, available))
                return true;
        }
    }
    return false;
}

/* A large victim may have made smaller ones before it needless. */
static void spare_victims(struct merge *merge, struct amounts *available)
{
    for (size_t i = merge->victims.count - 1; i-- > 0;) {
        const struct chosen_prospect *chosen = &merge->chosen.items[i];
        struct amounts without = *available;

        amounts_subtract(&without, &chosen->freed);
        device_set_subtract(&merge->devices, &chosen->devices);
        if (!matches_with(merge, &without)) {
            device_set_add(&merge->devices, &chosen->devices);
            continue;
        }
        *available = without;
        merge->victims.count--;
        for (size_t later = i; later < merge->victims.count; later++) {
            merge->chosen.items[later] = merge->chosen.items[later + 1];
            merge->victims.items[later] = merge->victims.items[later + 1];
        }
    }
    if (!merge->trial->has_matched)
        matches_with(merge, available);
}

/* The ranks of preemption are those of the victim that is least welcome. */
static void weigh_merge(struct merge *merge)
{
    const struct match_index *index = merge->choice->index;
    const struct amounts *available = &merge->trial->freed.amounts;
    struct ad_view as_it_is = record_view(merge->parent);
    struct placement placement = {
        .slot = merge->parent->slot.id,
        .weight = carving_cost(index, merge->parent, available, &demand_of(merge)->taken),
        .taken = demand_of(merge)->taken,
        .waits = true,
        .victims = merge->victims.items,
        .victim_count = merge->victims.count,
    };
    struct score score;

    if (!choice_permits(merge->choice, &placement, available))
        return;
    score = score_match(index, merge->parent, &as_it_is, &merge->choice->query->job, RANK_COUNT);
    score.ranks[RANK_BY_SLOT_RANK] = 1;
    score.ranks[RANK_PREEMPTION] = INFINITY;
    for (size_t i = 0; i < merge->victims.count; i++) {
        const struct prospect *prospect = merge->chosen.items[i].prospect;

        score.ranks[RANK_WASTE_AVOIDED] -= prospect->record->slot.weight;
        if (merge->victims.items[i].kind != EVICT_BY_RANK)
            score.ranks[RANK_BY_SLOT_RANK] = 0;
        score.ranks[RANK_PREEMPTION] =
            fmin(score.ranks[RANK_PREEMPTION], prospect->preemption_rank);
    }
    choice_weigh(merge->choice, &placement, &score, available);
}

void choice_weigh_merge(struct choice *choice, const struct slot_record *parent,
                        const prospectvec *prospects, const struct merge_hints *hints)
{
    struct merge_trial trial; /* which is large, and filled before it is read */
    struct merge merge = { choice, parent, hints, .trial = &trial };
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
    if (choose_victims(&merge, prospects, &available)) {
        spare_victims(&merge, &available);
        weigh_merge(&merge);
    }
    vec_free(&merge.chosen);
    vec_free(&merge.victims);
}

static bool is_whole(double number)
{
    return number == floor(number);
}

const struct yield *merge_yield(const struct match_index *index, const struct slot_record *parent)
{
    struct yield *yield = &parent->pslot->yield;

    if (yield->is_known)
        return yield;
    *yield = (struct yield){ .is_known = true,
                             .has_whole_weights = true,
                             .has_whole_cores = true,
                             .sums = 1,
                             .lightest = INFINITY };
    vec_foreach (id, &parent->pslot->children) {
        const struct slot_record *child = record_of(index, *id);

        records_prefetch(index, &parent->pslot->children,
                         (size_t)(id - parent->pslot->children.items), NULL);
        if (!record_can_be_merged(child))
            continue;
        yield->has_whole_weights &= is_whole(child->slot.weight);
        yield->has_whole_cores &= is_whole(child->has[RESOURCE_CPUS]);
        yield->cores += child->has[RESOURCE_CPUS];
        yield->sums |= child->slot.weight < SUMS_KNOWN ? yield->sums << (int)child->slot.weight : 0;
        yield->lightest = fmin(yield->lightest, child->slot.weight);
        for (size_t i = 0; i < STANDARD_RESOURCES; i++)
            yield->most_per_weight[i] =
                fmax(yield->most_per_weight[i], child->has[i] / child->slot.weight);
    }
    return yield;
}

double merge_most_cores(const struct match_index *index, const struct slot_record *parent)
{
    const struct yield *yield = merge_yield(index, parent);

    if (yield->lightest == INFINITY && !record_is_releasing(parent))
        return -1;
    return (merge_starts_from(parent, RESOURCE_CPUS) + yield->cores) * MERGE_ROUNDING;
}

double merge_least_cores(const struct match_index *index, const struct slot_record *parent)
{
    return merge_yield(index, parent)->has_whole_cores &&
                   is_whole(merge_starts_from(parent, RESOURCE_CPUS))
               ? slot_least_cores(index, parent->slot.id)
               : 0;
}

double merge_evicts_at_least(const struct match_index *index, const struct slot_record *parent,
                             const struct merge_hints *hints)
{
    const struct yield *yield = merge_yield(index, parent);
    double weight = record_is_releasing(parent) ? 0 : yield->lightest;

    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        double needed = hints->demand != NULL ? hints->demand->taken.of[i] : 0, lacking;

        if (i == RESOURCE_CPUS && hints->least_cores > needed)
            needed = hints->least_cores;
        lacking = needed - merge_starts_from(parent, i);
        if (lacking > weight * yield->most_per_weight[i])
            weight = lacking / yield->most_per_weight[i] / MERGE_ROUNDING;
    }
    if (!yield->has_whole_weights)
        return weight;
    weight = ceil(weight);
    if (weight >= SUMS_KNOWN)
        return weight;
    return yield->sums >> (int)weight != 0 ? weight + __builtin_ctzll(yield->sums >> (int)weight)
                                           : SUMS_KNOWN;
}
