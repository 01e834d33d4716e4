/* The manager's rules one by one, in virtual time, with static slots and one source of jobs. */
#include "t/lib/ads.h"

#include <math.h>

#include "base/log.h"
#include "manager/manager.h"

enum {
    EPOCH = 1700000000
};

#define IDLE_SLOT "State = \"Unclaimed\"\nActivity = \"Idle\"\nStart = true\nRequirements = true\n"

static struct ad_store *store;
static struct collector *collector;
static struct restart_barrier *barrier;
static struct manager *manager;
static double now;
static int64_t clock_step;
static double due_at; /* as an owner knows it, who asks only when it is woken or has called */
static struct buf presences;

/* The source. */
static requestvec waiting;
static VEC(struct offer *) offers;
static size_t expired_count;

static struct moment moment(void)
{
    return (struct moment){ now, EPOCH + (int64_t)now + clock_step };
}

static void gather(void *self)
{
    (void)self;
    vec_foreach (request, &waiting) {
        if (request->count > 0)
            manager_add_request(manager, request);
    }
}

static struct request *request_of(const struct offer *offer)
{
    return &waiting.items[offer_match(offer)->job.cluster - 1];
}

static bool matched(void *self, struct offer *offer)
{
    (void)self;
    request_of(offer)->count--;
    vec_push(&offers, offer);
    offer_sent(offer);
    return true;
}

static void expired(void *self, struct offer *offer)
{
    (void)self;
    assert_ptr_equal(vec_pop(&offers), offer);
    expired_count++;
}

static void wake(void *context)
{
    (void)context;
    due_at = -INFINITY;
}

static struct manager_config *config_of(const char *knobs)
{
    struct config *config = config_create(NULL);
    struct manager_config *read;
    struct allot_err err;

    assert_int_equal(config_read_text(config, "NEGOTIATOR_INTERVAL = 99999", "test", &err), 0);
    assert_int_equal(config_read_text(config, knobs, "test", &err), 0);
    read = manager_config_read(config, store, &err);
    if (read == NULL)
        fail_msg("%s", err.text);
    config_destroy(config);
    return read;
}

static void note_presence(void *context, const char *machine, enum machine_presence presence)
{
    (void)context;
    buf_printf(&presences, "%c%s ", presence == NOT_PRESENT ? '-' : '+', machine);
}

static int set_up(void **state)
{
    (void)state;
    store = ad_store_create();
    collector =
        collector_create(store, &(struct collector_settings){ .lifetime_s = 900, .ads_max = 99 });
    now = 0;
    clock_step = 0;
    expired_count = 0;
    barrier = restart_barrier_create(now, note_presence, NULL);
    return 0;
}

static void start(const char *knobs)
{
    static const struct job_source source = { .gather = gather,
                                              .matched = matched,
                                              .expired = expired };
    struct manager_setup setup = { .collector = collector, .barrier = barrier, .wake = wake };

    manager = manager_create(&setup, config_of(knobs), moment());
    manager_add_source(manager, &source, &waiting);
    collector_listen(collector, manager_note_ad, manager);
    due_at = manager_due_at(manager);
}

static int tear_down(void **state)
{
    (void)state;
    manager_destroy(manager);
    restart_barrier_destroy(barrier);
    collector_destroy(collector);
    vec_foreach (request, &waiting)
        ad_release(request->job);
    vec_free(&waiting);
    vec_free(&offers);
    buf_free(&presences);
    destroy_empty_store(store);
    return 0;
}

static struct ad_sender sender(void)
{
    return (struct ad_sender){
        .identity = "node@test", .method = "TLS", .now = moment().epoch, .steady_now = now
    };
}

/* One core, on a machine of the same name. */
static void advertise(const char *name, const char *lines)
{
    struct ad_builder *ad = with_lines(ad_begin(store), "MyType = \"Machine\"\nCpus = 1\n"
                                                        "Memory = 99\nDisk = 99\n" IDLE_SLOT);
    struct ad_sender from = sender();

    ad_set_string(ad, "Name", name);
    ad_set_string(ad, "Machine", name);
    assert_int_equal(collector_update(collector, with_lines(ad, lines), NULL, &from, NULL), 0);
}

