#include "allotd/services/negotiation.h"

#include <bsd/stdlib.h>
#include <event2/event.h>
#include <math.h>
#include <string.h>

#include "allotd/services/cycle_log.h"
#include "allotd/services/negotiator_ad.h"
#include "allotd/services/roll_call.h"
#include "allotd/services/round.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"

enum {
    TICK_S = 1
};

/* A change in one of these may let a job run, or alter who uses what. */
static const char *const watched_attributes[] = {
    "State",        "Cpus", "Memory",   "Disk",       "GPUs",          "Start",
    "Requirements", "Rank", "Draining", "RemoteUser", "PolicyEdition",
};

struct negotiation {
    struct server *server;
    struct collection *collection;
    VEC(struct member) members;
    struct offers *offers;
    struct roll_call *roll_call;
    struct worker *worker;
    struct ad_key watched[ARRAY_SIZE(watched_attributes)];

    struct policy *policy;
    struct policy *memorys_policy; /* differs from a reload until the next cycle */
    struct cycle_memory *memory;
    strvec job_attributes;
    uint64_t edition;

    struct event *due; /* pending while a cycle is wanted and none is running */
    struct event *tick;
    bool is_wanted;
    bool is_running;
    bool is_stopping;
    bool counts_unused;
    bool dropped_last;
    askervec askers; /* for the next cycle */
    struct round round;
    double started_at; /* of the last cycle, by the steady clock */
    double ended_at;

    struct decision *last;
    char *complaint;
    struct cycle_history history;
    struct negotiation_counters counters;
};

static double seconds_knob(const struct negotiation *negotiation, const char *name)
{
    return (double)config_int(server_config(negotiation->server), name);
}

static void schedule(struct negotiation *negotiation)
{
    double earliest =
        fmax(negotiation->started_at + seconds_knob(negotiation, "NEGOTIATOR_MIN_INTERVAL"),
             negotiation->ended_at + seconds_knob(negotiation, "NEGOTIATOR_CYCLE_DELAY"));
    double wait_s = negotiation->last != NULL ? fmax(earliest - clock_steady(), 0) : 0;
    struct timeval wait = { (time_t)wait_s, (suseconds_t)(fmod(wait_s, 1) * 1e6) };

    if (negotiation->is_wanted && !negotiation->is_running && !negotiation->is_stopping)
        evtimer_add(negotiation->due, &wait);
}

void negotiation_trigger(struct negotiation *negotiation)
{
    if (negotiation->is_wanted)
        return;
    negotiation->is_wanted = true;
    schedule(negotiation);
}

static void publish_ad(struct negotiation *negotiation)
{
    struct ad_builder *ad =
        negotiator_ad_begin(negotiation->server, &negotiation->history, negotiation->last);

    vec_foreach (member, &negotiation->members) {
        if (member->party->describe != NULL)
            member->party->describe(member->self, ad);
    }
    collection_publish(negotiation->collection, ad);
}

/* Returns whether the cycle read an attribute by which its requests had not been told apart. */
static bool adopt_job_attributes(struct negotiation *negotiation, strvec *found)
{
    strvec known = negotiation->job_attributes;
    struct map names = { .ignore_case = true };
    bool grew = false;

    vec_foreach (name, &known)
        map_entry(&names, *name);
    vec_foreach (name, found)
        grew |= !map_has(&names, *name);
    map_free(&names, NULL);
    if (grew || found->count != known.count) {
        negotiation->job_attributes = *found;
        negotiation->edition++;
        *found = known;
    }
    return grew;
}

static void note_complaint(struct negotiation *negotiation, const char *complaint)
{
    if (complaint == NULL ||
        (negotiation->complaint != NULL && strcmp(complaint, negotiation->complaint) == 0))
        return;
    log_refusal("matching is slow: %s", complaint);
    free(negotiation->complaint);
    negotiation->complaint = xstrdup(complaint);
}

void negotiation_count_match(struct negotiation *negotiation, const struct match *match)
{
    log_match(match);
    negotiation->counters.matches++;
    negotiation->counters.evictions += match->victim_count;
    negotiation->history.records[0].matches++;
}

static void offer_matches(struct negotiation *negotiation, const struct round *round,
                          const struct decision *decision)
{
    const struct collector *collector = collection_collector(negotiation->collection);
    double now = clock_steady();

    vec_foreach (match, &decision->matches) {
        const struct stored_ad *slot = collector_slot(collector, match->slot);

        offers_make(negotiation->offers, match, round->requests.items[match->request].job,
                    slot != NULL ? ad_string(slot->ad, "MyAddress") : NULL,
                    round->sources.items[match->request], now);
    }
}

