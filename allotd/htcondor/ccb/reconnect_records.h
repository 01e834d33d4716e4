/*
 * reconnect_records.h - which target has which CCB id. Addresses with that id live on in claim ids
 * and in shadows, so a target must get it back after a restart, and no other may ever get it.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_CCB_RECONNECT_RECORDS_H
#define ALLOT_ALLOTD_HTCONDOR_CCB_RECONNECT_RECORDS_H

#include <stdint.h>

#include "base/err.h"
#include "proto/peer.h"

struct reconnect_record {
    int64_t id;
    char cookie[64];
    char address[PEER_ADDRESS_MAX];
    double seen_at; /* by the steady clock */
};

struct event_base;
struct reconnect_records;

/* Loads the file, and then follows it. If that fails it says so, and works from memory. */
struct reconnect_records *reconnect_records_open(const char *path, struct event_base *events);
/* Saves, and waits for the disk. Accepts NULL. */
void reconnect_records_close(struct reconnect_records *records);
/* Begins to write what has changed, on another thread. */
void reconnect_records_save(struct reconnect_records *records);

/* Takes up a condor_collector's file, less its malformed lines, the first of which `err` names. */
int reconnect_records_import(struct reconnect_records *records, const char *path,
                             struct allot_err *err);

/* Records are borrowed until the next call that is not a lookup. NULL if there is none. */
const struct reconnect_record *reconnect_records_find(const struct reconnect_records *records,
                                                      const char *id);
/* With a new id and cookie. Past a million records, the one unseen for longest goes. */
const struct reconnect_record *reconnect_records_add(struct reconnect_records *records,
                                                     const char *address);
/* Notes that its target is there now. */
void reconnect_records_touch(struct reconnect_records *records, const char *id);
void reconnect_records_expire(struct reconnect_records *records, double unseen_since);
size_t reconnect_records_count(const struct reconnect_records *records);

#endif