static void withdraw(const char *name)
{
    const struct ad *ad = ad_keep(collector_find(collector, "Machine", name)->ad);
    struct ad_sender from = sender();

    assert_int_equal(collector_invalidate(collector, "Machine", ad, &from, NULL), 1);
    ad_release(ad);
}

/* Clusters count from 1. */
static void submit(uint32_t count, const char *lines)
{
    struct ad_builder *ad = with_lines(
        ad_begin(store), "Owner = \"ann\"\nUser = \"ann@x\"\nRequestCpus = 1\nRequirements = true");

    vec_push(&waiting, (struct request){ .job = ad_finish(with_lines(ad, lines)),
                                         .first = { (int32_t)waiting.count + 1, 0 },
                                         .count = count,
                                         .protocol = CLAIM_ANY });
    manager_trigger(manager);
}

static bool end_cycle(void)
{
    bool is_kept;

    manager_run_cycle(manager);
    is_kept = manager_end_cycle(manager, moment());
    due_at = manager_due_at(manager);
    return is_kept;
}

static void run_until(double until)
{
    for (int turns = 0; due_at <= until; turns++) {
        assert_in_range(turns, 0, 999);
        now = fmax(now, due_at);
        manager_advance(manager, moment());
        if (manager_begin_cycle(manager, moment()))
            end_cycle();
        due_at = manager_due_at(manager);
    }
    now = until;
}

static uint64_t cycles_until(double until)
{
    uint64_t before = manager_counters(manager).cycles;

    run_until(until);
    return manager_counters(manager).cycles - before;
}

static const char *offered_slot(void)
{
    run_until(now);
    return offers.count > 0 ? offer_match(vec_last(&offers))->slot_name : "";
}

static void refuse(void)
{
    struct offer *offer = vec_pop(&offers);

    request_of(offer)->count++;
    offer_refuse(offer, now);
}

/* Refuses the one open offer, and returns the whole seconds until the next. */
static int seconds_to_next_offer(void)
{
    int seconds = 0;

    assert_int_equal(offers.count, 1);
    refuse();
    for (run_until(now); offers.count == 0 && seconds < 9999; seconds++)
        run_until(now + 1);
    return seconds;
}

UNIT_TEST(with_no_news_cycles_come_by_the_interval)
{
    start("NEGOTIATOR_INTERVAL = 60");
    assert_int_equal(cycles_until(0), 1);
    assert_int_equal(cycles_until(59), 0);
    assert_int_equal(cycles_until(600), 10);
}

UNIT_TEST(triggers_merge_and_wait_for_the_least_interval)
{
    start("NEGOTIATOR_MIN_INTERVAL = 10");
    run_until(1);
    manager_trigger(manager);
    advertise("a", "");
    assert_int_equal(cycles_until(9.9), 0);
    assert_int_equal(cycles_until(10), 1);
    assert_int_equal(cycles_until(100), 0);
}

UNIT_TEST(news_during_a_cycle_brings_one_more_after_the_delay)
{
    start("NEGOTIATOR_CYCLE_DELAY = 20");
    assert_true(manager_begin_cycle(manager, moment()));
    advertise("a", "");
    manager_trigger(manager);
    now = 5;
    assert_false(manager_begin_cycle(manager, moment()));
    assert_true(end_cycle());
    assert_int_equal(cycles_until(24), 0);
    assert_int_equal(cycles_until(25), 1);
    assert_int_equal(cycles_until(100), 0);
}

UNIT_TEST(only_a_change_that_may_let_a_job_run_starts_a_cycle)
{
    start("");
    advertise("a", "");
    run_until(1);
    advertise("a", "LoadAvg = 0.3");
    assert_int_equal(cycles_until(2), 0);
    advertise("a", "Memory = 200");
    assert_int_equal(cycles_until(3), 1);
    withdraw("a");
    assert_int_equal(cycles_until(4), 1);
}

UNIT_TEST(an_open_offer_keeps_its_slot_until_it_times_out)
{
    start("OFFER_TIMEOUT = 30");
    advertise("a", "");
    submit(2, "");
    run_until(10);
    manager_trigger(manager);
    run_until(29.9);
    assert_int_equal(manager_counters(manager).offers.sent, 1);
    run_until(30);
    assert_int_equal(expired_count, 1);
    assert_int_equal(manager_counters(manager).offers.sent, 2);
}

