/* reunion.c - a node has connected and listed its claims: make its view and the queue's agree. */
#include "allotd/services/collection.h"
#include "allotd/services/jobs/offers.h"
#include "base/log.h"

struct reunion {
    struct jobs *jobs;
    struct call *call;
    const char *node;
    struct buf gone; /* the reply's body */
};

static bool has_text(const struct ad *ad, const char *attribute, const char *text)
{
    const char *value = ad_string(ad, attribute);

    return value != NULL && text != NULL && strcmp(value, text) == 0;
}

/* The node's ad of the slot that runs this claim, or NULL. */
static const struct ad *slot_of(const struct reunion *reunion, const char *claim_name)
{
    const struct collection *collection = server_service(reunion->jobs->server, &collector_service);
    size_t count;
    const slot_id *slots =
        collector_slots_of(collection_collector(collection), reunion->node, &count);

    for (size_t i = 0; i < count; i++) {
        const struct ad *slot = collector_slot(collection_collector(collection), slots[i])->ad;

        if (has_text(slot, "PublicClaimId", claim_name))
            return slot;
    }
    return NULL;
}

static struct lease *adopt(const struct reunion *reunion, struct job *job, const struct ad *slot,
                           const char *claim_name)
{
    struct queue *queue = reunion->jobs->queue;
    double cores = ad_real(slot, "Cpus", 1);
    struct buf submitter = { 0 };
    struct match match;

    job_submitter(&submitter, job->ad, queue_rules(queue)->domain);
    match = (struct match){
        .job = job->id,
        .slot = NO_SLOT,
        .slot_name = ad_string(slot, "Name"),
        .submitter = buf_text(&submitter),
        .group = ROOT_GROUP,
        .negotiating_group = ROOT_GROUP,
        .limits = ad_string(slot, "ConcurrencyLimits"),
        .weight = ad_real(slot, "SlotWeight", cores),
        .cores = cores,
    };
    job_claim(queue, job, &match, reunion->node, claim_name);
    buf_free(&submitter);
    log_info("job " JOB_ID_FORMAT " turns out to be running on %s", JOB_ID_ARGS(job->id),
             reunion->node);
    return lease_create(reunion->jobs, job, LEASE_OUT);
}

/* A backup that was restored knows nothing of later claims. Their jobs need not start over. */
static struct lease *adopt_if_waiting(const struct reunion *reunion, const struct ad *listed,
                                      const char *claim_name)
{
    const char *id_text = ad_string(listed, "JobId");
    const struct ad *slot;
    struct job_id id;
    struct job *job;

    if (!has_text(listed, "State", "Running") || strlen(claim_name) != CLAIM_NAME_LEN ||
        id_text == NULL || !job_id_parse(id_text, &id))
        return NULL;
    job = queue_find(reunion->jobs->queue, id);
    if (job == NULL || !job_is_waiting(job) ||
        !has_text(job->ad, "GlobalJobId", ad_string(listed, "GlobalJobId")))
        return NULL;
    slot = slot_of(reunion, claim_name);
    return slot != NULL && ad_string(slot, "Name") != NULL ? adopt(reunion, job, slot, claim_name)
                                                           : NULL;
}

static void hear_claim(struct reunion *reunion, const struct ad *listed)
{
    const char *claim_name = ad_string(listed, "Claim");
    struct lease *lease = lease_find(reunion->jobs->leases, claim_name);
    struct ad_key claim_key = ad_key("Claim");

    if (lease == NULL && claim_name != NULL)
        lease = adopt_if_waiting(reunion, listed, claim_name);
    if (lease != NULL && strcmp(lease->job->claim->node, reunion->node) == 0)
        lease->is_listed = true;
    else if (claim_name != NULL)
        body_add_ad(&reunion->gone, listed,
                    &(struct ad_selection){ .only = &claim_key, .only_count = 1 });
}

/* An idle job that has started was held and released while its node was away. */
static bool is_unwanted(const struct job *job)
{
    return job->status == JOB_IDLE ? job->claim->has_started : job->status != JOB_RUNNING;
}

static void settle(struct lease *lease)
{
    bool is_listed = lease->is_listed;

    lease->is_listed = false;
    if (lease->state == LEASE_RECORDED) {
        offer_send(lease);
    } else if (lease->state == LEASE_OUT && !is_listed) {
        lease_drop(lease, "its node came back without it");
    } else if (lease->state == LEASE_OUT) {
        lease_close_offer(lease);
        if (is_unwanted(lease->job))
            lease_stop(lease);
    }
}

static void answer(void *context, const char *failure)
{
    struct reunion *reunion = context;

    /* With a failing disk the node is told of nothing gone. It hears of that when it reports. */
    call_reply(reunion->call,
               failure == NULL ? (struct payload){ .body = body_of(&reunion->gone) } : NO_PAYLOAD);
    buf_free(&reunion->gone);
    free(reunion);
}

void handle_claim_list(void *self, struct call *call)
{
    struct jobs *jobs = self;
    const char *name = call_peer(call)->name;
    struct reunion *reunion;
    struct allot_err err;
    struct lessee *node = NULL;
    struct lease *lease;
    struct lease *next;
    advec claims = { 0 };

    if (body_load_ads(server_store(jobs->server), call_body(call), &claims, &err) == 0)
        node = leases_node_back(jobs->leases, name, call_link(call), &err);
    if (node == NULL) {
        call_fail(call, "%s", err.text);
        advec_free(&claims);
        return;
    }
    reunion = xmalloc(sizeof(*reunion));
    *reunion = (struct reunion){ .jobs = jobs, .call = call, .node = name };
    vec_foreach (claim, &claims)
        hear_claim(reunion, *claim);
    LIST_FOREACH_SAFE (lease, &node->leases, siblings, next)
        settle(lease);
    queue_commit(jobs->queue, answer, reunion);
    advec_free(&claims);
}
