#include "negotiator/match/ordering.h"

#include "base/prefetch.h"
#include "base/rng.h"

enum {
    NO_NODE = 0
};

enum side {
    BETTER,
    WORSE,
};

/* It may still count slots that have gone, in its stamp. */
struct branch_summary {
    struct room most_room;
    uint64_t latest_stamp;
    uint64_t filter_bits;
};

struct ordering_node {
    uint32_t children[2]; /* by side */
    uint32_t parent;
    uint32_t priority; /* no lower than its children's; 0 while the number is absent */
    struct branch_summary summary;
    struct ordered_slot slot;
};

static struct ordering_node *node_at(const struct ordering *ordering, uint32_t number)
{
    return &ordering->nodes.items[number];
}

static inline void prefetch_children(const struct ordering *ordering,
                                     const struct ordering_node *node)
{
    prefetch_bytes(node_at(ordering, node->children[BETTER]), sizeof(*node));
    prefetch_bytes(node_at(ordering, node->children[WORSE]), sizeof(*node));
}

static struct branch_summary summary_of(const struct ordered_slot *slot)
{
    return (struct branch_summary){ slot->room, slot->stamp, slot->filter_bit };
}

static inline void absorb(struct branch_summary *summary, const struct branch_summary *more)
{
    for (size_t i = 0; i < ROOM_COUNT; i++) {
        float room = more->most_room.of[i], most = summary->most_room.of[i];

        summary->most_room.of[i] = room > most ? room : most;
    }
    if (more->latest_stamp > summary->latest_stamp)
        summary->latest_stamp = more->latest_stamp;
    summary->filter_bits |= more->filter_bits;
}

/* Returns whether its room or its filter bits have changed. */
static bool summarise(const struct ordering *ordering, struct ordering_node *node)
{
    struct branch_summary summary = summary_of(&node->slot);
    bool has_changed;

    for (enum side side = BETTER; side <= WORSE; side++) {
        if (node->children[side] != NO_NODE)
            absorb(&summary, &node_at(ordering, node->children[side])->summary);
    }
    has_changed = summary.filter_bits != node->summary.filter_bits;
    for (size_t i = 0; i < ROOM_COUNT; i++)
        has_changed |= summary.most_room.of[i] != node->summary.most_room.of[i];
    node->summary = summary;
    return has_changed;
}

/* Where the node's parent, or the root, points to it. */
static uint32_t *link_to(struct ordering *ordering, uint32_t number)
{
    uint32_t parent = node_at(ordering, number)->parent;
    uint32_t *children = node_at(ordering, parent)->children;

    return parent == NO_NODE ? &ordering->root : &children[children[WORSE] == number];
}

static void rotate_up(struct ordering *ordering, uint32_t number)
{
    struct ordering_node *node = node_at(ordering, number);
    uint32_t above = node->parent;
    struct ordering_node *parent = node_at(ordering, above);
    enum side side = parent->children[WORSE] == number ? WORSE : BETTER;
    uint32_t between = node->children[!side];

    *link_to(ordering, above) = number;
    node->parent = parent->parent;
    node->children[!side] = above;
    parent->parent = number;
    parent->children[side] = between;
    if (between != NO_NODE)
        node_at(ordering, between)->parent = above;
    node->summary = parent->summary;
    summarise(ordering, parent);
}

void ordering_insert(struct ordering *ordering, uint32_t number, const struct ordered_slot *slot)
{
    uint32_t priority = (uint32_t)rng_next(&(struct rng){ number }) | 1;
    const struct branch_summary summary = summary_of(slot);
    uint32_t *link = &ordering->root;
    uint32_t parent = NO_NODE;
    struct ordering_node *node;

    vec_reserve(&ordering->nodes, (size_t)number + 1);
    while (*link != NO_NODE) {
        parent = *link;
        node = node_at(ordering, parent);
        prefetch_children(ordering, node);
        absorb(&node->summary, &summary);
        link = &node->children[score_compare(&slot->score, &node->slot.score) < 0 ? BETTER : WORSE];
    }
    *link = number;
    node = node_at(ordering, number);
    *node = (struct ordering_node){ { NO_NODE, NO_NODE }, parent, priority, summary, *slot };
    while (node->parent != NO_NODE && node_at(ordering, node->parent)->priority < priority)
        rotate_up(ordering, number);
}

