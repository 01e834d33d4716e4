/*
 * node.h - a machine's slots as a state machine. No I/O and no clock: time and measurements come in
 * as arguments, and actions and slot ads come out. allot-node runs one, and the simulator
 * thousands.
 *
 * After any call that takes `now` (epoch seconds), the caller carries out node_next_action() until
 * there is none, and arranges for node_advance() at node_wake_time(). It may leave
 * node_next_update() until it needs the ads: each is built only then.
 */
#ifndef ALLOT_NODE_NODE_H
#define ALLOT_NODE_NODE_H

#include "config/config.h"
#include "node/pinning.h"
#include "pool/decision.h"
#include "pool/resources.h"

#define NEVER INT64_MAX

enum {
    DISK_FULL_BELOW_KB = 256
};

/* What a config says about nodes. Any number of nodes on one thread share it, and borrow it. */
struct node_settings;

struct node_settings *node_settings_create(const struct config *config, struct ad_store *store,
                                           struct allot_err *err);
void node_settings_destroy(struct node_settings *settings); /* accepts NULL */
/* Whether both give the same slots and resources, which node_reconfigure() cannot change. */
bool node_settings_same_layout(const struct node_settings *a, const struct node_settings *b);

struct machine {
    const char *name;
    double cpus;
    double memory_mb;
    double disk_kb;
    /* For every slot ad, or NULL. A Start here must hold as well as the config's START. */
    const struct ad *attributes;
    const struct topology *topology; /* borrowed for good; without one, no job is pinned */
    bool lacks_cpu_weights;          /* then a job that uses more cores than it asked is pinned */
    bool has_full_ads;               /* with ChildCpus, ClockMin and more, which costs time */
};

/* Takes the amounts that were detected, and leaves those that NUM_CPUS and the like offer. */
int machine_apply_knobs(struct machine *machine, const struct config *config,
                        struct allot_err *err);

struct node;

/* NULL if the slots that the settings describe do not fit the machine. */
struct node *node_create(const struct node_settings *settings, const struct machine *machine,
                         int64_t now, struct allot_err *err);
/*
 * An empty node of one slot, with the name, totals, attributes and START of a static or
 * partitionable slot from a dump. Knobs that the config sets win over the dump's attributes.
 */
struct node *node_create_like(const struct node_settings *settings, const struct ad *slot,
                              int64_t now, struct allot_err *err);
void node_destroy(struct node *node); /* accepts NULL; ends its claims too */

void node_reconfigure(struct node *node, const struct node_settings *settings, int64_t now);
/* Replaces the machine's attributes. */
void node_set_attributes(struct node *node, const struct ad *attributes, int64_t now);
/* The clock stepped by this many seconds. No job or drain gains or loses time by it. */
void node_shift_clock(struct node *node, int64_t step);

/* When node_advance() is next due, or NEVER. It may then find nothing to do. */
int64_t node_wake_time(const struct node *node);
void node_advance(struct node *node, int64_t now);

/* Jobs */

enum stop_cause {
    STOP_NONE,
    STOP_ORDERED, /* by node_stop_job() */
    STOP_PREEMPTED,
    STOP_POLICY,
    STOP_DRAINED,
    STOP_LIFETIME,
    STOP_OVERLOAD,
    STOP_OVER_MEMORY,
    STOP_OVER_DISK,
};

/* Such as "the node is draining". */
const char *stop_cause_text(enum stop_cause cause);

struct job_usage {
    double load; /* the cores that it keeps busy, or would if it had them */
    double memory_mb;
    double disk_kb;
};

struct machine_usage {
    double load; /* of everything on it */
    double free_memory_mb;
    double free_disk_kb;
    int64_t utc_offset_s; /* of its local time */
};

/* One job's hold on resources, from node_offer() to node_job_ended(). Only the node changes it. */
struct node_claim {
    const struct ad *job;
    struct job_id id;
    void *context;         /* the offer's */
    const char *slot_name; /* NULL until it starts */
    int64_t started_at;
    bool in_background;
    bool oversubscribed;
    enum stop_cause stop_cause; /* why it was told to vacate or die */
    struct job_usage usage;     /* as last reported */
    struct amounts amounts;
};

