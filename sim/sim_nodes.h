/* sim_nodes.h - the node models in virtual time, and the jobs that run on them. */
#ifndef ALLOT_SIM_SIM_NODES_H
#define ALLOT_SIM_SIM_NODES_H

#include "collector/collector.h"
#include "sim/node_plans.h"
#include "sim/sim_queue.h"

/* All is borrowed. */
struct sim_nodes_setup {
    const struct node_plans *plans;
    struct virtual_clock *clock;
    struct ad_store *store;
    struct collector *collector;
    struct sim_queue *queue; /* evicted jobs go back to it */
    struct sim_result *result;
    bool are_startds;      /* their ads come as HTCondor's do */
    double update_delay_s; /* from a change in a node to the ads that show it */
    double job_overhead_s; /* a job holds its slot for this much longer than it runs */
    /* A job has been given a slot, and a job has run to its end. */
    void (*placed)(void *context, const struct match *match);
    void (*completed)(void *context, const struct match *match, const struct sim_job *job);
    void *context;
};

struct sim_nodes;

/* NULL if a plan cannot be built. */
struct sim_nodes *sim_nodes_create(const struct sim_nodes_setup *setup, struct allot_err *err);
void sim_nodes_destroy(struct sim_nodes *nodes); /* accepts NULL */

/* Of the match, only names and the weight are read. False if the node refuses the job. */
bool sim_nodes_claim(struct sim_nodes *nodes, const struct match *match, struct sim_job job);
void sim_nodes_drain(struct sim_nodes *nodes, const struct drain_order *order);
/* The node of this slot sends at once the ads that have changed. */
void sim_nodes_publish(struct sim_nodes *nodes, const char *slot_name);
/* No cycle will read them before then, so later changes share one ad with earlier ones. */
void sim_nodes_defer_ads(struct sim_nodes *nodes, double until);

/* A claim whose job has ended. */
struct finished_claim {
    const struct match *match; /* that made it */
    const struct job_template *last_job;
    const struct ad *slot;
};

/* Either fills in another job for the claim and returns true, or lets the claim end. */
typedef bool claim_reuser(void *context, const struct finished_claim *claim, struct sim_job *next);
/* It is asked only within CLAIM_WORKLIFE, and not of a claim that is draining or preempted. */
void sim_nodes_allow_reuse(struct sim_nodes *nodes, claim_reuser *reuser, void *context);

struct pool_cores sim_nodes_cores(struct sim_nodes *nodes);

#endif
