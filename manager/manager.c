#include "manager/manager.h"

#include <math.h>
#include <string.h>

#include "base/clock_step.h"
#include "base/log.h"
#include "base/map.h"
#include "base/rng.h"
#include "manager/cycle_log.h"
#include "manager/ended_runs.h"
#include "manager/offline_marks.h"
#include "manager/slot_watch.h"
#include "pool/attr_names.h"

struct added_source {
    const struct job_source *calls;
    void *self;
    request_idvec listed; /* what it gave to manager_add_request() for the last cycle */
};

struct added_listener {
    decision_listener *hear;
    void *context;
};

struct asker {
    struct question *question;
    question_done *done;
    void *context;
};

typedef VEC(struct asker) askervec;

/* All that manager_run_cycle() touches. Its vectors keep their room from cycle to cycle. */
struct cycle_task {
    struct cycle_cache *cache;
    struct cycle_input input;
    const offer_viewvec *offers;
    refused_pairvec refusals;
    struct accounts *accounts;
    VEC(struct question *) questions;

    struct decision *decision;
    bool is_judged; /* whether it is dropped; then: */
    size_t offered; /* of its matches */
    uint64_t sent_before;
};

struct manager {
    struct manager_setup setup;
    struct manager_config *config;
    struct manager_config *cycles_config; /* the same, but from a reconfig until the next cycle */
    VEC(struct added_source) sources;
    VEC(struct added_listener) listeners;
    struct slot_watch watch;
    struct rng seeds;
    bool counts_unused;
    bool is_dry_run;
    char *delay;   /* why its owner wants no cycle, or NULL */
    char *standby; /* why it does not lead, or NULL */

    struct offers *offers;
    struct backoffs *backoffs;
    struct ledger *ledger;
    struct ended_runs ended;
    double clock_offset; /* the epoch less the steady clock */
    strvec attributes;   /* the significant ones */
    uint64_t edition;

    bool is_wanted;
    bool is_running;
    bool is_stopping;
    bool dropped_last;
    double began_at; /* the last cycle; these three are by the steady clock */
    double ended_at;
    double policy_due_at; /* when a policy wants a cycle though nothing changes */
    askervec askers;      /* the first of them are in the running cycle */
    struct cycle_task task;
    struct request_table *requests;
    requestvec gathered; /* from one source */

    struct decision *last;
    struct slowness_log slowness;
    struct manager_counters counters;
};

static void wake(struct manager *manager)
{
    if (manager->setup.wake != NULL)
        manager->setup.wake(manager->setup.context);
}

void manager_trigger(struct manager *manager)
{
    if (manager->is_wanted)
        return;
    manager->is_wanted = true;
    wake(manager);
}

/* Even if a cycle is wanted already: a back-off may end before that one is allowed. */
static void on_offer_closed(void *context)
{
    struct manager *manager = context;

    manager->is_wanted = true;
    wake(manager);
}

static void take_attributes(struct manager *manager)
{
    strvec known = manager->attributes;

    manager->attributes = (strvec){ 0 };
    vec_foreach (name, cycle_significant_attributes(manager->task.cache))
        vec_push(&manager->attributes, xstrdup(*name));
    manager->edition++;
    backoffs_set_attributes(manager->backoffs, &manager->attributes);
    strvec_free(&known);
}

struct manager *manager_create(const struct manager_setup *setup, struct manager_config *config,
                               struct moment now)
{
    struct manager *manager = xmalloc(sizeof(*manager));

    *manager = (struct manager){
        .setup = *setup,
        .config = config,
        .cycles_config = config,
        .seeds = { setup->seed },
        .backoffs = backoffs_create(),
        .ledger = ledger_create(config->halflife_s),
        .clock_offset = (double)now.epoch - now.steady,
        .is_wanted = true,
        .task.cache = cycle_cache_create(config->policy),
        .requests = request_table_create(),
    };
    manager->offers = offers_create(setup->collector, manager->backoffs, on_offer_closed, manager);
    take_attributes(manager);
    backoffs_set_limit(manager->backoffs, config->backoff_max_s);
    slot_watch_init(&manager->watch);
    return manager;
}

