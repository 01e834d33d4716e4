/*
 * eval.h - evaluating expressions against MY and TARGET, either of which may be NULL.
 *
 * An evaluator belongs to one thread. It reads no clock and changes no ad or store. A string, list
 * or record that it returns lasts until its next evaluation, and no longer than the ads.
 */
#ifndef ALLOT_CLASSAD_EVAL_H
#define ALLOT_CLASSAD_EVAL_H

#include "classad/ad.h"

/* Past any of these, or in a cycle of references, the whole evaluation is ERROR. */
enum {
    EVAL_DEPTH_MAX = 3000,
    EVAL_STEPS_MAX = 2000000,
    EVAL_BYTES_MAX = 64 << 20,
};

struct evaluator;

struct evaluator *evaluator_create(void);
/* For another thread: it has the same time, and none of the functions that were defined. */
struct evaluator *evaluator_create_like(const struct evaluator *ev);
void evaluator_destroy(struct evaluator *ev); /* accepts NULL */
/* What time() gives, in epoch seconds. Until this is called it is UNDEFINED. */
void evaluator_set_time(struct evaluator *ev, int64_t now);
void evaluator_set_seed(struct evaluator *ev, uint64_t seed);
/* In place of EVAL_STEPS_MAX, and no more than that. */
void evaluator_limit_steps(struct evaluator *ev, size_t steps);

/* A string that the function returns is copied at once. It must not use the calling evaluator. */
typedef struct value eval_function(void *context, const struct value *args, size_t count);
/* Adds or replaces a function that needs the host's knowledge, such as userMap. Borrows `name`. */
void evaluator_define(struct evaluator *ev, const char *name, eval_function *function,
                      void *context);

struct value eval_expr(struct evaluator *ev, const struct expr *expr, const struct ad *my,
                       const struct ad *target);
/* As MY.name. */
struct value eval_attr(struct evaluator *ev, const char *name, const struct ad *my,
                       const struct ad *target);

/*
 * An attribute that is laid over an ad, such as what is left of Cpus. Not a record. A list is given
 * as a TERM_LIST in `bound_list`, and evaluated as if the ad had it.
 */
struct ad_binding {
    struct ad_key key;
    struct value value;
};

/*
 * What one user's expressions may still cost. Once it is overdrawn, each evaluation that is charged
 * to it is ERROR at once, and counts as READS_HOST so that nobody keeps that result.
 */
struct eval_account {
    int64_t steps_left;
    size_t most_steps;            /* of one evaluation */
    const struct term *costliest; /* borrowed from its ad */
};

/* An ad as a worker thread sees it, with changes of its own. The ad may be NULL. */
struct ad_view {
    const struct ad *ad;
    const struct ad_binding *bindings;
    size_t count;
    struct eval_account *account; /* pays for evaluations with this as MY or TARGET; may be NULL */
};

/* Borrows the account that pays where neither view names one. NULL ends that. */
void evaluator_charge_to(struct evaluator *ev, struct eval_account *account);

struct value eval_term(struct evaluator *ev, const struct term *term, const struct ad_view *my,
                       const struct ad_view *target);
struct value eval_key(struct evaluator *ev, struct ad_key key, const struct ad_view *my,
                      const struct ad_view *target);
/* As countMatches() evaluates `term` for the item `record` of a list in MY. */
struct value eval_in_record(struct evaluator *ev, const struct term *term,
                            const struct term *record, const struct ad_view *my,
                            const struct ad_view *target);

/* Hears of each name that is looked up in MY or TARGET, found or not. `view` is as it was passed.
 */
typedef void eval_watcher(void *context, const struct ad_view *view, struct ad_key key);
/* NULL stops the watching. */
void evaluator_watch(struct evaluator *ev, eval_watcher *watcher, void *context);
/*
 * The enum term_reads bits for what evaluations have really used since evaluator_watch().
 * READS_UNKNOWN means that one took MY or TARGET as a whole, which a watcher does not hear of.
 */
unsigned evaluator_reads(const struct evaluator *ev);
void evaluator_add_reads(struct evaluator *ev, unsigned reads);

/* The work of the last evaluation, for callers that share their time out. */
size_t evaluator_steps(const struct evaluator *ev);

/* Items of a list that `ev` returned. Taking one keeps the list, and earlier items, valid. */
size_t list_count(const struct list *list);
struct value eval_list_item(struct evaluator *ev, const struct list *list, size_t index);

#endif
