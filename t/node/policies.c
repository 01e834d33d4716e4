/* policies.c - preemption, draining, lifetimes, background jobs and oversubscription. */
#include "t/node/bench.h"

#define RETIREMENT "MaxJobRetirementTime = 100\nMachineMaxVacateTime = 10\n"
#define BACKGROUND "MACHINE_RESOURCE_Spare = 2\nBACKGROUND_JOB_RESOURCE = Spare\n"
#define LABELLED "BackgroundJob = true"

static void drain(struct bench *b, enum drain_speed speed, enum drain_completion then,
                  const char *start)
{
    struct drain_request request = { speed, then, start, "test" };

    assert_int_equal(node_drain(b->node, &request, b->now, NULL), 0);
}

UNIT_TEST(a_preempting_job_waits_for_its_victims_to_retire)
{
    struct bench b;
    struct node_claim *first;
    struct node_claim *second;

    bench_open(&b, RETIREMENT, NULL);
    first = start_job(&b, "RequestCpus = 3");
    second = start_job(&b, "RequestCpus = 3; MaxJobRetirementTime = 0; JobMaxVacateTime = 500");
    assert_non_null(offer_to(&b, "slot1", "RequestCpus = 7; User = \"bob@pool\"", first, second));
    assert_actions(&b, "vacate 2");
    assert_slot(&b, "slot1_1", "State Activity PreemptingUser", "Claimed Retiring bob@pool");
    assert_slot(&b, "slot1_2", "State Activity", "Preempting Vacating");
    assert_null(offer_to(&b, "slot1", "", first, NULL));
    assert_contains(b.err.text, "already being preempted");
    pass_time(&b, 10);
    assert_actions(&b, "kill 2");
    end_job(&b, second);
    assert_slot(&b, "slot1", "Cpus", "0"); /* what is free is spoken for */
    pass_time(&b, 89);
    assert_actions(&b, "");
    pass_time(&b, 1);
    assert_int_equal(first->stop_cause, STOP_PREEMPTED);
    end_job(&b, first);
    assert_actions(&b, "vacate 1, start 3");
    assert_slot(&b, "slot1_1", "Cpus RemoteUser JobStart", "7 bob@pool 1000100");
    assert_slot(&b, "slot1", "Cpus", "1");
    bench_close(&b);
}

UNIT_TEST(a_victim_stays_if_its_preemptor_is_withdrawn)
{
    struct bench b;
    struct node_claim *waiting;

    bench_open(&b, RETIREMENT "NUM_SLOTS = 1\nRANK = TARGET.Worth ?: 0", NULL);
    start_job(&b, "Worth = 1");
    assert_null(offer_to(&b, "slot1", "", node_find_claim(b.node, "slot1@wn"), NULL));
    assert_contains(b.err.text, "RANK prefers");
    waiting = offer_to(&b, "slot1", "Worth = 2", node_find_claim(b.node, "slot1@wn"), NULL);
    assert_slot(&b, "slot1", "Activity PreemptingRank RetirementTimeRemaining", "Retiring 2.0 100");
    node_stop_job(b.node, waiting, false, b.now);
    end_job(&b, waiting);
    pass_time(&b, 1000);
    assert_actions(&b, "kill 3");
    assert_slot(&b, "slot1", "Activity PreemptingRank RetirementTimeRemaining", "Busy undefined 0");
    bench_close(&b);
}

UNIT_TEST(preempt_reads_what_the_job_uses)
{
    struct bench b;
    struct node_claim *claim;

    bench_open(&b, "PREEMPT = TARGET.CpusUsage > Cpus + 1", NULL);
    claim = start_job(&b, "");
    report_load(&b, claim, 2);
    pass_time(&b, 60);
    assert_actions(&b, "");
    report_load(&b, claim, 3);
    pass_time(&b, 5);
    assert_actions(&b, "vacate 1");
    assert_int_equal(claim->stop_cause, STOP_POLICY);
    bench_close(&b);
}