static void hand_out(struct negotiation *negotiation, struct round *round)
{
    struct decision *previous = negotiation->last;
    struct decision *decision = negotiation->last = round->decision;
    struct cycle_record *record = cycle_history_add(&negotiation->history, decision);
    double now;

    offer_matches(negotiation, round, decision);
    now = clock_steady();
    round->decision = NULL;
    record->seconds = now - negotiation->started_at;
    record->period_s = now - negotiation->ended_at;
    record->cpu_s = round->cpu_s;
    negotiation->ended_at = now;
    negotiation->counters.cycles++;
    negotiation->counters.seconds += negotiation->counters.last_seconds = record->seconds;
    vec_foreach (member, &negotiation->members) {
        if (member->party->decided != NULL)
            member->party->decided(member->self, decision);
    }
    note_complaint(negotiation, round->complaint);
    log_decision(decision, previous, (size_t)record->matches, record->seconds);
    decision_destroy(previous);
    publish_ad(negotiation);
    vec_foreach (asker, &round->askers)
        asker->done(asker->context, true);
}

static void end_cycle(void *context)
{
    struct negotiation *negotiation = context;
    struct round *round = &negotiation->round;
    bool was_coarse =
        adopt_job_attributes(negotiation, &round->job_attributes) && round->requests.count > 0;

    /* Never twice in a row, or a pool that keeps changing would match nothing. */
    negotiation->dropped_last = (was_coarse || round->is_outdated) && !negotiation->dropped_last;
    if (negotiation->dropped_last || negotiation->is_stopping) {
        vec_foreach (asker, &round->askers)
            vec_push(&negotiation->askers, *asker);
        negotiation->is_wanted = true;
    } else {
        hand_out(negotiation, round);
    }
    round_free(round);
    negotiation->is_running = false;
    schedule(negotiation);
}

static void run_cycle(void *negotiation)
{
    round_run(&((struct negotiation *)negotiation)->round);
}

static void apply_policy(struct negotiation *negotiation)
{
    if (negotiation->memorys_policy == negotiation->policy)
        return;
    cycle_memory_set_policy(negotiation->memory, negotiation->policy);
    policy_destroy(negotiation->memorys_policy);
    negotiation->memorys_policy = negotiation->policy;
}

static void gather(struct negotiation *negotiation, struct round *round)
{
    struct collector *collector = collection_collector(negotiation->collection);

    vec_foreach (member, &negotiation->members) {
        round->gathering = *member;
        if (member->party->gather != NULL)
            member->party->gather(member->self, round);
    }
    round->memory = negotiation->memory;
    round->offers = offers_copy(negotiation->offers, collector);
    round->askers = negotiation->askers;
    negotiation->askers = (askervec){ 0 };
    round->input = (struct cycle_input){
        .snapshot = slot_table_snapshot(collector_slots(collector)),
        .now = clock_epoch(),
        .seed = arc4random(),
        .count_unused = negotiation->counts_unused,
        .stopwatch = clock_steady,
        .plans_reuse = round->input.plans_reuse,
    };
}

static void on_due(evutil_socket_t fd, short what, void *context)
{
    struct negotiation *negotiation = context;
    const char *delay = negotiation_delay(negotiation);

    (void)fd;
    (void)what;
    roll_call_save(negotiation->roll_call, negotiation->worker);
    if (delay != NULL) {
        /* The next slot that arrives, or the next tick, asks again. */
        negotiation->is_wanted = false;
        return;
    }
    negotiation->is_running = true;
    negotiation->started_at = clock_steady();
    apply_policy(negotiation);
    gather(negotiation, &negotiation->round);
    negotiation->is_wanted = false;
    worker_submit(negotiation->worker, run_cycle, end_cycle, negotiation);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    struct negotiation *negotiation = context;
    const struct decision *last = negotiation->last;
    double now = clock_steady();
    size_t expired =
        offers_expire(negotiation->offers, now - seconds_knob(negotiation, "OFFER_TIMEOUT"));
    double rested_s = now - negotiation->started_at + TICK_S / 2.0;

    (void)fd;
    (void)what;
    negotiation->counters.offers_expired += expired;
    if (expired > 0 ||
        (!negotiation->is_running &&
         (last == NULL || rested_s >= seconds_knob(negotiation, "NEGOTIATOR_INTERVAL") ||
          (last->wake_at != 0 && clock_epoch() >= last->wake_at))))
        negotiation_trigger(negotiation);
}

static bool has_retired(const struct ad *slot)
{
    return ad_int(slot, "RetirementTimeRemaining", 0) <= 0;
}

static bool change_matters(const struct negotiation *negotiation, const struct ad_change *change)
{
    if (change->before == NULL || change->after == NULL)
        return true;
    for (size_t i = 0; i < ARRAY_SIZE(negotiation->watched); i++) {
        if (ad_fingerprint(change->before, negotiation->watched[i]) !=
            ad_fingerprint(change->after, negotiation->watched[i]))
            return true;
    }
    return has_retired(change->after) && !has_retired(change->before);
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    struct negotiation *negotiation = context;

    if (change->slot != NO_SLOT && !negotiation->is_wanted && change_matters(negotiation, change))
        negotiation_trigger(negotiation);
}

void negotiation_join(struct negotiation *negotiation, const struct party *party, void *self)
{
    vec_push(&negotiation->members, (struct member){ party, self });
}

