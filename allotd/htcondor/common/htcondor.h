/*
 * htcondor.h - what the parts of allotd's HTCondor side share. It is the `self` of cedar_service.
 *
 *     command/      connections from HTCondor's programs, and their sessions
 *     collector/    updates, queries and forwarding
 *     ccb/          the connection broker, and calling through one
 *     udp/          updates that come as datagrams
 *     accounting/   the commands of condor_userprio
 *     schedd/       fetching idle jobs for the cycles, and sending matches back
 *     startd/       commands to startds
 *     tokens/       tokens on request
 *     mirror/       copying the ads of HTCondor's collector
 *     shadow/       reading a pool that another central manager runs
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMON_HTCONDOR_H
#define ALLOT_ALLOTD_HTCONDOR_COMMON_HTCONDOR_H

#include "allotd/services/collection.h"
#include "allotd/services/negotiation.h"
#include "base/clock.h"
#include "pool/attr_names.h"
#include "proto/cedar/acceptor.h"
#include "proto/cedar/commands.h"
#include "proto/cedar/connection.h"
#include "proto/cedar/wire_ad.h"

/* Begins the name of the submitter for which a schedd gathers the slots of its parallel jobs. */
#define DEDICATED_SCHEDULER_PREFIX "DedicatedScheduler@"

enum {
    INSTANCE_ID_LEN = 16
};

struct htcondor {
    struct server *server;
    struct ad_store *store;
    struct collection *collection;
    struct collector *collector;
    struct manager *manager;
    struct worker *resolver; /* for DNS */
    struct evaluator *evaluator;

    bool is_serving;           /* HTCONDOR_PROTOCOL */
    bool enforces_matches;     /* HTCONDOR_ENFORCE_MATCHES */
    struct security *security; /* NULL until a config has needed it */
    struct cedar_options options;
    struct server_security server_security;
    char instance[INSTANCE_ID_LEN + 1]; /* differs in each run */
    char *address;                      /* our own sinful string, while we serve */

    struct command_server *command_server;
    struct session_store *session_store; /* NULL until we serve */
    struct udp_server *udp_server;
    struct ccb_server *ccb_server;
    struct ccb_client *ccb_client;
    struct token_requests *token_requests;
    struct schedds *schedds;
    struct job_searches *job_searches;
    struct claim_worklife *claim_worklife;
    struct rpc_set *drains;
    struct rpc_set *keep_alives;
    struct forwarder *forwarder;
    struct shadow *shadow;
    struct poller *poller; /* NULL unless we are the negotiator alone */
    double ads_read_at; /* steady; the ads show all that was sent before. INFINITY with no poller */
    bool expects_news;  /* so the poller should not wait */
    struct event *tick;
    double next_chores_at;
};

/* For another collector's ad. Its record of who sent it, and when, is what policies may read. */
static inline struct ad_sender sender_of_copy(const struct ad *ad)
{
    return (struct ad_sender){
        .origin = ORIGIN_HTCONDOR,
        .identity = ad_text(ad, ATTR_AUTHENTICATED_IDENTITY),
        .method = ad_text(ad, ATTR_AUTHENTICATION_METHOD),
        .may_replace_any = true,
        .now = ad_int(ad, ATTR_LAST_HEARD_FROM, clock_epoch()),
        .steady_now = clock_steady(),
    };
}

#endif
