/*
 * match_index.h - the slots on offer, and the best of them for a job.
 *
 * The index lives from cycle to cycle as a cache: one built afresh gives the same answers. It may
 * run on a worker thread, since it only reads ads. Ties go to the slot whose name sorts first.
 * A cycle follows the snapshot, begins, finds and takes any number of slots, and ends.
 *
 * Take 10,000 partitionable slots at 3 sites, and a job that asks for 8 cores and has
 * Requirements = TARGET.Site == "b" && TARGET.Memory >= RequestMemory.
 *
 *   1. The slots are all carved alike, so they are one slot class (slot_class.h), and what the job
 *      would take is worked out once (examiner.h).
 *   2. They lie in a tree in the order of their ranks, shared by all jobs that rank alike
 *      (ranking.h). The walk from the best skips every branch in which no slot has 8 cores free.
 *   3. The first clause is evaluated 3 times, once for each Site, and the second once for each
 *      value of Memory that the walk meets (clause_cache.h). The first slot that passes wins.
 *   4. The match carves that slot, which alone is ranked again. The next such job starts from a
 *      bookmark, and sees no slot again that refused the first, unless it has changed
 *      (class_walk.h).
 *   5. Once no slot is left for them, later cycles try only the slots that change (job_memo.h).
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_MATCH_INDEX_H
#define ALLOT_NEGOTIATOR_MATCH_MATCH_INDEX_H

#include "negotiator/match/attribute_keys.h"
#include "negotiator/match/match_rules.h"
#include "pool/name_set.h"
#include "pool/request.h"
#include "pool/snapshot.h"

enum slot_kind {
    SLOT_STATIC,
    SLOT_PARTITIONABLE,
    SLOT_DYNAMIC,
};

/* Strings are borrowed from the ad, and NULL where it has none. No cycle changes any of this. */
struct slot_facts {
    slot_id id;
    enum slot_kind kind;
    enum claim_protocol protocol;
    const struct ad *ad;
    const char *name;      /* never NULL */
    const char *holder;    /* if Claimed or Preempting: AccountingGroup, else RemoteUser */
    const char *incumbent; /* whom a new job would displace: the preempting user, else the holder */
    const char *limits;    /* ConcurrencyLimits */
    const char *preempting_limits;
    const char *fault;  /* why the slot is set aside, as static text */
    const char *costly; /* the attribute to blame, if that is for its cost */
    double cores;       /* Cpus */
    double gpus;        /* 0 unless it has a holder */
    double weight;      /* of a partitionable slot: the weight of what is free */
    double pool_weight; /* what it adds to the size of the pool, from which quotas are cut */
    bool is_suspended;
    bool is_claimed_idle;
    bool is_draining;
    bool is_offline; /* it counts towards the pool's weight, but is never on offer */
};

/* Why it is set aside. The caller frees it. */
char *slot_fault_text(const struct slot_facts *slot);
/* How many machines an offline slot stands for: its GhostMultiplier, and at least 1. */
double offline_machines(const struct ad *slot);

struct slot_list {
    const slot_id *ids;
    size_t count;
};

struct match_index;

/* Borrows the policy. A new policy needs a new match index. */
struct match_index *match_index_create(const struct match_rules *rules);
void match_index_destroy(struct match_index *index); /* accepts NULL */
/* Before the first follow: it will set costly slots aside, for some 5 microseconds an ad. */
void match_index_screen_slots(struct match_index *index);
/* For evaluator_define(), and for the cycle's own expressions. */
struct evaluator *match_index_evaluator(struct match_index *index);

/* Between cycles. */

/* Told of each slot that changed, to keep totals by: as it was with a `sign` of -1, as it is
 * with 1. */
typedef void slot_observer(void *context, const struct slot_facts *slot, int sign);

/* False once the index has missed a snapshot: make a new one. A new index follows any. */
bool match_index_can_follow(const struct match_index *index, const struct snapshot *snapshot);
/*
 * Reads the slots that have changed, and those whose constraints or weight have read the clock.
 * `observe` may be NULL.
 */
void match_index_follow(struct match_index *index, const struct snapshot *snapshot, int64_t now,
                        slot_observer *observe, void *context);

/* NULL if there is none, or NEGOTIATOR_SLOT_CONSTRAINT hides it. Valid until the next follow. */
const struct slot_facts *match_index_slot(const struct match_index *index, slot_id slot);
/* Above every slot's id. */
size_t match_index_id_count(const struct match_index *index);
/* In no particular order. Borrowed until the next follow. */
struct slot_list match_index_partitionable_slots(const struct match_index *index);
/* Those that are not claimed and advertise free cores, whatever this cycle has taken since. */
struct slot_list match_index_open_slots(const struct match_index *index);
struct slot_list match_index_offline_slots(const struct match_index *index);
struct slot_list match_index_children(const struct match_index *index, slot_id partitionable);
/* NO_SLOT if there is none. */
slot_id match_index_partitionable_named(const struct match_index *index, const char *name);
size_t match_index_resource_count(const struct match_index *index, slot_id partitionable);
/* What a dynamic slot will give back to its parent, which it must have. */
struct amounts match_index_held(const struct match_index *index, slot_id dynamic);

