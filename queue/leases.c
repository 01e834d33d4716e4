#include "queue/leases.h"

#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/map.h"

enum node_contact {
    NODE_AWAY,
    NODE_CONNECTED,
    NODE_LISTED,
};

/* A node that has claims or a connection. */
struct leased_node {
    const char *name;
    enum node_contact contact;
    LIST_HEAD(, lease) leases;
};

struct leases {
    const struct lease_effects *effects;
    void *owner;
    struct map by_claim;
    struct map nodes;
    TAILQ_HEAD(, lease) recording; /* by serial */
    uint64_t last_serial;
    double due_at;
};

struct leases *leases_create(const struct lease_effects *effects, void *owner)
{
    struct leases *leases = xmalloc(sizeof(*leases));

    *leases = (struct leases){ .effects = effects, .owner = owner, .due_at = INFINITY };
    TAILQ_INIT(&leases->recording);
    return leases;
}

void leases_destroy(struct leases *leases)
{
    map_free(&leases->by_claim, free);
    map_free(&leases->nodes, free);
    free(leases);
}

static struct leased_node *enter_node(struct leases *leases, const char *name)
{
    struct map_entry *entry = map_entry(&leases->nodes, name);
    struct leased_node node = { .name = entry->key };

    if (entry->value == NULL)
        entry->value = xmemdup(&node, sizeof(node));
    return entry->value;
}

static void forget_if_idle(struct leases *leases, struct leased_node *node)
{
    if (node->contact == NODE_AWAY && LIST_EMPTY(&node->leases))
        free(map_remove(&leases->nodes, node->name));
}

static struct lease *add_lease(struct leases *leases, struct job *job, enum lease_state state)
{
    struct lease *lease = xmalloc(sizeof(*lease));

    *lease = (struct lease){
        .job = job,
        .state = state,
        .leases = leases,
        .node = enter_node(leases, job->claim->node),
        .expires_at = INFINITY,
    };
    LIST_INSERT_HEAD(&lease->node->leases, lease, on_node);
    map_put(&leases->by_claim, job->claim->name, lease);
    return lease;
}

struct lease *lease_find(const struct leases *leases, const char *claim_name)
{
    return claim_name != NULL ? map_get(&leases->by_claim, claim_name) : NULL;
}

static void charge(struct lease *lease)
{
    if (lease->charge == NULL && lease->state == LEASE_OUT)
        lease->charge = lease->leases->effects->charge(lease->leases->owner, lease);
}

static void discharge(struct lease *lease, enum charge_end end)
{
    if (lease->charge != NULL)
        lease->leases->effects->discharge(lease->leases->owner, lease->charge, end);
    lease->charge = NULL;
}

/* The last lease of a node that is away takes the node with it. */
void lease_close(struct lease *lease)
{
    struct leases *leases = lease->leases;

    discharge(lease, CHARGE_VOID);
    if (lease->state == LEASE_RECORDING)
        TAILQ_REMOVE(&leases->recording, lease, recording);
    map_remove(&leases->by_claim, lease->job->claim->name);
    LIST_REMOVE(lease, on_node);
    forget_if_idle(leases, lease->node);
    free(lease);
}

static void lose(struct lease *lease, const char *reason)
{
    struct leases *leases = lease->leases;
    struct job *job = lease->job;

    lease_close(lease);
    leases->effects->lost(leases->owner, job, reason);
}

void lease_abandon(struct lease *lease, const char *reason)
{
    if (lease->state == LEASE_OUT)
        log_info("job " JOB_ID_FORMAT " was evicted from %s: %s", JOB_ID_ARGS(lease->job->id),
                 lease->node->name, reason);
    lose(lease, reason);
}

static void refuse(struct lease *lease, const char *reason)
{
    char *refusal = xasprintf("%s: %s", lease->job->claim->match->slot_name, reason);

    log_info("job " JOB_ID_FORMAT " did not get %s", JOB_ID_ARGS(lease->job->id), refusal);
    discharge(lease, CHARGE_REFUSED);
    lose(lease, refusal);
    free(refusal);
}

static void send_claim(struct lease *lease)
{
    lease->state = LEASE_OUT;
    lease->leases->effects->send(lease->leases->owner, lease);
}

/* The wait goes on through connections on which the node does not get as far as its list. */
static void await_node(struct lease *lease, bool ads_show_it, double now)
{
    struct leases *leases = lease->leases;

    if (isinf(lease->expires_at))
        lease->expires_at = now + leases->effects->away(leases->owner, lease->job);
    leases->due_at = fmin(leases->due_at, lease->expires_at);
    if (!ads_show_it)
        charge(lease);
}

struct lease *lease_open(struct leases *leases, struct job *job, void *match_charge)
{
    struct lease *lease = add_lease(leases, job, LEASE_RECORDING);

