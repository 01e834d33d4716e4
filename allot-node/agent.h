/* agent.h - allot-node: one event loop around the node's model, its machine and its connection. */
#ifndef ALLOT_ALLOT_NODE_AGENT_H
#define ALLOT_ALLOT_NODE_AGENT_H

#include "allot-node/agent_events.h"
#include "base/map.h"
#include "node/linux/host.h"
#include "proto/tls/dialer.h"

/* Of the leases. Times are by the steady clock. */
struct renewal {
    struct event *timer;
    double asked_at;       /* when the last claim-list or renewal was sent */
    double confirmed_at;   /* the same for the last that was answered; 0 before any */
    double peer_timeout_s; /* allotd's */
};

struct agent {
    const char *config_path;
    struct config *config;
    struct ad_store *store;
    struct event_base *events;
    char *name;
    struct host host;
    int lock;
    const struct ad *inventory;
    struct cron *cron;

    struct node_settings *settings;
    struct node *node;
    double clock_offset; /* the epoch clock less the steady one, which changes only by a step */
    struct event *wake_timer;
    struct event *update_timer;
    bool has_full_disk;
    struct event *disk_timer; /* runs only then */

    struct dialer *dialer;
    bool is_listed; /* allotd has had the claim-list on this connection */
    struct event *list_timer;
    struct map sent_ads; /* by name: what allotd has had of each slot on this connection */
    unsigned refreshes;
    struct renewal renewal;
    struct map runs;         /* by claim */
    struct map fault_pauses; /* by submitter */

    bool is_stopping;  /* by a signal */
    bool has_finished; /* no job runs or will; some may be left to report */
    bool is_leaving;   /* the ads have been taken back */
    struct event *exit_timer;
};

/* agent.c */
struct agent *agent_create(const char *config_path, struct allot_err *err);
void agent_destroy(struct agent *agent); /* accepts NULL */
/* A failure changes nothing. */
int agent_reload(struct agent *agent, struct allot_err *err);
/* Vacates the jobs, or kills them if it is asked twice or `at_once`, and then ends the loop. */
void agent_stop(struct agent *agent, bool at_once);

/* The time, for the model, which hears first of any step in the clock. */
int64_t agent_now(struct agent *agent);
/* Tells the model the machine's load, and what it has left. */
void agent_measure(struct agent *agent);
/* After any change to the model or to the runs: acts on it, and tells allotd. */
void agent_settle(struct agent *agent);

/* node_updates.c */
extern const struct dialer_handlers session_handlers;
/* Sends the slot ads that have changed, to each manager that is connected. */
void session_publish(struct agent *agent);
/* Each ad is sent whole the next time. */
void session_forget_ads(struct agent *agent);
void session_list_claims(struct agent *agent);
/* Takes the ads back, and ends the loop. */
void session_leave(struct agent *agent);

/* lease.c */
void leases_renew(struct agent *agent);
/* allotd has answered what was sent at `renewal.asked_at`, and so held all claims then. */
void leases_confirm(struct agent *agent);

/* calls.c */
void agent_answer(struct agent *agent, struct call *call);

#endif
