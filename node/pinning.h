/* pinning.h - which CPUs each job gets: in as few NUMA domains as can be, and moved seldom. */
#ifndef ALLOT_NODE_PINNING_H
#define ALLOT_NODE_PINNING_H

#include <stdbool.h>
#include <stddef.h>

struct topology {
    size_t cpu_count; /* CPUs that share a core or a cache are neighbours */
    size_t domain_count;
    const size_t *domain_of; /* by CPU */
};

/* A job's place on the board. The job owns it, and it must not move while it is there. */
struct pin {
    size_t width; /* CPUs; 0 while it is not on the board */
    bool moved;   /* set by a plan, for the owner to clear */
    bool settled; /* private to a plan */
};

struct pin_board;

/* Borrows `topology`. */
struct pin_board *pin_board_create(const struct topology *topology);
void pin_board_destroy(struct pin_board *board); /* accepts NULL */

/* False if the board has too few CPUs left. The pin gets its CPUs in the next plan. */
bool pin_board_add(struct pin_board *board, struct pin *pin, size_t width);
void pin_board_remove(struct pin_board *board, struct pin *pin);
/* Places the widest first, and the oldest among equals. One moves only to gain, or to give way. */
void pin_board_plan(struct pin_board *board);
/* NULL if the CPU is free. */
const struct pin *pin_board_holder(const struct pin_board *board, size_t cpu);

#endif