UNIT_TEST(matches_may_be_offered_in_parts_and_a_stop_drops_the_rest)
{
    start("");
    for (const char *const *name = (const char *[]){ "a", "b", "c", "d", "e", NULL }; *name; name++)
        advertise(*name, "");
    run_until(now);
    submit(5, "");
    now += 100;
    assert_true(manager_begin_cycle(manager, moment()));
    manager_run_cycle(manager);
    assert_false(manager_offer_matches(manager, moment(), 2));
    assert_false(manager_offer_matches(manager, moment(), 2));
    assert_int_equal(offers.count, 4);
    manager_trigger(manager);
    now += 10;
    assert_false(manager_begin_cycle(manager, moment()));
    manager_stop(manager);
    assert_false(manager_end_cycle(manager, moment()));
    assert_int_equal(offers.count, 4);
}

UNIT_TEST(a_charge_counts_against_a_limit_until_it_is_closed)
{
    struct match match = { .slot_name = "away", .submitter = "ann@x", .limits = "db", .weight = 1 };
    struct offer *charge;

    match.group = match.negotiating_group = ROOT_GROUP;
    start("DB_LIMIT = 1");
    advertise("a", "");
    submit(1, "ConcurrencyLimits = \"db\"");
    charge = manager_charge(manager, &match, waiting.items[0].job);
    run_until(5000);
    assert_string_equal(offered_slot(), "");
    offer_close(charge);
    assert_string_equal(offered_slot(), "a");
}

UNIT_TEST(a_refused_job_goes_to_the_next_slot_at_once)
{
    start("NEGOTIATOR_PRE_JOB_RANK = Memory");
    advertise("best", "Memory = 500");
    advertise("other", "");
    submit(1, "");
    assert_string_equal(offered_slot(), "best");
    refuse();
    assert_string_equal(offered_slot(), "other");
}

UNIT_TEST(a_refusal_holds_for_the_autocluster_and_for_no_other)
{
    start("");
    advertise("a", "Requirements = TARGET.Kind > 0");
    submit(1, "Kind = 1");
    assert_string_equal(offered_slot(), "a");
    refuse();
    submit(1, "Kind = 1\nCmd = \"another\"");
    assert_string_equal(offered_slot(), "");
    submit(1, "Kind = 2");
    assert_string_equal(offered_slot(), "a");
    assert_int_equal(offer_match(offers.items[0])->job.cluster, 3);
}

UNIT_TEST(the_back_off_doubles_up_to_its_limit)
{
    static const int waits[] = { 1, 2, 4, 8, 10, 10 };

    start("MAX_REFUSAL_BACKOFF = 10");
    advertise("a", "");
    submit(1, "");
    run_until(0);
    for (size_t i = 0; i < ARRAY_SIZE(waits); i++)
        assert_int_equal(seconds_to_next_offer(), waits[i]);
}

UNIT_TEST(a_slot_that_is_slow_to_refuse_waits_as_long)
{
    start("");
    advertise("a", "");
    submit(1, "");
    run_until(40);
    assert_int_equal(seconds_to_next_offer(), 40);
}

UNIT_TEST(offers_that_were_out_together_count_as_one_refusal)
{
    start("");
    advertise("a", "Cpus = 4\nPartitionableSlot = true");
    submit(4, "RequestMemory = 1\nRequestDisk = 0");
    run_until(0);
    assert_int_equal(offers.count, 4);
    while (offers.count > 1)
        refuse();
    assert_int_equal(seconds_to_next_offer(), 1);
}

UNIT_TEST(a_slot_starts_afresh_when_it_accepts_or_changes_its_policy)
{
    start("");
    advertise("a", "");
    submit(2, "");
    run_until(0);
    seconds_to_next_offer();
    assert_int_equal(seconds_to_next_offer(), 2);
    offer_accept(vec_pop(&offers));
    run_until(now);
    assert_int_equal(seconds_to_next_offer(), 1);
    refuse();
    assert_string_equal(offered_slot(), "");
    advertise("a", "Start = Memory > 0");
    assert_string_equal(offered_slot(), "a");
    assert_int_equal(seconds_to_next_offer(), 1);
}

UNIT_TEST(an_old_refusal_is_forgotten)
{
    start("MAX_REFUSAL_BACKOFF = 10");
    advertise("a", "");
    submit(1, "");
    run_until(0);
    seconds_to_next_offer();
    offer_refuse(vec_pop(&offers), now);
    run_until(now + 12);
    submit(1, "");
    run_until(now);
    assert_int_equal(seconds_to_next_offer(), 1);
}