struct open_offer *negotiation_charge(struct negotiation *negotiation, const struct match *match,
                                      const struct ad *job)
{
    return offers_charge(negotiation->offers, match, job);
}

const struct policy *negotiation_policy(const struct negotiation *negotiation)
{
    return negotiation->policy;
}

const struct decision *negotiation_last_decision(const struct negotiation *negotiation)
{
    return negotiation->last;
}

const char *negotiation_delay(struct negotiation *negotiation)
{
    return roll_call_missing(negotiation->roll_call);
}

const strvec *negotiation_job_attributes(const struct negotiation *negotiation, uint64_t *edition)
{
    *edition = negotiation->edition;
    return &negotiation->job_attributes;
}

void negotiation_ask(struct negotiation *negotiation, struct question *question,
                     question_done *done, void *context)
{
    vec_push(&negotiation->askers, (struct asker){ question, done, context });
    negotiation_trigger(negotiation);
}

void negotiation_count_unused(struct negotiation *negotiation)
{
    negotiation->counts_unused = true;
}

struct negotiation_counters negotiation_counters(const struct negotiation *negotiation)
{
    struct negotiation_counters counters = negotiation->counters;

    counters.offers_open = offers_count(negotiation->offers);
    return counters;
}

static struct policy *read_policy(struct server *server, struct allot_err *err)
{
    struct policy *policy = policy_create(server_config(server), server_store(server), err);

    if (policy == NULL)
        return NULL;
    vec_foreach (warning, policy_warnings(policy))
        log_warning("%s", *warning);
    return policy;
}

static int check(void *self, const struct config *next, struct allot_err *err)
{
    struct policy *policy =
        policy_create(next, server_store(((struct negotiation *)self)->server), err);
    int rc = policy != NULL ? 0 : -1;

    policy_destroy(policy);
    return rc;
}

static void reload(void *self)
{
    struct negotiation *negotiation = self;
    struct allot_err err;
    struct policy *policy = read_policy(negotiation->server, &err);

    if (policy == NULL) {
        log_error("keeping the old policy: %s", err.text);
        return;
    }
    if (negotiation->policy != negotiation->memorys_policy)
        policy_destroy(negotiation->policy);
    negotiation->policy = policy;
    negotiation->round.is_outdated = negotiation->is_running;
    negotiation->is_wanted = true;
    schedule(negotiation);
}

static void *start(struct server *server, struct allot_err *err)
{
    struct policy *policy = read_policy(server, err);
    struct roll_call *roll_call = policy != NULL ? roll_call_create(server, err) : NULL;
    struct event_base *events = server_events(server);
    struct negotiation *negotiation;

    if (roll_call == NULL) {
        policy_destroy(policy);
        return NULL;
    }
    negotiation = xmalloc(sizeof(*negotiation));
    *negotiation = (struct negotiation){
        .server = server,
        .collection = server_service(server, &collector_service),
        .offers = offers_create(negotiation),
        .roll_call = roll_call,
        .worker = worker_create(events),
        .policy = policy,
        .memorys_policy = policy,
        .memory = cycle_memory_create(policy),
        .edition = 1,
        .due = must_alloc(evtimer_new(events, on_due, negotiation)),
        .tick = must_alloc(event_new(events, -1, EV_PERSIST, on_tick, negotiation)),
        .ended_at = clock_steady(),
    };
    negotiation->job_attributes = cycle_job_attributes(negotiation->memory);
    for (size_t i = 0; i < ARRAY_SIZE(watched_attributes); i++)
        negotiation->watched[i] = ad_key(watched_attributes[i]);
    collection_listen(negotiation->collection, on_ad_change, negotiation);
    evtimer_add(negotiation->tick, &(struct timeval){ .tv_sec = TICK_S });
    if (negotiation_delay(negotiation) != NULL)
        log_info("%s", negotiation_delay(negotiation));
    publish_ad(negotiation);
    negotiation_trigger(negotiation);
    return negotiation;
}

static void quiesce(void *self)
{
    struct negotiation *negotiation = self;

    negotiation->is_stopping = true;
    worker_finish(negotiation->worker);
    vec_foreach (asker, &negotiation->askers)
        asker->done(asker->context, false);
    vec_free(&negotiation->askers);
}

static void stop(void *self)
{
    struct negotiation *negotiation = self;

    worker_destroy(negotiation->worker);
    event_free(negotiation->due);
    event_free(negotiation->tick);
    roll_call_destroy(negotiation->roll_call);
    offers_destroy(negotiation->offers);
    cycle_memory_destroy(negotiation->memory);
    if (negotiation->policy != negotiation->memorys_policy)
        policy_destroy(negotiation->policy);
    policy_destroy(negotiation->memorys_policy);
    decision_destroy(negotiation->last);
    strvec_free(&negotiation->job_attributes);
    vec_free(&negotiation->members);
    free(negotiation->complaint);
    free(negotiation);
}

const struct service negotiation_service = {
    .name = "negotiation",
    .start = start,
    .quiesce = quiesce,
    .stop = stop,
    .check = check,
    .reload = reload,
};
