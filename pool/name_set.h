/* name_set.h - a few attribute names, in the order they were added. Start from `{ 0 }`. */
#ifndef ALLOT_POOL_NAME_SET_H
#define ALLOT_POOL_NAME_SET_H

#include "base/arena.h"
#include "classad/name.h"

/*
 * Real jobs name some tens of attributes, and all of a pool's jobs a few hundred. Past these bounds
 * a job still matches as it should, but is evaluated for each slot, at its own user's cost.
 */
enum {
    NAMES_OF_ONE_JOB_MAX = 256,
    NAMES_OF_ALL_JOBS_MAX = 1024,
};

/* The set owns the text of its keys. */
struct name_set {
    VEC(struct ad_key) keys;
};

/* The name's place in the set, or the set's size if it is absent. */
static inline size_t name_set_find(const struct name_set *set, struct ad_key key)
{
    size_t at = 0;

    while (at < set->keys.count && !ad_key_equals(set->keys.items[at], key))
        at++;
    return at;
}

static inline bool name_set_has(const struct name_set *set, struct ad_key key)
{
    return name_set_find(set, key) < set->keys.count;
}

/* True if the name is new. */
bool name_set_add(struct name_set *set, struct ad_key key);
void name_set_add_all(struct name_set *set, const struct name_set *more);
/* In any order. */
bool name_set_equals(const struct name_set *a, const struct name_set *b);
/* Copies, in alphabetical order. The caller frees them. */
strvec name_set_sorted(const struct name_set *set);
/* A copy that is neither changed nor freed. */
struct name_set name_set_in_arena(const struct name_set *set, struct arena *arena);
/* Keeps the first `count` names. */
void name_set_truncate(struct name_set *set, size_t count);
void name_set_free(struct name_set *set);

#endif
