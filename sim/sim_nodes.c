/* sim_nodes.c - does for each node model what allot-node or a startd does on a real machine. */
#include "sim/sim_nodes.h"

#include <math.h>

#include "base/map.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

/* A background job on a busy node is slow, but never stands still. In cores. */
#define LEAST_BACKGROUND_RATE 0.01

/* A place in the pool, which one node after another may fill. */
struct sim_node {
    struct sim_nodes *nodes;
    const struct node_plan *plan;
    struct node *model; /* NULL before it joins and after it leaves */
    bool has_joined;
    bool is_leaving;
    bool count_is_stale;
    struct virtual_timer wake;
    struct virtual_timer update;
    VEC(struct sim_claim *) background;
    double claimed_cores;
    double regular_load;
    struct pool_cores counted; /* its part of the pool's sum */
};

/* A claim, and the job that now runs under it. */
struct sim_claim {
    LIST_ENTRY(sim_claim) link;
    struct sim_node *node;
    struct node_claim *claim;
    struct match *match;
    struct sim_job job;
    bool has_started;
    struct virtual_timer end;
    double rate; /* the cores that the job keeps busy */
    double rate_since;
    double done_core_s; /* up to `rate_since` */
};

struct sim_nodes {
    struct sim_nodes_setup setup;
    VEC(struct sim_node) all;
    struct map by_slot_name;
    LIST_HEAD(, sim_claim) claims;
    VEC(struct sim_node *) with_stale_count;
    struct pool_cores cores;
    double ads_deferred_until;
    claim_reuser *reuser;
    void *reuser_context;
};

static double elapsed(const struct sim_node *node)
{
    return node->nodes->setup.clock->now;
}

static int64_t epoch(const struct sim_node *node)
{
    return virtual_clock_epoch(node->nodes->setup.clock);
}

static bool is_measuring(const struct sim_node *node)
{
    return result_is_measuring(node->nodes->setup.result, elapsed(node));
}

/* Ads. A node sends none that repeats the last, and the collector lets none expire. */

static struct ad_sender sender_of(const struct sim_node *node)
{
    return (struct ad_sender){
        .origin = node->nodes->setup.are_startds ? ORIGIN_HTCONDOR : ORIGIN_ALLOT,
        .identity = "node@sim",
        .method = "simulated",
        .now = epoch(node),
        .steady_now = elapsed(node),
    };
}

static void advertise(const struct sim_node *node, const struct ad *slot)
{
    const struct sim_nodes_setup *setup = &node->nodes->setup;
    struct ad_sender sender = sender_of(node);

    collector_update(setup->collector, ad_begin_copy(slot), NULL, &sender, NULL);
}

static void invalidate(const struct sim_node *node, const char *slot_name)
{
    struct ad_builder *builder = ad_begin(node->nodes->setup.store);
    struct ad_sender sender = sender_of(node);
    const struct ad *which;

    ad_set_string(builder, ATTR_NAME, slot_name);
    which = ad_finish(builder);
    collector_invalidate(node->nodes->setup.collector, ADTYPE_SLOT, which, &sender, NULL);
    ad_release(which);
}

static void send_changes(struct sim_node *node, bool all_go)
{
    struct slot_update update;

    virtual_timer_cancel(&node->update);
    while (node->model != NULL && node_next_update(node->model, &update)) {
        if (*update.id == NO_SLOT) /* which here says only that the name is new */
            map_put(&node->nodes->by_slot_name, update.name, node);
        *update.id = 0;
        if (update.ad != NULL && !all_go)
            advertise(node, update.ad);
        else
            invalidate(node, update.name);
        ad_release(update.ad);
    }
}

static void on_update_due(void *node)
{
    send_changes(node, false);
}

void sim_nodes_publish(struct sim_nodes *nodes, const char *slot_name)
{
    send_changes(map_get(&nodes->by_slot_name, slot_name), false);
}

void sim_nodes_defer_ads(struct sim_nodes *nodes, double until)
{
    nodes->ads_deferred_until = until;
}

/* Jobs. */

