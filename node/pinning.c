#include "node/pinning.h"

#include <string.h>
#include <sys/param.h>

#include "base/vec.h"

/* A NUMA domain as the pin being placed sees it, in CPUs. */
struct domain {
    size_t open;   /* not held by a settled pin */
    size_t vacant; /* of those, the ones that displace nobody */
    size_t own;    /* of those, the ones that the pin already has */
    size_t chosen;
};

struct pin_board {
    const struct topology *topology;
    struct pin **holders;   /* by CPU */
    VEC(struct pin *) pins; /* in the order of placing */
    size_t total_width;
    struct domain *domains;
};

struct pin_board *pin_board_create(const struct topology *topology)
{
    struct pin_board *board = xcalloc(1, sizeof(*board));

    board->topology = topology;
    board->holders = xcalloc(topology->cpu_count, sizeof(*board->holders));
    board->domains = xcalloc(topology->domain_count, sizeof(*board->domains));
    return board;
}

void pin_board_destroy(struct pin_board *board)
{
    if (board == NULL)
        return;
    vec_free(&board->pins);
    free(board->holders);
    free(board->domains);
    free(board);
}

bool pin_board_add(struct pin_board *board, struct pin *pin, size_t width)
{
    size_t at = board->pins.count;

    if (width == 0 || width > board->topology->cpu_count - board->total_width)
        return false;
    *pin = (struct pin){ .width = width };
    board->total_width += width;
    vec_push(&board->pins, pin);
    for (; at > 0 && board->pins.items[at - 1]->width < width; at--)
        board->pins.items[at] = board->pins.items[at - 1];
    board->pins.items[at] = pin;
    return true;
}

void pin_board_remove(struct pin_board *board, struct pin *pin)
{
    size_t kept = 0;

    for (size_t cpu = 0; cpu < board->topology->cpu_count; cpu++) {
        if (board->holders[cpu] == pin)
            board->holders[cpu] = NULL;
    }
    vec_foreach (other, &board->pins) {
        if (*other != pin)
            board->pins.items[kept++] = *other;
    }
    board->pins.count = kept;
    board->total_width -= pin->width;
    pin->width = 0;
}

const struct pin *pin_board_holder(const struct pin_board *board, size_t cpu)
{
    return board->holders[cpu];
}

static void survey(struct pin_board *board, const struct pin *pin)
{
    memset(board->domains, 0, board->topology->domain_count * sizeof(*board->domains));
    for (size_t cpu = 0; cpu < board->topology->cpu_count; cpu++) {
        struct domain *domain = &board->domains[board->topology->domain_of[cpu]];
        const struct pin *holder = board->holders[cpu];

        domain->open += holder == NULL || !holder->settled;
        domain->vacant += holder == NULL || holder == pin;
        domain->own += holder != NULL && holder == pin;
    }
}

/* Covers more of the need; then displaces less; then moves less; then is the tighter fit. */
static bool is_better(const struct domain *a, const struct domain *b, size_t needed)
{
    if (MIN(a->open, needed) != MIN(b->open, needed))
        return a->open > b->open;
    if (MIN(a->vacant, needed) != MIN(b->vacant, needed))
        return a->vacant > b->vacant;
    if (a->own != b->own)
        return a->own > b->own;
    return a->vacant < b->vacant;
}

/* Sets `chosen` in the fewest domains that hold the width, and returns how many those are. */
static size_t choose_domains(struct pin_board *board, size_t width)
{
    size_t span = 0;

    for (size_t needed = width; needed > 0; span++) {
        struct domain *best = board->domains;

        for (size_t i = 1; i < board->topology->domain_count; i++) {
            if (best->chosen > 0 ||
                (board->domains[i].chosen == 0 && is_better(&board->domains[i], best, needed)))
                best = &board->domains[i];
        }
        best->chosen = MIN(best->open, needed);
        needed -= best->chosen;
    }
    return span;
}

static bool is_well_placed(const struct pin_board *board, const struct pin *pin, size_t best_span)
{
    size_t held = 0;
    size_t span = 0;

    for (size_t i = 0; i < board->topology->domain_count; i++) {
        held += board->domains[i].own;
        span += board->domains[i].own > 0;
    }
    return held == pin->width && span <= best_span;
}

static size_t held_in(const struct pin_board *board, const struct pin *pin, size_t domain)
{
    size_t held = 0;

    for (size_t cpu = 0; cpu < board->topology->cpu_count; cpu++)
        held += board->holders[cpu] == pin && board->topology->domain_of[cpu] == domain;
    return held;
}

/* The narrowest pin that alone makes the room, else the one that makes most. */
static struct pin *choose_displaced(const struct pin_board *board, size_t domain, size_t needed)
{
    struct pin *best = NULL;
    size_t most = 1;

    vec_foreach (pin, &board->pins) {
        size_t gain = (*pin)->settled ? 0 : MIN(held_in(board, *pin, domain), needed);

        if (gain >= most) {
            best = *pin;
            most = gain;
        }
    }
    return best;
}

/* Passes up to `count` of the domain's CPUs from one holder to another, and returns how many. */
static size_t hand_over(struct pin_board *board, size_t domain, const struct pin *from,
                        struct pin *to, size_t count)
{
    size_t passed = 0;

    for (size_t cpu = 0; cpu < board->topology->cpu_count && passed < count; cpu++) {
        if (board->holders[cpu] == from && board->topology->domain_of[cpu] == domain) {
            board->holders[cpu] = to;
            passed++;
        }
    }
    return passed;
}

static void move_to_chosen(struct pin_board *board, struct pin *pin)
{
    for (size_t i = 0; i < board->topology->domain_count; i++) {
        const struct domain *domain = &board->domains[i];
        size_t needed;

        if (domain->own >= domain->chosen) {
            hand_over(board, i, pin, NULL, domain->own - domain->chosen);
            continue;
        }
        needed = domain->chosen - domain->own;
        needed -= hand_over(board, i, NULL, pin, needed);
        while (needed > 0)
            needed -= hand_over(board, i, choose_displaced(board, i, needed), pin, needed);
    }
    pin->moved = true;
}

void pin_board_plan(struct pin_board *board)
{
    vec_foreach (pin, &board->pins)
        (*pin)->settled = false;
    vec_foreach (pin, &board->pins) {
        survey(board, *pin);
        (*pin)->settled = true;
        if (!is_well_placed(board, *pin, choose_domains(board, (*pin)->width)))
            move_to_chosen(board, *pin);
    }
}