void ordering_remove(struct ordering *ordering, uint32_t number)
{
    struct ordering_node *node;
    uint32_t heir;

    if (number >= ordering->nodes.capacity || node_at(ordering, number)->priority == 0)
        return;
    node = node_at(ordering, number);
    while (node->children[BETTER] != NO_NODE && node->children[WORSE] != NO_NODE) {
        uint32_t better = node->children[BETTER], worse = node->children[WORSE];

        rotate_up(ordering, node_at(ordering, better)->priority > node_at(ordering, worse)->priority
                                ? better
                                : worse);
    }
    heir = node->children[node->children[BETTER] != NO_NODE ? BETTER : WORSE];
    *link_to(ordering, number) = heir;
    if (heir != NO_NODE)
        node_at(ordering, heir)->parent = node->parent;
    node->priority = 0;
    for (uint32_t above = node->parent;
         above != NO_NODE && summarise(ordering, node_at(ordering, above));)
        above = node_at(ordering, above)->parent;
}

static void refilter_branch(struct ordering *ordering, uint32_t number,
                            uint64_t (*bit_of)(void *context, slot_id slot), void *context)
{
    struct ordering_node *node;

    if (number == NO_NODE)
        return;
    node = node_at(ordering, number);
    refilter_branch(ordering, node->children[BETTER], bit_of, context);
    refilter_branch(ordering, node->children[WORSE], bit_of, context);
    node->slot.filter_bit = bit_of(context, node->slot.slot);
    summarise(ordering, node);
}

void ordering_refilter(struct ordering *ordering, uint64_t (*bit_of)(void *context, slot_id slot),
                       void *context)
{
    refilter_branch(ordering, ordering->root, bit_of, context);
}

size_t ordering_bytes(const struct ordering *ordering)
{
    return ordering->nodes.capacity * sizeof(struct ordering_node);
}

void ordering_free(struct ordering *ordering)
{
    vec_free(&ordering->nodes);
    ordering->root = NO_NODE;
}

static inline bool is_wanted(const struct slots_wanted *wanted, const struct room *room,
                             uint64_t filter_bits)
{
    int lacking = 0;

    /* The first four fill one vector register. */
    for (size_t i = 0; i < ROOM_BY_EVICTION; i++)
        lacking |= -(room->of[i] < wanted->needed.of[i]);
    return !lacking && room->of[ROOM_BY_EVICTION] >= wanted->needed.of[ROOM_BY_EVICTION] &&
           (filter_bits & ~wanted->filtered_out) != 0;
}

/* Where a branch lies, compared with the place at which the walk resumes. */
enum stretch {
    ALL_SEEN,
    PARTLY_SEEN,
    NONE_SEEN,
};

static bool walk_branch(const struct ordering *ordering, const struct ordering_walk *walk,
                        uint32_t number, enum stretch stretch)
{
    while (number != NO_NODE) {
        const struct ordering_node *node = node_at(ordering, number);
        enum stretch before = stretch;
        bool is_seen = stretch == ALL_SEEN;

        if ((is_seen && node->summary.latest_stamp <= walk->seen) ||
            !is_wanted(walk->wanted, &node->summary.most_room, node->summary.filter_bits))
            return true;
        prefetch_children(ordering, node);
        if (stretch == PARTLY_SEEN) {
            is_seen = score_compare(&node->slot.score, walk->resume_at) < 0;
            if (is_seen)
                before = ALL_SEEN;
            else
                stretch = NONE_SEEN;
        }
        if (!walk_branch(ordering, walk, node->children[BETTER], before))
            return false;
        if ((!is_seen || node->slot.stamp > walk->seen) &&
            is_wanted(walk->wanted, &node->slot.room, node->slot.filter_bit) &&
            !walk->visit(walk->context, &node->slot, is_seen))
            return false;
        number = node->children[WORSE];
    }
    return true;
}

void ordering_walk(const struct ordering *ordering, const struct ordering_walk *walk)
{
    walk_branch(ordering, walk, ordering->root, walk->resume_at != NULL ? PARTLY_SEEN : ALL_SEEN);
}
