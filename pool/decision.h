/*
 * decision.h - what a cycle decided, and the figures behind it.
 *
 * A decision owns all its memory and points to no ad, so any thread may read it for as long as it
 * likes. Slot ids and request ids are those of the cycle's input.
 */
#ifndef ALLOT_POOL_DECISION_H
#define ALLOT_POOL_DECISION_H

#include "base/arena.h"
#include "pool/job_id.h"
#include "pool/reason.h"
#include "pool/request_map.h"
#include "pool/snapshot.h"

/* The name of the root of the group tree. */
#define ROOT_GROUP "<none>"

/* A busy slot whose job must leave for a match. */
struct eviction {
    slot_id slot;
    const char *slot_name;
    const char *submitter;
    double weight;
    double gpus;
};

enum match_kind {
    MATCH_IDLE,
    MATCH_RANK_PREEMPTION,
    MATCH_PRIORITY_PREEMPTION,
};

/* One job on one slot. */
struct match {
    request_id request;
    uint32_t queue;
    struct job_id job;
    enum match_kind kind;
    slot_id slot; /* for a carved job, the partitionable slot */
    const char *slot_name;
    const char *submitter;         /* name@domain */
    const char *group;             /* the submitter's, or ROOT_GROUP */
    const char *negotiating_group; /* the same, but ROOT_GROUP for a match by autoregroup */
    bool autoregroup;              /* whether its group may have such matches */
    const char *limits;            /* the ConcurrencyLimits that it was counted under, or NULL */
    double weight;                 /* what the submitter is charged */
    double cores;
    double gpus;
    const double *amounts; /* what it takes of each resource, in the order of resources.h */
    size_t amount_count;
    const struct eviction *victims; /* the slot itself, or dynamic slots of the partitionable one */
    size_t victim_count;
};

/* The copy is one block, for free(). */
struct match *match_copy(const struct match *match);

/*
 * A match is an offer until slot ads show the claim. The caller keeps it meanwhile and passes it to
 * each cycle, which counts its room and its victims as taken, and charges its weight and limits.
 * The cycle reads only `submitter`, `limits`, `weight`, `cores`, `gpus` and the victims' slots, so
 * the caller may also make up a match for a claim that it remembers from before a restart.
 */
struct offer_view {
    const struct match *match;
    const struct ad *job;
    slot_id slot; /* in this snapshot; NO_SLOT while the slot is absent, which is still charged */
    bool only_limits; /* ads show its room and its weight, but not yet its concurrency limits */
};

/* The values are HTCondor's HowFast. */
enum drain_speed {
    DRAIN_SPEED_GRACEFUL = 0,
    DRAIN_SPEED_QUICK = 10,
    DRAIN_SPEED_FAST = 20,
};

/* The DrainReason of the drains that a cycle orders, by which it knows them again. */
#define DEFRAG_DRAIN_REASON "Defrag"

/* Drain a machine, to resume when it is empty; or cancel such a drain. */
struct drain_order {
    slot_id slot; /* its partitionable slot */
    const char *slot_name;
    bool cancel;
    enum drain_speed speed;
    const char *start; /* START while it drains, in old syntax */
};

/* A slot whose free resources are kept for jobs that do not fit yet. Only the cycle enforces it. */
struct reservation {
    slot_id slot;
    const char *slot_name;
    const char *submitter;
    const char *group;
    uint32_t queue;
    struct job_id job; /* the first that waits */
    double idle_cores; /* the cost */
    double needed_cores;
    int64_t since;
    int64_t ready_at;    /* at the latest, by the ends that the slot's jobs state; or 0 */
    double least_wait_s; /* in its forecast; both are 0 if there is none, or it has no basis */
    double most_wait_s;
};

/* Idle jobs that an offline slot could run, if it were woken. It starts nothing. */
struct offline_match {
    slot_id slot;
    const char *slot_name;
    const char *schedd_address; /* "" for the built-in queue */
    int64_t autocluster;        /* the schedd's AutoClusterId, or -1 */
    uint64_t idle_jobs;         /* of that autocluster, on whichever slot */
};

/* Claims of HTCondor's schedds that must end when their jobs do, and run no other. */
struct reuse_stop {
    slot_id slot; /* a static slot, or the partitionable one of the claims */
    const char *slot_name;
    const char *submitter; /* whose claims there; NULL for everybody's */
};

/*
 * What became of an autocluster: the jobs of one submitter and queue that matchmaking cannot tell
 * apart. A request with a Submitter ad is a schedd's own autocluster, and is joined with no other.
 */
struct outcome {
    uint32_t queue;
    uint32_t submitter;     /* an index in `submitters`, or NO_SUBMITTER */
    const char *queue_name; /* NULL unless it is a schedd */
    struct job_id first;
    struct job_id first_idle; /* if there is a reason */
    uint64_t count;
    uint64_t matched;
    const struct reason *reason; /* for the others; NULL if there are none */

    /* For start_estimate.h. */
    uint32_t reservation; /* 1 more than the index of its first in `reservations`, or 0 */
    int32_t last_cluster;
    float cores;
    float memory;
    float stated_s;
    float weight;       /* of one job */
    float weight_ahead; /* of the submitter's idle jobs in earlier outcomes */
};

/* The part of an outcome that is one request's. */
struct request_outcome {
    const struct outcome *outcome;
    struct job_id first;
    uint32_t count;
    uint32_t matched; /* from `first` on */
};