static void end_after(struct sim_claim *claim, double seconds)
{
    const struct sim_nodes_setup *setup = &claim->node->nodes->setup;

    virtual_timer_set(setup->clock, &claim->end,
                      setup->clock->now + fmax(ceil(seconds), 1) + setup->job_overhead_s);
}

static void set_rate(struct sim_claim *claim, double rate)
{
    claim->done_core_s += claim->rate * (elapsed(claim->node) - claim->rate_since);
    claim->rate_since = elapsed(claim->node);
    claim->rate = rate;
}

/* Background jobs share what the others leave, and end when their work is done. */
static void pace_background(struct sim_node *node)
{
    double spare = node->plan->machine.cpus - node->regular_load;

    vec_foreach (each, &node->background) {
        double rate = fmax(spare / (double)node->background.count, LEAST_BACKGROUND_RATE);
        struct sim_claim *claim = *each;

        if (rate != claim->rate) {
            set_rate(claim, rate);
            end_after(claim, (claim->job.run_s - claim->done_core_s) / rate);
        }
    }
}

static void start_job(struct sim_claim *claim)
{
    struct sim_node *node = claim->node;
    const struct sim_nodes_setup *setup = &node->nodes->setup;
    double load = claim->claim->in_background
                      ? node->plan->machine.cpus
                      : claim->job.template->size[RESOURCE_CPUS] * claim->job.efficiency;

    claim->has_started = true;
    claim->done_core_s = 0;
    node->claimed_cores += claim->claim->amounts.of[RESOURCE_CPUS];
    if (claim->claim->in_background) {
        vec_push(&node->background, claim);
    } else {
        node->regular_load += load;
        set_rate(claim, load);
        end_after(claim, claim->job.run_s);
    }
    setup->result->oversubscribed += is_measuring(node) && claim->claim->oversubscribed;
    sim_queue_end_wait(setup->queue, &claim->job, 1, WAIT_STARTED);
    if (load != claim->claim->usage.load)
        node_report_usage(node->model, claim->claim, (struct job_usage){ .load = load },
                          epoch(node));
}

static void forget_background(struct sim_node *node, const struct sim_claim *claim)
{
    for (size_t i = 0; i < node->background.count; i++) {
        if (node->background.items[i] == claim)
            node->background.items[i] = vec_pop(&node->background);
    }
}

static void stop_job(struct sim_claim *claim)
{
    struct sim_node *node = claim->node;

    node->claimed_cores -= claim->claim->amounts.of[RESOURCE_CPUS];
    if (claim->claim->in_background)
        forget_background(node, claim);
    else
        node->regular_load -= claim->rate;
    set_rate(claim, 0);
    virtual_timer_cancel(&claim->end);
}

static void claim_free(struct sim_claim *claim)
{
    LIST_REMOVE(claim, link);
    free(claim->match);
    free(claim);
}

static void release(struct sim_claim *claim)
{
    node_job_ended(claim->node->model, claim->claim, epoch(claim->node));
    claim_free(claim);
}

static void evict(struct sim_claim *claim)
{
    const struct sim_nodes_setup *setup = &claim->node->nodes->setup;

    if (claim->has_started)
        stop_job(claim);
    if (claim->has_started && is_measuring(claim->node)) {
        setup->result->evictions++;
        setup->result->badput_core_s += claim->done_core_s;
    }
    sim_queue_return(setup->queue, claim->job);
    release(claim);
}

/* A node that has only reached the end of its lifetime is replaced at once. */
static void retire(struct sim_node *node)
{
    node_refresh(node->model, epoch(node));
    send_changes(node, true);
    node_destroy(node->model);
    node->model = node->is_leaving ? NULL : node_plan_build(node->plan, epoch(node), NULL);
}

