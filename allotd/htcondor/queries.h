/* queries.h - the collector's queries, each answered only as fast as it is read. */
#ifndef ALLOT_ALLOTD_HTCONDOR_QUERIES_H
#define ALLOT_ALLOTD_HTCONDOR_QUERIES_H

#include "allotd/htcondor/visits.h"

#define ANY_TYPE "Any"
/* A slot's claim ids, with its name and address. */
#define PRIVATE_SLOT_TYPE "MachinePrivate"

/* Sets the visit's answer. */
command_handler handle_query;
/* Sends some more of it. */
enum visit_next answer_continue(struct visit *visit, struct wire *wire);
void answer_destroy(struct answer *answer); /* accepts NULL */

/* The ad with its private attributes but its claim ids. The caller releases both of these. */
const struct ad *stored_with_secrets(const struct stored_ad *stored);
const struct ad *stored_claims(const struct stored_ad *stored);

#endif
