/*
 * classifier.h - sorting ads into classes by the attributes that an evaluation reads.
 *
 * Two ads that look the same through a classifier give the same result in any evaluation that reads
 * only the classifier's attributes. Nobody predicts what an expression will read: a trace sees what
 * it does read, and if that is anything new, its owner takes a wider classifier. So eval() and
 * TARGET[name] need no special care, and an attribute in a branch that is never taken splits no
 * class.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_CLASSIFIER_H
#define ALLOT_NEGOTIATOR_MATCH_CLASSIFIER_H

#include "base/map.h"
#include "base/numbering.h"
#include "classad/eval.h"
#include "pool/name_set.h"

/* A place for an ad's class in every classifier. Start from `{ 0 }`. */
struct class_handle {
    uint32_t number;  /* 0 until it is first used */
    uint32_t version; /* its owner adds to this whenever the ad changes */
};

struct cached_class {
    uint32_t version; /* one above the handle's, so that zero is stale */
    uint32_t class;
};

struct classifier {
    uint32_t id;
    struct name_set names;
    bool reads_carved; /* one of them is among its owner's `carved` */
    struct numbering classes;
    VEC(struct cached_class) cached; /* by handle number */
};

/* All classifiers, one for each set of names. Start from `{ 0 }`. */
struct classifiers {
    struct map by_names;
    struct name_set carved; /* the attributes of slots that a match may change */
    uint32_t handle_count;
    size_t bytes;
    wordvec words;
};

void classifiers_free(struct classifiers *classifiers);
void classifiers_note_carved(struct classifiers *classifiers, struct ad_key key);
/* The classifier with the names of both; `classifier` may be NULL. Empties `more`. */
struct classifier *classifier_widen(struct classifiers *classifiers, struct classifier *classifier,
                                    struct name_set *more);

/* Classes are numbered from 0 in each classifier. */
uint32_t classifier_class(struct classifiers *classifiers, struct classifier *classifier,
                          const struct ad_view *view);
uint32_t classifier_cache_class(struct classifiers *classifiers, struct classifier *classifier,
                                const struct ad_view *view, struct class_handle *handle);

#define NO_CLASS UINT32_MAX

/* NO_CLASS unless the classifier has seen this version of the handle's ad. */
static inline uint32_t classifier_class_at(const struct classifier *classifier,
                                           struct class_handle handle)
{
    if (handle.number >= classifier->cached.capacity ||
        classifier->cached.items[handle.number].version != handle.version + 1)
        return NO_CLASS;
    return classifier->cached.items[handle.number].class;
}

/* As classifier_class(), at the cost of one look while the handle's version stays the same. */
static inline uint32_t classifier_cached_class(struct classifiers *classifiers,
                                               struct classifier *classifier,
                                               const struct ad_view *view,
                                               struct class_handle *handle)
{
    uint32_t class = classifier_class_at(classifier, *handle);

    return class != NO_CLASS ? class
                             : classifier_cache_class(classifiers, classifier, view, handle);
}

/* NULL if the view has none of that name. */
static inline const struct ad_binding *binding_for(const struct ad_view *view, struct ad_key key)
{
    for (size_t i = 0; i < view->count; i++) {
        if (ad_key_equals(view->bindings[i].key, key))
            return &view->bindings[i];
    }
    return NULL;
}

/* Appends a binding's value so that equal words mean equal values. */
void words_add_value(wordvec *words, struct value value);

/* Collects the names that evaluations read, beyond those known. A NULL set ignores that side. */
struct read_trace {
    const struct ad_view *job; /* the very pointer that is evaluated; any other is the slot */
    const struct name_set *known_of_job;
    const struct name_set *known_of_slot;
    struct name_set new_of_job;
    struct name_set new_of_slot;
    bool has_read_job;
    bool has_read_slot;
    struct evaluator *ev;
};

/* Results that may change within a cycle, or that depend on what no classifier can see. */
enum {
    READS_UNREPEATABLE = READS_HOST | READS_UNKNOWN
};

void trace_start(struct read_trace *trace, struct evaluator *ev);
/* Drops the new names, and has the trace give READS_UNKNOWN. Too many names do so by themselves. */
void trace_give_up(struct read_trace *trace);
/* Moves in the new names of another with the same known ones. False if they are then too many. */
bool trace_add(struct read_trace *trace, struct read_trace *other);
/* Returns the enum term_reads bits of what was evaluated. */
unsigned trace_stop(struct evaluator *ev);

#endif
