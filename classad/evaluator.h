/*
 * evaluator.h - the evaluator's state, and what built-in functions need of it. For classad/ alone.
 */
#ifndef ALLOT_CLASSAD_EVALUATOR_H
#define ALLOT_CLASSAD_EVALUATOR_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/rng.h"
#include "classad/eval.h"

/* Where names are looked up: MY or TARGET, or a nested ad and then what encloses it. */
struct scope {
    const struct evaluator *watched; /* NULL unless lookups in `view` are to be reported */
    const struct ad_view *given;
    struct ad_view view;       /* of MY or TARGET */
    const struct term *record; /* of a nested ad; NULL for MY and TARGET */
    const struct scope *parent;
    const struct scope *other; /* the opposite side of the match, or NULL */
    bool sees_other;           /* a nested ad whose plain names fall through to that side */
};

/* Items are evaluated when they are used. Those of a computed list are literals. */
struct list {
    const struct term *items;
    size_t count;
    const struct scope *scope; /* NULL if it was computed */
};

struct host_function {
    const char *name;
    eval_function *function;
    void *context;
};

/* A zeroed one is ready for use. */
struct evaluator {
    struct scope my;
    struct scope target;
    int64_t steps_left;     /* negative once the evaluation has been given up */
    int64_t steps_withheld; /* of EVAL_STEPS_MAX, from each evaluation */
    unsigned depth;
    struct arena arena; /* holds what one evaluation computes */
    struct value now;
    struct rng rng;
    VEC(struct host_function) functions;
    struct regex_cache *regexes;
    struct eval_account *account; /* for views that have none; may be NULL */
    eval_watcher *watcher;
    void *watcher_context;
    unsigned reads;
    /* After countMatches(TARGET.x, ...), HTCondor stays in that ad for the operator's other side.
     */
    const struct term *straying_call;
    const struct scope *strayed_to;
};

void evaluator_clear(struct evaluator *ev);

/* For a part of the term being evaluated. */
struct value evaluate(struct evaluator *ev, const struct term *term, const struct scope *scope);
/* For any other term, which adds to the depth. */
struct value evaluate_nested(struct evaluator *ev, const struct term *term,
                             const struct scope *scope);

/* Evaluates the second or the third operand, as the first says. */
struct value evaluate_choice(struct evaluator *ev, const struct term *term,
                             const struct scope *scope);

/* Counts work against the limits. False once they are passed. */
static inline bool evaluator_spend(struct evaluator *ev, size_t steps)
{
    if (ev->arena.total > EVAL_BYTES_MAX)
        ev->steps_left = -1;
    return (ev->steps_left -= (int64_t)steps) >= 0;
}

/* Scanning or copying this much text counts as one step. */
enum {
    BYTES_PER_STEP = 32
};

/* What a name stands for, and where that is to be evaluated. */
struct definition {
    const struct term *term; /* NULL if `value` is all there is to it */
    struct value value;
    const struct scope *scope;
};

/* Looks in this scope alone. */
bool scope_defines(const struct scope *scope, struct ad_key key, struct definition *found);
/* What a name, MY.name, TARGET.name or x.name refers to. False if nothing, or if it is none. */
bool reference_definition(struct evaluator *ev, const struct term *reference,
                          const struct scope *scope, struct definition *found);

/* Evaluates the expression with the names of `ad`, a record, before all others. */
struct value evaluate_inside(struct evaluator *ev, const struct definition *expression,
                             struct value ad);

/* A copy of the text that lasts as long as the evaluation. */
struct value evaluator_string(struct evaluator *ev, struct span text);
/* A list of `count` undefined items, for the caller to fill in through `*items`. */
struct value evaluator_list(struct evaluator *ev, size_t count, struct term **items);
struct value list_item(struct evaluator *ev, const struct list *list, size_t index);

#endif
