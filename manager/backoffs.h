/*
 * backoffs.h - which slots have refused which autoclusters, and how long each pair is kept apart.
 *
 * The first wait is a second, or as long as the refusal took to come. Each further refusal doubles
 * it, up to a limit. A pair is forgotten when the slot accepts such a job or leaves the pool, and
 * when it has not been refused for as long as that limit since its wait ended.
 * Slots go by their names here, since ids are used again.
 */
#ifndef ALLOT_MANAGER_BACKOFFS_H
#define ALLOT_MANAGER_BACKOFFS_H

#include "collector/collector.h"
#include "pool/cycle_input.h"

struct backoffs;

struct backoffs *backoffs_create(void);
void backoffs_destroy(struct backoffs *backoffs);
void backoffs_set_limit(struct backoffs *backoffs, double limit_s);
/* The significant attributes, borrowed until the next call. It must precede the first refusal. */
void backoffs_set_attributes(struct backoffs *backoffs, const strvec *attributes);

/* Offers that were made before the pair's last refusal count as that same refusal. */
void backoffs_refused(struct backoffs *backoffs, const char *name, const struct ad *job,
                      double offered_at, double now);
void backoffs_accepted(struct backoffs *backoffs, const char *name, const struct ad *job);
/* The slot has gone, or has another policy: its past says nothing any more. */
void backoffs_forget_slot(struct backoffs *backoffs, const char *name);

/* INFINITY if nothing is remembered. It may be early. */
double backoffs_due_at(const struct backoffs *backoffs);
/* Returns whether a wait has ended. */
bool backoffs_advance(struct backoffs *backoffs, double now);

/* The pairs that are kept apart now, as copies that stand still while a cycle runs. */
typedef VEC(struct refused_pair) refused_pairvec;
void backoffs_copy(const struct backoffs *backoffs, const struct collector *collector,
                   refused_pairvec *copies);
/* Keeps the vector's room. */
void refused_pairvec_clear(refused_pairvec *copies);

#endif
