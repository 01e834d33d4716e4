/* match_macros.h - $$(Attribute), $$(Attribute:default) and $$([expression]) in a job's strings. */
#ifndef ALLOT_NODE_MATCH_MACROS_H
#define ALLOT_NODE_MATCH_MACROS_H

#include "classad/builder.h"
#include "classad/eval.h"

/* A slot's CondorScratchDir, as in HTCondor, until a job has a folder there. */
#define SCRATCH_PLACEHOLDER "#CoNdOrScRaTcHdIr#"

enum {
    MATCH_MACROS_BYTES_MAX = 1 << 20 /* that the macros of one job may give */
};

/*
 * The job as it runs in this slot, for the caller to release. NULL if a macro in its program,
 * arguments or environment has no value; any other such attribute stays as it is. `record` gets
 * MATCH_<name> for each attribute read of the slot, and MATCH_EXP_<name> for each of the others.
 */
const struct ad *match_macros_expand(struct evaluator *ev, const struct ad *job,
                                     const struct ad *slot, struct ad_builder *record,
                                     struct allot_err *err);

#endif
