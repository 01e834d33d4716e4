/* model.h - the inside of a node, and what each file of node/ offers the others. */
#ifndef ALLOT_NODE_MODEL_H
#define ALLOT_NODE_MODEL_H

#include "base/buf.h"
#include "classad/builder.h"
#include "node/node_settings.h"

enum slot_state {
    STATE_OWNER,
    STATE_UNCLAIMED,
    STATE_CLAIMED,
    STATE_PREEMPTING,
    STATE_DRAINED,
};

enum slot_activity {
    ACTIVITY_IDLE, /* of a claim: it waits for its victims */
    ACTIVITY_BUSY,
    ACTIVITY_RETIRING,
    ACTIVITY_VACATING,
    ACTIVITY_KILLING,
};

/* What has an ad. A dynamic slot's lives on between jobs, to keep its name and the caller's id. */
struct slot {
    char *name;
    int number; /* the N of slotN, or the M of slotN_M */
    struct partition *partition;
    struct claim_state *claim_state;
    enum slot_state state;
    enum slot_activity activity;
    int64_t state_since;
    int64_t activity_since;
    bool changed;   /* and so in the node's list */
    bool published; /* the caller has an ad of it */
    slot_id caller_id;
    const struct ad *with_devices; /* its common ad and the devices that it has now; or NULL */
};

/* A fixed part of the machine: a static slot, or a partitionable one with its dynamic slots. */
struct partition {
    struct slot slot;
    int type;
    bool partitionable;
    bool is_owned;
    struct amounts total;
    struct amounts free; /* negative while a waiting claim counts on its victims' room */
    size_t claim_count;
    double load;                 /* of all its jobs */
    VEC(struct slot *) children; /* slotN_1 first */
    size_t children_in_use;
    const struct ad *common;          /* the parent of its ad */
    const struct ad *common_children; /* and of its dynamic slots' */

    double extra_cpus;        /* offered beyond `free` */
    const char *extra_limit;  /* what keeps that from being more; NULL without oversubscription */
    int64_t overloaded_since; /* or NEVER */
};

/* A claim as the node sees it. What the loops over all claims read comes first. */
struct claim_state {
    struct partition *partition;
    enum slot_activity activity;
    bool retirement_is_over;
    int64_t retires_at;
    int64_t vacate_time;
    struct node_claim claim;

    size_t position; /* in the node's list */
    uint64_t serial; /* rises with each claim */
    struct slot *slot;
    char *public_id;
    char *submitter;
    char *group; /* this and the next two may be NULL */
    char *negotiating_group;
    char *limits;
    bool autoregroup;
    char job_id[sizeof("-2147483648.-2147483648")];
    double rank;
    int64_t stated_run_time; /* 0 if unknown */
    bool accepted_while_draining;

    bool measured;
    double published_load;
    struct pin pin;

    struct claim_state *preemptor; /* waits for this one to end */
    size_t victims_left;
    bool unwanted; /* PREEMPT came true */
    int64_t kill_at;
};

struct device {
    size_t resource;
    char *id;
    char *attribute; /* that has its properties, if it has any */
    const struct partition *partition;
    const struct claim_state *holder;
    const struct claim_state *next_holder; /* has been promised it, and has yet to start */
    bool is_offline;
};

struct resource_attrs {
    char *total_slot; /* the name of that attribute */
    bool has_devices;
};

struct node_drain {
    bool is_ordered;
    enum drain_completion then;
    char *start;
    char *reason;
    int64_t evict_at; /* when the last of the jobs that it waits for has retired */
    bool is_closing;  /* those are gone, and only backfill and background jobs may be left */
};

enum life_phase {
    LIFE_OPEN,
    LIFE_DRAINING,
    LIFE_CLOSED, /* no regular job is left, or no time */
};

struct lifetime {
    int64_t ends_at; /* or NEVER */
    int64_t drains_at;
    enum life_phase phase;
};

struct node {
    const struct node_settings *settings;
    char *name;
    const struct ad *attributes;
    bool lacks_cpu_weights;
    bool has_full_ads;
    const struct ad *viewed; /* kept for slot_view_fill_whole() */
    int64_t now;
    int64_t born_at;
    int64_t wake_at;
    int64_t poll_at;

    char *resource_names;
    struct resource_list *resources;
    struct resource_attrs resource_attrs[RESOURCES_MAX];
    struct amounts total;
    VEC(struct device) devices;
    struct machine_usage measured; /* until it is reported, no load and no end of room */
    int64_t policy_edition;

    VEC(struct partition) partitions; /* never grows after creation */
    VEC(struct claim_state *) claims;
    uint64_t claims_made;
    uint64_t job_starts;
    struct pinning *pinning; /* NULL if jobs cannot be pinned */

    struct node_drain drain;
    struct lifetime lifetime;
    bool has_exited;

    VEC(struct node_action) actions;
    size_t actions_taken;
    VEC(struct slot *) changed;
    size_t changed_taken;
};

static inline struct claim_state *claim_state_of(const struct node_claim *claim)
{
    return (struct claim_state *)((char *)claim - offsetof(struct claim_state, claim));
}

static inline bool claim_has_started(const struct claim_state *claim_state)
{
    return claim_state->claim.slot_name != NULL;
}

static inline bool claim_is_leaving(const struct claim_state *claim_state)
{
    return claim_state->activity >= ACTIVITY_VACATING;
}

static inline const struct ad *slot_common_ad(const struct slot *slot)
{
    return slot == &slot->partition->slot ? slot->partition->common
                                          : slot->partition->common_children;
}

static inline bool node_is_draining(const struct node *node)
{
    return node->drain.is_ordered || node->lifetime.phase != LIFE_OPEN;
}

