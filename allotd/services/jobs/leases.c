#include "allotd/services/jobs/leases.h"

#include <event2/event.h>

#include "allotd/services/collection.h"
#include "base/clock.h"
#include "base/log.h"
#include "proto/job_verbs.h"

enum {
    /* The room that was refused stays taken for this long, or cycles would offer it without pause.
     */
    REFUSED_ROOM_S = 1,
    /* A job that is refused again waits this much longer, so that others get a turn. */
    REFUSED_AGAIN_S = 9,
};

struct leases {
    struct map by_claim;
    struct map nodes; /* name to struct lessee */
};

struct ticket {
    struct leases *leases;
    char claim_name[CLAIM_NAME_LEN + 1];
};

struct ticket *ticket_for(const struct lease *lease)
{
    struct ticket *ticket = xmalloc(sizeof(*ticket));

    ticket->leases = lease->jobs->leases;
    memcpy(ticket->claim_name, lease->job->claim->name, sizeof(ticket->claim_name));
    return ticket;
}

struct lease *ticket_redeem(struct ticket *ticket)
{
    struct lease *lease = lease_find(ticket->leases, ticket->claim_name);

    free(ticket);
    return lease;
}

struct lease *lease_find(const struct leases *leases, const char *claim_name)
{
    return claim_name != NULL ? map_get(&leases->by_claim, claim_name) : NULL;
}

static struct lessee *enter_node(struct leases *leases, const char *name)
{
    struct map_entry *entry = map_entry(&leases->nodes, name);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(struct lessee));
    return entry->value;
}

static void forget_if_idle(struct leases *leases, struct lessee *node, const char *name)
{
    if (node->link == NULL && LIST_EMPTY(&node->leases))
        free(map_remove(&leases->nodes, name));
}

void lease_close_offer(struct lease *lease)
{
    if (lease->offer != NULL)
        offer_close(lease->offer);
    lease->offer = NULL;
}

void lease_charge(struct lease *lease)
{
    if (lease->offer == NULL && lease->state == LEASE_OUT && !lease->jobs->is_stopping)
        lease->offer =
            manager_charge(lease->jobs->manager, lease->job->claim->match, lease->job->ad);
}

static void lease_free(void *item)
{
    struct lease *lease = item;

    event_free(lease->timer);
    free(lease->refusal);
    free(lease);
}

void lease_end(struct lease *lease, const struct claim_report *report)
{
    struct jobs *jobs = lease->jobs;
    const struct claim *claim = lease->job->claim;

    lease_close_offer(lease);
    map_remove(&jobs->leases->by_claim, claim->name);
    LIST_REMOVE(lease, siblings);
    forget_if_idle(jobs->leases, lease->node, claim->node);
    if (claim_end(jobs->queue, lease->job, report, clock_epoch()) == JOB_IDLE)
        manager_trigger(jobs->manager);
    lease_free(lease);
}

static void end_unreported(struct lease *lease, enum claim_outcome outcome, const char *reason,
                           int64_t code)
{
    int64_t now = clock_epoch();
    int64_t wall_s = now - ad_int(lease->job->ad, "JobCurrentStartDate", now);

    lease_end(lease, &(struct claim_report){ .outcome = outcome,
                                             .wall_s = wall_s > 0 ? (double)wall_s : 0,
                                             .reason = { reason, code, 0 } });
}

void lease_drop(struct lease *lease, const char *reason)
{
    if (lease->state == LEASE_OUT)
        log_info("job " JOB_ID_FORMAT " was evicted from %s: %s", JOB_ID_ARGS(lease->job->id),
                 lease->job->claim->node, reason);
    end_unreported(lease, CLAIM_EVICTED, reason, 0);
}

void lease_hold(struct lease *lease, const char *reason, enum hold_code code)
{
    log_info("job " JOB_ID_FORMAT " is held: %s", JOB_ID_ARGS(lease->job->id), reason);
    end_unreported(lease, CLAIM_HELD, reason, code);
}

static void set_timer(struct lease *lease, int64_t seconds)
{
    evtimer_add(lease->timer, &(struct timeval){ .tv_sec = (time_t)seconds });
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    struct lease *lease = context;
    struct queue *queue = lease->jobs->queue;

    (void)fd;
    (void)what;
    if (lease->state != LEASE_RESTING) {
        lease_drop(lease, "its node was away for longer than the lease");
    } else if (lease->offer != NULL && ad_has(lease->job->ad, "LastRejMatchReason")) {
        lease_close_offer(lease);
        set_timer(lease, REFUSED_AGAIN_S);
    } else {
        lease_drop(lease, lease->refusal);
    }
    queue_commit(queue, NULL, NULL);
}