/* A cycle. Whatever it takes or holds is given back at its end. */

void match_index_begin(struct match_index *index, int64_t now, uint64_t seed);
void match_index_end(struct match_index *index);

struct waiting_jobs {
    size_t count;
    struct ad_view (*job_at)(void *context, size_t at); /* its ad is NULL if it will not search */
    void *context;
};

/* Lets the index do for many jobs at once what each would need, at their users' cost. */
void match_index_expect(struct match_index *index, struct waiting_jobs waiting);

enum eviction_kind {
    EVICT_BY_RANK,
    EVICT_BY_PRIORITY,
};

struct victim {
    slot_id slot;
    enum eviction_kind kind;
};

/* A job on a slot. */
struct placement {
    slot_id slot;         /* for a carved job, the partitionable slot */
    double weight;        /* what the job's submitter is charged */
    struct amounts taken; /* all that the slot has, unless it is partitionable */
    bool waits;           /* for evictions: its own victims', or those of an earlier placement */
    const struct victim *victims; /* borrowed until the next search */
    size_t victim_count;
};

enum {
    JOB_BINDINGS_MAX = 16,
    HOLDER_BINDINGS_MAX = 8,
};

/* Why match_index_find() gave SEARCH_NO_MATCH. Of several that apply, the first. */
enum mismatch {
    MISMATCH_BAD_REQUEST, /* a Request<R> is negative or no number, or all are 0 */
    MISMATCH_FRAGMENTED,  /* slots that would accept it have enough free cores, but none alone */
    MISMATCH_BUSY,        /* slots would accept it if they were free */
    MISMATCH_PROTOCOL,    /* its queue can claim no slot, or none of those that would accept it */
    MISMATCH_REJECTED,    /* no slot would accept it, even if free */
};

/* What the search for a cause came upon. */
struct diagnosis {
    enum mismatch mismatch;
    slot_id acceptor;   /* a slot that would accept the job if it were free, or NO_SLOT */
    uint64_t fragments; /* bit `id % 64` of each slot whose free cores were counted */
};

enum {
    MEMO_ANSWERS = 8
};

/*
 * What the index has found for one autocluster, so that a later cycle need look only at the slots
 * that have changed. Its owner starts from `{ 0 }`, and leaves the fields to job_memo.c.
 */
struct job_memo {
    uint32_t epoch;
    float least[STANDARD_RESOURCES]; /* that the job takes from a slot of these classes: */
    uint64_t consumption_classes;
    uint32_t unmatched_at; /* the change of the pool at which no idle slot matched; or 0 */
    uint32_t diagnosed_at; /* and that at which the next two were found */
    struct diagnosis diagnosis;
    double cores;
    uint32_t answers[MEMO_ANSWERS]; /* each a slot profile, and its enum acceptance */
};

/*
 * A job that looks for a slot. The match index finds for itself which jobs are alike, so a query is
 * cheap to make and to repeat. The callbacks may be NULL. They may read the match index and use its
 * evaluator, but must not search or take. No string of a binding changes during the cycle. They see
 * only some candidates, in no stated order.
 */
struct job_query {
    struct ad_view job; /* the ad lasts to the cycle's end; SubmitterUserPrio etc. are bindings */
    unsigned protocols; /* the enum claim_protocol bits that the job's queue speaks */
    double max_weight;  /* INFINITY for no bound */
    const char *submitter;       /* who is never preempted by priority for this job */
    struct slot_list backed_off; /* in rising order: slots that the job is not to be offered */
    struct job_memo *memo;       /* NULL, or always for alike jobs with the same protocols */
    bool rank_only;              /* no preemption by priority */

    void *context;
    /* Has the last word on a placement that is otherwise good, with all of its victims. */
    bool (*allows)(void *context, const struct placement *placement);
    /* Whether the job may use what match_index_reserve() has set aside on this slot. NULL means no.
     */
    bool (*may_use_reserved)(void *context, const struct placement *placement);
    /*
     * Writes RemoteUserPrio etc., which depend only on the slot's incumbent, and returns how many.
     * Only those that end in ResourcesInUse change during a cycle.
     */
    size_t (*describe_holder)(void *context, const struct slot_facts *slot,
                              struct ad_binding bindings[HOLDER_BINDINGS_MAX]);
    /*
     * A weight that depends only on the slot's holder. `allows` refuses any placement whose victims
     * all go by priority, and that is heavier than this is for each of them. A search may then
     * overlook such a placement, and give SEARCH_NO_MATCH.
     */
    double (*most_by_priority)(void *context, const struct slot_facts *victim);
};

bool job_query_backs_off(const struct job_query *query, slot_id slot);

