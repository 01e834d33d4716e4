/* sim_nodes.c - does for each node model what allot-node does on a real machine. */
#include "sim/sim_nodes.h"

#include <math.h>

#include "base/heap.h"

/* A background job on a busy node is slow, but never stands still. In cores. */
#define LEAST_BACKGROUND_RATE 0.01

/* The first member of whatever waits in the heap. An entry may be out of date when it comes up. */
enum event_owner {
    OWNED_BY_HOST,
    OWNED_BY_RUN
};

/* A place in the pool, which one node after another may fill. */
struct host {
    enum event_owner owner;
    const struct node_plan *plan;
    struct node *node; /* NULL before it joins and after it leaves */
    bool has_joined;
    bool is_leaving;
    bool ads_are_stale;
    bool count_is_stale;
    int64_t wake_at;
    VEC(slot_id *) lasting_slots; /* all but the dynamic ones */
    VEC(struct run *) background;
    double claimed_cores;
    double regular_load;
    struct pool_cores counted; /* its part of the fleet's sum */
};

struct run {
    enum event_owner owner;
    LIST_ENTRY(run) link;
    struct sim_job job;
    struct host *host;
    struct claim *claim; /* NULL once it is over */
    bool has_started;
    unsigned heap_entries;
    int64_t ends_at;
    double rate; /* the cores that it keeps busy */
    int64_t rate_since;
    double done_core_s; /* up to `rate_since` */
};

struct fleet {
    struct sim_queue *queue;
    struct sim_result *result;
    int64_t start;
    int64_t now;
    VEC(struct host) hosts;
    LIST_HEAD(, run) runs;
    struct heap events;
    struct slot_table *slots;
    VEC(struct host *) host_of_slot;
    VEC(struct host *) with_stale_ads;
    VEC(struct host *) with_stale_count;
    struct pool_cores cores;
};

static int64_t epoch_of(const struct fleet *fleet, int64_t elapsed_s)
{
    return elapsed_s == UNSET_TIME ? NEVER : fleet->start + elapsed_s;
}

static void wake_by(struct fleet *fleet, struct host *host, int64_t when)
{
    if (when < host->wake_at) {
        host->wake_at = when;
        heap_push(&fleet->events, (double)when, host);
    }
}

static void end_at(struct fleet *fleet, struct run *run, double seconds_from_now)
{
    run->ends_at = fleet->now + (int64_t)fmax(ceil(seconds_from_now), 1);
    run->heap_entries++;
    heap_push(&fleet->events, (double)run->ends_at, run);
}

static void set_rate(const struct fleet *fleet, struct run *run, double rate)
{
    run->done_core_s += run->rate * (double)(fleet->now - run->rate_since);
    run->rate_since = fleet->now;
    run->rate = rate;
}

/* Background jobs share what the others leave, and end when their work is done. */
static void pace_background(struct fleet *fleet, struct host *host)
{
    double spare = host->plan->machine.cpus - host->regular_load;

    vec_foreach (each, &host->background) {
        double rate = fmax(spare / (double)host->background.count, LEAST_BACKGROUND_RATE);
        struct run *run = *each;

        if (rate != run->rate) {
            set_rate(fleet, run, rate);
            end_at(fleet, run, (run->job.run_s - run->done_core_s) / rate);
        }
    }
}

static void start_run(struct fleet *fleet, struct run *run)
{
    const double *size = run->job.kind->size;
    struct claim *claim = run->claim;
    struct host *host = run->host;
    double load =
        claim->in_background ? host->plan->machine.cpus : size[RESOURCE_CPUS] * run->job.efficiency;

    run->has_started = true;
    host->claimed_cores += claim->amounts.of[RESOURCE_CPUS];
    if (claim->in_background) {
        vec_push(&host->background, run);
    } else {
        host->regular_load += load;
        set_rate(fleet, run, load);
        end_at(fleet, run, run->job.run_s);
    }
    fleet->result->oversubscribed += fleet->result->measuring && claim->oversubscribed;
    result_job_started(fleet->result, size[RESOURCE_CPUS],
                       fleet->now - fleet->start - run->job.submitted_at);
    if (load != claim->amounts.of[RESOURCE_CPUS])
        node_report_usage(host->node, claim, (struct job_usage){ .load = load }, fleet->now);
}

static void free_if_unused(struct run *run)
{
    if (run->claim == NULL && run->heap_entries == 0) {
        LIST_REMOVE(run, link);
        free(run);
    }
}

static void forget_background(struct host *host, const struct run *run)
{
    for (size_t i = 0; i < host->background.count; i++) {
        if (host->background.items[i] == run)
            host->background.items[i] = vec_pop(&host->background);
    }
}

