/*
 * question.h - explanations, which a cycle writes from its own state once it has decided.
 * Put a question in the cycle's input, and read it afterwards.
 */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_QUESTION_H
#define ALLOT_NEGOTIATOR_EXPLAIN_QUESTION_H

#include <stdbool.h>

#include "base/buf.h"

enum question_kind {
    ASKS_ANYTHING, /* the first of the others that has the name */
    ASKS_JOB,
    ASKS_GROUP,
    ASKS_MACHINE,
    ASKS_SUBMITTER,
};

/* Set the members up to the gap, and zero the rest. */
struct question {
    enum question_kind kind;
    const char *subject;
    /* For a schedd's job: SCHEDD#ID of the first of its autocluster, which alone a cycle sees. */
    const char *listed_as;
    const char *warning; /* about the whole pool, to end the answer with; or NULL */

    bool is_answered;
    struct buf text; /* the answer, safe for a terminal; or else why there is none */
    struct buf json;
};

/* "job", "group", "machine" or "submitter"; NULL is ASKS_ANYTHING. */
bool question_kind_named(const char *name, enum question_kind *kind);
void question_free(struct question *question);

/* The answer for a job that no cycle sees, such as a reserved one. */
void question_answer_aside(struct question *question, const char *status, const char *detail);

#endif