void manager_destroy(struct manager *manager)
{
    if (manager == NULL)
        return;
    offers_destroy(manager->offers);
    backoffs_destroy(manager->backoffs);
    ledger_destroy(manager->ledger);
    ended_runs_free(&manager->ended);
    cycle_cache_destroy(manager->task.cache);
    request_table_destroy(manager->requests);
    if (manager->config != manager->cycles_config)
        manager_config_destroy(manager->config);
    manager_config_destroy(manager->cycles_config);
    decision_destroy(manager->last);
    strvec_free(&manager->attributes);
    vec_free(&manager->gathered);
    vec_free(&manager->task.refusals);
    vec_free(&manager->task.questions);
    vec_foreach (source, &manager->sources)
        vec_free(&source->listed);
    vec_free(&manager->askers);
    vec_free(&manager->sources);
    vec_free(&manager->listeners);
    free(manager->slowness.complaint);
    free(manager->delay);
    free(manager->standby);
    free(manager);
}

void manager_configure(struct manager *manager, struct manager_config *config, struct moment now)
{
    ledger_set_halflife(manager_ledger(manager, now), config->halflife_s);
    backoffs_set_limit(manager->backoffs, config->backoff_max_s);
    if (manager->config != manager->cycles_config)
        manager_config_destroy(manager->config);
    manager->config = config;
    manager->is_wanted = true;
    wake(manager);
}

/* When a cycle runs. */

static bool is_barred(const struct manager *manager)
{
    return manager->setup.barrier != NULL && restart_barrier_is_up(manager->setup.barrier);
}

void manager_note_ad(void *self, const struct ad_change *change)
{
    struct manager *manager = self;
    bool was_barred = is_barred(manager);
    enum slot_difference kind = SLOT_CHANGED;

    if (change->slot == NO_SLOT)
        return;
    if (manager->standby == NULL)
        ended_runs_note_slot(&manager->ended, change);
    if (manager->setup.barrier != NULL)
        restart_barrier_note_slot(manager->setup.barrier, change);
    if (was_barred && !is_barred(manager))
        wake(manager);
    if (change->before != NULL)
        kind = change->after != NULL
                   ? slot_watch_compare(&manager->watch, change->before, change->after)
                   : SLOT_POLICY_CHANGED;
    if (kind == SLOT_POLICY_CHANGED)
        backoffs_forget_slot(manager->backoffs, ad_text(change->before, ATTR_NAME));
    if (kind != SLOT_UNCHANGED)
        manager_trigger(manager);
}

void manager_note_run(struct manager *manager, const struct match *match, const struct ad *job,
                      double run_s)
{
    ended_runs_add(&manager->ended, match, job, run_s);
}

/* It makes no decision, and answers no question. */
static bool is_halted(const struct manager *manager)
{
    return manager->is_stopping || manager->standby != NULL;
}

static double cycle_due_at(const struct manager *manager)
{
    const struct manager_config *config = manager->config;
    double allowed_at =
        fmax(manager->began_at + config->min_interval_s, manager->ended_at + config->cycle_delay_s);

    if (manager->is_running || is_halted(manager) || is_barred(manager) || manager->delay != NULL)
        return INFINITY;
    if (manager->last == NULL)
        return -INFINITY;
    if (manager->is_wanted)
        return allowed_at;
    return fmax(allowed_at, fmin(manager->began_at + config->interval_s, manager->policy_due_at));
}

static double expiry_due_at(const struct manager *manager)
{
    return offers_oldest(manager->offers) + manager->config->offer_timeout_s;
}

double manager_due_at(const struct manager *manager)
{
    double due_at = fmin(cycle_due_at(manager), expiry_due_at(manager));

    if (manager->is_stopping)
        return INFINITY;
    if (is_barred(manager))
        due_at = fmin(due_at, restart_barrier_due_at(manager->setup.barrier, manager->config));
    return fmin(due_at, backoffs_due_at(manager->backoffs));
}

void manager_advance(struct manager *manager, struct moment now)
{
    if (manager->is_stopping)
        return;
    if (is_barred(manager))
        restart_barrier_advance(manager->setup.barrier, manager->config, now.steady);
    while (now.steady >= expiry_due_at(manager)) {
        offers_expire_oldest(manager->offers);
        manager->is_wanted = true;
    }
    if (backoffs_advance(manager->backoffs, now.steady))
        manager->is_wanted = true;
}

