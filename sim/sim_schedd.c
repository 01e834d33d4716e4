/*
 * sim_schedd.c - an HTCondor schedd, and how allotd negotiates with it.
 *
 * The manager learns of idle jobs only when it fetches them. A slot offers one claim id at a time,
 * so its matches wait in line: those of the first submitter go as one claim, and the next go when
 * the startd's ads show a new id. The schedd also starts jobs without a match, on what its claim
 * leaves of a partitionable slot and on a claim whose job has ended, as far as allotd lets it.
 */
#include <math.h>

#include "base/map.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "sim/sim_sources.h"

/* The open offers of one slot. */
struct claim_line {
    struct sim_schedd *schedd;
    const char *slot_name;
    matched_jobvec waiting;
    matched_jobvec sent; /* in the claim that the startd's ads have yet to show */
    struct virtual_timer claim;
    struct virtual_timer update;
};

struct sim_schedd {
    struct source_setup setup;
    bool is_fenced;
    bool takes_leftovers;
    double claim_delay_s;
    double update_delay_s;
    double fetch_interval_s;
    double refetch_interval_s; /* though nothing was submitted */

    struct evaluator *evaluator;
    templatevec requested;
    struct map lines; /* by the slot's name */
    struct virtual_timer fetch;
    double fetched_at;
};

/* Listing jobs. */

static void on_queue_grew(void *context)
{
    struct sim_schedd *schedd = context;

    virtual_timer_set_by(schedd->setup.clock, &schedd->fetch,
                         schedd->fetched_at + schedd->fetch_interval_s);
}

static void on_fetch_due(void *context)
{
    struct sim_schedd *schedd = context;
    const templatevec *waiting = sim_queue_waiting(schedd->setup.queue);

    if (waiting->count == 0)
        return;
    vec_foreach (template, waiting)
        (*template)->listed_count = (*template)->idle_count;
    schedd->fetched_at = schedd->setup.clock->now;
    virtual_timer_set(schedd->setup.clock, &schedd->fetch,
                      schedd->fetched_at + schedd->refetch_interval_s);
    manager_trigger(schedd->setup.manager);
}

static void gather(void *self)
{
    struct sim_schedd *schedd = self;

    schedd->requested.count = 0;
    vec_foreach (template, sim_queue_waiting(schedd->setup.queue)) {
        struct request request = sim_queue_request(*template);

        if ((*template)->listed_count < request.count)
            request.count = (uint32_t)(*template)->listed_count;
        if (request.count > 0) {
            manager_add_request(schedd->setup.manager, &request);
            vec_push(&schedd->requested, *template);
        }
    }
    if (schedd->is_fenced)
        manager_plan_reuse(schedd->setup.manager);
}

static struct sim_job take(struct sim_schedd *schedd, struct job_template *template)
{
    template->listed_count -= template->listed_count > 0;
    return sim_queue_take(schedd->setup.queue, template);
}

static void put_back(struct sim_schedd *schedd, struct sim_job job)
{
    job.template->listed_count++;
    sim_queue_return(schedd->setup.queue, job);
}

/* Starting jobs without a match. */

static bool can_follow(struct sim_schedd *schedd, const struct job_template *job,
                       const struct job_template *earlier, const struct ad *slot)
{
    return strcmp(job->submitter, earlier->submitter) == 0 &&
           strcasecmp(ad_text(job->ad, ATTR_CONCURRENCY_LIMITS),
                      ad_text(earlier->ad, ATTR_CONCURRENCY_LIMITS)) == 0 &&
           value_is_true(eval_attr(schedd->evaluator, ATTR_REQUIREMENTS, job->ad, slot)) &&
           value_is_true(eval_attr(schedd->evaluator, ATTR_REQUIREMENTS, slot, job->ad));
}

