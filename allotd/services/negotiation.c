#include "allotd/services/negotiation.h"

#include <bsd/stdlib.h>

#include "allotd/server/timer.h"
#include "allotd/services/collection.h"
#include "allotd/services/known_machines.h"
#include "allotd/services/negotiator_ad.h"
#include "base/clock.h"
#include "base/log.h"
#include "pool/ad_type_names.h"

#define STANDBY_SAVE_GAP_S 5.0

enum {
    MATCHES_PER_TURN = 1000 /* some 5 ms */
};

struct added_describer {
    ad_describer *describe;
    void *self;
};

struct negotiation {
    struct server *server;
    struct collection *collection;
    struct manager *manager;
    struct known_machines *machines;
    struct worker *worker;
    struct event *due;
    struct event *offering; /* pending while a cycle's matches are being offered */
    double cpu_s;           /* of the cycle; the worker's while that runs */

    struct cycle_history history;
    uint64_t matches_in_history;
    double ended_at;
    VEC(struct added_describer) describers;
};

struct manager *server_manager(const struct server *server)
{
    return ((struct negotiation *)server_service(server, &negotiation_service))->manager;
}

struct moment moment_now(void)
{
    return (struct moment){ clock_steady(), clock_epoch() };
}

void negotiation_add_describer(struct server *server, ad_describer *describe, void *self)
{
    struct negotiation *negotiation = server_service(server, &negotiation_service);

    vec_push(&negotiation->describers, (struct added_describer){ describe, self });
}

static void publish_ad(struct negotiation *negotiation)
{
    struct ad_builder *ad = negotiator_ad_begin(negotiation->server, &negotiation->history,
                                                manager_last_decision(negotiation->manager));

    vec_foreach (describer, &negotiation->describers)
        describer->describe(describer->self, ad);
    collection_publish(negotiation->collection, ad);
}

static void set_timer(void *self)
{
    struct negotiation *negotiation = self;
    /* A standby runs no cycles, before which the list of machines is saved. */
    double save_at =
        server_leads(negotiation->server) ? INFINITY : clock_steady() + STANDBY_SAVE_GAP_S;

    timer_set_at(negotiation->due, fmin(manager_due_at(negotiation->manager), save_at));
}

/* The manager may be in the middle of something, so it is asked later. */
static void wake(void *self)
{
    timer_set_at(((struct negotiation *)self)->due, -INFINITY);
}

static void run_cycle(void *self)
{
    struct negotiation *negotiation = self;
    double before_s = clock_thread_cpu();

    manager_run_cycle(negotiation->manager);
    negotiation->cpu_s = clock_thread_cpu() - before_s;
}

/* A match counts when it is sent, which may be well after its cycle. */
static void credit_matches(struct negotiation *negotiation)
{
    uint64_t sent = manager_counters(negotiation->manager).offers.sent;

    negotiation->history.records[0].matches += (int64_t)(sent - negotiation->matches_in_history);
    negotiation->matches_in_history = sent;
}

static void end_cycle(struct negotiation *negotiation)
{
    struct manager *manager = negotiation->manager;
    struct moment now = moment_now();

    if (manager_end_cycle(manager, now)) {
        struct cycle_record *record =
            cycle_history_add(&negotiation->history, manager_last_decision(manager));

        record->seconds = manager_counters(manager).last_seconds;
        record->period_s = now.steady - negotiation->ended_at;
        record->cpu_s = negotiation->cpu_s;
        negotiation->ended_at = now.steady;
        credit_matches(negotiation);
        publish_ad(negotiation);
    }
    set_timer(negotiation);
}

static void offer_matches(struct negotiation *negotiation)
{
    if (!server_leads(negotiation->server)) /* perhaps since this very moment */
        manager_set_standby(negotiation->manager, server_standby_reason(negotiation->server));
    if (manager_offer_matches(negotiation->manager, moment_now(), MATCHES_PER_TURN))
        end_cycle(negotiation);
    else
        timer_set_at(negotiation->offering, -INFINITY);
}

static void on_offering(evutil_socket_t fd, short what, void *self)
{
    (void)fd;
    (void)what;
    offer_matches(self);
}

