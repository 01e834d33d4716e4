/*
 * negotiate.h - NEGOTIATE, on a connection to one schedd. It carries rounds, one after another and
 * each for one submitter. A round either lists jobs or replies, since the cycle runs between them.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_NEGOTIATE_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_NEGOTIATE_H

#include "allotd/htcondor/schedd/match_ad.h"

struct schedd_connection;

struct negotiate_handlers {
    /* Rounds may begin. */
    void (*opened)(void *context);
    /* After negotiate_await_room(). */
    void (*has_room)(void *context);
    /* Takes over the resource requests, which are in the schedd's order. */
    void (*listed)(void *context, advec *requests);
    /*
     * It hung up on the only round so far, as it does for a submitter that it has not advertised
     * lately. The connection is gone.
     */
    void (*refused)(void *context);
    /* The same, with a NULL `failure` if it hung up between lists. */
    void (*closed)(void *context, const char *failure);
};

/* Borrows `name`, for the log. NULL if the address is malformed. */
struct schedd_connection *negotiate_connect(const struct htcondor *htcondor, const char *name,
                                            const char *address, const char *capability,
                                            const struct negotiate_handlers *handlers,
                                            void *context, struct allot_err *err);
/* With no callback, and not from one. Accepts NULL. */
void negotiate_disconnect(struct schedd_connection *connection);

/* Whether a round may begin. */
bool negotiate_is_ready(const struct schedd_connection *connection);
/* Whether it has yet to read so much that more replies should wait. */
bool negotiate_is_congested(const struct schedd_connection *connection);
void negotiate_await_room(struct schedd_connection *connection);
/* For how long it has owed us a message, or 0. */
double negotiate_silence_s(const struct schedd_connection *connection, double now);

/* What every round begins with. */
struct negotiate_header {
    const struct ad *submitter;
    const char *significant_attributes; /* separated by commas */
};

void negotiate_list(struct schedd_connection *connection, struct negotiate_header header);

void negotiate_begin_replies(struct schedd_connection *connection, struct negotiate_header header);
void negotiate_send_match(struct schedd_connection *connection,
                          const struct match_message *message);
/* The reason becomes LastRejMatchReason in the jobs of this request. */
void negotiate_send_rejection(struct schedd_connection *connection, const struct ad *request,
                              const char *reason);
void negotiate_end_replies(struct schedd_connection *connection);

#endif
