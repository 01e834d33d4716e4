/* pool_usage.h - who holds what. The totals follow the slots that change, from cycle to cycle. */
#ifndef ALLOT_NEGOTIATOR_SHARES_POOL_USAGE_H
#define ALLOT_NEGOTIATOR_SHARES_POOL_USAGE_H

#include "negotiator/shares/cycle_state.h"

struct pool_usage {
    const struct share_rules *rules;
    const struct ad_key *keys;
    struct map submitters;
    VEC(struct submitter *) by_name;
    bool needs_sorting;
    struct limit_table limits;
    VEC(slot_id) bad_slots;
    const struct group *groups; /* NULL unless a cycle has added them up */
    size_t slot_count;
    size_t timed_slots; /* busy slots that say when their job will end */
    double pool_weight;
    double pool_cores;
    double claimed_idle_cores;
};

/* Borrows both arguments. */
struct pool_usage *usage_create(const struct share_rules *rules, const struct ad_key *keys);
void usage_destroy(struct pool_usage *usage); /* accepts NULL */

/* ResourcesInUseByUser() and ResourcesInUseByUsersGroup(), which are undefined until enrolment. */
void usage_define_functions(struct pool_usage *usage, struct evaluator *ev);

/* A slot_observer, whose context is a struct usage. */
void usage_observe(void *context, const struct slot_facts *slot, int sign);

/* Forgets the last cycle's matches, and charges the offers. The match index's cycle must have
 * begun. */
void usage_begin_cycle(struct cycle *cycle);
void usage_end_cycle(struct pool_usage *usage);
/* For an autocluster, whose submitter stays listed until it is released. Before usage_enrol(). */
struct submitter *usage_keep_submitter(struct pool_usage *usage, const char *name);
void usage_release_submitter(struct submitter *submitter);
/* NULL if there is none, or if `name` is NULL. */
struct submitter *usage_find(const struct pool_usage *usage, const char *name);
/* Lists the cycle's submitters in `by_name`, with their accounts, and adds up the groups. */
void usage_enrol(struct cycle *cycle);

/* Moves usage, of the submitter and of every group above it. */
void usage_charge_match(struct cycle *cycle, struct submitter *submitter,
                        const struct match *match);
void usage_release_victim(struct cycle *cycle, const struct slot_facts *victim);
void usage_charge_reservation(struct submitter *submitter, double weight);

#endif
