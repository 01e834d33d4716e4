/* bench.h - a node on the test bench: made from config text, with its ads kept as a collector
 * would. */
#ifndef ALLOT_T_NODE_BENCH_H
#define ALLOT_T_NODE_BENCH_H

#include "t/lib/unit.h"

#include "base/buf.h"
#include "base/map.h"
#include "node/node.h"

enum {
    EPOCH = 1000000 /* when each bench starts */
};

struct bench {
    struct ad_store *store;
    struct node_settings *settings;
    struct node *node;
    int64_t now;
    int jobs_offered;
    struct map ads;     /* by slot name, without "@wn" */
    struct buf actions; /* not yet expected */
    struct buf scratch;
    struct allot_err err;
};

/* A machine named wn, of 8 cores, 16,000 MB and 100,000,000 KB unless `machine` says otherwise. */
void bench_open(struct bench *bench, const char *config, const struct machine *machine);
/* Returns the error, or "" after opening it. Close the bench in both cases. */
const char *bench_try(struct bench *bench, const char *config, const struct machine *machine);
void bench_close(struct bench *bench);
/* The caller destroys them. NULL leaves the reason in `err`. */
struct node_settings *bench_settings(struct bench *bench, const char *config);
/* From lines of attributes, which may also be separated by semicolons. The caller releases it. */
const struct ad *bench_ad(struct bench *bench, const char *lines);

/* The job asks for 1 core, 1000 MB and 1000 KB unless its lines say otherwise. Its id is N.0. */
struct node_claim *offer_to(struct bench *bench, const char *slot, const char *job,
                            struct node_claim *victim, struct node_claim *another_victim);
/* To slot1, which must accept it. Forgets the ACTION_START. */
struct node_claim *start_job(struct bench *bench, const char *job);
/* To slot1, which must refuse it. Returns the reason. */
const char *refusal_of(struct bench *bench, const char *job);
void end_job(struct bench *bench, struct node_claim *claim);
void report_load(struct bench *bench, struct node_claim *claim, double load);
/* Wakes the node only when it asked to be. */
void pass_time(struct bench *bench, int64_t seconds);

/* Such as "vacate 1, kill 2, exit": all since the last call. */
const char *actions_taken(struct bench *bench);
/* The values of expressions, separated by spaces, in a slot's ad; or "gone". */
const char *slot_shows(struct bench *bench, const char *slot, const char *expressions);

#define assert_actions(bench, expected) assert_string_equal(actions_taken(bench), expected)
#define assert_slot(bench, slot, expressions, expected)                                            \
    assert_string_equal(slot_shows(bench, slot, expressions), expected)

#endif