static void end_run(struct fleet *fleet, struct run *run, bool completed)
{
    struct sim_result *result = fleet->result;
    struct host *host = run->host;

    if (run->has_started) {
        host->claimed_cores -= run->claim->amounts.of[RESOURCE_CPUS];
        if (run->claim->in_background)
            forget_background(host, run);
        else
            host->regular_load -= run->rate;
        set_rate(fleet, run, 0);
    }
    if (run->has_started && result->measuring) {
        result->completed += completed;
        result->evictions += !completed;
        result->badput_core_s += completed ? 0 : run->done_core_s;
    }
    if (!completed)
        sim_queue_return(fleet->queue, run->job);
    node_job_ended(host->node, run->claim, fleet->now);
    run->claim = NULL;
    free_if_unused(run);
}

static void publish(struct fleet *fleet, struct host *host)
{
    struct slot_update update;

    while (host->node != NULL && node_next_update(host->node, &update)) {
        if (*update.id != NO_SLOT && update.ad != NULL) {
            slot_table_replace(fleet->slots, *update.id, update.ad);
        } else if (*update.id != NO_SLOT) {
            slot_table_remove(fleet->slots, *update.id);
            *update.id = NO_SLOT;
        } else if (update.ad != NULL) {
            *update.id = slot_table_add(fleet->slots, update.ad);
            vec_reserve(&fleet->host_of_slot, *update.id + 1);
            fleet->host_of_slot.items[*update.id] = host;
            if (!ad_bool(update.ad, "DynamicSlot", false))
                vec_push(&host->lasting_slots, update.id);
        }
        ad_release(update.ad);
    }
}

/* A node that has only reached the end of its lifetime is replaced at once. */
static void retire(struct fleet *fleet, struct host *host)
{
    publish(fleet, host);
    vec_foreach (slot, &host->lasting_slots) {
        if (**slot != NO_SLOT)
            slot_table_remove(fleet->slots, **slot);
    }
    host->lasting_slots.count = 0;
    node_destroy(host->node);
    host->node = host->is_leaving ? NULL : node_plan_build(host->plan, fleet->now, NULL);
}

/* After every call into a node. A simulated job leaves as soon as it is asked to. */
static void obey(struct fleet *fleet, struct host *host)
{
    struct node_action action;
    bool exits = false;

    while (!exits && node_next_action(host->node, &action)) {
        if (action.kind == ACTION_START)
            start_run(fleet, action.claim->context);
        else if (action.kind == ACTION_VACATE || action.kind == ACTION_KILL)
            end_run(fleet, action.claim->context, false);
        exits = action.kind == ACTION_EXIT;
    }
    if (exits)
        retire(fleet, host);
    pace_background(fleet, host);
    if (host->node != NULL) {
        int64_t due = node_wake_time(host->node);

        wake_by(fleet, host, due > fleet->now ? due : fleet->now + 1);
    }
    if (!host->ads_are_stale)
        vec_push(&fleet->with_stale_ads, host);
    if (!host->count_is_stale)
        vec_push(&fleet->with_stale_count, host);
    host->ads_are_stale = host->count_is_stale = true;
}

static void wake_host(struct fleet *fleet, struct host *host)
{
    int64_t leaves_at = epoch_of(fleet, host->plan->leaves_at);

    host->wake_at = NEVER;
    if (!host->has_joined)
        host->node = node_plan_build(host->plan, fleet->now - host->plan->first_age, NULL);
    host->has_joined = true;
    if (host->node == NULL)
        return;
    node_advance(host->node, fleet->now);
    if (!host->is_leaving && fleet->now >= leaves_at) {
        host->is_leaving = true;
        node_drain(host->node, &(struct drain_request){ .then = THEN_EXIT, .reason = "Leaving" },
                   fleet->now, NULL);
    }
    obey(fleet, host);
    if (!host->is_leaving)
        wake_by(fleet, host, leaves_at);
}

static void wake_run(struct fleet *fleet, struct run *run)
{
    struct host *host = run->host;

    run->heap_entries--;
    if (run->claim == NULL || run->ends_at != fleet->now) {
        free_if_unused(run);
        return;
    }
    end_run(fleet, run, true);
    obey(fleet, host);
}

void fleet_advance(struct fleet *fleet, int64_t now)
{
    const struct heap_entry *next;

    while ((next = heap_lowest(&fleet->events)) != NULL && next->key <= (double)now) {
        void *item;

        fleet->now = (int64_t)next->key;
        item = heap_pop(&fleet->events);
        if (*(enum event_owner *)item == OWNED_BY_RUN)
            wake_run(fleet, item);
        else if (((struct host *)item)->wake_at == fleet->now)
            wake_host(fleet, item);
    }
    fleet->now = now;
}

