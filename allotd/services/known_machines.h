/* known_machines.h - machines.db, which tells the restart barrier whom to wait for. */
#ifndef ALLOT_ALLOTD_SERVICES_KNOWN_MACHINES_H
#define ALLOT_ALLOTD_SERVICES_KNOWN_MACHINES_H

#include "allotd/server/server.h"
#include "base/worker.h"
#include "manager/restart_barrier.h"

struct known_machines;

struct known_machines *known_machines_open(struct server *server, struct allot_err *err);
/* The worker must have finished. Accepts NULL. */
void known_machines_close(struct known_machines *machines);

/* Borrowed. It expects the machines that the file lists, and keeps that list current. */
struct restart_barrier *known_machines_barrier(const struct known_machines *machines);
/* Has the worker write down what has changed, before whatever it is given next. */
void known_machines_save(struct known_machines *machines, struct worker *worker);

#endif
