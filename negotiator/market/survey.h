/*
 * survey.h - the job attributes that slots and policy may read, for queues to group jobs by.
 * Unlike a lens it must know beforehand, so it follows every branch of every expression. What only
 * evaluation reveals, as with eval(), is added once a search has come across it.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_SURVEY_H
#define ALLOT_NEGOTIATOR_MARKET_SURVEY_H

#include "pool/snapshot.h"

struct survey *survey_create(void);
void survey_destroy(struct survey *survey);
void survey_note_change(struct survey *survey, slot_id slot);

#endif
