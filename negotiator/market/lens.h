/*
 * lens.h - sorting ads into classes by the attributes that an evaluation reads.
 *
 * Two ads that look the same through a lens give the same result in any evaluation that reads only
 * the lens's attributes. Nobody predicts what an expression will read: a trace sees what it does
 * read, and if that is anything new, its owner takes a wider lens. So eval() and TARGET[name] need
 * no special care, and an attribute in a branch that is never taken splits no class.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_LENS_H
#define ALLOT_NEGOTIATOR_MARKET_LENS_H

#include "base/map.h"
#include "base/numbering.h"
#include "classad/eval.h"
#include "pool/name_set.h"

/* A place for an ad's class in every lens. Start from `{ 0 }`. */
struct seat {
    uint32_t number;  /* 0 until it is first used */
    uint32_t version; /* its owner adds to this whenever the ad changes */
};

struct seated_class {
    uint32_t version; /* one above the seat's, so that zero is stale */
    uint32_t class;
};

struct lens {
    uint32_t id;
    struct name_set names;
    struct numbering classes;
    VEC(struct seated_class) seated; /* by seat number */
};

/* All lenses, one for each set of names. Start from `{ 0 }`. */
struct lenses {
    struct map by_names;
    uint32_t seat_count;
    size_t bytes;
    wordvec words;
};

void lenses_free(struct lenses *lenses);
/* The lens with the names of both; `lens` may be NULL. Empties `more`. */
struct lens *lens_widen(struct lenses *lenses, struct lens *lens, struct name_set *more);

/* Classes are numbered from 0 in each lens. */
uint32_t lens_class(struct lenses *lenses, struct lens *lens, const struct ad_view *view);
uint32_t lens_seat(struct lenses *lenses, struct lens *lens, const struct ad_view *view,
                   struct seat *seat);

#define NO_CLASS UINT32_MAX

/* NO_CLASS unless the lens has seen this version of the seat's ad. */
static inline uint32_t lens_class_at(const struct lens *lens, struct seat seat)
{
    if (seat.number >= lens->seated.capacity ||
        lens->seated.items[seat.number].version != seat.version + 1)
        return NO_CLASS;
    return lens->seated.items[seat.number].class;
}

/* As lens_class(), at the cost of one look while the seat's version stays the same. */
static inline uint32_t lens_seated_class(struct lenses *lenses, struct lens *lens,
                                         const struct ad_view *view, struct seat *seat)
{
    uint32_t class = lens_class_at(lens, *seat);

    return class != NO_CLASS ? class : lens_seat(lenses, lens, view, seat);
}

/* Appends the value so that equal words mean equal values. */
void words_add_value(wordvec *words, struct value value);

/* Collects the names that evaluations read, beyond those known. A NULL set ignores that side. */
struct trace {
    const struct ad_view *job; /* the very pointer that is evaluated; any other is the slot */
    const struct name_set *known_of_job;
    const struct name_set *known_of_slot;
    struct name_set new_of_job;
    struct name_set new_of_slot;
    bool has_read_job;
    bool has_read_slot;
};

/* Results that may change within a cycle, or that depend on what no lens can see. */
enum {
    READS_UNREPEATABLE = READS_HOST | READS_UNKNOWN
};

void trace_start(struct trace *trace, struct evaluator *ev);
/* Returns the enum term_reads bits of what was evaluated. */
unsigned trace_stop(struct evaluator *ev);

/* Whether the term is not true whatever ad lies under MY's bindings. */
bool fails_on_bindings_alone(struct evaluator *ev, const struct term *term,
                             const struct ad_view *my, const struct ad_view *target);

#endif