struct job_offer {
    const char *slot_name; /* a dynamic slot's stands for its partitionable one */
    const struct ad *job;  /* the node keeps a reference; many jobs may share one ad */
    struct job_id id;
    const char *public_id; /* PublicClaimId, or NULL */
    const char *submitter;
    const char *group;             /* the submitter's; NULL or ROOT_GROUP for none */
    const char *negotiating_group; /* whose share it was matched under, or NULL if unknown */
    bool autoregroup;
    const char *limits;                /* or NULL */
    struct node_claim *const *victims; /* the job starts when these have retired and ended */
    size_t victim_count;
    void *context;
};

/* NULL, with the reason in `err`, if the node refuses. Otherwise ACTION_START follows in time. */
struct node_claim *node_offer(struct node *node, const struct job_offer *offer, int64_t now,
                              struct allot_err *err);
/* The claim that runs in this slot, or NULL. */
struct node_claim *node_find_claim(const struct node *node, const char *slot_name);

/* Until its first report, a job counts as using all its cores. */
void node_report_usage(struct node *node, struct node_claim *claim, struct job_usage usage,
                       int64_t now);
/*
 * What is free limits oversubscription, and a node whose disk
 * is full offers none, since every job that it took would fail.
 */
void node_report_machine(struct node *node, struct machine_usage usage, int64_t now);
/* Without retirement; with time to vacate unless `at_once`. */
void node_stop_job(struct node *node, struct node_claim *claim, bool at_once, int64_t now);
/* The job's processes are gone, or it never started. Frees the claim. */
void node_job_ended(struct node *node, struct node_claim *claim, int64_t now);

/* What history should count for a job: its cores, or for a background job those it really used. */
double node_effective_cores(const struct node *node, const struct node_claim *claim,
                            double cpu_seconds, double wall_seconds);
/* `cpu` is an index in the topology. A job that is not pinned may use them all. */
bool node_job_may_use_cpu(const struct node *node, const struct node_claim *claim, size_t cpu);
/* The ad of a started job's slot, for the caller to release. */
const struct ad *node_job_slot_ad(struct node *node, const struct node_claim *claim);

/* Draining */

enum drain_completion {
    THEN_STAY_DRAINED,
    THEN_RESUME,
    THEN_EXIT,
};

struct drain_request {
    enum drain_speed speed;
    enum drain_completion then;
    const char *start;  /* admits jobs meanwhile, in old syntax; or NULL */
    const char *reason; /* DrainReason */
};

/* Takes the place of any earlier drain. Fails, and changes nothing, if `start` does not parse. */
int node_drain(struct node *node, const struct drain_request *request, int64_t now,
               struct allot_err *err);
/* Fails if there is no such drain; the one at the end of a lifetime cannot be cancelled. */
int node_cancel_drain(struct node *node, int64_t now, struct allot_err *err);
/* Whether the expression is true of every static and partitionable slot. */
bool node_satisfies(struct node *node, const struct expr *condition, int64_t now);

/* What comes out */

enum action_kind {
    ACTION_START,
    ACTION_VACATE, /* ask the job to end */
    ACTION_KILL,   /* also for a claim that has not started; node_job_ended() must follow */
    ACTION_PIN,    /* the job's CPUs have changed */
    ACTION_EXIT,   /* no job is left, and the node's work is over; `claim` is NULL */
};

struct node_action {
    enum action_kind kind;
    struct node_claim *claim;
};

bool node_next_action(struct node *node, struct node_action *action);

struct slot_update {
    const char *name;    /* borrowed for the node's life */
    const struct ad *ad; /* for the caller to release; NULL if the slot is gone */
    slot_id *id;         /* the caller's own note on this name; NO_SLOT at first */
};

/* The next slot that changed since it was last given here. */
bool node_next_update(struct node *node, struct slot_update *update);
/* Counts every slot as changed, which brings figures that age, such as badput, up to date. */
void node_refresh(struct node *node, int64_t now);

/* Adds the cores that do no work to `cores`. Those that any job may take are UNUSED_NO_MATCH. */
void node_count_unused(struct node *node, double cores[UNUSED_KIND_COUNT]);

struct gpu_count {
    double online;
    double claimed; /* of those, by jobs that have started */
};

struct gpu_count node_count_gpus(const struct node *node);

#endif