UNIT_TEST(a_job_over_its_memory_or_disk_is_killed)
{
    struct bench b;
    struct node_claim *first;
    struct node_claim *second;

    bench_open(&b, RETIREMENT, NULL);
    first = start_job(&b, "");
    second = start_job(&b, "");
    node_report_usage(b.node, first, (struct job_usage){ 1, 1024, 1024 }, b.now);
    assert_actions(&b, "");
    node_report_usage(b.node, first, (struct job_usage){ 1, 1025, 0 }, b.now);
    node_report_usage(b.node, second, (struct job_usage){ 1, 0, 1025 }, b.now);
    assert_actions(&b, "kill 1, kill 2");
    assert_int_equal(first->stop_cause, STOP_OVER_MEMORY);
    assert_int_equal(second->stop_cause, STOP_OVER_DISK);
    bench_close(&b);
}

UNIT_TEST(a_graceful_drain_evicts_when_the_last_job_has_retired)
{
    struct bench b;
    struct node_claim *first;
    struct node_claim *second;

    bench_open(&b, RETIREMENT, NULL);
    first = start_job(&b, "RequestCpus = 2");
    pass_time(&b, 30);
    second = start_job(&b, "");
    assert_slot(&b, "slot1",
                "ExpectedMachineGracefulDrainingCompletion ExpectedMachineGracefulDrainingBadput "
                "ExpectedMachineQuickDrainingCompletion ExpectedMachineQuickDrainingBadput",
                "1000140 390 1000040 90");
    drain(&b, DRAIN_SPEED_GRACEFUL, THEN_STAY_DRAINED, NULL);
    assert_slot(&b, "slot1", "State Activity Draining DrainReason", "Drained Retiring true test");
    assert_string_equal(refusal_of(&b, ""), "the node is draining");
    pass_time(&b, 99);
    assert_actions(&b, "");
    pass_time(&b, 11);
    assert_actions(&b, "vacate 1, vacate 2, kill 1, kill 2");
    end_job(&b, first);
    end_job(&b, second);
    assert_slot(&b, "slot1", "State Activity", "Drained Idle");
    refusal_of(&b, "");
    assert_int_equal(node_cancel_drain(b.node, b.now, NULL), 0);
    assert_int_equal(node_cancel_drain(b.node, b.now, NULL), -1);
    assert_slot(&b, "slot1", "State Draining DrainReason", "Unclaimed false undefined");
    start_job(&b, "");
    bench_close(&b);
}

UNIT_TEST(quick_and_fast_drains_skip_retirement_and_then_resume_or_exit)
{
    struct bench b;
    struct node_claim *claim;

    bench_open(&b, RETIREMENT, NULL);
    claim = start_job(&b, "");
    drain(&b, DRAIN_SPEED_QUICK, THEN_RESUME, NULL);
    end_job(&b, claim);
    assert_actions(&b, "vacate 1");
    claim = start_job(&b, "");
    drain(&b, DRAIN_SPEED_FAST, THEN_EXIT, NULL);
    end_job(&b, claim);
    assert_actions(&b, "kill 2, exit");
    bench_close(&b);
}

UNIT_TEST(a_cancelled_drain_spares_retiring_jobs)
{
    struct bench b;

    bench_open(&b, RETIREMENT, NULL);
    start_job(&b, "");
    assert_int_equal(node_drain(b.node, &(struct drain_request){ .start = "1 +" }, b.now, NULL),
                     -1);
    drain(&b, DRAIN_SPEED_GRACEFUL, THEN_STAY_DRAINED, NULL);
    assert_slot(&b, "slot1_1", "Activity", "Retiring");
    node_cancel_drain(b.node, b.now, NULL);
    pass_time(&b, 1000);
    assert_actions(&b, "");
    assert_slot(&b, "slot1_1", "Activity", "Busy");
    bench_close(&b);
}

UNIT_TEST(backfill_leaves_when_a_drain_is_to_complete)
{
    struct bench b;
    struct node_claim *regular;
    struct node_claim *backfill;

    bench_open(&b, RETIREMENT, NULL);
    regular = start_job(&b, "");
    drain(&b, DRAIN_SPEED_GRACEFUL, THEN_RESUME, "Small == true");
    refusal_of(&b, "");
    backfill = start_job(&b, "Small = true; MaxJobRetirementTime = 0");
    pass_time(&b, 50);
    assert_slot(&b, "slot1_2", "AcceptedWhileDraining Activity", "true Busy");
    end_job(&b, regular);
    assert_actions(&b, "vacate 3");
    refusal_of(&b, "Small = true");
    end_job(&b, backfill);
    assert_slot(&b, "slot1", "State Cpus", "Unclaimed 8");
    bench_close(&b);
}