UNIT_TEST(after_a_restart_no_cycle_runs_until_all_machines_have_reported)
{
    restart_barrier_expect(barrier, "a", PRESENT_AS_NODE);
    restart_barrier_expect(barrier, "B", PRESENT_AS_STARTD);
    start("");
    advertise("a", "");
    assert_int_equal(cycles_until(20), 0);
    assert_contains(manager_delay(manager), "1 of its machines, such as B");
    advertise("b", "");
    assert_int_equal(cycles_until(20), 1);
    assert_null(manager_delay(manager));
    withdraw("a");
    assert_string_equal(buf_text(&presences), "+a +b -a ");
}

UNIT_TEST(a_restart_waits_longer_for_a_startd_than_for_a_node)
{
    restart_barrier_expect(barrier, "node", PRESENT_AS_NODE);
    restart_barrier_expect(barrier, "startd", PRESENT_AS_STARTD);
    start("");
    assert_int_equal(cycles_until(329), 0);
    assert_string_equal(buf_text(&presences), "-node ");
    assert_int_equal(cycles_until(330), 1);
}

UNIT_TEST(a_reconfig_drops_the_running_cycle_but_never_two_in_a_row)
{
    start("");
    advertise("a", "");
    run_until(0);
    submit(1, "");
    for (int turn = 0; turn < 2; turn++) {
        assert_true(manager_begin_cycle(manager, moment()));
        manager_configure(manager, config_of(""), moment());
        assert_int_equal(end_cycle(), turn == 1);
        assert_int_equal(offers.count, turn);
    }
}

UNIT_TEST(a_cycle_that_finds_a_new_significant_attribute_is_dropped)
{
    uint64_t before;
    uint64_t after;

    start("");
    run_until(0);
    manager_significant_attributes(manager, &before);
    advertise("a", "Requirements = TARGET.Colour == \"red\"");
    submit(1, "Colour = \"red\"");
    assert_true(manager_begin_cycle(manager, moment()));
    assert_false(end_cycle());
    manager_significant_attributes(manager, &after);
    assert_true(after > before);
    assert_string_equal(offered_slot(), "a");
}

static size_t drain_count;

static void count_drains(void *context, const struct decision *decision)
{
    (void)context;
    drain_count += decision->drains.count;
}

UNIT_TEST(only_a_kept_cycle_uses_up_the_budget_for_drains)
{
    const char *knobs = "DEFRAG_INTERVAL = 600\nDEFRAG_DRAINING_MACHINES_PER_HOUR = 6\n"
                        "DEFRAG_REQUIREMENTS = true\nDEFRAG_WHOLE_MACHINE_EXPR = false";

    start(knobs);
    manager_listen(manager, count_drains, NULL);
    advertise("a", "PartitionableSlot = true");
    drain_count = 0;
    for (int poll = 0; poll < 3; poll++) {
        now = 600.0 * poll;
        manager_trigger(manager);
        assert_true(manager_begin_cycle(manager, moment()));
        manager_configure(manager, config_of(knobs), moment());
        assert_false(end_cycle());
        run_until(now);
        assert_int_equal(drain_count, poll + 1);
        manager_trigger(manager);
        assert_int_equal(cycles_until(now + 1), 1);
        assert_int_equal(drain_count, poll + 1);
    }
}

static double weight_seconds(void)
{
    return ledger_find(manager_ledger(manager, moment()), "ann@x")->weight_seconds;
}

UNIT_TEST(a_match_is_charged_by_the_time_that_has_really_passed)
{
    start("OFFER_TIMEOUT = 9999");
    advertise("a", "");
    submit(1, "");
    run_until(100);
    assert_float_equal(weight_seconds(), 100, 0);
    clock_step = 86400;
    run_until(150);
    assert_float_equal(weight_seconds(), 150, 0);
}

static void note_answer(void *answers, bool was_asked)
{
    buf_putc(answers, was_asked ? 'y' : 'n');
}