static void on_cycle_run(void *self)
{
    credit_matches(self);
    offer_matches(self);
}

/* Once the manager has halted. */
static void finish_cycle(struct negotiation *negotiation)
{
    worker_finish(negotiation->worker);
    if (evtimer_pending(negotiation->offering, NULL)) {
        evtimer_del(negotiation->offering);
        end_cycle(negotiation);
    }
}

static void on_due(evutil_socket_t fd, short what, void *self)
{
    struct negotiation *negotiation = self;

    (void)fd;
    (void)what;
    manager_advance(negotiation->manager, moment_now());
    known_machines_save(negotiation->machines, negotiation->worker);
    if (manager_begin_cycle(negotiation->manager, moment_now()))
        worker_submit(negotiation->worker, run_cycle, on_cycle_run, negotiation);
    set_timer(negotiation);
}

static void lead_changed(void *self)
{
    struct negotiation *negotiation = self;
    const char *reason = server_standby_reason(negotiation->server);

    manager_set_standby(negotiation->manager, reason);
    if (reason == NULL) {
        publish_ad(negotiation);
        return;
    }
    finish_cycle(negotiation);
    collection_withdraw(negotiation->collection, ADTYPE_NEGOTIATOR,
                        server_name(negotiation->server));
    if (server_service(negotiation->server, &accountant_service) == NULL)
        manager_forget(negotiation->manager, moment_now());
}

static void log_warnings(const struct manager_config *config)
{
    vec_foreach (warning, policy_warnings(config->policy))
        log_warning("%s", *warning);
}

static void *start(struct server *server, struct allot_err *err)
{
    struct manager_config *config =
        manager_config_read(server_config(server), server_store(server), err);
    struct known_machines *machines = config != NULL ? known_machines_open(server, err) : NULL;
    struct negotiation *negotiation;
    struct manager_setup setup;

    if (machines == NULL) {
        manager_config_destroy(config);
        return NULL;
    }
    log_warnings(config);
    negotiation = xmalloc(sizeof(*negotiation));
    *negotiation = (struct negotiation){
        .server = server,
        .collection = server_service(server, &collector_service),
        .machines = machines,
        .worker = worker_create(server_events(server)),
        .due = must_alloc(evtimer_new(server_events(server), on_due, negotiation)),
        .offering = must_alloc(evtimer_new(server_events(server), on_offering, negotiation)),
        .ended_at = clock_steady(),
    };
    setup = (struct manager_setup){
        .collector = collection_collector(negotiation->collection),
        .barrier = known_machines_barrier(machines),
        .seed = arc4random(),
        .stopwatch = clock_steady,
        .limits_work = true,
        .wake = wake,
        .context = negotiation,
    };
    negotiation->manager = manager_create(&setup, config, moment_now());
    collection_listen(negotiation->collection, manager_note_ad, negotiation->manager);
    if (manager_delay(negotiation->manager) != NULL)
        log_info("%s", manager_delay(negotiation->manager));
    lead_changed(negotiation);
    return negotiation;
}

static void quiesce(void *self)
{
    struct negotiation *negotiation = self;

    manager_stop(negotiation->manager);
    finish_cycle(negotiation);
}

static void stop(void *self)
{
    struct negotiation *negotiation = self;

    worker_destroy(negotiation->worker);
    event_free(negotiation->due);
    event_free(negotiation->offering);
    manager_destroy(negotiation->manager);
    known_machines_close(negotiation->machines);
    vec_free(&negotiation->describers);
    free(negotiation);
}

static void *prepare(void *self, const struct config *next, struct allot_err *err)
{
    return manager_config_read(next, server_store(((struct negotiation *)self)->server), err);
}

static void commit(void *self, void *config)
{
    log_warnings(config);
    manager_configure(((struct negotiation *)self)->manager, config, moment_now());
}

static void discard(void *config)
{
    manager_config_destroy(config);
}

const struct service negotiation_service = {
    .name = "negotiation",
    .start = start,
    .quiesce = quiesce,
    .stop = stop,
    .prepare = prepare,
    .commit = commit,
    .abort = discard,
    .lead_changed = lead_changed,
};