static inline bool node_disk_is_full(const struct node *node)
{
    return node->measured.free_disk_kb < DISK_FULL_BELOW_KB;
}

/* node.c */
/* A node with no slot yet. Takes over `resource_names`. NULL if those are too many. */
struct node *node_begin(const struct node_settings *settings, const struct machine *machine,
                        char *resource_names, int64_t now);
/* Takes over `name`. */
void node_add_partition(struct node *node, char *name, int number,
                        const struct slot_type *slot_type, const struct amounts *total);
void node_open(struct node *node);
void node_set_time(struct node *node, int64_t now);
void node_wake_by(struct node *node, int64_t time);
void node_act(struct node *node, enum action_kind kind, struct claim_state *claim_state);
/* Looks at everything that depends on time or on the set of jobs. */
void node_review(struct node *node);
/* After a change to one job: only under a drain or oversubscription do the others depend on it. */
void node_review_if_shared(struct node *node);

/* slot.c: states, and the list of changes */
/* The slot has its name and number, and the rest is zero. */
void slot_begin(struct node *node, struct slot *slot, struct partition *partition);
/* Its ad must be sent again, and its state may have changed. */
void slot_touch(struct node *node, struct slot *slot);
void slot_touch_all(struct node *node);
void slot_occupy(struct node *node, struct claim_state *claim_state);
void slot_vacate(struct node *node, struct claim_state *claim_state);
struct slot *slot_find(const struct node *node, const char *name);
/* What a partition advertises: nothing negative, and with its extra cores. */
struct amounts partition_on_offer(const struct node *node, const struct partition *partition);

/* devices.c */
/* Before node_open(). */
void devices_add(struct node *node, size_t resource, struct span id);
/* Gives devices first to the slots whose type has a condition on them, and then to the rest. */
int devices_meet_conditions(struct node *node, struct allot_err *err);
void devices_distribute(struct node *node);
/* Finds out which are offline, from the machine's attributes and the knobs. */
void devices_review(struct node *node);
/* What a partition, or with NULL the machine, has without its offline devices. */
struct amounts devices_online_total(const struct node *node, const struct partition *partition);
/* Rounds up what is asked of named resources, which come only whole. */
void devices_round_up(const struct node *node, struct amounts *amounts);
/* Promises the claim devices that suit its job: its victims' first, and then free ones. */
int devices_promise(struct node *node, const struct job_offer *offer,
                    const struct claim_state *claim_state, const struct ad_view *slot,
                    struct allot_err *err);
void devices_assign(struct node *node, const struct claim_state *claim_state);
void devices_release(struct node *node, const struct claim_state *claim_state);
/*
 * Renews a slot's `with_devices`, after a change in its devices or its common ad. With an offer,
 * they are shown as they will be once its victims have gone.
 */
void devices_show(const struct node *node, struct slot *slot, const struct job_offer *offer);

/* claim_lifecycle.c */
void claim_state_free(struct claim_state *claim_state);

/* evict.c */
void evict_vacate(struct node *node, struct claim_state *claim_state, enum stop_cause cause);
void evict_kill(struct node *node, struct claim_state *claim_state, enum stop_cause cause);
/* Evaluates how long the job may retire and vacate. */
void evict_read_promises(struct node *node, struct claim_state *claim_state);
void evict_poll_policy(struct node *node);
/* Moves the job along, or back, from busy through retiring and vacating to killing. */
void evict_review(struct node *node, struct claim_state *claim_state);

/* drain.c */
void drain_review(struct node *node);
/* When the drain wants the job to vacate, or NEVER. */
int64_t drain_deadline(const struct node *node, const struct claim_state *claim_state);
/* Replaces Start for as long as a drain lasts. */
void drain_publish(const struct node *node, const struct ad *regular, struct ad_builder *ad);
void drain_publish_outlook(const struct node *node, struct ad_builder *ad);
void drain_clear(struct node_drain *drain);

/* lifetime.c */
void lifetime_plan(struct node *node);
void lifetime_review(struct node *node);
void lifetime_publish(const struct node *node, struct ad_builder *ad, struct buf *requirements);

/* background.c */
void background_publish(const struct node *node, struct ad_builder *ad, struct buf *requirements);

/* affinity.c */
void affinity_review(struct node *node);
void affinity_watch_load(struct node *node, struct claim_state *claim_state);

/* oversubscribe.c */
void oversubscribe_review(struct node *node, struct partition *partition);

/* unused.c */
void unused_publish(struct node *node, const struct partition *partition, struct ad_builder *ad);

/* machine_ad.c: the attributes that seldom change */
void machine_ads_rebuild(struct node *node);
/* For expressions that the model composes from parts that are known to parse. */
void ad_set_formula(struct ad_builder *ad, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* slot_ad.c: a slot as expressions see it, without the cost of making its ad */
struct slot_view {
    struct ad_view view;
    struct ad_binding bindings[KEY_COUNT + RESOURCES_MAX];
};

/* `room` is what a slot with no job should seem to have; NULL for what it has. */
void slot_view_fill(const struct node *node, const struct slot *slot, const struct amounts *room,
                    struct slot_view *out);
/* The same with all else that its ad has, for the site's policy. Valid until the next such call. */
void slot_view_fill_whole(struct node *node, const struct slot *slot, const struct amounts *room,
                          struct slot_view *out);
/* `job` may be NULL. */
struct value slot_view_eval(const struct node *node, const struct slot_view *slot,
                            enum node_attr attr, const struct ad_view *job);
/* An integer where it is whole. */
struct value amount_value(double amount);
const struct ad *slot_ad_make(struct node *node, const struct slot *slot);

#endif
