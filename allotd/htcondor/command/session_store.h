/*
 * session_store.h - sessions on disk. A daemon whose update is refused for an unknown session does
 * not try again until its next one, minutes later, so a restart must not forget them.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMAND_SESSION_STORE_H
#define ALLOT_ALLOTD_HTCONDOR_COMMAND_SESSION_STORE_H

#include "proto/cedar/session.h"

struct event_base;
struct session_store;

/* Adds the file's sessions to the table, which must outlive the store, and then follows it. */
struct session_store *session_store_open(const char *path, struct sessions *sessions,
                                         struct event_base *events, struct allot_err *err);
/* Saves, and waits for the disk. Accepts NULL. */
void session_store_close(struct session_store *store);
/* Begins to write what has changed, on another thread. */
void session_store_save(struct session_store *store);

#endif
