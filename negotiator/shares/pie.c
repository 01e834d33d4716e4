#include "negotiator/shares/pie.h"

#include "negotiator/shares/fair_division.h"
#include "negotiator/shares/turn.h"

/* Each spin passes on what others left. After so many, the last stage divides the rest as fairly.
 */
enum {
    SPINS_MAX = 8
};

enum pie_stage {
    STAGE_FLOORS,     /* those below their floor, up to it */
    STAGE_SLICES,     /* each up to its slice, which is cut again when others have left */
    STAGE_REMAINDERS, /* what rounding left, to whoever will be the least ahead with it */
};

struct pie {
    struct cycle *cycle;
    struct pie_plan plan;
    enum pie_stage stage;
    unsigned spins;
    struct submitter *
        *submitters; /* the members who still take part, in the order that breaks ties */
    size_t submitter_count;
    struct heap turns;
};

static double next_weight(struct submitter *submitter)
{
    const struct autocluster *autocluster = turn_next_autocluster(submitter);

    return autocluster != NULL ? autocluster->weight : 0;
}

/* Of equals, the one with the wider job goes first, while there is still room for it. */
static int compare_submitters(const void *a, const void *b)
{
    struct submitter *left = *(struct submitter *const *)a;
    struct submitter *right = *(struct submitter *const *)b;

    if (left->priority != right->priority)
        return COMPARE(left->priority, right->priority);
    if (next_weight(left) != next_weight(right))
        return COMPARE(next_weight(right), next_weight(left));
    return COMPARE(left->index, right->index);
}

static void queue_turn(struct pie *pie, struct submitter *submitter)
{
    double load = submitter_load(submitter);

    if (pie->stage == STAGE_REMAINDERS)
        load += next_weight(submitter);
    heap_push(&pie->turns, pie->cycle->policy->ignores_priorities ? 0 : load * submitter->priority,
              submitter);
}

static void start_stage(struct pie *pie, enum pie_stage stage)
{
    pie->stage = stage;
    for (size_t i = 0; i < pie->submitter_count; i++) {
        struct submitter *submitter = pie->submitters[i];

        submitter->cursor = 0;
        submitter->outgrew_slice = false;
        if (stage != STAGE_FLOORS || submitter_load(submitter) < submitter->account.floor)
            queue_turn(pie, submitter);
    }
}

/* What the others hold stays theirs, and so does what an submitter holds beyond its slice. */
static void cut_slices(struct pie *pie)
{
    struct arena *scratch = pie->cycle->scratch;
    struct share *shares = arena_alloc(scratch, pie->submitter_count, sizeof(*shares));
    double size = pie->plan.size;

    for (size_t i = 0; i < pie->plan.member_count; i++)
        size -= submitter_load(pie->plan.members[i]);
    for (size_t i = 0; i < pie->submitter_count; i++) {
        double load = submitter_load(pie->submitters[i]);

        shares[i] = (struct share){ 1 / pie->submitters[i]->priority, load, INFINITY };
        size += load;
    }

    double level = division_level(shares, pie->submitter_count, size, scratch);

    for (size_t i = 0; i < pie->submitter_count; i++)
        pie->submitters[i]->slice = share_at(&shares[i], level);
}

/* Keeps those whom only their slice stopped, and tells whether anyone else left. */
static bool drop_the_satisfied(struct pie *pie)
{
    size_t count = pie->submitter_count;

    pie->submitter_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (pie->submitters[i]->outgrew_slice)
            pie->submitters[pie->submitter_count++] = pie->submitters[i];
    }
    return pie->submitter_count < count;
}

static void next_stage(struct pie *pie)
{
    bool cuts = isfinite(pie->plan.size) && !pie->cycle->policy->ignores_priorities;

    if (pie->stage == STAGE_SLICES)
        cuts = drop_the_satisfied(pie) && ++pie->spins < SPINS_MAX;
    if (cuts && pie->submitter_count > 1) {
        cut_slices(pie);
        start_stage(pie, STAGE_SLICES);
    } else {
        start_stage(pie, STAGE_REMAINDERS);
    }
}

