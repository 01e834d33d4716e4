/* transform.h - a job transform: SET, DEFAULT, EVALSET, COPY, RENAME, DELETE and their kin. */
#ifndef ALLOT_SUBMIT_TRANSFORM_H
#define ALLOT_SUBMIT_TRANSFORM_H

#include "classad/eval.h"
#include "config/settings.h"

/* All of it is borrowed. */
struct transform {
    const char *name; /* for errors */
    const char *text;
    const struct settings *site; /* the macros that it can use beside its own */
};

/* Finds the faults that show without a job. */
int transform_check(const struct transform *transform, struct allot_err *err);
/* Returns the job as changed, which the caller releases, or NULL with `err` filled. */
const struct ad *transform_apply(const struct transform *transform, const struct ad *job,
                                 struct evaluator *ev, struct allot_err *err);

/* Appends what the older form, `[ Requirements = ...; set_Name = ...; ]`, stands for. */
int transform_from_record(struct ad_store *store, const char *record, struct buf *text,
                          struct allot_err *err);

#endif
