/* clause.h - an expression as the parts that must all be true. */
#ifndef ALLOT_NEGOTIATOR_MATCH_CLAUSE_H
#define ALLOT_NEGOTIATOR_MATCH_CLAUSE_H

#include "base/buf.h"
#include "classad/ad.h"
#include "pool/name_set.h"

/* Borrowed from the ad. */
struct clause {
    const struct term
        *term; /* NULL if the whole attribute is missing, or a constant but not true */
    struct ad_key attribute; /* in which it is written */
    uint64_t fingerprint;    /* of that attribute; with `ordinal`, it names the clause for ever */
    uint32_t ordinal;
};

typedef VEC(struct clause) clausevec;

/*
 * Splits an attribute at &&, and in turn those that it consists of, as Requirements does START.
 * Their names are added to `followed`, unless that is NULL.
 */
void clauses_of_attribute(clausevec *clauses, const struct ad *ad, struct ad_key attribute,
                          struct name_set *followed);
/*
 * Appends a clause of that ad, and returns the attribute in which it is written. For a bare name of
 * a constant, as in `START = false`, these are the constant and that name.
 */
const char *clause_print(struct buf *out, const struct clause *clause, const struct ad *ad);
void clauses_of_term(clausevec *clauses, const struct term *term);

#endif
