/*
 * sim_sources.h - the two ways in which simulated jobs reach the manager and the nodes: through
 * Allot's own queue, or through an HTCondor schedd.
 */
#ifndef ALLOT_SIM_SIM_SOURCES_H
#define ALLOT_SIM_SIM_SOURCES_H

#include "manager/manager.h"
#include "sim/sim_nodes.h"

/* Borrowed by either source. */
struct source_setup {
    struct virtual_clock *clock;
    struct collector *collector;
    struct manager *manager;
    struct sim_queue *queue;
    struct sim_nodes *nodes;
};

/* A job that has left the queue for a match. */
struct matched_job {
    struct offer *offer;
    struct sim_job job;
    bool was_accepted;
};

typedef VEC(struct matched_job) matched_jobvec;

struct builtin_source;

struct builtin_source *builtin_source_create(const struct source_setup *setup);
void builtin_source_destroy(struct builtin_source *source); /* accepts NULL */

struct sim_schedd;

struct sim_schedd *sim_schedd_create(const struct source_setup *setup, const struct config *config);
void sim_schedd_destroy(struct sim_schedd *schedd); /* accepts NULL */

#endif
