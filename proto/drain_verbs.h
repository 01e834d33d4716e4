/*
 * drain_verbs.h - the messages about draining. A command sends them to allotd with the field
 * Machine, and allotd passes them on to that node. docs/nodes.md gives their fields.
 */
#ifndef ALLOT_PROTO_DRAIN_VERBS_H
#define ALLOT_PROTO_DRAIN_VERBS_H

#define VERB_DRAIN "drain"
#define VERB_DRAIN_CANCEL "drain-cancel"

/* The values of the field OnCompletion. Without it, the node stays drained. */
#define ON_COMPLETION_RESUME "resume"
#define ON_COMPLETION_EXIT "exit"

#endif