    lease->charge = match_charge;
    lease->serial = ++leases->last_serial;
    TAILQ_INSERT_TAIL(&leases->recording, lease, recording);
    return lease;
}

struct lease *lease_resume(struct leases *leases, struct job *job, bool ads_show_it, double now)
{
    struct lease *lease = add_lease(leases, job, LEASE_OUT);

    await_node(lease, ads_show_it, now);
    return lease;
}

uint64_t leases_unrecorded(const struct leases *leases)
{
    return TAILQ_EMPTY(&leases->recording) ? 0 : leases->last_serial;
}

bool leases_send_recorded(struct leases *leases, uint64_t number)
{
    struct lease *lease = TAILQ_FIRST(&leases->recording);

    if (lease == NULL || lease->serial > number)
        return false;
    TAILQ_REMOVE(&leases->recording, lease, recording);
    lease->state = LEASE_RECORDED;
    if (lease->node->contact == NODE_LISTED)
        send_claim(lease);
    else if (lease->node->contact == NODE_AWAY)
        refuse(lease, "its node is not connected");
    return true;
}

void lease_accepted(struct lease *lease)
{
    if (lease->state == LEASE_OUT)
        discharge(lease, CHARGE_SHOWN);
}

void lease_refused(struct lease *lease, const char *reason)
{
    if (lease->state == LEASE_OUT)
        refuse(lease, reason);
}

void lease_cancel(struct lease *lease)
{
    if (lease->state == LEASE_RECORDING || lease->state == LEASE_RECORDED)
        lose(lease, "it was stopped before it started");
    else if (lease->state == LEASE_OUT && lease->node->contact == NODE_LISTED)
        lease->leases->effects->stop(lease->leases->owner, lease);
}

void lease_begin_delivery(struct lease *lease)
{
    lease->state = LEASE_DELIVERING;
    lease->expires_at = INFINITY;
}

void leases_node_connected(struct leases *leases, const char *name)
{
    enter_node(leases, name)->contact = NODE_CONNECTED;
}

bool leases_node_has_listed(const struct leases *leases, const char *name)
{
    const struct leased_node *node = map_get(&leases->nodes, name);

    return node != NULL && node->contact == NODE_LISTED;
}

/* An idle job that has started was held and released while its node was away. */
static bool is_unwanted(const struct job *job)
{
    return job->status == JOB_IDLE ? job->claim->has_started : job->status != JOB_RUNNING;
}

static void reconcile(struct lease *lease)
{
    bool is_listed = lease->is_listed;

    lease->is_listed = false;
    lease->expires_at = INFINITY;
    if (lease->state == LEASE_RECORDED) {
        send_claim(lease);
    } else if (lease->state == LEASE_OUT && !is_listed) {
        lease_abandon(lease, "its node came back without it");
    } else if (lease->state == LEASE_OUT) {
        discharge(lease, CHARGE_SHOWN);
        if (is_unwanted(lease->job))
            lease_cancel(lease);
    }
}

void leases_node_lists(struct leases *leases, const char *name, const strvec *names)
{
    struct leased_node *node = enter_node(leases, name);
    struct lease *lease;
    struct lease *next;

    node->contact = NODE_LISTED;
    vec_foreach (claim_name, names) {
        lease = lease_find(leases, *claim_name);
        if (lease != NULL && lease->node == node)
            lease->is_listed = true;
    }
    LIST_FOREACH_SAFE (lease, &node->leases, on_node, next)
        reconcile(lease);
}

void leases_node_disconnected(struct leases *leases, const char *name, bool has_ads, double now)
{
    struct leased_node *node = map_get(&leases->nodes, name);
    struct lease *lease;
    struct lease *next;

    if (node == NULL || node->contact == NODE_AWAY)
        return;
    LIST_FOREACH_SAFE (lease, &node->leases, on_node, next) {
        if (lease->state == LEASE_RECORDED)
            refuse(lease, "its node has disconnected");
        else if (lease->state == LEASE_OUT)
            await_node(lease, has_ads, now);
    }
    node->contact = NODE_AWAY;
    forget_if_idle(leases, node);
}

void leases_node_lost_ad(struct leases *leases, const char *name)
{
    struct leased_node *node = map_get(&leases->nodes, name);
    struct lease *lease;

    if (node == NULL || node->contact == NODE_LISTED)
        return;
    LIST_FOREACH (lease, &node->leases, on_node)
        charge(lease);
}

double leases_due_at(const struct leases *leases)
{
    return leases->due_at;
}

void leases_advance(struct leases *leases, double now)
{
    if (now < leases->due_at)
        return;
    leases->due_at = INFINITY;
    map_foreach (entry, &leases->by_claim) {
        struct lease *lease = entry->value;

        if (now >= lease->expires_at)
            lease_abandon(lease, "its node was away for longer than the lease");
        else
            leases->due_at = fmin(leases->due_at, lease->expires_at);
    }
}
