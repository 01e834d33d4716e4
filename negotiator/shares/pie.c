#include "negotiator/shares/pie.h"

#include "base/heap.h"
#include "negotiator/shares/fair_division.h"
#include "negotiator/shares/turn.h"

/* Each spin passes on what others left. After so many, the last stage divides the rest. */
enum {
    SPINS_MAX = 8
};

enum pie_stage {
    STAGE_FLOORS,     /* those below their floor, up to it */
    STAGE_SLICES,     /* each up to its slice, which is cut again when others have left */
    STAGE_REMAINDERS, /* what rounding left, to whoever will be the least ahead with it */
};

struct pie_member {
    struct submitter *submitter;
    size_t cursor; /* what comes before it in the submitter's line was tried in this spin */
    double slice;  /* the usage that it may reach in this spin */
    bool outgrew_slice;
};

struct pie {
    struct cycle *cycle;
    struct pie_plan plan;
    enum pie_stage stage;
    unsigned spins;
    struct pie_member *members; /* those who still take part, in the order that breaks ties */
    size_t member_count;
    struct heap turns;
    bool wants_more;
};

static double next_weight(const struct pie_member *member)
{
    size_t cursor = member->cursor;
    const struct autocluster *autocluster = turn_next_autocluster(member->submitter, &cursor);

    return autocluster != NULL ? autocluster->weight : 0;
}

/* Of equals, the one with the wider job goes first, while there is still room for it. */
static int compare_members(const void *a, const void *b)
{
    const struct pie_member *left = a;
    const struct pie_member *right = b;

    if (left->submitter->priority != right->submitter->priority)
        return COMPARE(left->submitter->priority, right->submitter->priority);
    if (next_weight(left) != next_weight(right))
        return COMPARE(next_weight(right), next_weight(left));
    return COMPARE(left->submitter->index, right->submitter->index);
}

static void queue_turn(struct pie *pie, struct pie_member *member)
{
    double load = submitter_load(member->submitter);

    if (pie->stage == STAGE_REMAINDERS)
        load += next_weight(member);
    heap_push(&pie->turns,
              pie->cycle->rules->ignores_priorities ? 0 : load * member->submitter->priority,
              member);
}

static void start_stage(struct pie *pie, enum pie_stage stage)
{
    pie->stage = stage;
    for (struct pie_member *member = pie->members; member < pie->members + pie->member_count;
         member++) {
        member->cursor = 0;
        member->outgrew_slice = false;
        if (stage != STAGE_FLOORS ||
            submitter_load(member->submitter) < member->submitter->account.floor)
            queue_turn(pie, member);
    }
}

/* What those who have left hold stays theirs, and so does what a member holds beyond its slice. */
static void cut_slices(struct pie *pie)
{
    struct arena *scratch = pie->cycle->scratch;
    struct share *shares = arena_alloc(scratch, pie->member_count, sizeof(*shares));
    double size = pie->plan.size;

    for (size_t i = 0; i < pie->plan.member_count; i++)
        size -= submitter_load(pie->plan.members[i]);
    for (size_t i = 0; i < pie->member_count; i++) {
        const struct submitter *submitter = pie->members[i].submitter;

        shares[i] = (struct share){ 1 / submitter->priority, submitter_load(submitter), INFINITY };
        size += submitter_load(submitter);
    }

    double level = division_level(shares, pie->member_count, size, scratch);

    for (size_t i = 0; i < pie->member_count; i++)
        pie->members[i].slice = share_at(&shares[i], level);
}

/* Keeps those whom only their slice stopped, and tells whether anyone else left. */
static bool drop_the_satisfied(struct pie *pie)
{
    size_t count = pie->member_count;

    pie->member_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (pie->members[i].outgrew_slice)
            pie->members[pie->member_count++] = pie->members[i];
    }
    return pie->member_count < count;
}

static void next_stage(struct pie *pie)
{
    bool cuts = isfinite(pie->plan.size) && !pie->cycle->rules->ignores_priorities;

    if (pie->stage == STAGE_SLICES)
        cuts = drop_the_satisfied(pie) && ++pie->spins < SPINS_MAX;
    if (cuts && pie->member_count > 1) {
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

    opened.members = arena_alloc(cycle->scratch, plan->member_count, sizeof(*opened.members));
    for (size_t i = 0; i < plan->member_count; i++) {
        struct pie_member member = { .submitter = plan->members[i] };

        if (turn_next_autocluster(member.submitter, &member.cursor) != NULL)
            opened.members[opened.member_count++] = member;
    }
    if (opened.member_count == 0)
        return NULL;
    qsort(opened.members, opened.member_count, sizeof(*opened.members), compare_members);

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

static struct turn turn_of(const struct pie *pie, struct pie_member *member)
{
    struct submitter *submitter = member->submitter;
    struct turn turn = {
        .cycle = pie->cycle,
        .submitter = submitter,
        .cursor = &member->cursor,
        .slice_room = INFINITY,
        .ways = pie->plan.ways,
        .is_regrouped = pie->plan.is_regrouped,
    };
    double load = submitter_load(submitter);

    if (pie->stage == STAGE_FLOORS) {
        turn.slice_room = submitter->account.floor - load;
        turn.ways = WAY_IDLE;
    } else if (pie->stage == STAGE_SLICES) {
        /* A first job is rounded to the nearest, or narrow jobs would always break up its room. */
        turn.slice_room = load > 0 ? member->slice - load : 2 * (member->slice - WEIGHT_SLACK);
    }
    return turn;
}

bool pie_serve(struct pie *pie)
{
    for (const struct heap_entry *first; (first = heap_lowest(&pie->turns)) != NULL;
         find_next_turn(pie)) {
        struct pie_member *member = first->item;
        struct turn turn = turn_of(pie, member);
        bool is_served = turn_take(&turn);

        member->outgrew_slice |= turn.outgrew_slice;
        pie->wants_more |= turn.wants_more;
        if (!is_served) {
            heap_pop(&pie->turns);
            continue;
        }
        if (!pie->cycle->rules->ignores_priorities)
            queue_turn(pie, heap_pop(&pie->turns));
        return true;
    }
    return false;
}

bool pie_is_finished(const struct pie *pie)
{
    return heap_lowest(&pie->turns) == NULL;
}

bool pie_wants_more(const struct pie *pie)
{
    return pie->wants_more;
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
    double total_proportion = 0;

    for (size_t i = 0; i < group->member_count; i++) {
        const struct submitter *member = group->members[i];
        double more = fmin(member->idle_weight, fmax(0, submitter_ceiling_room(member)));

        shares[i] = (struct share){ 1 / member->priority, 0, member->used.weight + more };
        total_proportion += shares[i].proportion;
    }

    double level = division_level(shares, group->member_count, size, cycle->scratch);

    /* Demand is an estimate, so it never cuts a share below the plain slice. */
    for (size_t i = 0; i < group->member_count; i++) {
        double plain = cycle->rules->ignores_priorities
                           ? size
                           : size * shares[i].proportion / total_proportion;

        group->members[i]->share = fmax(plain, share_at(&shares[i], level));
    }
}
