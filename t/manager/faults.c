/*
 * The manager, the leases, the collector and real nodes in virtual time, while nodes refuse,
 * messages are lost, and the manager restarts and is reconfigured. A node here must never have to
 * refuse for want of cores, and must never see a limit or a quota passed. Every job ends once.
 */
#include "t/lib/ads.h"

#include <math.h>
#include <stdio.h>

#include "base/log.h"
#include "manager/manager.h"
#include "node/node.h"
#include "queue/leases.h"

#define STEP_S 0.25

enum {
    RUN_COUNT = 12,
    HOST_COUNT = 5, /* the first is ranked best, and refuses all jobs for ever */
    CORES = 4,
    JOB_COUNT = 150,
    HARD_QUOTA = 5,
    EPOCH = 1700000000,
    FAULTS_END_S = 600,
    DEADLINE_S = 3000,
    LEASE_S = 40,
    AD_LIFETIME_S = 25,
};

enum job_type {
    PLAIN,
    WIDE,
    LIMITED,
    IN_GROUP,
    TYPE_COUNT
};

static const char *const job_lines[TYPE_COUNT] = {
    [PLAIN] = "",
    [WIDE] = "RequestCpus = 3",
    [LIMITED] = "ConcurrencyLimits = \"db\"",
    [IN_GROUP] = "AccountingGroup = \"hard.ann\"",
};

struct test_job {
    struct job job; /* first, so that a lease leads here */
    struct claim claim;
    enum job_type type;
    double submitted_at;
    double run_s;
    bool is_on_disk; /* its claim */
    int limit;       /* in the cycle that made its claim */
    int completions;
};

/* A claim as the network and its node have it. */
struct attempt {
    char name[CLAIM_NAME_LEN + 1];
    struct test_job *job;
    struct match *match;
    int limit;
    enum {
        IN_TRANSIT,
        REFUSED,
        RUNNING,
        COMPLETED,
    } phase;
    bool is_answered;
    struct node_claim *running;
    double ends_at;
};

struct host {
    char name[8];
    struct node *node;
    bool is_connected;
    double left_at;
    double returns_at;
    double refreshes_at;
    VEC(struct attempt) attempts;
    bool is_remembered; /* in the restart barrier's file */
};

static struct {
    struct rng rng;
    double now;
    struct ad_store *store;
    struct config *node_config;
    struct node_settings *node_settings;
    struct host hosts[HOST_COUNT];
    struct test_job jobs[JOB_COUNT];
    size_t submitted;
    size_t completed;
    unsigned claims_made;
    int limit;
} world;

/* All that a restart loses. */
static struct {
    struct collector *collector;
    struct restart_barrier *barrier;
    struct manager *manager;
    struct leases *leases;
    double due_at;
    bool is_in_cycle;
    int cycles_limit;
} cm;

/* How often each thing has happened, so that a quiet run cannot pass for a hard one. */
static struct {
    uint64_t refusals, lost_answers, lost_claims, restarts, dropped_cycles, expired_offers;
    uint64_t full_limit, full_quota;
} seen;

static struct moment moment(void)
{
    return (struct moment){ world.now, EPOCH + (int64_t)world.now };
}

static bool about_every(double seconds)
{
    return rng_fraction(&world.rng) < STEP_S / seconds;
}

static bool fault_every(double seconds)
{
    return world.now < FAULTS_END_S && about_every(seconds);
}

static struct host *host_named(const char *name)
{
    return &world.hosts[name[strlen(name) - 1] - '0'];
}

/* The queue. */

static void end_claim(struct test_job *job)
{
    free(job->claim.match);
    job->job.claim = NULL;
}

static void send_claim(void *owner, struct lease *lease)
{
    struct test_job *job = (struct test_job *)lease->job;
    struct host *host = host_named(job->claim.node);
    struct attempt attempt = { .job = job, .match = match_copy(job->claim.match) };

    (void)owner;
    assert_true(host->is_connected);
    assert_true(job->is_on_disk);
    attempt.limit = job->limit;
    memcpy(attempt.name, job->claim.name, sizeof(attempt.name));
    vec_push(&host->attempts, attempt);
}

static void *charge(void *owner, struct lease *lease)
{
    (void)owner;
    return manager_charge(cm.manager, lease->job->claim->match, lease->job->ad);
}