UNIT_TEST(a_node_that_stays_drained_keeps_taking_backfill)
{
    struct bench b;

    bench_open(&b, "", NULL);
    drain(&b, DRAIN_SPEED_GRACEFUL, THEN_STAY_DRAINED, "Small == true");
    start_job(&b, "Small = true");
    pass_time(&b, 1000);
    assert_actions(&b, "");
    drain(&b, DRAIN_SPEED_GRACEFUL, THEN_STAY_DRAINED, NULL);
    assert_actions(&b, "vacate 1");
    bench_close(&b);
}

UNIT_TEST(a_node_with_a_lifetime_takes_what_fits_and_exits_when_empty)
{
    struct bench b;
    struct node_claim *unknown;
    struct node_claim *brief;

    bench_open(&b, "NODE_LIFETIME = 1000\nNODE_LIFETIME_DRAIN = 200", NULL);
    pass_time(&b, 700);
    assert_slot(&b, "slot1", "TimeToLive Draining", "300 false");
    refusal_of(&b, "MaxRuntime = 301");
    unknown = start_job(&b, "");
    pass_time(&b, 100);
    assert_slot(&b, "slot1", "State DrainReason", "Drained end of lifetime");
    assert_int_equal(node_cancel_drain(b.node, b.now, NULL), -1);
    refusal_of(&b, "");
    brief = start_job(&b, "TTL = 50");
    end_job(&b, unknown);
    assert_actions(&b, "");
    end_job(&b, brief);
    assert_actions(&b, "exit");
    bench_close(&b);
}

UNIT_TEST(the_end_of_a_lifetime_kills_whatever_the_clock_does)
{
    struct bench b;
    struct node_claim *claim;

    bench_open(&b, "NODE_LIFETIME = 1000\nSTATED_RUN_TIME = TARGET.Hours * 3600", NULL);
    refusal_of(&b, "Hours = 1");
    claim = start_job(&b, "");
    node_shift_clock(b.node, 86400);
    b.now += 86400;
    pass_time(&b, 500);
    node_advance(b.node, b.now);
    node_shift_clock(b.node, -90000);
    b.now -= 90000;
    pass_time(&b, 399);
    assert_slot(&b, "slot1", "TimeToLive Draining",
                "101 false"); /* by default, for the last tenth */
    pass_time(&b, 101);
    assert_int_equal(claim->stop_cause, STOP_LIFETIME);
    end_job(&b, claim);
    assert_actions(&b, "kill 2, exit");
    bench_close(&b);
}

UNIT_TEST(background_jobs_need_the_label_and_the_resource)
{
    struct bench b;

    bench_open(&b, BACKGROUND "BACKGROUND_JOB_LABEL = TARGET.Kind =?= \"filler\"", NULL);
    refusal_of(&b, "RequestSpare = 1");
    assert_false(start_job(&b, LABELLED)->in_background);
    assert_true(start_job(&b, "Kind = \"filler\"")->in_background);
    report_load(&b, start_job(&b, "Kind = \"filler\"; RequestSpare = 1"), 4);
    refusal_of(&b, "Kind = \"filler\"");
    assert_slot(&b, "slot1_4", "Cpus", "gone");
    assert_slot(&b, "slot1_3", "RunsInBackground Cpus SlotWeight", "true 1 1");
    assert_slot(&b, "slot1", "Spare Cpus UnusedCpusNoMatch", "0 5 2");
    bench_close(&b);
}

UNIT_TEST(background_jobs_fill_a_drain_until_the_regular_jobs_are_gone)
{
    struct bench b;
    struct node_claim *regular;

    bench_open(&b, BACKGROUND RETIREMENT "START = Broken =!= true", NULL);
    regular = start_job(&b, "");
    drain(&b, DRAIN_SPEED_GRACEFUL, THEN_STAY_DRAINED, NULL);
    refusal_of(&b, "");
    refusal_of(&b, LABELLED "; Broken = true");
    start_job(&b, LABELLED);
    end_job(&b, regular);
    refusal_of(&b, LABELLED);
    assert_actions(&b, "");
    pass_time(&b, 100);
    assert_actions(&b, "vacate 4");
    bench_close(&b);
}

