/*
 * cycle.h - one negotiation cycle.
 *
 * A cycle reads no clock, knob, file or socket, and changes no ad, store or reference count, so it
 * may run on any thread. What policies remember comes in with the input and goes out with the
 * decision, so a decision that is dropped leaves no trace:
 *
 *     input.memory = kept != NULL ? kept->memory : NULL;
 *     decision = cycle_run(cache, &input);
 *
 * shares/ says whose turn it is, match/ finds the slot, policy/ is the table of policies, and
 * explain/ gives the reasons.
 */
#ifndef ALLOT_NEGOTIATOR_CYCLE_H
#define ALLOT_NEGOTIATOR_CYCLE_H

#include "negotiator/explain/question.h"
#include "negotiator/policy.h"
#include "pool/cycle_input.h"

/*
 * What lets a cycle cost only what has changed: the match index, usage and the autoclusters. It
 * belongs to one thread at a time, follows one slot table and one request table, and holds no
 * reference to any ad.
 */
struct cycle_cache;

/* Borrows the policy, until it is replaced or the cache destroyed. */
struct cycle_cache *cycle_cache_create(const struct policy *policy);
void cycle_cache_destroy(struct cycle_cache *cache); /* accepts NULL */
/* Between cycles. It empties the cache. */
void cycle_cache_set_policy(struct cycle_cache *cache, const struct policy *policy);

/* Cannot fail: what is bad is set aside with a reason. The caller destroys the decision. */
struct decision *cycle_run(struct cycle_cache *cache, const struct cycle_input *input);

/*
 * The significant attributes, in which the jobs of one request must be alike; sorted. Any cycle may
 * find more, so ask again after each. Borrowed until the next cycle.
 */
const strvec *cycle_significant_attributes(const struct cycle_cache *cache);
/* What made the last cycle slow, as a sentence for the log, or NULL. Borrowed until the next. */
const char *cycle_complaint(const struct cycle_cache *cache);

/* For tests, which put in another matcher. Borrowed until the next cycle. */
struct match_index *cycle_cache_index(struct cycle_cache *cache);

#endif