/* Building each plan once finds its faults now, and not in the middle of the run. */
static int check_plans(const struct node_plans *plans, int64_t start, struct allot_err *err)
{
    vec_foreach (plan, &plans->each) {
        struct node *node = node_plan_build(plan, start, err);

        if (node == NULL)
            return err_prefix(err, "node %s", plan->machine.name);
        node_destroy(node);
    }
    return 0;
}

struct fleet *fleet_create(const struct node_plans *plans, struct sim_queue *queue,
                           struct sim_result *result, int64_t start, struct allot_err *err)
{
    struct fleet *fleet;

    if (check_plans(plans, start, err) < 0)
        return NULL;
    fleet = xmalloc(sizeof(*fleet));
    *fleet = (struct fleet){ queue, result, start, start, .slots = slot_table_create() };
    vec_foreach (plan, &plans->each)
        vec_push(&fleet->hosts, (struct host){ OWNED_BY_HOST, plan, .wake_at = NEVER });
    vec_foreach (host, &fleet->hosts)
        wake_by(fleet, host, epoch_of(fleet, host->plan->joins_at));
    return fleet;
}

void fleet_destroy(struct fleet *fleet)
{
    struct run *run, *next;

    if (fleet == NULL)
        return;
    vec_foreach (host, &fleet->hosts) {
        node_destroy(host->node);
        vec_free(&host->lasting_slots);
        vec_free(&host->background);
    }
    LIST_FOREACH_SAFE (run, &fleet->runs, link, next)
        free(run);
    slot_table_destroy(fleet->slots);
    heap_free(&fleet->events);
    vec_free(&fleet->hosts);
    vec_free(&fleet->host_of_slot);
    vec_free(&fleet->with_stale_ads);
    vec_free(&fleet->with_stale_count);
    free(fleet);
}

const struct snapshot *fleet_snapshot(struct fleet *fleet)
{
    vec_foreach (host, &fleet->with_stale_ads) {
        publish(fleet, *host);
        (*host)->ads_are_stale = false;
    }
    fleet->with_stale_ads.count = 0;
    return slot_table_snapshot(fleet->slots);
}

static struct claim *offer_to(struct fleet *fleet, const struct match *match, struct run *run)
{
    struct node *node = run->host->node;
    VEC(struct claim *) victims = { 0 };
    struct claim *claim;

    for (size_t i = 0; i < match->victim_count; i++) {
        claim = node_find_claim(node, match->victims[i].slot_name);
        if (claim != NULL)
            vec_push(&victims, claim);
    }
    claim = node_offer(node,
                       &(struct job_offer){ .slot_name = match->slot_name,
                                            .job = run->job.kind->ad,
                                            .id = run->job.id,
                                            .submitter = match->submitter,
                                            .limits = match->limits,
                                            .victims = victims.items,
                                            .victim_count = victims.count,
                                            .context = run },
                       fleet->now, NULL);
    vec_free(&victims);
    return claim;
}

bool fleet_offer(struct fleet *fleet, const struct match *match, struct sim_job job)
{
    struct host *host = fleet->host_of_slot.items[match->slot];
    struct run *run = xmalloc(sizeof(*run));

    *run = (struct run){ .owner = OWNED_BY_RUN, .job = job, .host = host };
    if (host->node != NULL)
        run->claim = offer_to(fleet, match, run);
    if (run->claim == NULL) {
        free(run);
        return false;
    }
    LIST_INSERT_HEAD(&fleet->runs, run, link);
    obey(fleet, host);
    return true;
}

void fleet_drain(struct fleet *fleet, const struct drain_order *order)
{
    struct drain_request request = { order->speed, THEN_RESUME, order->start, DEFRAG_DRAIN_REASON };
    struct host *host = fleet->host_of_slot.items[order->slot];

    if (host->node == NULL || host->is_leaving)
        return;
    if (order->cancel)
        node_cancel_drain(host->node, fleet->now, NULL);
    else if (node_drain(host->node, &request, fleet->now, NULL) == 0)
        fleet->result->drains += fleet->result->measuring;
    obey(fleet, host);
}

struct pool_cores fleet_cores(struct fleet *fleet)
{
    vec_foreach (each, &fleet->with_stale_count) {
        struct host *host = *each;

        pool_cores_add(&fleet->cores, &host->counted, -1);
        host->counted = (struct pool_cores){ 0 };
        if (host->node != NULL) {
            host->counted.capacity = host->plan->machine.cpus;
            host->counted.allocated = fmin(host->claimed_cores, host->counted.capacity);
            node_count_unused(host->node, host->counted.unused);
        }
        pool_cores_add(&fleet->cores, &host->counted, 1);
        host->count_is_stale = false;
    }
    fleet->with_stale_count.count = 0;
    return fleet->cores;
}
