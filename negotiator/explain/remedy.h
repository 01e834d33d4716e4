/* remedy.h - what would let an idle job start. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_REMEDY_H
#define ALLOT_NEGOTIATOR_EXPLAIN_REMEDY_H

#include "negotiator/explain/answer.h"

/* A sentence, and in the JSON `change`, where one line or command would lift a bound. */
void explain_remedy(struct answer *answer, const struct reason *reason,
                    const struct match_analysis *slots);

#endif
