/* cycle_state.h - what the parts of a cycle work on. Figures are in slot weight unless they say so.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_CYCLE_STATE_H
#define ALLOT_NEGOTIATOR_SHARES_CYCLE_STATE_H

#include "base/heap.h"
#include "negotiator/cycle.h"
#include "negotiator/match/attribute_keys.h"
#include "negotiator/match/match_index.h"
#include "negotiator/shares/share_rules.h"
#include "negotiator/shares/weight.h"

/* The ways that a job may still come by a slot in this cycle. Each is closed when it fails. */
enum way {
    WAY_IDLE = 1 << 0,
    WAY_EVICT = 1 << 1,
    WAY_RESERVE = 1 << 2,
};

enum {
    JOB_PRIORITY_COUNT = 5 /* PreJobPrio1 to PostJobPrio2 */
};

/* A submitter's jobs that the cycle cannot tell apart, so that what stops one stops them all. */
struct autocluster {
    const struct request *sample;
    struct autocluster
        *same_shape;             /* the next one, which comes from another queue or submitter ad */
    struct submitter *submitter; /* NULL if the jobs name none */
    int64_t priorities[JOB_PRIORITY_COUNT];
    double requests[STANDARD_RESOURCES]; /* as far as they are known without a slot */
    double demand_weight;                /* of one job, by its requests */
    const char *limits_text;
    struct limit_uses limits;
    bool limits_need_slot;

    unsigned ways;
    uint64_t idle_jobs;
    double weight;       /* what the next job is expected to cost */
    double too_heavy_at; /* the greatest bound under which no idle slot was cheap enough */
    enum search_result idle_search;  /* what closed WAY_IDLE */
    struct limit_use refusing_limit; /* the last that ruled out a slot */
    struct heap places;              /* where room may be reserved, the soonest first */
    bool has_places;
    const struct reason *reason; /* in the decision; set early for jobs that get no turn */
};

/* A request, in its submitter's line. */
struct waiting {
    struct autocluster *autocluster;
    const struct request *request;
    uint32_t queue_rank; /* the queue, unless priorities count across queues */
    uint32_t served;     /* jobs that have a match, or have room reserved */
};

static inline struct job_id waiting_next_job(const struct waiting *waiting)
{
    struct job_id first = waiting->request->first;

    return (struct job_id){ first.cluster, (int32_t)((uint32_t)first.proc + waiting->served) };
}

struct submitter {
    const char *name;
    uint32_t group_index;
    struct holding running; /* by the slots' ads. Only these three last beyond a cycle */

    struct group *group;
    const char *reported_name; /* in the decision */
    uint32_t index;            /* in the decision */
    struct account account;
    double priority; /* effective */
    struct holding used;
    double reserved; /* for jobs that wait in reserved room: it counts as used, but only in this
                        cycle */
    double matched;
    double share; /* by priority, after those who want less are satisfied */
    double idle_weight;
    uint64_t idle_jobs;
    bool has_jobs;        /* even if all are set aside */
    struct waiting *line; /* in the order in which jobs are tried */
    size_t line_length;
    size_t cursor; /* what comes before it in the line was tried in this spin */
    double slice;  /* the usage that it may reach in this spin */
    bool outgrew_slice;
};

static inline double submitter_load(const struct submitter *submitter)
{
    return submitter->used.weight + submitter->reserved;
}

static inline double submitter_ceiling_room(const struct submitter *submitter)
{
    return submitter->account.ceiling >= 0 ? submitter->account.ceiling - submitter_load(submitter)
                                           : INFINITY;
}

/* A figure for a group's own submitters, and the same for its whole subtree. */
struct group_total {
    double own;
    double subtree;
};

struct group {
    const struct group_node *node;
    struct group *parent;      /* NULL for the root */
    const char *reported_name; /* in the decision */
    struct submitter **members;
    size_t member_count;
    bool paused;
    bool surplus_closed;
    double debt; /* in weight-seconds */

    struct group_total pledge;    /* the quota by the knobs */
    struct group_total quota;     /* the same, after the repayment of debts */
    struct group_total demand;    /* running and idle */
    struct group_total used;      /* as the cycle goes */
    struct group_total reserved;  /* see struct submitter */
    struct group_total allocated; /* in this round */
    struct group_total owed;      /* allocated in the first round, while all demand counts */
    double wanted;                /* its own demand in this round */
    double matched;
    double sort_key; /* before the first match */
    uint64_t idle_jobs;
    double idle_cores;

    double limit;    /* how far its own load may go in this round */
    double pace;     /* and how far for the moment */
    double cap;      /* how far the subtree's load may ever go */
    bool wants_more; /* a job had a slot, but `limit` stopped it */
    struct pie *pie; /* in this round; NULL if nobody in it waits */
};

static inline double group_own_load(const struct group *group)
{
    return group->used.own + group->reserved.own;
}

static inline double group_load(const struct group *group)
{
    return group->used.subtree + group->reserved.subtree;
}

/* What preemption and reserved room may win for the group's own submitters. */
static inline double group_entitlement(const struct group *group)
{
    return fmax(group->owed.own, group->quota.own);
}

/* The first group past its subtree: a cycle's groups lie in one array, as the tree's nodes do. */
static inline struct group *group_after(struct group *group)
{
    return group + group->node->size;
}

/* Declares `child`. */
#define children_foreach(child, of)                                                                \
    for (struct group *child = (of) + 1; /* NOLINT(bugprone-macro-parentheses): a declaration */   \
         (child) < group_after(of); (child) = group_after(child))

struct cycle {
    const struct policy *policy;
    const struct cycle_input *input;
    struct decision *decision;
    struct match_index *index;
    struct evaluator *ev;
    const struct ad_key *keys; /* by enum attribute */
    struct arena *scratch;     /* lasts until the cycle ends */
    struct pool_usage *usage;
    struct reservations *reservations; /* NULL unless room may be reserved */

    struct group *groups; /* the root first */
    size_t group_count;
    struct submitter **submitters; /* by name */
    size_t submitter_count;
    VEC(struct autocluster *) autoclusters;
    struct autocluster **kind_of_request;
    const struct timetable **timetables; /* by slot, read when first needed */
};

static inline const char *cycle_keep_text(const struct cycle *cycle, const char *text)
{
    return text != NULL ? arena_strdup(&cycle->decision->arena, text) : NULL;
}

#endif