/* What goes into a cycle. */

struct request_table *manager_requests(struct manager *manager)
{
    return manager->requests;
}

void manager_add_request(struct manager *manager, const struct request *request)
{
    vec_push(&manager->gathered, *request);
}

static const struct added_source *source_of(const struct manager *manager, request_id request)
{
    const struct added_source *source = manager->sources.items;

    while (source->self != manager->task.input.requests->requests[request].source)
        source++;
    return source;
}

size_t manager_request_place(const struct manager *manager, request_id request)
{
    const request_id *listed = source_of(manager, request)->listed.items;
    size_t place = 0;

    while (listed[place] != request)
        place++;
    return place;
}

void manager_plan_reuse(struct manager *manager)
{
    manager->task.input.plans_reuse = true;
}

static bool sources_catch_up(struct manager *manager)
{
    vec_foreach (source, &manager->sources) {
        if (source->calls->catch_up != NULL && !source->calls->catch_up(source->self)) {
            request_table_make_room(manager->requests);
            return false;
        }
    }
    return true;
}

static void gather_requests(struct manager *manager)
{
    vec_foreach (source, &manager->sources) {
        if (source->calls->gather == NULL)
            continue;
        manager->gathered.count = 0;
        source->calls->gather(source->self);
        vec_foreach (request, &manager->gathered)
            request->source = source->self;
        request_table_replace_list(manager->requests, &source->listed, manager->gathered.items,
                                   manager->gathered.count);
    }
    manager->task.input.requests = request_table_snapshot(manager->requests);
}

static void apply_config(struct manager *manager)
{
    if (manager->cycles_config == manager->config)
        return;
    cycle_cache_set_policy(manager->task.cache, manager->config->policy);
    manager_config_destroy(manager->cycles_config);
    manager->cycles_config = manager->config;
}

bool manager_begin_cycle(struct manager *manager, struct moment now)
{
    struct cycle_task *task = &manager->task;

    if (now.steady < cycle_due_at(manager) || !sources_catch_up(manager))
        return false;
    manager->is_running = true;
    manager->began_at = now.steady;
    apply_config(manager);
    ended_runs_teach(&manager->ended, ledger_run_times(manager->ledger), now.epoch);
    task->input = (struct cycle_input){
        .run_times = ledger_run_times(manager->ledger),
        .memory = manager->last != NULL ? manager->last->memory : NULL,
        .now = now.epoch,
        .seed = rng_next(&manager->seeds),
        .count_unused = manager->counts_unused,
        .limits_work = manager->setup.limits_work,
        .stopwatch = manager->setup.stopwatch,
    };
    gather_requests(manager);
    task->offers = offers_lend(manager->offers);
    backoffs_copy(manager->backoffs, manager->setup.collector, &task->refusals);
    vec_foreach (asker, &manager->askers)
        vec_push(&task->questions, asker->question);
    task->accounts = ledger_accounts(manager_ledger(manager, now));
    task->input.snapshot = slot_table_snapshot(collector_slots(manager->setup.collector));
    manager->is_wanted = false;
    return true;
}

void manager_run_cycle(struct manager *manager)
{
    struct cycle_task *task = &manager->task;

    task->input.offers = task->offers->items;
    task->input.offer_count = task->offers->count;
    task->input.refusals = task->refusals.items;
    task->input.refusal_count = task->refusals.count;
    task->input.questions = task->questions.items;
    task->input.question_count = task->questions.count;
    task->input.accounts = task->accounts;
    task->decision = cycle_run(task->cache, &task->input);
}

/* What becomes of its decision. */

static bool are_same_names(const strvec *a, const strvec *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    }
    return a->count == b->count;
}

/* Returns whether the cycle read an attribute by which its requests had not been told apart. */
static bool adopt_attributes(struct manager *manager)
{
    const strvec *found = cycle_significant_attributes(manager->task.cache);
    strvec known = manager->attributes;
    struct map names = { .ignore_case = true };
    bool grew = false;

    if (are_same_names(&known, found))
        return false;
    vec_foreach (name, &known)
        map_entry(&names, *name);
    vec_foreach (name, found)
        grew |= !map_has(&names, *name);
    map_free(&names, NULL);
    if (grew || found->count != known.count)
        take_attributes(manager);
    return grew;
}