/* After every call into a node model. A simulated job leaves as soon as it is asked to. */
static void obey(struct sim_node *node)
{
    struct virtual_clock *clock = node->nodes->setup.clock;
    struct node_action action;
    bool exits = false;

    while (!exits && node_next_action(node->model, &action)) {
        if (action.kind == ACTION_START)
            start_job(action.claim->context);
        else if (action.kind == ACTION_VACATE || action.kind == ACTION_KILL)
            evict(action.claim->context);
        exits = action.kind == ACTION_EXIT;
    }
    if (exits)
        retire(node);
    pace_background(node);
    if (node->model != NULL && node_wake_time(node->model) != NEVER)
        virtual_timer_set_by(
            clock, &node->wake,
            fmax((double)(node_wake_time(node->model) - clock->start), floor(clock->now) + 1));
    virtual_timer_set_by(
        clock, &node->update,
        fmax(clock->now + node->nodes->setup.update_delay_s, node->nodes->ads_deferred_until));
    if (!node->count_is_stale)
        vec_push(&node->nodes->with_stale_count, node);
    node->count_is_stale = true;
}

static void note_placement(const struct sim_claim *claim)
{
    const struct sim_nodes_setup *setup = &claim->node->nodes->setup;

    claim->match->job = claim->job.id;
    setup->placed(setup->context, claim->match);
}

/* The node model is not told, and goes on showing the claim's first job. */
static bool reuse(struct sim_claim *claim)
{
    struct sim_node *node = claim->node;
    struct finished_claim finished = { claim->match, .last_job = claim->job.template };
    int64_t worklife = node->plan->claim_worklife;
    bool is_reused;

    if (node->nodes->reuser == NULL ||
        (worklife >= 0 && epoch(node) - claim->claim->started_at >= worklife))
        return false;
    finished.slot = node_job_slot_ad(node->model, claim->claim);
    is_reused = !ad_bool(finished.slot, ATTR_DRAINING, false) &&
                strcmp(ad_text(finished.slot, ATTR_ACTIVITY), "Busy") == 0 &&
                node->nodes->reuser(node->nodes->reuser_context, &finished, &claim->job);
    ad_release(finished.slot);
    if (is_reused) {
        note_placement(claim);
        start_job(claim);
    }
    return is_reused;
}

static void on_job_end(void *context)
{
    struct sim_claim *claim = context;
    struct sim_node *node = claim->node;
    const struct sim_nodes_setup *setup = &node->nodes->setup;

    stop_job(claim);
    setup->result->completed += is_measuring(node);
    setup->completed(setup->context, claim->match, &claim->job);
    if (!reuse(claim))
        release(claim);
    obey(node);
}

static struct node_claim *offer_to(const struct sim_node *node, const struct match *match,
                                   struct sim_claim *context)
{
    VEC(struct node_claim *) victims = { 0 };
    struct node_claim *claim;

    for (size_t i = 0; i < match->victim_count; i++) {
        claim = node_find_claim(node->model, match->victims[i].slot_name);
        if (claim != NULL)
            vec_push(&victims, claim);
    }
    claim = node_offer(node->model,
                       &(struct job_offer){ .slot_name = match->slot_name,
                                            .job = context->job.template->ad,
                                            .id = context->job.id,
                                            .submitter = match->submitter,
                                            .group = match->group,
                                            .negotiating_group = match->negotiating_group,
                                            .autoregroup = match->autoregroup,
                                            .limits = match->limits,
                                            .victims = victims.items,
                                            .victim_count = victims.count,
                                            .context = context },
                       epoch(node), NULL);
    vec_free(&victims);
    return claim;
}

bool sim_nodes_claim(struct sim_nodes *nodes, const struct match *match, struct sim_job job)
{
    struct sim_node *node = map_get(&nodes->by_slot_name, match->slot_name);
    struct sim_claim *claim = xmalloc(sizeof(*claim));

    *claim =
        (struct sim_claim){ .node = node, .job = job, .end = { on_job_end, .context = claim } };
    if (node->model != NULL)
        claim->claim = offer_to(node, match, claim);
    if (claim->claim == NULL) {
        free(claim);
        return false;
    }
    claim->match = match_copy(match);
    LIST_INSERT_HEAD(&nodes->claims, claim, link);
    note_placement(claim);
    obey(node);
    return true;
}

void sim_nodes_allow_reuse(struct sim_nodes *nodes, claim_reuser *reuser, void *context)
{
    nodes->reuser = reuser;
    nodes->reuser_context = context;
}

/* The nodes themselves. */