UNIT_TEST(a_background_job_may_finish_before_a_lifetime_ends)
{
    struct bench b;
    struct node_claim *regular;
    struct node_claim *background;

    bench_open(&b, BACKGROUND "NODE_LIFETIME = 1000", NULL);
    regular = start_job(&b, "");
    pass_time(&b, 950);
    background = start_job(&b, LABELLED);
    end_job(&b, regular);
    refusal_of(&b, LABELLED);
    pass_time(&b, 40);
    assert_actions(&b, "");
    end_job(&b, background);
    assert_actions(&b, "exit");
    bench_close(&b);
}

UNIT_TEST(effective_cores_climb_the_ladder)
{
    static const double cases[][2] = { { 0, 1 },  { 1.5, 2 },   { 2.001, 2 }, { 2.1, 8 },
                                       { 9, 16 }, { 17.2, 18 }, { 99, 32 } };
    struct bench b;
    struct node_claim *claim;

    bench_open(&b, BACKGROUND "BACKGROUND_CORE_LADDER = 1, 2, 8, 16",
               &(struct machine){ .cpus = 32 });
    claim = start_job(&b, LABELLED);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_int_equal(node_effective_cores(b.node, claim, cases[i][0] * 60, 60), cases[i][1]);
    assert_int_equal(node_effective_cores(b.node, start_job(&b, "RequestCpus = 4"), 1, 60), 4);
    bench_close(&b);
}

#define OVERSUBSCRIBED "OVERSUBSCRIBE = true\nOVERSUBSCRIBE_WINDOW = 60\n"
#define EXTRA "Cpus ExtraCpus ExtraCpusLimit"

UNIT_TEST(idle_cores_are_offered_again_up_to_the_scarcest_resource)
{
    struct bench b;
    struct node_claim *regular;

    bench_open(&b, OVERSUBSCRIBED "OVERSUBSCRIBE_MAX_FRACTION = 0.75", NULL);
    regular = start_job(&b, "RequestCpus = 8");
    report_load(&b, regular, 3);
    assert_slot(&b, "slot1", EXTRA, "0 0 Cpus"); /* it may only be starting up */
    pass_time(&b, 60);
    assert_slot(&b, "slot1", EXTRA, "5 5 Cpus");
    report_load(&b, regular, 0);
    assert_slot(&b, "slot1", EXTRA, "6 6 MaxFraction");
    node_report_machine(b.node, (struct machine_usage){ 0, 4096, 1e9, 0 }, b.now);
    assert_slot(&b, "slot1", EXTRA, "4 4 Memory");
    assert_true(start_job(&b, "RequestDisk = 97000000")->oversubscribed);
    assert_slot(&b, "slot1", EXTRA, "2 2 Disk");
    assert_slot(&b, "slot1_2", "Oversubscribed", "true");
    end_job(&b, regular);
    assert_slot(&b, "slot1_2", "Oversubscribed", "false");
    assert_slot(&b, "slot1", "Cpus ExtraCpus", "7 0");
    bench_close(&b);
}

UNIT_TEST(a_lasting_overload_evicts_the_youngest_extra_jobs)
{
    struct bench b;
    struct node_claim *regular;
    struct node_claim *youngest;

    bench_open(&b, OVERSUBSCRIBED RETIREMENT, NULL);
    regular = start_job(&b, "RequestCpus = 8");
    report_load(&b, regular, 4);
    pass_time(&b, 60);
    start_job(&b, "RequestCpus = 2");
    youngest = start_job(&b, "RequestCpus = 2");
    refusal_of(&b, "");
    report_load(&b, regular, 6);
    pass_time(&b, 59);
    report_load(&b, regular, 4);
    report_load(&b, regular, 6);
    pass_time(&b, 59);
    assert_actions(&b, "");
    pass_time(&b, 1);
    assert_int_equal(youngest->stop_cause, STOP_OVERLOAD);
    end_job(&b, youngest);
    pass_time(&b, 1000);
    assert_actions(&b, "vacate 3");
    bench_close(&b);
}

enum {
    CLAIMS_MAX = 40
};

struct holdings {
    struct node_claim *claims[CLAIMS_MAX];
};

