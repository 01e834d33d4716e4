/*
 * lead_term.h - when allotd leads. Alone it always does. As one of a pair, it has a term for each
 * epoch that it wins, during which the services that need the lead run.
 *
 * A term that lapses stays open until etcd answers again, so that what it knew can still be read.
 * When it ends, all links are closed, as for a stop, and nodes and commands find the next leader.
 */
#ifndef ALLOT_ALLOTD_SERVER_LEAD_TERM_H
#define ALLOT_ALLOTD_SERVER_LEAD_TERM_H

#include "allotd/server/server.h"
#include "proto/etcd/failover.h"

struct connections;

/* Anyone may read these. */
struct lead_term {
    struct etcd_settings *settings;
    struct failover *failover;
    struct failover_status status;
    struct roster *roster; /* NULL while etcd cannot be read */
    bool is_open;

    struct server *server;
    struct connections *connections;
    struct event *tick;
    bool hands_over;
    struct allot_err standby_reason; /* empty while it leads */
};

/* NULL for a manager that is alone. */
struct lead_term *server_lead_term(const struct server *server);

/* The other manager if it leads and has begun its term, or else NULL. Borrowed from the roster. */
const struct manager_record *lead_term_other_leader(const struct lead_term *term);
/* Ends an open term at the loop's next turn, with all that it has taken on stored first. */
void lead_term_hand_over(struct lead_term *term);

/* For the server. Borrows all that it is given. */
struct lead_term *lead_term_create(struct server *server, struct connections *connections,
                                   struct journal *const journals[JOURNAL_COUNT],
                                   struct allot_err *err);
/* After the services have stopped. Accepts NULL. */
void lead_term_destroy(struct lead_term *term);
const char *lead_term_standby_reason(const struct lead_term *term);
/* Adds to a greeting. */
void lead_term_describe(const struct lead_term *term, struct ad_builder *fields);

#endif
