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

/* A job's place on the pinning. The job owns it, and it must not move while it is there. */
struct pin {
    size_t width; /* CPUs; 0 while it is not on the pinning */
    bool moved;   /* set by a plan, for the owner to clear */
    bool settled; /* private to a plan */
};

struct pinning;

/* Borrows `topology`. */
struct pinning *pinning_create(const struct topology *topology);
void pinning_destroy(struct pinning *pinning); /* accepts NULL */

/* False if the pinning has too few CPUs left. The pin gets its CPUs in the next plan. */
bool pinning_add(struct pinning *pinning, struct pin *pin, size_t width);
void pinning_remove(struct pinning *pinning, struct pin *pin);
/* Places the widest first, and the oldest among equals. One moves only to gain, or to give way. */
void pinning_plan(struct pinning *pinning);
/* NULL if the CPU is free. */
const struct pin *pinning_holder(const struct pinning *pinning, size_t cpu);

#endif