/* The template of the oldest idle job that may have the slot after `earlier`, or NULL. */
static struct job_template *find_job(struct sim_schedd *schedd, const struct job_template *earlier,
                                     const struct ad *slot)
{
    struct job_template *best = NULL;

    evaluator_set_time(schedd->evaluator, virtual_clock_epoch(schedd->setup.clock));
    vec_foreach (each, sim_queue_waiting(schedd->setup.queue)) {
        if ((best == NULL ||
             job_id_compare(sim_queue_request(*each).first, sim_queue_request(best).first) < 0) &&
            can_follow(schedd, *each, earlier, slot))
            best = *each;
    }
    return best;
}

static bool is_reuse_stopped(const struct sim_schedd *schedd, const struct match *match)
{
    vec_foreach (stop, &manager_last_decision(schedd->setup.manager)->reuse_stops) {
        if (strcmp(stop->slot_name, match->slot_name) == 0 &&
            (stop->submitter == NULL || strcmp(stop->submitter, match->submitter) == 0))
            return true;
    }
    return false;
}

static bool reuse_claim(void *context, const struct finished_claim *claim, struct sim_job *next)
{
    struct sim_schedd *schedd = context;
    struct job_template *template = is_reuse_stopped(schedd, claim->match)
                                        ? NULL
                                        : find_job(schedd, claim->last_job, claim->slot);

    if (template != NULL)
        *next = take(schedd, template);
    return template != NULL;
}

/* The startd answers each claim with the ad of what is left, which here the collector relays. */
static void take_leftovers(struct sim_schedd *schedd, const struct matched_job *first)
{
    struct match match = *offer_match(first->offer);

    match.victim_count = 0;
    for (;;) {
        const struct stored_ad *rest;
        struct job_template *template = NULL;
        struct sim_job job;

        sim_nodes_publish(schedd->setup.nodes, match.slot_name);
        rest = collector_find(schedd->setup.collector, ADTYPE_SLOT, match.slot_name);
        if (rest != NULL && ad_bool(rest->ad, ATTR_PARTITIONABLE_SLOT, false))
            template = find_job(schedd, first->job.template, rest->ad);
        if (template == NULL)
            return;
        job = take(schedd, template);
        match.weight = template->size[RESOURCE_CPUS];
        if (!sim_nodes_claim(schedd->setup.nodes, &match, job)) {
            put_back(schedd, job);
            return;
        }
    }
}

/* Claiming. */

/* A job with concurrency limits takes no leftovers. */
static bool gives_leftovers(const struct sim_schedd *schedd, const struct match *match)
{
    return schedd->takes_leftovers && match->limits == NULL;
}

static bool goes_along(const struct sim_schedd *schedd, const struct match *match,
                       const struct match *first)
{
    return gives_leftovers(schedd, first) && gives_leftovers(schedd, match) &&
           match->victim_count == 0 && strcmp(match->submitter, first->submitter) == 0;
}

static void on_claim_arrived(void *context)
{
    struct claim_line *line = context;
    struct sim_schedd *schedd = line->schedd;
    const struct match *first;
    size_t kept = 0;

    if (line->waiting.count == 0)
        return;
    first = offer_match(line->waiting.items[0].offer);
    vec_foreach (matched, &line->waiting) {
        const struct match *match = offer_match(matched->offer);

        if (match != first && !goes_along(schedd, match, first)) {
            line->waiting.items[kept++] = *matched;
            continue;
        }
        offer_sent(matched->offer);
        matched->was_accepted = sim_nodes_claim(schedd->setup.nodes, match, matched->job);
        if (!matched->was_accepted)
            put_back(schedd, matched->job);
        vec_push(&line->sent, *matched);
    }
    line->waiting.count = kept;
    if (!schedd->is_fenced && line->sent.items[0].was_accepted && gives_leftovers(schedd, first))
        take_leftovers(schedd, &line->sent.items[0]);
    virtual_timer_set(schedd->setup.clock, &line->update,
                      schedd->setup.clock->now + schedd->update_delay_s);
}

static void send_next_claim(struct claim_line *line)
{
    struct virtual_clock *clock = line->schedd->setup.clock;

    if (line->waiting.count > 0 && line->update.entry == NULL)
        virtual_timer_set_by(clock, &line->claim, clock->now + line->schedd->claim_delay_s);
}

