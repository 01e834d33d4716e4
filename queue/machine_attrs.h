/* machine_attrs.h - what a job remembers of the slots that it ran in, to avoid them or to report.
 */
#ifndef ALLOT_QUEUE_MACHINE_ATTRS_H
#define ALLOT_QUEUE_MACHINE_ATTRS_H

#include "classad/builder.h"
#include "queue/rules.h"

/* The attributes that the node is to report of its slot, as a list. The caller frees it. */
char *machine_attrs_wanted(const struct queue_rules *rules, const struct ad *job);

/* Sets LastMatchName0, if the job keeps that list. */
void machine_attrs_note_slot(const struct ad *job, const char *slot, struct ad_builder *next);
/* After a run that is not the last, each entry moves up by one. As in HTCondor, entry 0 stays. */
void machine_attrs_rotate(const struct queue_rules *rules, const struct ad *job,
                          struct ad_builder *next);

#endif