/* Of several that apply, the first. */
enum search_result {
    SEARCH_FOUND,
    SEARCH_TOO_HEAVY,  /* a slot matches, but costs more than max_weight */
    SEARCH_RESERVED,   /* a slot matches, but its room is reserved */
    SEARCH_REFUSED,    /* a slot matches, but `allows` said no */
    SEARCH_BACKED_OFF, /* a slot matches, but is among the query's `backed_off` */
    SEARCH_NO_MATCH,
};

/* The best idle slot. After SEARCH_TOO_HEAVY, `best` is the best one without that bound. */
enum search_result match_index_find(struct match_index *index, const struct job_query *query,
                                    struct placement *best);
/* False if the next function is sure to find nothing. */
bool match_index_has_victims(const struct match_index *index);
/* The best placement that needs evictions. Ask only when match_index_find() found nothing. */
enum search_result match_index_find_eviction(struct match_index *index,
                                             const struct job_query *query, struct placement *best);
/* As match_index_find(), for one slot. */
enum search_result match_index_try(struct match_index *index, const struct job_query *query,
                                   slot_id slot, struct placement *placement);
/* Carves or uses up the slot, and takes the victims off offer. */
void match_index_take(struct match_index *index, const struct ad_view *job,
                      const struct placement *placement);
/*
 * Takes, without asking either side, what an earlier cycle offered and the ads do not show yet.
 * Slots that are gone are passed over.
 */
void match_index_take_pending(struct match_index *index, const struct ad *job, slot_id slot,
                              struct slot_list victims);

/* What is left of a slot now, reserved room included. */
struct amounts match_index_free(const struct match_index *index, slot_id slot);
double match_index_free_cores(const struct match_index *index, slot_id slot);
/* The GPUs among amounts of this slot's resources. */
double match_index_gpus_in(const struct match_index *index, slot_id slot,
                           const struct amounts *amounts);
/* The slot as expressions now see it. Borrowed until it is next taken from. */
struct ad_view match_index_view(const struct match_index *index, slot_id slot);
/*
 * Whether a partitionable slot would match once enough of its jobs had ended. If so, `placement`
 * is what the job would then take and cost.
 */
bool match_index_would_accept(struct match_index *index, const struct job_query *query,
                              slot_id slot, struct placement *placement);
/* How many such jobs a static or partitionable slot could run at once, if it were awake and free.
 */
double match_index_capacity(struct match_index *index, const struct job_query *query, slot_id slot);
/* A quick look that evaluates nothing. True only where match_index_would_accept() is false. */
bool match_index_known_to_refuse(struct match_index *index, const struct job_query *query,
                                 slot_id slot);
/* Whether the job would accept the slot if that were empty, whatever the slot thinks of the job. */
bool match_index_would_suit(struct match_index *index, const struct job_query *query, slot_id slot);
/* Every slot but the dynamic ones, in no order. */
struct slot_list match_index_whole_slots(const struct match_index *index);
/* Sets room aside, in addition to what is reserved already. It may be more than is free yet. */
void match_index_reserve(struct match_index *index, slot_id slot, const struct amounts *room);
/* Takes a slot off offer, as when it is about to drain. */
void match_index_close(struct match_index *index, slot_id slot);

/* Cheap enough for every job of a cycle. analysis.h has the long answer. */
enum mismatch match_index_mismatch(struct match_index *index, const struct job_query *query);

/* One of many for which that may be asked. */
struct unmatched_job {
    struct ad_view job; /* these three as in its query; it must have an account */
    struct job_memo *memo;
    unsigned protocols;

    bool is_diagnosed; /* else match_index_mismatch() must tell */
    bool is_lasting;
    struct diagnosis diagnosis;
    double cores;
};

/* Whether match_index_mismatch() will probably need no search. */
bool match_index_may_recall(struct match_index *index, struct job_memo *memo);
/* Whether the next function is of use for so many. */
bool match_index_would_use_threads(const struct match_index *index, size_t jobs);
/* What match_index_mismatch() would now give for each, found on threads. */
void match_index_diagnose(struct match_index *index, struct unmatched_job *jobs, size_t count);

/* What makes matching slow, as a sentence for the log, or NULL. Borrowed until the next cycle. */
const char *match_index_complaint(const struct match_index *index);

/* What the slots and the policy may read of a job. */
struct significant_attributes {
    struct name_set names;
    struct name_set read_by_jobs; /* slot attributes, which may be expressions that read the job */
    bool is_incomplete;           /* some expression, as with eval(), may read more than it names */
};

/* They only grow, with each slot and each name that jobs read. Borrowed from the index. */
const struct significant_attributes *
match_index_significant_attributes(struct match_index *index, const struct name_set *read_by_jobs);
/* Forgets them, and goes on from these, which may be NULL. */
void match_index_reset_attributes(struct match_index *index,
                                  const struct significant_attributes *known);
/* Adds what searches have really read of jobs so far, which includes what eval() came to read. */
void match_index_add_attributes_read(const struct match_index *index, struct name_set *names);

#endif
