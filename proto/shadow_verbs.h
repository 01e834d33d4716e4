/* shadow_verbs.h - the request for shadow mode's report. allot-shadow(1) lists the attributes. */
#ifndef ALLOT_PROTO_SHADOW_VERBS_H
#define ALLOT_PROTO_SHADOW_VERBS_H

/* The body of the answer is the ads that the field List names. */
#define VERB_SHADOW "shadow-report"

#define SHADOW_SUMMARY "summary" /* one ad for the pool, then one for each submitter */
#define SHADOW_MATCHES "matches"
#define SHADOW_JOBS "jobs" /* the idle jobs, whole */

#endif