static void on_new_claim_id(void *context)
{
    struct claim_line *line = context;
    const struct source_setup *setup = &line->schedd->setup;

    sim_nodes_publish(setup->nodes, line->slot_name);
    vec_foreach (matched, &line->sent) {
        if (matched->was_accepted)
            offer_accept(matched->offer);
        else
            offer_refuse(matched->offer, setup->clock->now);
    }
    line->sent.count = 0;
    send_next_claim(line);
}

static struct claim_line *line_of(struct sim_schedd *schedd, const struct offer *offer)
{
    struct map_entry *entry = map_entry(&schedd->lines, offer_match(offer)->slot_name);
    struct claim_line *line = entry->value;

    if (line == NULL) {
        line = entry->value = xmalloc(sizeof(*line));
        *line =
            (struct claim_line){ schedd, entry->key, .claim = { on_claim_arrived, .context = line },
                                 .update = { on_new_claim_id, .context = line } };
    }
    return line;
}

static bool on_match(void *self, struct offer *offer)
{
    struct sim_schedd *schedd = self;
    struct job_template *template =
        schedd->requested
            .items[manager_request_place(schedd->setup.manager, offer_match(offer)->request)];
    struct claim_line *line = line_of(schedd, offer);

    vec_push(&line->waiting, (struct matched_job){ offer, .job = take(schedd, template) });
    send_next_claim(line);
    return true;
}

/* Returns whether it was there. */
static bool remove_offer(matched_jobvec *jobs, const struct offer *offer, struct sim_job *job)
{
    size_t count = jobs->count;

    jobs->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (jobs->items[i].offer == offer)
            *job = jobs->items[i].job;
        else
            jobs->items[jobs->count++] = jobs->items[i];
    }
    return jobs->count < count;
}

static void on_expired(void *self, struct offer *offer)
{
    struct claim_line *line = line_of(self, offer);
    struct sim_job job;

    if (remove_offer(&line->waiting, offer, &job))
        put_back(self, job);
    else
        remove_offer(&line->sent, offer, &job);
}

struct sim_schedd *sim_schedd_create(const struct source_setup *setup, const struct config *config)
{
    static const struct job_source calls = {
        .gather = gather,
        .matched = on_match,
        .expired = on_expired,
    };
    struct sim_schedd *schedd = xmalloc(sizeof(*schedd));
    double fetch_interval_s = config_real(config, KNOB_HTCONDOR_FETCH_INTERVAL);

    *schedd = (struct sim_schedd){
        .setup = *setup,
        .is_fenced = config_bool(config, KNOB_HTCONDOR_ENFORCE_MATCHES),
        .takes_leftovers = !config_is_set(config, KNOB_CLAIM_PARTITIONABLE_LEFTOVERS) ||
                           config_bool(config, KNOB_CLAIM_PARTITIONABLE_LEFTOVERS),
        .claim_delay_s = config_real(config, KNOB_SIM_CLAIM_DELAY),
        .update_delay_s = config_real(config, KNOB_SIM_UPDATE_DELAY),
        .fetch_interval_s = fetch_interval_s,
        .refetch_interval_s = fmax(fetch_interval_s, config_real(config, KNOB_NEGOTIATOR_INTERVAL)),
        .evaluator = evaluator_create(),
        .fetch = { on_fetch_due, .context = schedd },
        .fetched_at = -INFINITY,
    };
    manager_add_source(setup->manager, &calls, schedd);
    sim_queue_listen(setup->queue, on_queue_grew, schedd);
    sim_nodes_allow_reuse(setup->nodes, reuse_claim, schedd);
    return schedd;
}

static void line_destroy(void *value)
{
    struct claim_line *line = value;

    vec_free(&line->waiting);
    vec_free(&line->sent);
    free(line);
}

void sim_schedd_destroy(struct sim_schedd *schedd)
{
    if (schedd == NULL)
        return;
    map_free(&schedd->lines, line_destroy);
    vec_free(&schedd->requested);
    evaluator_destroy(schedd->evaluator);
    free(schedd);
}
