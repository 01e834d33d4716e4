/*
 * roll_call.h - the machines that were in the pool before a restart, and have yet to report. With
 * half of the slots unseen, a cycle would let every quota and limit be passed.
 */
#ifndef ALLOT_ALLOTD_SERVICES_ROLL_CALL_H
#define ALLOT_ALLOTD_SERVICES_ROLL_CALL_H

#include "allotd/services/collection.h"
#include "base/worker.h"

struct roll_call;

/* Reads machines.db, and follows the collector from then on. */
struct roll_call *roll_call_create(struct server *server, struct allot_err *err);
/* The worker must have finished. Accepts NULL. */
void roll_call_destroy(struct roll_call *roll);

/* Has the worker write down what has changed, before whatever it is given next. */
void roll_call_save(struct roll_call *roll, struct worker *worker);

/* A sentence on who is missing, borrowed until the next call; NULL once the wait is over. */
const char *roll_call_missing(struct roll_call *roll);

#endif