static void judge_decision(struct manager *manager)
{
    struct cycle_task *task = &manager->task;
    bool was_coarse = adopt_attributes(manager) && task->decision->outcomes.count > 0;
    bool is_outdated = manager->cycles_config != manager->config;

    /* Never twice in a row, or a pool that keeps changing would match nothing. */
    manager->dropped_last = (was_coarse || is_outdated) && !manager->dropped_last;
    offers_take_back(manager->offers);
    task->is_judged = true;
    task->offered = 0;
    task->sent_before = offers_counters(manager->offers).sent;
}

static bool keeps_decision(const struct manager *manager)
{
    return !manager->dropped_last && !is_halted(manager);
}

bool manager_offer_matches(struct manager *manager, struct moment now, size_t most)
{
    struct cycle_task *task = &manager->task;

    if (!task->is_judged)
        judge_decision(manager);
    for (; keeps_decision(manager) && task->offered < task->decision->matches.count; most--) {
        const struct match *match = &task->decision->matches.items[task->offered];
        struct added_source source = *source_of(manager, match->request);
        struct offer *offer;

        if (most == 0)
            return false;
        task->offered++;
        offer =
            offers_open(manager->offers, match, task->input.requests->requests[match->request].job,
                        source.calls->expired, source.self, now.steady);
        if (!source.calls->matched(source.self, offer))
            offer_discard(offer);
    }
    return true;
}

static void announce(struct manager *manager, const struct decision *decision, struct moment now)
{
    ledger_record(manager_ledger(manager, now), decision);
    if (manager->is_dry_run)
        ledger_undo_matches(manager->ledger, decision);
    vec_foreach (source, &manager->sources) {
        if (source->calls->decided != NULL)
            source->calls->decided(source->self, decision);
    }
    vec_foreach (listener, &manager->listeners)
        listener->hear(listener->context, decision);
}

/* An answer may bring a new question, which joins the end. */
static void end_questions(struct manager *manager, size_t count, bool were_asked)
{
    askervec *askers = &manager->askers;

    for (size_t i = 0; i < count; i++)
        askers->items[i].done(askers->items[i].context, were_asked);
    askers->count -= count;
    if (count > 0)
        memmove(askers->items, askers->items + count, askers->count * sizeof(*askers->items));
}

static void keep_decision(struct manager *manager, struct moment now)
{
    struct decision *previous = manager->last;
    struct decision *decision = manager->last = manager->task.decision;

    manager->task.decision = NULL;
    manager->ended_at = now.steady;
    manager->policy_due_at = decision->wake_at != 0
                                 ? now.steady + fmax((double)(decision->wake_at - now.epoch), 1)
                                 : INFINITY;
    manager->counters.cycles++;
    manager->counters.last_seconds = now.steady - manager->began_at;
    manager->counters.seconds += manager->counters.last_seconds;
    offline_marks_set(manager->setup.collector, decision);
    announce(manager, decision, now);
    log_slowness(&manager->slowness, cycle_complaint(manager->task.cache), now.steady);
    log_decision(decision, previous,
                 offers_counters(manager->offers).sent - manager->task.sent_before,
                 manager->counters.last_seconds);
    decision_destroy(previous);
    end_questions(manager, manager->task.questions.count, true);
}

static void clear_task(struct cycle_task *task)
{
    task->is_judged = false;
    task->questions.count = 0;
    refused_pairvec_clear(&task->refusals);
    accounts_destroy(task->accounts);
    decision_destroy(task->decision);
}

bool manager_end_cycle(struct manager *manager, struct moment now)
{
    bool is_kept;

    manager_offer_matches(manager, now, SIZE_MAX);
    is_kept = keeps_decision(manager);
    if (is_kept) {
        keep_decision(manager, now);
    } else {
        manager->counters.cycles_dropped++;
        manager->is_wanted = true;
    }
    clear_task(&manager->task);
    manager->is_running = false;
    if (is_halted(manager))
        end_questions(manager, manager->askers.count, false);
    return is_kept;
}

void manager_stop(struct manager *manager)
{
    manager->is_stopping = true;
    if (!manager->is_running)
        end_questions(manager, manager->askers.count, false);
}

