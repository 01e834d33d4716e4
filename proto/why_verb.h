/* why_verb.h - asks allotd for an explanation. docs/protocol.md gives the fields. */
#ifndef ALLOT_PROTO_WHY_VERB_H
#define ALLOT_PROTO_WHY_VERB_H

#define VERB_WHY "why"

#endif