typedef VEC(struct request_outcome) request_outcomevec;

#define NO_SUBMITTER UINT32_MAX

/* One of its jobs as people name it: 12.3, or for a schedd's NAME#12.3. The caller frees it. */
char *outcome_job_name(const struct outcome *outcome, struct job_id job);

/* Slots held. */
struct holding {
    double weight;
    double cores;
    double benchmark; /* cores, each times its slot's BENCHMARK_ATTRIBUTE */
    double slots;
    double gpus;
};

/* Everyone who holds a slot or has an idle job. */
struct submitter_figures {
    const char *name;
    uint32_t group;  /* an index in `groups` */
    double priority; /* effective */
    double factor;   /* the stored one, else the one for the ledger to store */
    double floor;
    double ceiling;
    struct holding used; /* after this cycle's matches and evictions, offers included */
    double matched;      /* weight gained in this cycle */
    double share;        /* its slice of the group's allocation, in weight */
    double idle_weight;  /* of the jobs that are still idle */
    uint64_t idle_jobs;
};

/* In weight. "Own" leaves subgroups out, and "subtree" counts them in. */
struct group_figures {
    const char *name;    /* in full, as GROUP_NAMES spells it */
    uint32_t parent;     /* an index in `groups`; the root's is its own, 0 */
    uint32_t depth;      /* the root's is 0 */
    double config_quota; /* the knob's number, or its fraction if `is_dynamic` */
    bool is_dynamic;
    bool accepts_surplus; /* as configured */
    bool surplus_closed;  /* for now, in favour of wider jobs */
    bool autoregroup;
    bool paused;
    double own_quota;
    double subtree_quota; /* the pledge */
    double own_demand;    /* running and idle */
    double subtree_demand;
    double own_allocated;
    double subtree_allocated;
    double own_used; /* after this cycle's matches and evictions, offers included */
    double subtree_used;
    double matched;  /* own, in this cycle */
    double sort_key; /* before the first match */
    double debt;     /* in weight-seconds: for the ledger to store and give to the next cycle */
};

/* A concurrency limit that a running or idle job names. */
struct limit_figures {
    const char *name; /* in lower case */
    double used;      /* after this cycle's matches, offers included */
};

enum cycle_phase {
    PHASE_SLOTS,    /* taking in what changed, and usage */
    PHASE_REQUESTS, /* sorting jobs to submitters */
    PHASE_SHARES,   /* quotas and allocation */
    PHASE_MATCHING,
    PHASE_REPORT, /* reasons and figures */
    PHASE_COUNT,
};

/* "slots", "requests" and so on. */
const char *cycle_phase_name(enum cycle_phase phase);

/* An ad that the cycle could not use. */
struct bad_slot {
    slot_id slot;
    const char *slot_name;
    const char *fault;
};

/* A slot that has free cores, and would take no job at all. */
struct refusing_slot {
    const char *machine;
    const char *clause; /* such as "START: NODE_IS_HEALTHY" */
};

/* Each a few words that name a user, and the expression to blame. */
typedef VEC(const char *) complaintvec;

struct decision {
    uint64_t cycle; /* counts from 1 */
    int64_t now;
    VEC(struct match) matches; /* in the order made */
    VEC(struct drain_order) drains;
    VEC(struct reservation) reservations;     /* all that stand, old and new */
    VEC(struct outcome) outcomes;             /* in the order in which their first jobs are tried */
    VEC(struct submitter_figures) submitters; /* by name */
    VEC(struct group_figures) groups;         /* the root, then depth first, siblings by name */
    VEC(struct limit_figures) limits;
    VEC(struct offline_match) offline_matches; /* those of one slot together */
    complaintvec overdrafts;      /* the subject of REASON_COSTLY, for each user who is put off */
    complaintvec unsorted_owners; /* as autocluster_table_complaints() */
    VEC(struct bad_slot) bad_slots;
    VEC(struct refusing_slot) refusing_slots; /* by machine in any case; with `unused_cores` */
    VEC(struct reuse_stop) reuse_stops;       /* all that stand, if `has_reuse_plan` */
    bool has_reuse_plan;
    bool paused;
    size_t slot_count;
    double pool_weight;
    double pool_cores;
    double absent_cores; /* that groups are charged for, on machines that are not in the pool */
    double unused_cores[UNUSED_KIND_COUNT]; /* after the matches; zeros unless asked for */
    double phase_seconds[PHASE_COUNT];      /* zeros without a stopwatch */
    int64_t wake_at; /* when a policy next wants a cycle though nothing changes; 0 for never */
    /* What policies carry to the next cycle. It is kept or dropped with the rest. */
    const struct cycle_memory *memory;

    /* For decision_outcome(). */
    struct request_map requests;
    const uint32_t *outcome_of_autocluster;
    struct arena arena;
};

void decision_destroy(struct decision *decision); /* accepts NULL */

/* Of the job's autocluster. NULL unless the job was part of that request in this cycle. */
const struct outcome *decision_outcome(const struct decision *decision, request_id request,
                                       struct job_id job);

enum {
    ALL_CLUSTERS = -1
};

/* By queue and job id. It looks at every request, so it is for questions and not for each cycle. */
request_outcomevec decision_list_requests(const struct decision *decision, int32_t cluster);

/* Searches the whole decision. NULL if it has no such group. */
const struct group_figures *decision_group(const struct decision *decision, const char *name);

#endif