static void discharge(void *owner, void *offer, enum charge_end end)
{
    (void)owner;
    if (end == CHARGE_SHOWN)
        offer_accept(offer);
    else if (end == CHARGE_REFUSED)
        offer_refuse(offer, world.now);
    else
        offer_close(offer);
}

static void on_lost(void *owner, struct job *job, const char *reason)
{
    (void)owner;
    seen.lost_claims += strstr(reason, "longer than the lease") != NULL;
    end_claim((struct test_job *)job);
    manager_trigger(cm.manager);
}

static double on_away(void *owner, struct job *job)
{
    (void)owner;
    (void)job;
    return LEASE_S + 1;
}

static void gather(void *self)
{
    (void)self;
    for (const struct test_job *job = world.jobs; job < world.jobs + world.submitted; job++) {
        struct request request = {
            .job = job->job.ad, .first = job->job.id, .count = 1, .protocol = CLAIM_ANY
        };

        if (job_is_waiting(&job->job))
            manager_add_request(cm.manager, &request);
    }
    cm.cycles_limit = world.limit;
}

static bool on_matched(void *self, struct offer *offer)
{
    const struct match *match = offer_match(offer);
    struct test_job *job = &world.jobs[match->job.cluster - 1];

    (void)self;
    assert_true(job_is_waiting(&job->job));
    job->claim =
        (struct claim){ .node = host_named(match->slot_name)->name, .match = match_copy(match) };
    snprintf(job->claim.name, sizeof(job->claim.name), "%u", ++world.claims_made);
    job->job.claim = &job->claim;
    job->is_on_disk = false;
    job->limit = cm.cycles_limit;
    offer_set_context(offer, lease_open(cm.leases, &job->job, offer));
    offer_sent(offer);
    return true;
}

static void on_expired(void *self, struct offer *offer)
{
    struct lease *lease = offer_context(offer);

    lease->charge = charge(self, lease);
    seen.expired_offers++;
}

static void write_to_disk(void)
{
    for (size_t i = 0; i < JOB_COUNT; i++)
        world.jobs[i].is_on_disk = true;
    for (uint64_t all = leases_unrecorded(cm.leases); leases_send_recorded(cm.leases, all);)
        continue;
}

/* The nodes. */

static int count_running(enum job_type type)
{
    int count = 0;

    for (size_t i = 0; i < HOST_COUNT; i++) {
        vec_foreach (attempt, &world.hosts[i].attempts)
            count += attempt->phase == RUNNING && attempt->job->type == type;
    }
    return count;
}

/* A claim from before a reconfig may start after it, and a later one with a higher limit first. */
static int highest_limit_running(void)
{
    int limit = 0;

    for (size_t i = 0; i < HOST_COUNT; i++) {
        vec_foreach (attempt, &world.hosts[i].attempts) {
            if (attempt->phase == RUNNING && attempt->job->type == LIMITED &&
                attempt->limit > limit)
                limit = attempt->limit;
        }
    }
    return limit;
}

static void take_claim(struct host *host, struct attempt *attempt)
{
    struct job_offer offer = { .slot_name = attempt->match->slot_name,
                               .job = attempt->job->job.ad,
                               .id = attempt->job->job.id,
                               .submitter = attempt->match->submitter,
                               .limits = attempt->match->limits };
    struct allot_err err;

    if (host == world.hosts || fault_every(2)) {
        attempt->phase = REFUSED;
        return;
    }
    attempt->running = node_offer(host->node, &offer, moment().epoch, &err);
    if (attempt->running == NULL)
        fail_msg("at %g s, %s was given cores twice: %s", world.now, host->name, err.text);
    attempt->phase = RUNNING;
    attempt->ends_at = world.now + attempt->job->run_s;
    assert_in_range(count_running(IN_GROUP), 0, HARD_QUOTA);
    seen.full_quota += count_running(IN_GROUP) == HARD_QUOTA;
    if (attempt->job->type == LIMITED) {
        assert_in_range(count_running(LIMITED), 0, highest_limit_running());
        seen.full_limit += count_running(LIMITED) == highest_limit_running();
    }
}