/* What others add, and read. */

void manager_add_source(struct manager *manager, const struct job_source *source, void *self)
{
    vec_push(&manager->sources, (struct added_source){ .calls = source, .self = self });
}

void manager_remove_source(struct manager *manager, void *self)
{
    size_t kept = 0;

    vec_foreach (source, &manager->sources) {
        if (source->self == self)
            vec_free(&source->listed);
        else
            manager->sources.items[kept++] = *source;
    }
    manager->sources.count = kept;
    request_table_remove_source(manager->requests, self);
}

void manager_unlisten(struct manager *manager, void *context)
{
    size_t kept = 0;

    vec_foreach (listener, &manager->listeners) {
        if (listener->context != context)
            manager->listeners.items[kept++] = *listener;
    }
    manager->listeners.count = kept;
}

void manager_listen(struct manager *manager, decision_listener *listener, void *context)
{
    vec_push(&manager->listeners, (struct added_listener){ listener, context });
}

struct offer *manager_charge(struct manager *manager, const struct match *match,
                             const struct ad *job)
{
    return offers_charge(manager->offers, match, job);
}

void manager_ask(struct manager *manager, struct question *question, question_done *done,
                 void *context)
{
    if (is_halted(manager)) {
        done(context, false);
        return;
    }
    vec_push(&manager->askers, (struct asker){ question, done, context });
    manager_trigger(manager);
}

void manager_count_unused(struct manager *manager)
{
    manager->counts_unused = true;
}

void manager_set_dry_run(struct manager *manager, bool is_dry_run)
{
    manager->is_dry_run = is_dry_run;
}

/* The steady clock says how much time has really passed, so that a step charges nobody. */
struct ledger *manager_ledger(struct manager *manager, struct moment now)
{
    int64_t step = clock_take_step(&manager->clock_offset, now.epoch, now.steady);

    if (step != 0) {
        log_warning("the clock has stepped by %lld s, which counts as no time in usage",
                    (long long)step);
        ledger_advance(manager->ledger, now.epoch - step);
        ledger_set_clock(manager->ledger, now.epoch);
    }
    ledger_advance(manager->ledger, now.epoch);
    return manager->ledger;
}

const strvec *manager_significant_attributes(const struct manager *manager, uint64_t *edition)
{
    *edition = manager->edition;
    return &manager->attributes;
}

const struct policy *manager_policy(const struct manager *manager)
{
    return manager->config->policy;
}

struct start_estimate manager_start_estimate(const struct manager *manager,
                                             const struct outcome *outcome, struct job_id job)
{
    return start_estimate(manager->last, ledger_run_times(manager->ledger), outcome, job);
}

const struct decision *manager_last_decision(const struct manager *manager)
{
    return manager->last;
}

void manager_set_delay(struct manager *manager, const char *reason)
{
    free(manager->delay);
    manager->delay = reason != NULL ? xstrdup(reason) : NULL;
    wake(manager);
}

void manager_set_standby(struct manager *manager, const char *reason)
{
    free(manager->standby);
    manager->standby = reason != NULL ? xstrdup(reason) : NULL;
    if (reason != NULL && !manager->is_running)
        end_questions(manager, manager->askers.count, false);
    wake(manager);
}

void manager_forget(struct manager *manager, struct moment now)
{
    ledger_destroy(manager->ledger);
    manager->ledger = ledger_create(manager->config->halflife_s);
    manager->clock_offset = (double)now.epoch - now.steady;
    ended_runs_free(&manager->ended);
    decision_destroy(manager->last);
    manager->last = NULL;
}

bool manager_awaits_machines(const struct manager *manager)
{
    return is_barred(manager);
}

double manager_longest_wait_s(const struct manager *manager)
{
    return fmax(manager->config->node_wait_s, manager->config->startd_wait_s);
}

const char *manager_delay(struct manager *manager)
{
    if (manager->standby != NULL)
        return manager->standby;
    return is_barred(manager) ? restart_barrier_describe(manager->setup.barrier) : manager->delay;
}

struct manager_counters manager_counters(const struct manager *manager)
{
    struct manager_counters counters = manager->counters;

    counters.offers = offers_counters(manager->offers);
    return counters;
}
