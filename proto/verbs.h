/* verbs.h - the requests of the collector and of allotd's core. Other services name their own. */
#ifndef ALLOT_PROTO_VERBS_H
#define ALLOT_PROTO_VERBS_H

/*
 * The body is whole ads, each with MyType and Name. A node's must have its own name as Machine, and
 * a Name that is that or ends in "@" and that. With the field Complete = true, the node's other ads
 * are dropped. A node's first update on each connection should be complete.
 */
#define VERB_UPDATE "update"
/* The body is ads with MyType, Name and what changed. It fails if one of them is not stored. */
#define VERB_MERGE "merge"
/* The body is ads with MyType and Name. One that is not stored is no failure. */
#define VERB_INVALIDATE "invalidate"
/* Fields, all optional: Type, Constraint (an expression), Projection, Limit. */
#define VERB_QUERY "query"

/* Either end answers it at once. */
#define VERB_PING "ping"
#define VERB_RECONFIG "reconfig"
/* With the field Name, replies with Value (absent if unset) and Origin; without, with ads of them.
 */
#define VERB_CONFIG "config"
/* The body of the reply has an ad for each request: Name, Needs, NodesOnly. */
#define VERB_VERBS "verbs"
/* Each part has the field File, and the next bytes of that file as its body. */
#define VERB_BACKUP "backup"
/* With the field Group, or for the whole pool. */
#define VERB_PAUSE "pause"
#define VERB_RESUME "resume"

/* Both reply with the leader's Epoch, and the first also with its Name. */
#define VERB_LEADER "leader"
#define VERB_HAND_OVER "hand-over"
/* A notice to each node that is connected when a term begins, with the field Epoch. */
#define VERB_LEAD "lead"

#endif