static void drop_attempt(struct host *host, size_t index)
{
    struct attempt *attempt = &host->attempts.items[index];

    if (attempt->phase == RUNNING)
        node_job_ended(host->node, attempt->running, moment().epoch);
    free(attempt->match);
    *attempt = vec_pop(&host->attempts);
}

static void run_jobs(struct host *host)
{
    struct node_action action;

    for (size_t i = host->attempts.count; i-- > 0;) {
        struct attempt *attempt = &host->attempts.items[i];

        if (attempt->phase == IN_TRANSIT && about_every(1)) {
            take_claim(host, attempt);
        } else if (!host->is_connected && world.now >= host->left_at + LEASE_S &&
                   attempt->phase == RUNNING) {
            drop_attempt(host, i);
        } else if (attempt->phase == RUNNING && world.now >= attempt->ends_at) {
            node_job_ended(host->node, attempt->running, moment().epoch);
            attempt->phase = COMPLETED;
        }
        while (node_next_action(host->node, &action))
            assert_int_equal(action.kind, ACTION_START);
    }
}

static struct ad_sender sender_of(const struct host *host)
{
    return (struct ad_sender){
        .identity = host->name, .method = "TLS", .now = moment().epoch, .steady_now = world.now
    };
}

static void send_ads(struct host *host)
{
    struct ad_sender sender = sender_of(host);
    struct slot_update update;

    if (world.now >= host->refreshes_at) {
        node_refresh(host->node, moment().epoch);
        host->refreshes_at = world.now + AD_LIFETIME_S / 5.0;
    }
    while (node_next_update(host->node, &update)) {
        const struct stored_ad *stored = collector_find(cm.collector, "Machine", update.name);
        const struct ad *ad = update.ad != NULL ? update.ad : stored ? ad_keep(stored->ad) : NULL;

        if (update.ad != NULL)
            assert_int_equal(collector_update(cm.collector, ad_begin_copy(ad), NULL, &sender, NULL),
                             0);
        else if (ad != NULL)
            collector_invalidate(cm.collector, "Machine", ad, &sender, NULL);
        ad_release(ad);
    }
}

static void complete(struct lease *lease)
{
    struct test_job *job = (struct test_job *)lease->job;

    lease_close(lease);
    end_claim(job);
    job->job.status = JOB_COMPLETED;
    assert_int_equal(++job->completions, 1);
    world.completed++;
}

static void send_answers(struct host *host)
{
    for (size_t i = host->attempts.count; i-- > 0;) {
        struct attempt *attempt = &host->attempts.items[i];
        struct lease *lease = lease_find(cm.leases, attempt->name);

        if (attempt->phase == IN_TRANSIT)
            continue;
        if (lease != NULL && attempt->phase == REFUSED)
            lease_refused(lease, "no");
        else if (lease != NULL && attempt->phase == COMPLETED)
            complete(lease);
        else if (lease != NULL && !attempt->is_answered)
            lease_accepted(lease);
        attempt->is_answered = true;
        if (lease == NULL || attempt->phase != RUNNING)
            drop_attempt(host, i);
    }
}

static void cut_link(struct host *host, double away_s)
{
    for (size_t i = host->attempts.count; i-- > 0;) {
        struct attempt *attempt = &host->attempts.items[i];

        seen.lost_answers += !attempt->is_answered && attempt->phase == RUNNING;
        attempt->is_answered = true;
        if (attempt->phase == IN_TRANSIT || attempt->phase == REFUSED)
            drop_attempt(host, i);
    }
    host->is_connected = false;
    host->left_at = world.now;
    host->returns_at = world.now + away_s;
}

static void reconnect(struct host *host)
{
    strvec names = { 0 };

    host->is_connected = true;
    host->refreshes_at = world.now;
    leases_node_connected(cm.leases, host->name);
    send_ads(host);
    vec_foreach (attempt, &host->attempts)
        vec_push(&names, xstrdup(attempt->name));
    leases_node_lists(cm.leases, host->name, &names);
    strvec_free(&names);
}

static void step_host(struct host *host)
{
    run_jobs(host);
    if (!host->is_connected) {
        if (world.now >= host->returns_at)
            reconnect(host);
        return;
    }
    if (about_every(1) || world.now >= host->refreshes_at) {
        send_ads(host);
        if (!fault_every(0.5))
            send_answers(host);
    }
    if (fault_every(60)) {
        cut_link(host, 1.5 * LEASE_S * rng_fraction(&world.rng));
        leases_node_disconnected(cm.leases, host->name, true, world.now);
    }
}