static void check_books(struct bench *b, const struct holdings *held)
{
    struct amounts used = { 0 };
    struct buf gpus = { 0 };

    for (size_t i = 0; i < CLAIMS_MAX; i++) {
        const struct node_claim *claim = held->claims[i];
        const struct ad *slot;

        if (claim == NULL || claim->slot_name == NULL)
            continue;
        amounts_add(&used, &claim->amounts);
        used.of[RESOURCE_CPUS] -= claim->oversubscribed ? claim->amounts.of[RESOURCE_CPUS] : 0;
        slot = node_job_slot_ad(b->node, claim);
        if (ad_int(slot, "GPUs", 0) > 0) {
            assert_non_null(ad_string(slot, "AssignedGPUs"));
            assert_null(strstr(buf_text(&gpus), ad_string(slot, "AssignedGPUs")));
            buf_puts(&gpus, ad_string(slot, "AssignedGPUs"));
        }
        ad_release(slot);
    }
    assert_true(amounts_fit(&used, &(struct amounts){ { 8, 16000, 1e8, 3 } }));
    buf_free(&gpus);
}

static void act_at_random(struct bench *b, struct holdings *held, struct rng *rng)
{
    struct node_claim **claim = &held->claims[rng_below(rng, CLAIMS_MAX)];
    uint64_t choice = rng_below(rng, 100);

    if (choice < 2) {
        drain(b, DRAIN_SPEED_GRACEFUL, THEN_RESUME, "RequestCpus == 1");
    } else if (choice < 10) {
        node_cancel_drain(b->node, b->now, NULL);
    } else if (choice < 20) {
        pass_time(b, (int64_t)rng_below(rng, 90));
    } else if (*claim == NULL) {
        char *job = xasprintf("RequestCpus = %d; RequestMemory = %d; RequestGPUs = %d",
                              1 + (int)rng_below(rng, 4), 1 + (int)rng_below(rng, 5000),
                              (int)rng_below(rng, 2));

        *claim = offer_to(b, "slot1", job, held->claims[rng_below(rng, CLAIMS_MAX)], NULL);
        free(job);
    } else if (choice < 70 && (*claim)->slot_name != NULL) {
        report_load(b, *claim, (double)rng_below(rng, 3));
    } else {
        end_job(b, *claim);
        *claim = NULL;
    }
}

UNIT_TEST(nothing_is_given_twice_or_lost_whatever_happens)
{
    struct rng rng = test_rng();
    struct holdings held = { 0 };
    struct bench b;

    bench_open(&b, OVERSUBSCRIBED RETIREMENT "MACHINE_RESOURCE_GPUs = A B C", NULL);
    for (int step = 0; step < 10000; step++) {
        act_at_random(&b, &held, &rng);
        actions_taken(&b);
        check_books(&b, &held);
    }
    for (size_t i = 0; i < CLAIMS_MAX; i++) {
        if (held.claims[i] != NULL)
            end_job(&b, held.claims[i]);
    }
    assert_slot(&b, "slot1", "Cpus Memory GPUs NumDynamicSlots JobStarts>200", "8 16000 3 0 true");
    bench_close(&b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_preempting_job_waits_for_its_victims_to_retire),
        cmocka_unit_test(a_victim_stays_if_its_preemptor_is_withdrawn),
        cmocka_unit_test(preempt_reads_what_the_job_uses),
        cmocka_unit_test(a_job_over_its_memory_or_disk_is_killed),
        cmocka_unit_test(a_graceful_drain_evicts_when_the_last_job_has_retired),
        cmocka_unit_test(quick_and_fast_drains_skip_retirement_and_then_resume_or_exit),
        cmocka_unit_test(a_cancelled_drain_spares_retiring_jobs),
        cmocka_unit_test(backfill_leaves_when_a_drain_is_to_complete),
        cmocka_unit_test(a_node_that_stays_drained_keeps_taking_backfill),
        cmocka_unit_test(a_node_with_a_lifetime_takes_what_fits_and_exits_when_empty),
        cmocka_unit_test(the_end_of_a_lifetime_kills_whatever_the_clock_does),
        cmocka_unit_test(background_jobs_need_the_label_and_the_resource),
        cmocka_unit_test(background_jobs_fill_a_drain_until_the_regular_jobs_are_gone),
        cmocka_unit_test(a_background_job_may_finish_before_a_lifetime_ends),
        cmocka_unit_test(effective_cores_climb_the_ladder),
        cmocka_unit_test(idle_cores_are_offered_again_up_to_the_scarcest_resource),
        cmocka_unit_test(a_lasting_overload_evicts_the_youngest_extra_jobs),
        cmocka_unit_test(nothing_is_given_twice_or_lost_whatever_happens),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