static void on_wake(void *context)
{
    struct sim_node *node = context;
    int64_t leaves_at = node->plan->leaves_at;

    if (!node->has_joined)
        node->model = node_plan_build(node->plan, epoch(node) - node->plan->first_age, NULL);
    if (node->model == NULL)
        return;
    node_advance(node->model, epoch(node));
    if (!node->is_leaving && elapsed(node) >= (double)leaves_at) {
        node->is_leaving = true;
        node_drain(node->model, &(struct drain_request){ .then = THEN_EXIT, .reason = "Leaving" },
                   epoch(node), NULL);
    }
    obey(node);
    if (!node->has_joined)
        send_changes(node, false);
    node->has_joined = true;
    if (!node->is_leaving && leaves_at != UNSET_TIME)
        virtual_timer_set_by(node->nodes->setup.clock, &node->wake, (double)leaves_at);
}

void sim_nodes_drain(struct sim_nodes *nodes, const struct drain_order *order)
{
    struct drain_request request = { order->speed, THEN_RESUME, order->start, DEFRAG_DRAIN_REASON };
    struct sim_node *node = map_get(&nodes->by_slot_name, order->slot_name);

    if (node->model == NULL || node->is_leaving)
        return;
    if (order->cancel)
        node_cancel_drain(node->model, epoch(node), NULL);
    else if (node_drain(node->model, &request, epoch(node), NULL) == 0)
        nodes->setup.result->drains += is_measuring(node);
    obey(node);
}

/* Building each plan once finds its faults now, and not in the middle of the run. */
static int check_plans(const struct node_plans *plans, int64_t start, struct allot_err *err)
{
    vec_foreach (plan, &plans->each) {
        struct node *model = node_plan_build(plan, start, err);

        if (model == NULL)
            return err_prefix(err, "node %s", plan->machine.name);
        node_destroy(model);
    }
    return 0;
}

struct sim_nodes *sim_nodes_create(const struct sim_nodes_setup *setup, struct allot_err *err)
{
    struct sim_nodes *nodes;

    if (check_plans(setup->plans, setup->clock->start, err) < 0)
        return NULL;
    nodes = xmalloc(sizeof(*nodes));
    *nodes = (struct sim_nodes){ .setup = *setup };
    vec_foreach (plan, &setup->plans->each)
        vec_push(&nodes->all, (struct sim_node){ nodes, .plan = plan });
    vec_foreach (node, &nodes->all) {
        node->wake = (struct virtual_timer){ on_wake, .context = node };
        node->update = (struct virtual_timer){ on_update_due, .context = node };
        virtual_timer_set(setup->clock, &node->wake, (double)node->plan->joins_at);
    }
    return nodes;
}

void sim_nodes_destroy(struct sim_nodes *nodes)
{
    struct sim_claim *claim, *next;

    if (nodes == NULL)
        return;
    vec_foreach (node, &nodes->all) {
        node_destroy(node->model);
        vec_free(&node->background);
    }
    LIST_FOREACH_SAFE (claim, &nodes->claims, link, next)
        claim_free(claim);
    vec_free(&nodes->all);
    map_free(&nodes->by_slot_name, NULL);
    vec_free(&nodes->with_stale_count);
    free(nodes);
}

struct pool_cores sim_nodes_cores(struct sim_nodes *nodes)
{
    vec_foreach (each, &nodes->with_stale_count) {
        struct sim_node *node = *each;

        pool_cores_add(&nodes->cores, &node->counted, -1);
        node->counted = (struct pool_cores){ 0 };
        if (node->model != NULL) {
            struct gpu_count gpus = node_count_gpus(node->model);

            node->counted.gpus = gpus.online;
            node->counted.allocated_gpus = gpus.claimed;
            node->counted.capacity = node->plan->machine.cpus;
            node->counted.allocated = fmin(node->claimed_cores, node->counted.capacity);
            node_count_unused(node->model, node->counted.unused);
        }
        pool_cores_add(&nodes->cores, &node->counted, 1);
        node->count_is_stale = false;
    }
    nodes->with_stale_count.count = 0;
    return nodes->cores;
}