/* The central manager. */

static struct config *config_of(const char *text)
{
    struct config *config = config_create(NULL);

    assert_int_equal(config_read_text(config, text, "test", NULL), 0);
    return config;
}

/* No cycle comes by the interval, so a trigger that is missed leaves a job waiting. */
static struct manager_config *another_config(void)
{
    struct manager_config *read;
    struct config *config;
    char *text;

    world.limit = 1 + (int)rng_below(&world.rng, 4);
    text = xasprintf("NEGOTIATOR_INTERVAL = 99999\nNEGOTIATOR_PRE_JOB_RANK = Machine == \"n0\"\n"
                     "OFFER_TIMEOUT = 10\nMAX_REFUSAL_BACKOFF = 120\nDB_LIMIT = %d\n"
                     "NEGOTIATOR_MIN_INTERVAL = %d\nGROUP_NAMES = hard\nGROUP_QUOTA_hard = %d",
                     world.limit, (int)rng_below(&world.rng, 2), HARD_QUOTA);
    config = config_of(text);
    read = manager_config_read(config, world.store, NULL);
    assert_non_null(read);
    config_destroy(config);
    free(text);
    return read;
}

static void wake(void *context)
{
    (void)context;
    cm.due_at = -INFINITY;
}

static void remember(void *context, const char *machine, enum machine_presence presence)
{
    (void)context;
    host_named(machine)->is_remembered = presence != NOT_PRESENT;
}

static void on_ad_change(void *context, const struct ad_change *change)
{
    (void)context;
    manager_note_ad(cm.manager, change);
    if (change->after == NULL)
        leases_node_lost_ad(cm.leases, ad_text(change->before, "Machine"));
}

static void start_manager(void)
{
    static const struct job_source source = { .gather = gather,
                                              .matched = on_matched,
                                              .expired = on_expired };
    static const struct lease_effects effects = { .send = send_claim,
                                                  .charge = charge,
                                                  .discharge = discharge,
                                                  .lost = on_lost,
                                                  .away = on_away };
    struct collector_settings settings = { .lifetime_s = AD_LIFETIME_S, .ads_max = 999 };
    struct manager_setup setup = { .collector = collector_create(world.store, &settings),
                                   .barrier = restart_barrier_create(world.now, remember, NULL),
                                   .wake = wake };

    for (size_t i = 0; i < HOST_COUNT; i++) {
        if (world.hosts[i].is_remembered)
            restart_barrier_expect(setup.barrier, world.hosts[i].name, PRESENT_AS_NODE);
    }
    cm.collector = setup.collector;
    cm.barrier = setup.barrier;
    cm.manager = manager_create(&setup, another_config(), moment());
    cm.leases = leases_create(&effects, NULL);
    cm.due_at = manager_due_at(cm.manager);
    manager_add_source(cm.manager, &source, &cm);
    collector_listen(cm.collector, on_ad_change, NULL);
    for (struct test_job *job = world.jobs; job < world.jobs + JOB_COUNT; job++) {
        if (job->job.claim != NULL && !job->is_on_disk)
            end_claim(job);
        else if (job->job.claim != NULL)
            lease_resume(cm.leases, &job->job, false, world.now);
    }
}

static void stop_manager(void)
{
    seen.dropped_cycles += manager_counters(cm.manager).cycles_dropped;
    seen.refusals += manager_counters(cm.manager).offers.refused;
    manager_stop(cm.manager);
    if (cm.is_in_cycle) {
        manager_run_cycle(cm.manager);
        assert_false(manager_end_cycle(cm.manager, moment()));
    }
    leases_destroy(cm.leases);
    manager_destroy(cm.manager);
    restart_barrier_destroy(cm.barrier);
    collector_destroy(cm.collector);
    cm.is_in_cycle = false;
}

static void restart_manager(void)
{
    stop_manager();
    for (size_t i = 0; i < HOST_COUNT; i++) {
        if (world.hosts[i].is_connected)
            cut_link(&world.hosts[i], 10 * rng_fraction(&world.rng));
    }
    start_manager();
    seen.restarts++;
}