struct lease *lease_create(struct jobs *jobs, struct job *job, enum lease_state state)
{
    struct lease *lease = xmalloc(sizeof(*lease));

    *lease = (struct lease){
        .jobs = jobs,
        .node = enter_node(jobs->leases, job->claim->node),
        .job = job,
        .state = state,
        .timer = must_alloc(evtimer_new(server_events(jobs->server), on_timer, lease)),
    };
    LIST_INSERT_HEAD(&lease->node->leases, lease, siblings);
    map_put(&jobs->leases->by_claim, job->claim->name, lease);
    return lease;
}

void lease_refuse(struct lease *lease, const char *reason)
{
    const struct job *job = lease->job;

    log_info("job " JOB_ID_FORMAT " did not get %s: %s", JOB_ID_ARGS(job->id),
             job->claim->match->slot_name, reason);
    lease->state = LEASE_RESTING;
    lease->refusal = xasprintf("%s: %s", job->claim->match->slot_name, reason);
    set_timer(lease, REFUSED_ROOM_S);
}

void lease_stop(struct lease *lease)
{
    const struct job *job = lease->job;
    struct ad_builder *fields;

    if (lease->state == LEASE_DELIVERING)
        return;
    if (lease->state != LEASE_OUT) {
        lease_drop(lease, "it was stopped before it started");
    } else if (lease->node->link != NULL) {
        fields = ad_begin(server_store(lease->jobs->server));
        ad_set_string(fields, "Claim", job->claim->name);
        ad_set_string(fields, "Reason",
                      job->status == JOB_REMOVED ? "the job was removed" : "the job was held");
        link_notify(lease->node->link, VERB_CLAIM_STOP, (struct payload){ .fields = fields });
    }
}

static bool has_slots(const struct jobs *jobs, const char *node)
{
    size_t count;

    collector_slots_of(collection_collector(server_service(jobs->server, &collector_service)), node,
                       &count);
    return count > 0;
}

/* A node may take PEER_TIMEOUT to notice that it is cut off, and counts its lease from then. */
static void await_node(struct lease *lease)
{
    const struct jobs *jobs = lease->jobs;

    if (lease->state != LEASE_OUT || evtimer_pending(lease->timer, NULL))
        return;
    set_timer(lease, job_lease_s(jobs->queue, lease->job) +
                         config_int(server_config(jobs->server), "PEER_TIMEOUT"));
    if (!has_slots(jobs, lease->job->claim->node))
        lease_charge(lease);
}

struct lessee *leases_node_back(struct leases *leases, const char *name, struct link *link,
                                struct allot_err *err)
{
    struct lessee *node = enter_node(leases, name);
    struct lease *lease;

    /* A second list could cross an offer, whose job would then be queued again as it starts. */
    if (node->link != NULL) {
        err_set(err, "a node lists its claims once a connection");
        return NULL;
    }
    node->link = link;
    LIST_FOREACH (lease, &node->leases, siblings) {
        if (lease->state == LEASE_OUT)
            evtimer_del(lease->timer);
    }
    return node;
}

void leases_node_gone(struct leases *leases, const char *name)
{
    struct lessee *node = map_get(&leases->nodes, name);
    struct lease *lease;

    if (node == NULL)
        return;
    node->link = NULL;
    LIST_FOREACH (lease, &node->leases, siblings) {
        if (lease->state == LEASE_RECORDED)
            lease_refuse(lease, "its node has disconnected");
        else
            await_node(lease);
    }
    forget_if_idle(leases, node, name);
}

/* The ads of a node that is away expire sooner than its leases. */
static void on_ad_change(void *context, const struct ad_change *change)
{
    struct leases *leases = context;
    const char *name = change->after == NULL && change->slot != NO_SLOT
                           ? ad_string(change->before, "Machine")
                           : NULL;
    struct lessee *node = name != NULL ? map_get(&leases->nodes, name) : NULL;
    struct lease *lease;

    if (node == NULL || node->link != NULL)
        return;
    LIST_FOREACH (lease, &node->leases, siblings)
        lease_charge(lease);
}

void leases_start(struct jobs *jobs)
{
    struct leases *leases = xcalloc(1, sizeof(*leases));

    jobs->leases = leases;
    for (struct job *job = queue_seek(jobs->queue, (struct job_id){ 0 }); job != NULL;
         job = queue_seek(jobs->queue, job_id_after(job->id))) {
        if (job->claim != NULL)
            await_node(lease_create(jobs, job, LEASE_OUT));
    }
    collection_listen(server_service(jobs->server, &collector_service), on_ad_change, leases);
}

void leases_destroy(struct leases *leases)
{
    map_free(&leases->by_claim, lease_free);
    map_free(&leases->nodes, free);
    free(leases);
}
