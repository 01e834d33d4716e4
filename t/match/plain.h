/* plain.h - the matcher that tries every job against every slot, as a check on the fast one. */
#ifndef ALLOT_T_MATCH_PLAIN_H
#define ALLOT_T_MATCH_PLAIN_H

#include "negotiator/match/match_index.h"

void use_plain_matcher(struct match_index *index);

#endif
