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

/* An ad's two places. A view of it keeps the classes that its bindings play no part in. */
struct class_handles {
    struct class_handle *of_ad;
    struct class_handle *of_view;
};

enum {
    CLASSES_PER_LINE = 15
};

/* One ad's classes in several classifiers. They are asked for together, so they share a cache line.
 */
struct class_line {
    uint32_t version;                   /* one above the handle's, so that zero is stale */
    uint32_t classes[CLASSES_PER_LINE]; /* likewise one above each class */
};

typedef VEC(struct class_line) class_table; /* by handle number */

struct classifier {
    struct classifiers *owner;
    uint32_t id;
    uint32_t column;    /* of `table` */
    class_table *table; /* NULL until it has a class to keep */
    struct name_set names;
    bool reads_bound; /* one of them is among its owner's `bound` */
    struct numbering classes;
};

/* All classifiers of jobs, or all of slots: one for each set of names. Start from `{ 0 }`. */
struct classifiers {
    struct map by_names;
    struct name_set bound; /* the attributes in which two views of one ad may differ */
    VEC(class_table *) tables;
    uint32_t column_count;
    uint32_t handle_count;
    size_t bytes;
    wordvec words;
};

void classifiers_free(struct classifiers *classifiers);
/* Before a view with such a binding is classified. */
void classifiers_note_bound(struct classifiers *classifiers, struct ad_key key);
/* The one with no names, to which all ads are alike. */
struct classifier *classifiers_blind(struct classifiers *classifiers);
/* The classifier with the names of both. Empties `more`. */
struct classifier *classifier_widen(struct classifier *classifier, struct name_set *more);

/* Classes are numbered from 0 in each classifier. */
uint32_t classifier_class(struct classifier *classifier, const struct ad_view *view);
uint32_t classifier_cache_class(struct classifier *classifier, const struct ad_view *view,
                                struct class_handles handles);

#define NO_CLASS UINT32_MAX

static inline struct class_handle *classifier_handle(const struct classifier *classifier,
                                                     struct class_handles handles)
{
    return classifier->reads_bound ? handles.of_view : handles.of_ad;
}

/* NO_CLASS unless the classifier has seen this version of the handles' ad. */
static inline uint32_t classifier_class_at(const struct classifier *classifier,
                                           struct class_handles handles)
{
    const struct class_handle handle = *classifier_handle(classifier, handles);
    const class_table *table = classifier->table;

    if (table == NULL)
        return classifier->names.keys.count == 0 ? 0 : NO_CLASS;
    if (handle.number >= table->count || table->items[handle.number].version != handle.version + 1)
        return NO_CLASS;
    return table->items[handle.number].classes[classifier->column] - 1;
}

/* As classifier_class(), at the cost of one look while the handles' versions stay the same. */
static inline uint32_t classifier_cached_class(struct classifier *classifier,
                                               const struct ad_view *view,
                                               struct class_handles handles)
{
    uint32_t class = classifier_class_at(classifier, handles);

    return class != NO_CLASS ? class : classifier_cache_class(classifier, view, handles);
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

static inline bool trace_has_new_names(const struct read_trace *trace)
{
    return trace->new_of_job.keys.count > 0 || trace->new_of_slot.keys.count > 0;
}

void trace_start(struct read_trace *trace, struct evaluator *ev);
/* Drops the new names, and has the trace give READS_UNKNOWN. Too many names do so by themselves. */
void trace_give_up(struct read_trace *trace);
/* Moves in the new names of another with the same known ones. False if they are then too many. */
bool trace_add(struct read_trace *trace, struct read_trace *other);
/* Returns the enum term_reads bits of what was evaluated. */
unsigned trace_stop(struct evaluator *ev);

#endif