UNIT_TEST(a_question_is_ended_once_by_a_kept_cycle_or_by_the_stop)
{
    struct question question = { .subject = "a" };
    struct buf answers = { 0 };

    start("");
    advertise("a", "");
    manager_ask(manager, &question, note_answer, &answers);
    assert_true(manager_begin_cycle(manager, moment()));
    manager_configure(manager, config_of(""), moment());
    assert_false(end_cycle());
    assert_string_equal(buf_text(&answers), "");
    run_until(0);
    assert_string_equal(buf_text(&answers), "y");

    submit(1, "");
    manager_ask(manager, &question, note_answer, &answers);
    assert_true(manager_begin_cycle(manager, moment()));
    manager_stop(manager);
    assert_false(end_cycle());
    assert_string_equal(buf_text(&answers), "yn");
    assert_int_equal(offers.count, 0);
    assert_true(isinf(due_at));
    question_free(&question);
    buf_free(&answers);
}

/* A startd's slot, in which Bob's job began at that time. */
static void advertise_job(int64_t began)
{
    struct ad_builder *ad = with_lines(ad_begin(store), "MyType = \"Machine\"\nName = \"a\"\n"
                                                        "Cpus = 1\nRemoteUser = \"bob@x\"\n");
    struct ad_sender from = sender();

    from.origin = ORIGIN_HTCONDOR;
    if (began >= 0)
        ad_set_int(ad, "JobStart", EPOCH + began);
    assert_int_equal(collector_update(collector, ad, NULL, &from, NULL), 0);
    manager_trigger(manager);
    run_until(now);
}

UNIT_TEST(a_startds_ads_teach_how_long_its_jobs_run)
{
    const struct run_time_table *table;
    struct run_time_estimate estimate;
    struct time_spread run;

    start("");
    table = ledger_run_times(manager_ledger(manager, moment()));
    for (int job = 0; job < 12; job++) {
        advertise_job((int64_t)now);
        run_until(now + 400);
        advertise_job((int64_t)now - 400);
        run_until(now + 400);
        if (job % 2 == 1) /* else the claim is reused */
            advertise_job(-1);
    }
    assert_int_equal(table->serial, 12);
    estimate = run_times_estimate(table, &(struct job_profile){ "bob@x", .cores = 1 });
    run = run_time_left(&estimate, 0);
    assert_in_range(time_spread_median(&run), 600, 1000);
}

#define MANAGER_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MANAGER_TEST(with_no_news_cycles_come_by_the_interval),
        MANAGER_TEST(triggers_merge_and_wait_for_the_least_interval),
        MANAGER_TEST(news_during_a_cycle_brings_one_more_after_the_delay),
        MANAGER_TEST(only_a_change_that_may_let_a_job_run_starts_a_cycle),
        MANAGER_TEST(an_open_offer_keeps_its_slot_until_it_times_out),
        MANAGER_TEST(matches_may_be_offered_in_parts_and_a_stop_drops_the_rest),
        MANAGER_TEST(a_charge_counts_against_a_limit_until_it_is_closed),
        MANAGER_TEST(a_refused_job_goes_to_the_next_slot_at_once),
        MANAGER_TEST(a_refusal_holds_for_the_autocluster_and_for_no_other),
        MANAGER_TEST(the_back_off_doubles_up_to_its_limit),
        MANAGER_TEST(a_slot_that_is_slow_to_refuse_waits_as_long),
        MANAGER_TEST(offers_that_were_out_together_count_as_one_refusal),
        MANAGER_TEST(a_slot_starts_afresh_when_it_accepts_or_changes_its_policy),
        MANAGER_TEST(an_old_refusal_is_forgotten),
        MANAGER_TEST(after_a_restart_no_cycle_runs_until_all_machines_have_reported),
        MANAGER_TEST(a_restart_waits_longer_for_a_startd_than_for_a_node),
        MANAGER_TEST(a_reconfig_drops_the_running_cycle_but_never_two_in_a_row),
        MANAGER_TEST(a_cycle_that_finds_a_new_significant_attribute_is_dropped),
        MANAGER_TEST(only_a_kept_cycle_uses_up_the_budget_for_drains),
        MANAGER_TEST(a_match_is_charged_by_the_time_that_has_really_passed),
        MANAGER_TEST(a_startds_ads_teach_how_long_its_jobs_run),
        MANAGER_TEST(a_question_is_ended_once_by_a_kept_cycle_or_by_the_stop),
    };

    log_set_level(LEVEL_ERROR);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
