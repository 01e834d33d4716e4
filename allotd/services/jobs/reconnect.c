/* reconnect.c - a node has listed its claims: make its view and the queue's agree. */
#include "allotd/services/jobs/jobs.h"
#include "base/clock.h"
#include "base/log.h"
#include "pool/attr_names.h"
#include "queue/leases.h"

struct reconnect {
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
static const struct ad *slot_of(const struct reconnect *reconnect, const char *claim_name)
{
    const struct collector *collector = reconnect->jobs->collector;
    size_t count;
    const slot_id *slots = collector_slots_of(collector, reconnect->node, &count);

    for (size_t i = 0; i < count; i++) {
        const struct ad *slot = collector_slot(collector, slots[i])->ad;

        if (has_text(slot, ATTR_PUBLIC_CLAIM_ID, claim_name))
            return slot;
    }
    return NULL;
}

static struct lease *adopt(const struct reconnect *reconnect, struct job *job,
                           const struct ad *slot, const char *claim_name)
{
    struct queue *queue = reconnect->jobs->queue;
    double cores = ad_real(slot, ATTR_CPUS, 1);
    struct buf submitter = { 0 };
    struct match match;

    job_submitter(&submitter, job->ad, queue_rules(queue)->domain);
    match = (struct match){
        .job = job->id,
        .slot = NO_SLOT,
        .slot_name = ad_string(slot, ATTR_NAME),
        .submitter = buf_text(&submitter),
        .group = ROOT_GROUP,
        .negotiating_group = ROOT_GROUP,
        .limits = ad_string(slot, ATTR_CONCURRENCY_LIMITS),
        .weight = ad_real(slot, ATTR_SLOT_WEIGHT, cores),
        .cores = cores,
    };
    job_claim(queue, job, &match, reconnect->node, claim_name);
    buf_free(&submitter);
    log_info("job " JOB_ID_FORMAT " turns out to be running on %s", JOB_ID_ARGS(job->id),
             reconnect->node);
    return lease_resume(reconnect->jobs->leases, job, true, clock_steady());
}

/* A backup that was restored knows nothing of later claims. Their jobs need not start over. */
static struct lease *adopt_if_waiting(const struct reconnect *reconnect, const struct ad *listed,
                                      const char *claim_name)
{
    const char *id_text = ad_string(listed, ATTR_JOB_ID);
    const struct ad *slot;
    struct job_id id;
    struct job *job;

    if (!has_text(listed, ATTR_STATE, "Running") || strlen(claim_name) != CLAIM_NAME_LEN ||
        id_text == NULL || !job_id_parse(id_text, &id))
        return NULL;
    job = queue_find(reconnect->jobs->queue, id);
    if (job == NULL || !job_is_waiting(job) ||
        !has_text(job->ad, ATTR_GLOBAL_JOB_ID, ad_string(listed, ATTR_GLOBAL_JOB_ID)))
        return NULL;
    slot = slot_of(reconnect, claim_name);
    return slot != NULL && ad_string(slot, ATTR_NAME) != NULL
               ? adopt(reconnect, job, slot, claim_name)
               : NULL;
}

static void hear_claim(struct reconnect *reconnect, const struct ad *listed, strvec *names)
{
    const char *claim_name = ad_string(listed, ATTR_CLAIM);
    struct lease *lease = lease_find(reconnect->jobs->leases, claim_name);
    struct ad_key claim_key = ad_key(ATTR_CLAIM);

    if (claim_name == NULL)
        return;
    if (lease == NULL)
        lease = adopt_if_waiting(reconnect, listed, claim_name);
    if (lease != NULL && strcmp(lease->job->claim->node, reconnect->node) == 0)
        vec_push(names, xstrdup(claim_name));
    else
        body_add_ad(&reconnect->gone, listed,
                    &(struct ad_selection){ .only = &claim_key, .only_count = 1 });
}

static void answer(void *context, const char *failure)
{
    struct reconnect *reconnect = context;
    struct server *server = reconnect->jobs->server;
    struct ad_builder *fields = ad_begin(server_store(server));

    ad_set_int(fields, ATTR_PEER_TIMEOUT, config_int(server_config(server), KNOB_PEER_TIMEOUT));
    /* With a failing disk the node is told of nothing gone. It hears of that when it reports. */
    call_reply(reconnect->call,
               (struct payload){ fields, failure == NULL ? body_of(&reconnect->gone) : NO_BODY });
    buf_free(&reconnect->gone);
    free(reconnect);
}

void handle_claim_list(void *self, struct call *call)
{
    struct jobs *jobs = self;
    const char *name = call_peer(call)->name;
    struct reconnect *reconnect;
    struct allot_err err;
    advec claims = { 0 };
    strvec names = { 0 };

    if (ad_int(call_fields(call), ATTR_EPOCH, 0) != journal_epoch(queue_journal(jobs->queue))) {
        call_fail(call,
                  "the list is not of this epoch; a pair of managers needs a newer allot-node "
                  "than that of release 1.0");
    } else if (leases_node_has_listed(jobs->leases, name)) {
        /* It could cross an offer, whose job would then be queued again as it starts. */
        call_fail(call, "a node lists its claims once a connection");
    } else if (body_load_ads(server_store(jobs->server), call_body(call), &claims, &err) < 0) {
        call_fail(call, "%s", err.text);
    } else {
        reconnect = xmalloc(sizeof(*reconnect));
        *reconnect = (struct reconnect){ .jobs = jobs, .call = call, .node = name };
        vec_foreach (claim, &claims)
            hear_claim(reconnect, *claim, &names);
        leases_node_lists(jobs->leases, name, &names);
        queue_commit(jobs->queue, answer, reconnect);
    }
    strvec_free(&names);
    advec_free(&claims);
}

/* Any allotd answers a ping. Only the leader answers this, so no other counts the leases yet. */
void handle_claim_renew(void *self, struct call *call)
{
    (void)self;
    call_reply(call, NO_PAYLOAD);
}
