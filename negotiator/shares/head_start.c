#include "negotiator/shares/head_start.h"

#include "negotiator/shares/fair_division.h"
#include "negotiator/shares/slot_search.h"

/* A group's reach is estimated from so many slots, and so many of its autoclusters. */
enum {
    SAMPLE_SLOTS = 64,
    SAMPLE_AUTOCLUSTERS = 4,
};

/* A group is choosy if it reaches less than this part of what another does. */
#define CHOOSY_BELOW 0.8

struct sample {
    VEC(const struct slot_facts *) slots;
    double scale; /* the weight that is free, over the weight that the sample has free */
};

/* FNV-1a. Unlike the hashes of base/, it is the same in every run, as decisions must be. */
static uint32_t stable_hash(const char *text)
{
    uint32_t hash = 2166136261U;

    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash >> 8;
}

static void take_sample(struct cycle *cycle, struct sample *sample)
{
    struct slot_list open = match_index_open_slots(cycle->index);
    size_t stride = open.count / SAMPLE_SLOTS + 1;
    double all = 0;
    double sampled = 0;

    for (size_t i = 0; i < open.count; i++) {
        const struct slot_facts *slot = match_index_slot(cycle->index, open.ids[i]);

        all += weight_exact(slot->weight);
        if (stride == 1 || stable_hash(slot->name) % stride == 0) {
            sampled += weight_exact(slot->weight);
            vec_push(&sample->slots, slot);
        }
    }
    sample->scale = sampled > 0 ? all / sampled : 0;
}

/* The first autocluster of each member, then the second, and so on. */
static size_t sample_searches(struct cycle *cycle, const struct group *group,
                              struct slot_search searches[SAMPLE_AUTOCLUSTERS])
{
    size_t count = 0;

    for (size_t place = 0; place < SAMPLE_AUTOCLUSTERS; place++) {
        for (size_t i = 0; i < group->member_count && count < SAMPLE_AUTOCLUSTERS; i++) {
            const struct submitter *member = group->members[i];

            if (place < member->line_length)
                slot_search_init(&searches[count++], cycle, member->line[place], false);
        }
    }
    return count;
}

/* The free weight of the slots that the group's jobs match. */
static double estimate_reach(struct cycle *cycle, const struct group *group,
                             const struct sample *sample)
{
    struct slot_search searches[SAMPLE_AUTOCLUSTERS];
    size_t count = sample_searches(cycle, group, searches);
    struct placement placement;
    double reach = 0;

    for (size_t i = 0; i < sample->slots.count; i++) {
        const struct slot_facts *slot = sample->slots.items[i];

        for (size_t k = 0; k < count; k++) {
            if (match_index_try(cycle->index, &searches[k].query, slot->id, &placement) ==
                SEARCH_FOUND) {
                reach += weight_exact(slot->weight);
                break;
            }
        }
    }
    return reach * sample->scale;
}

static bool is_behind(const struct group *group)
{
    return group->pie != NULL && !weight_fits(group->allocated.own, group_own_load(group));
}

/* The part of its allocation that every group would reach, if all could use the `free` weight. */
static double fair_level(struct cycle *cycle, double free_weight)
{
    struct share *shares = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*shares));
    double total = free_weight;
    size_t count = 0;

    for (const struct group *group = cycle->groups; group < group_after(cycle->groups); group++) {
        if (is_behind(group)) {
            shares[count++] =
                (struct share){ group->allocated.own, group_own_load(group), group->allocated.own };
            total += group_own_load(group);
        }
    }
    return division_level(shares, count, total, cycle->scratch);
}

/* A subgroup gets no head start that would put a group above it ahead of the level. */
static double head_start_of(const struct group *group, double level)
{
    double gain = level * group->allocated.own - group_own_load(group);

    for (const struct group *above = group; above->parent != NULL; above = above->parent)
        gain = fmin(gain, level * above->allocated.subtree - group_load(above));
    return gain;
}

static double *paces_of_the_choosy(struct cycle *cycle, const double *reaches, double widest_reach)
{
    double *paces = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*paces));
    double level = fair_level(cycle, widest_reach);

    for (size_t i = 0; i < cycle->group_count; i++) {
        const struct group *group = &cycle->groups[i];
        bool is_choosy = i > 0 && reaches[i] > 0 && reaches[i] < CHOOSY_BELOW * widest_reach;

        paces[i] = is_choosy ? group_own_load(group) + head_start_of(group, level) : -1;
    }
    return paces;
}

const double *head_start_paces(struct cycle *cycle)
{
    size_t behind = 0;

    for (size_t i = 0; i < cycle->group_count; i++)
        behind += is_behind(&cycle->groups[i]);
    if (behind < 2)
        return NULL;

    double *reaches = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*reaches));
    struct sample sample = { 0 };
    double widest_reach = 0;

    take_sample(cycle, &sample);
    for (size_t i = 0; i < cycle->group_count; i++) {
        if (is_behind(&cycle->groups[i]))
            reaches[i] = estimate_reach(cycle, &cycle->groups[i], &sample);
        widest_reach = fmax(widest_reach, reaches[i]);
    }
    vec_free(&sample.slots);
    return paces_of_the_choosy(cycle, reaches, widest_reach);
}