static void find_next_turn(struct pie *pie)
{
    while (heap_lowest(&pie->turns) == NULL && pie->stage != STAGE_REMAINDERS)
        next_stage(pie);
}

struct pie *pie_open(struct cycle *cycle, const struct pie_plan *plan)
{
    struct pie opened = { .cycle = cycle, .plan = *plan };

    opened.submitters = arena_alloc(cycle->scratch, plan->member_count, sizeof(*opened.submitters));
    for (size_t i = 0; i < plan->member_count; i++) {
        plan->members[i]->cursor = 0;
        if (turn_next_autocluster(plan->members[i]) != NULL)
            opened.submitters[opened.submitter_count++] = plan->members[i];
    }
    if (opened.submitter_count == 0)
        return NULL;
    qsort(opened.submitters, opened.submitter_count, sizeof(*opened.submitters),
          compare_submitters);

    struct pie *pie = arena_copy(cycle->scratch, &opened, sizeof(opened));

    start_stage(pie, STAGE_FLOORS);
    find_next_turn(pie);
    return pie;
}

void pie_close(struct pie *pie)
{
    if (pie != NULL)
        heap_free(&pie->turns);
}

static struct turn turn_of(const struct pie *pie, struct submitter *submitter)
{
    struct turn turn = { pie->cycle, submitter, INFINITY, pie->plan.ways, pie->plan.is_regrouped };
    double load = submitter_load(submitter);

    if (pie->stage == STAGE_FLOORS) {
        turn.slice_room = submitter->account.floor - load;
        turn.ways = WAY_IDLE;
    } else if (pie->stage == STAGE_SLICES) {
        /* A first job is rounded to the nearest, or narrow jobs would always break up its room. */
        turn.slice_room =
            load > 0 ? submitter->slice - load : 2 * (submitter->slice - WEIGHT_SLACK);
    }
    return turn;
}

bool pie_serve(struct pie *pie)
{
    for (const struct heap_entry *first; (first = heap_lowest(&pie->turns)) != NULL;
         find_next_turn(pie)) {
        struct submitter *submitter = first->item;
        struct turn turn = turn_of(pie, submitter);

        if (!turn_take(&turn)) {
            heap_pop(&pie->turns);
            continue;
        }
        if (!pie->cycle->policy->ignores_priorities)
            queue_turn(pie, heap_pop(&pie->turns));
        return true;
    }
    return false;
}

bool pie_is_finished(const struct pie *pie)
{
    return heap_lowest(&pie->turns) == NULL;
}

double pie_next_weight(const struct pie *pie)
{
    const struct heap_entry *first = heap_lowest(&pie->turns);

    return first != NULL ? next_weight(first->item) : 0;
}

void pie_assign_shares(struct cycle *cycle, const struct group *group)
{
    struct share *shares = arena_alloc(cycle->scratch, group->member_count, sizeof(*shares));
    double size = fmin(group_entitlement(group), cycle->groups->pledge.subtree);
    double total_width = 0;

    for (size_t i = 0; i < group->member_count; i++) {
        const struct submitter *member = group->members[i];
        double more = fmin(member->idle_weight, fmax(0, submitter_ceiling_room(member)));

        shares[i] = (struct share){ 1 / member->priority, 0, member->used.weight + more };
        total_width += shares[i].width;
    }

    double level = division_level(shares, group->member_count, size, cycle->scratch);

    /* Demand is an estimate, so it never cuts a share below the plain slice. */
    for (size_t i = 0; i < group->member_count; i++) {
        double plain =
            cycle->policy->ignores_priorities ? size : size * shares[i].width / total_width;

        group->members[i]->share = fmax(plain, share_at(&shares[i], level));
    }
}
