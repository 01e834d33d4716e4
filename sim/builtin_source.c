/* builtin_source.c - Allot's own queue: each match goes to its node, which answers at once. */
#include "sim/sim_sources.h"

struct builtin_source {
    struct source_setup setup;
    matched_jobvec matched;
    struct virtual_timer answers;
};

static void on_queue_grew(void *context)
{
    manager_trigger(((struct builtin_source *)context)->setup.manager);
}

/* The queue keeps its requests current. */
static void gather(void *self)
{
    (void)self;
}

static bool on_match(void *self, struct offer *offer)
{
    struct builtin_source *source = self;
    struct sim_job job = sim_queue_take_matched(source->setup.queue, offer_match(offer)->request);

    vec_push(&source->matched, (struct matched_job){ offer, .job = job });
    offer_sent(offer);
    return true;
}

static void expect_start(void *manager, request_id request, struct sim_job *job)
{
    const struct outcome *outcome =
        decision_outcome(manager_last_decision(manager), request, job->id);

    if (outcome != NULL && outcome->reason != NULL)
        job->expected = manager_start_estimate(manager, outcome, job->id);
}

/* No claim goes out until all the jobs are taken, since one may evict others back into line. */
static void send_claims(void *self, const struct decision *decision)
{
    struct builtin_source *source = self;

    (void)decision;
    sim_queue_tell_new(source->setup.queue, expect_start, source->setup.manager);
    vec_foreach (matched, &source->matched)
        matched->was_accepted =
            sim_nodes_claim(source->setup.nodes, offer_match(matched->offer), matched->job);
    if (source->matched.count > 0)
        virtual_timer_set(source->setup.clock, &source->answers, source->setup.clock->now);
}

/* The nodes' new ads come before the next cycle does. */
static void on_answers(void *context)
{
    struct builtin_source *source = context;

    vec_foreach (matched, &source->matched) {
        if (matched->was_accepted) {
            offer_accept(matched->offer);
        } else {
            sim_queue_return(source->setup.queue, matched->job);
            offer_refuse(matched->offer, source->setup.clock->now);
        }
    }
    source->matched.count = 0;
}

struct builtin_source *builtin_source_create(const struct source_setup *setup)
{
    static const struct job_source calls = {
        .gather = gather,
        .matched = on_match,
        .decided = send_claims,
    };
    struct builtin_source *source = xmalloc(sizeof(*source));

    *source = (struct builtin_source){ *setup, .answers = { on_answers, .context = source } };
    manager_add_source(setup->manager, &calls, source);
    sim_queue_listen(setup->queue, on_queue_grew, source);
    sim_queue_use_table(setup->queue, manager_requests(setup->manager), source);
    return source;
}

void builtin_source_destroy(struct builtin_source *source)
{
    if (source != NULL)
        vec_free(&source->matched);
    free(source);
}
