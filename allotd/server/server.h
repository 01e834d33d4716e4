/*
 * server.h - allotd's core, as its services see it. A service is one `const struct service`, listed
 * in services.c. Everything here belongs to the event loop's thread.
 */
#ifndef ALLOT_ALLOTD_SERVER_SERVER_H
#define ALLOT_ALLOTD_SERVER_SERVER_H

#include "allotd/server/invocation.h"
#include "proto/access.h"
#include "proto/tls/link.h"
#include "store/journal.h"

struct server;

/* The server refuses, counts and logs a call from a peer that lacks the permission. */
struct verb {
    const char *name;
    enum permission needs;
    void (*handle)(void *self, struct call *call); /* must end the call, now or later */
    bool nodes_only;                               /* also refuse any peer that is not a node */
};

/* `self` is what `start` returned. Only `name`, `start` and `stop` must be set. */
struct service {
    const char *name;
    const struct verb *verbs; /* ends with a zeroed row */
    /*
     * In a pair of managers it starts and stops with each term (lead_term.h), while the others run
     * on. Its verbs are redirected unless allotd leads; after a lapse, those that need only READ
     * still work.
     */
    bool needs_lead;

    /* In the order of the list, before any connection. NULL with `err` filled stops the daemon. */
    void *(*start)(struct server *server, struct allot_err *err);
    /* Before any service stops: end work that calls on other services. */
    void (*quiesce)(void *self);
    /* In reverse order, when all links have closed. Ends the calls that it holds, and saves. */
    void (*stop)(void *self);

    /*
     * A reconfig happens in every service or in none. `prepare` does all that can fail, such as
     * reading files, and changes nothing: it returns what it has made, or NULL with `err` filled.
     * That goes to `commit` if every service has prepared, and else to `abort`.
     */
    void *(*prepare)(void *self, const struct config *next, struct allot_err *err);
    /* server_config() is now the new one. `prepared` is NULL if there is no `prepare`. */
    void (*commit)(void *self, void *prepared);
    void (*abort)(void *prepared);

    /* In a pair: server_standby_reason() has changed, or a term's services have stopped. */
    void (*lead_changed)(void *self);

    /* A backup is about to copy STATE_DIR, each *.db through SQLite: write what is held back. */
    void (*flush)(void *self);

    /* A node has one link at a time: a second one closes the first, which is heard of first. */
    void (*node_connected)(void *self, const char *node, struct link *link);
    void (*node_disconnected)(void *self, const char *node);
    /* Any link, a node's too: it is no longer congested, or it has closed. */
    void (*link_drained)(void *self, struct link *link);
    void (*link_closed)(void *self, struct link *link);

    /*
     * Takes over a non-blocking socket whose first byte, still unread, is not TLS's. `origin` has
     * only its address and host filled in.
     */
    void (*adopt)(void *self, int fd, const struct peer *origin);
    /* Closes the oldest of those whose peer is still a stranger, if there are more than `others`.
     */
    bool (*shed)(void *self, size_t others);
};

/* In the order in which they start. */
extern const struct service collector_service;
extern const struct service negotiation_service;
extern const struct service pair_service;
extern const struct service accountant_service;
extern const struct service accountant_log_service;
extern const struct service reservation_service;
extern const struct service job_service;
extern const struct service drain_service;
extern const struct service why_service;
extern const struct service cedar_service;
extern const struct service http_service;
extern const struct service control_service;
extern const struct service backup_service;
extern const struct service persistent_ads_service; /* last, so that all hear of its ads */

/* That service's `self`, or NULL unless it has started and not yet stopped. */
void *server_service(const struct server *server, const struct service *service);

/* All borrowed: the config and the access rules until the next reload, the rest for good. */
struct event_base *server_events(const struct server *server);
struct ad_store *server_store(const struct server *server);
struct preparser *server_preparser(const struct server *server); /* of that store */
const struct config *server_config(const struct server *server);
const struct access *server_access(const struct server *server);
const struct invocation *server_invocation(const struct server *server);
/* As the Negotiator ad has it. */
const char *server_name(const struct server *server);
/* A path in STATE_DIR, which exists and is locked. The caller frees it. */
char *server_state_path(const struct server *server, const char *name);
const char *server_spool_dir(const struct server *server);
uint16_t server_port(const struct server *server);

/* NULL if allotd may match, and change the queue and the ledger, at this moment; else why not. */
const char *server_standby_reason(const struct server *server);
bool server_leads(const struct server *server);
bool server_is_paired(const struct server *server);
/* Unless allotd leads, sends the caller on to the leader and returns true. */
bool server_redirects(const struct server *server, struct call *call);

enum journal_name {
    JOURNAL_QUEUE,
    JOURNAL_LEDGER,
    JOURNAL_COUNT,
};

/* Borrowed. Each is for the one service that writes it. */
struct journal *server_journal(const struct server *server, enum journal_name name);

/* The open link of the node with this name, which is the Machine in its ads, or NULL. */
struct link *server_node(const struct server *server, const char *node);

/* For main(). It serves while the caller runs the loop, and borrows `invocation`. */
struct server *server_create(struct event_base *events, const struct invocation *invocation,
                             struct allot_err *err);
void server_destroy(struct server *server);
/* Reads the config again. After a failure, nothing has changed. */
int server_reload(struct server *server, struct allot_err *err);

/* Since the start. Services add to them. */
struct server_counters {
    int64_t started_at; /* epoch seconds */
    uint64_t connections_accepted;
    uint64_t connections_refused; /* ended before they were trusted */
    uint64_t connections_open;
    uint64_t nodes_connected;
    uint64_t requests;
    uint64_t requests_denied;
    uint64_t ads_updated;
    uint64_t ads_refused;
    uint64_t queries;
    uint64_t backups_open;
};

struct server_counters *server_counters(struct server *server);

/* Logs an administrative change, and who made it. */
void log_change(const struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* Logs a warning that outsiders can cause, unless there is a flood of them. */
void log_refusal(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
