/*
 * autocluster_cache.h - the requests, sorted into autoclusters, from cycle to cycle.
 *
 * An autocluster is the idle jobs of one submitter and queue that are alike in the significant
 * attributes, so that what stops one stops them all. A cycle works on autoclusters, and looks only
 * at the requests that have changed or that it serves. All are sorted anew when the significant
 * attributes change. While those are incomplete, each request is an autocluster of its own.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_AUTOCLUSTER_CACHE_H
#define ALLOT_NEGOTIATOR_SHARES_AUTOCLUSTER_CACHE_H

#include <bsd/sys/tree.h>

#include "base/prefetch.h"
#include "negotiator/shares/job_needs.h"

/* The ways that a job may still come by a slot in this cycle. Each is closed when it fails. */
enum way {
    WAY_IDLE = 1 << 0,
    WAY_EVICT = 1 << 1,
    WAY_RESERVE = 1 << 2,
};

/* A request, in the tree that holds its autocluster's in the order of their jobs. */
struct request_node;
RB_HEAD(request_tree, request_node);

/* One job of an autocluster. */
struct job_position {
    const struct request_node *node; /* NULL past the last job, which the rest then still names */
    request_id request;
    struct job_id job;
};

/* Each block of fields names the one file that writes it. */
struct autocluster {
    /* demand.c, in each cycle */
    struct job_position next; /* the first job that has neither a match nor reserved room */
    struct job_id first_idle;
    uint64_t idle_jobs;
    const struct reason *reason; /* in the decision; set early for jobs that get no turn */
    struct slot_list backed_off;

    /* turn.c, from where demand.c starts them */
    unsigned ways;
    slot_id last_slot;              /* of its last match in this cycle, or NO_SLOT */
    enum search_result idle_search; /* what closed WAY_IDLE */
    double weight;                  /* what the next job is expected to cost */
    double too_heavy_at; /* the greatest bound under which no idle slot was cheap enough */

    uint32_t reservation;           /* reservation.c: as in struct outcome */
    const struct expected_run *run; /* backfill.c; NULL until a cycle needs it */
    struct job_memo memo;           /* the match index */

    /* autocluster_cache.c */
    uint32_t id;     /* small and dense, and used again afterwards */
    uint32_t number; /* the same for alike jobs of any queue; see autocluster_cache_number() */
    uint64_t job_count;
    struct job_position first;
    int32_t last_cluster;
    struct request sample; /* the first request, whose ad stands for all */
    struct job_needs needs;
    struct request_tree requests;
    struct autocluster *same_number; /* the next that takes in requests, from another queue */
    uint64_t submitter_serial;       /* of the sample's Submitter ad, or 0 */
    bool is_shared;                  /* it takes in any request that is like it */
    bool has_needs;
};

/* A walk over thousands of autoclusters mostly waits for memory, unless it asks ahead. */
static inline void autoclusters_prefetch(struct autocluster *const *list, size_t count, size_t at)
{
    const size_t ahead = 8;

    if (at + ahead < count)
        prefetch_bytes(list[at + ahead], sizeof(struct autocluster));
}

/* Negative if job `in_a` of `a` is tried before job `in_b` of `b`. */
int autocluster_compare(const struct autocluster *a, struct job_id in_a,
                        const struct autocluster *b, struct job_id in_b);
void job_position_advance(struct job_position *position);

struct autocluster_cache;

struct autocluster_cache *autocluster_cache_create(void);
/* Before the usage that its cycles had. Accepts NULL. */
void autocluster_cache_destroy(struct autocluster_cache *cache);

/* False once it has missed a snapshot: make a new one. A new cache follows any. */
bool autocluster_cache_can_follow(const struct autocluster_cache *cache,
                                  const struct request_snapshot *snapshot);

struct autocluster_list {
    struct autocluster *const *items; /* by autocluster_compare() of their first jobs */
    size_t count;
};

/*
 * The significant attributes are remembered for a while after the last slot that read them has
 * gone, or one slot that comes and goes would have all requests sorted anew each time. They affect
 * the decision, so they are part of its memory. It lies in the decision's arena.
 */
struct attribute_memory;

/* Before usage_enrol(). `earlier` may be NULL. The list is borrowed until the next call. */
struct autocluster_list autocluster_cache_follow(struct autocluster_cache *cache,
                                                 struct cycle *cycle,
                                                 const struct attribute_memory *earlier);
const struct attribute_memory *autocluster_cache_remember(const struct autocluster_cache *cache,
                                                          struct arena *arena);
/* The `number` of the autoclusters that this job would be alike to. Only after a follow. */
uint32_t autocluster_cache_number(struct autocluster_cache *cache, const struct ad *job);
/* As autocluster_table_complaint(). Only after a follow. */
const char *autocluster_cache_complaint(const struct autocluster_cache *cache,
                                        const struct ad *job);
/* Fills in `unsorted_owners`, and what decision_outcome() needs. */
void autocluster_cache_report(const struct autocluster_cache *cache, struct decision *decision);

/* It changes whenever the requests are sorted anew. */
uint64_t autocluster_cache_edition(const struct autocluster_cache *cache);
/* Adds the significant attributes of this edition. */
void autocluster_cache_add_attributes(const struct autocluster_cache *cache,
                                      const struct share_rules *rules, struct name_set *names);

#endif