static void step_manager(void)
{
    for (; world.submitted < JOB_COUNT && world.jobs[world.submitted].submitted_at <= world.now;
         world.submitted++)
        manager_trigger(cm.manager);
    collector_expire(cm.collector, world.now, 0);
    leases_advance(cm.leases, world.now);
    if (about_every(0.5))
        write_to_disk();
    if (cm.is_in_cycle && about_every(0.5)) {
        manager_run_cycle(cm.manager);
        manager_end_cycle(cm.manager, moment());
        cm.is_in_cycle = false;
        cm.due_at = manager_due_at(cm.manager);
    }
    if (world.now >= cm.due_at) {
        manager_advance(cm.manager, moment());
        cm.is_in_cycle |= manager_begin_cycle(cm.manager, moment());
        cm.due_at = manager_due_at(cm.manager);
    }
    if (fault_every(30))
        manager_configure(cm.manager, another_config(), moment());
    if (fault_every(150))
        restart_manager();
}

static void create_job(struct test_job *job, int32_t cluster)
{
    struct ad_builder *ad =
        with_lines(ad_begin(world.store), "Owner = \"ann\"\nUser = \"ann@x\"\nRequestCpus = 1\n"
                                          "RequestMemory = 1\nRequestDisk = 1\n"
                                          "Requirements = TARGET.Cpus >= RequestCpus");

    *job = (struct test_job){ .type = (enum job_type)rng_below(&world.rng, TYPE_COUNT),
                              .submitted_at = 0.7 * FAULTS_END_S * cluster / JOB_COUNT,
                              .run_s = 60 * rng_fraction(&world.rng) };
    job->job = (struct job){ .ad = ad_finish(with_lines(ad, job_lines[job->type])),
                             .id = { cluster, 0 },
                             .status = JOB_IDLE };
}

static void create_world(uint64_t seed)
{
    memset(&world, 0, sizeof(world));
    world.rng.state = seed;
    world.store = ad_store_create();
    world.node_config = config_of("");
    world.node_settings = node_settings_create(world.node_config, world.store, NULL);
    for (size_t i = 0; i < HOST_COUNT; i++) {
        struct host *host = &world.hosts[i];
        struct machine machine = {
            .name = host->name, .cpus = CORES, .memory_mb = 1e5, .disk_kb = 1e8
        };

        snprintf(host->name, sizeof(host->name), "n%zu", i);
        host->node = node_create(world.node_settings, &machine, EPOCH, NULL);
    }
    for (int32_t i = 0; i < JOB_COUNT; i++)
        create_job(&world.jobs[i], i + 1);
}

static void destroy_world(void)
{
    for (struct host *host = world.hosts; host < world.hosts + HOST_COUNT; host++) {
        while (host->attempts.count > 0)
            drop_attempt(host, 0);
        vec_free(&host->attempts);
        node_destroy(host->node);
    }
    for (size_t i = 0; i < JOB_COUNT; i++)
        ad_release(world.jobs[i].job.ad);
    node_settings_destroy(world.node_settings);
    config_destroy(world.node_config);
    destroy_empty_store(world.store);
}

UNIT_TEST(through_faults_no_core_is_given_twice_no_limit_is_passed_and_all_jobs_end)
{
    struct rng seeds = test_rng();

    for (int run = 0; run < RUN_COUNT; run++) {
        create_world(rng_next(&seeds));
        start_manager();
        for (; world.completed < JOB_COUNT; world.now += STEP_S) {
            if (world.now > DEADLINE_S)
                fail_msg("in run %d, %zu jobs never ended", run, JOB_COUNT - world.completed);
            for (size_t i = 0; i < HOST_COUNT; i++)
                step_host(&world.hosts[i]);
            step_manager();
        }
        assert_int_equal(manager_counters(cm.manager).offers.open, 0);
        stop_manager();
        destroy_world();
    }
    assert_true(seen.refusals > 0 && seen.lost_answers > 0 && seen.lost_claims > 0);
    assert_true(seen.restarts > 0 && seen.dropped_cycles > 0 && seen.expired_offers > 0);
    assert_true(seen.full_limit > 0 && seen.full_quota > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(through_faults_no_core_is_given_twice_no_limit_is_passed_and_all_jobs_end),
    };

    log_set_level(LEVEL_ERROR);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
