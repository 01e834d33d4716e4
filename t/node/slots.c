/* slots.c - layouts, resources, offers, and what slot ads show. */
#include "t/node/bench.h"

UNIT_TEST(a_partitionable_slot_makes_and_takes_back_dynamic_slots)
{
    struct bench b;
    struct node_claim *second;

    bench_open(&b, "", &(struct machine){ .memory_mb = 15976, .has_full_ads = true });
    start_job(&b, "RequestCpus = 2; RequestMemory = 2048");
    second = start_job(&b, "RequestCpus = 3; RequestMemory = 1024");
    start_job(&b, "RequestCpus = 3; RequestMemory = 1024");
    assert_slot(&b, "slot1", "Cpus Memory TotalSlotCpus State NumDynamicSlots sum(ChildMemory)",
                "0 11880 8 Unclaimed 3 4096");
    assert_slot(&b, "slot1_3", "Name Cpus Memory State Activity DynamicSlot PartitionableSlot",
                "slot1_3@wn 3 1024 Claimed Busy true false");
    assert_string_equal(refusal_of(&b, ""), "the job needs 1 Cpus, and 0 are free");
    end_job(&b, second);
    assert_slot(&b, "slot1_2", "Cpus", "gone");
    assert_slot(&b, "slot1", "Cpus Memory", "3 12904");
    assert_string_equal(start_job(&b, "")->slot_name, "slot1_2@wn");
    bench_close(&b);
}

UNIT_TEST(policy_on_the_node_sees_all_that_the_ad_has)
{
    struct bench b;

    bench_open(
        &b,
        "START = TotalLoadAvg < 5 && sum(ChildCpus) < 2 && ClockMin == 886 && ClockDay == 1\n"
        "PREEMPT = MY.JobUniverse == 5 && TARGET.ImageSize > 1024",
        &(struct machine){ .has_full_ads = true });
    assert_contains(refusal_of(&b, ""), "START");
    node_report_machine(b.node, (struct machine_usage){ 1, 1e9, 1e9, .utc_offset_s = 3600 }, b.now);
    node_report_usage(b.node, start_job(&b, "RequestCpus = 2; JobUniverse = 5"),
                      (struct job_usage){ .memory_mb = 2 }, b.now);
    assert_contains(refusal_of(&b, ""), "START");
    pass_time(&b, 10);
    assert_actions(&b, "vacate 2");
    bench_close(&b);
}

UNIT_TEST(only_slots_that_changed_are_reported)
{
    struct bench b;
    struct slot_update update;

    bench_open(&b, "", NULL);
    start_job(&b, "");
    slot_shows(&b, "slot1", "Cpus");
    assert_false(node_next_update(b.node, &update));
    end_job(&b, start_job(&b, ""));
    assert_true(node_next_update(b.node, &update));
    assert_string_equal(update.name, "slot1@wn");
    ad_release(update.ad);
    assert_false(node_next_update(b.node, &update));
    assert_true(node_wake_time(b.node) == NEVER);
    bench_close(&b);
}

UNIT_TEST(a_claimed_slot_shows_its_job)
{
    struct bench b;

    bench_open(&b, "STARTD_JOB_ATTRS = Project, Start, Formula\nRANK = TARGET.Worth\n", NULL);
    start_job(&b, "AccountingGroup = \"cms.ann@pool\"; ConcurrencyLimits = \"db:2\"; Worth = 3;"
                  "GlobalJobId = \"cm#1.0#5\"; MaxRuntime = 60; Project = \"x\"; Start = false;"
                  "Formula = Cpus");
    assert_slot(&b, "slot1_1", "JobId GlobalJobId RemoteUser AccountingGroup ConcurrencyLimits",
                "1.0 cm#1.0#5 ann@pool cms.ann@pool db:2");
    assert_slot(&b, "slot1_1", "JobStart ExpectedEndTime CurrentRank ClaimProtocol",
                "1000000 1000060 3.0 allot");
    assert_slot(&b, "slot1_1", "Project Start Formula", "x true undefined");
    start_job(&b, "");
    assert_slot(&b, "slot1_2", "AccountingGroup ExpectedEndTime", "undefined undefined");
    bench_close(&b);
}

UNIT_TEST(slot_types_divide_the_machine)
{
    struct bench b;

    bench_open(&b,
               "MACHINE_RESOURCE_Tape = 1\n"
               "NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = cpus=50%, ram=1/4, swap=1/2, tape=0\n"
               "SLOT_TYPE_1_PARTITIONABLE = true\n"
               "NUM_SLOTS_TYPE_2 = 2\nSLOT_TYPE_2 = c=1, disk=1000\n"
               "NUM_SLOTS_TYPE_7 = 1\nSLOT_TYPE_7 = 1/4, tape=0\n",
               NULL);
    assert_slot(&b, "slot1", "SlotType Cpus Memory Disk Tape", "Partitionable 4 4000 74998000 0");
    assert_slot(&b, "slot2", "SlotType SlotID Cpus Memory Disk Tape", "Static 2 1 4000 1000 1");
    assert_slot(&b, "slot3", "SlotTypeID SlotID Tape TotalTape", "2 3 0 1");
    assert_slot(&b, "slot4", "SlotTypeID Cpus Memory Disk", "7 2 4000 25000000");
    bench_close(&b);
}

UNIT_TEST(a_static_slot_is_taken_whole)
{
    struct bench b;
    struct node_claim *claim;

    bench_open(&b, "NUM_SLOTS = 4", NULL);
    assert_contains(refusal_of(&b, "RequestCpus = 3"), "Requirements");
    claim = start_job(&b, "");
    assert_slot(&b, "slot1", "State Cpus Memory PartitionableSlot", "Claimed 2 4000 false");
    assert_contains(refusal_of(&b, ""), "0 are free");
    end_job(&b, claim);
    assert_slot(&b, "slot1", "State JobId", "Unclaimed undefined");
    assert_slot(&b, "slot5", "State", "gone");
    bench_close(&b);
}

UNIT_TEST(bad_settings_name_their_knob)
{
    static const char *const cases[][2] = {
        { "NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = cpus=many",
          "test.conf:2: SLOT_TYPE_1: \"cpus=many\"" },
        { "NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = gpus=1", "\"gpus\" is not cpus, memory, disk" },
        { "NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = 3/2", "is not a share" },
        { "NUM_SLOTS_TYPE_1 = 3\nSLOT_TYPE_1 = cpus=4", "need 12 Cpus and the machine has 8" },
        { "NUM_SLOTS = 9", "need 9 Cpus" },
        { "MACHINE_RESOURCE_Memory = 3", "cannot name a custom resource" },
        { "MACHINE_RESOURCE_Tape = -1", "must not be negative" },
        { "STARTD_ATTRS = Site\nSite = two words", "test.conf:2: Site" },
        { "BACKGROUND_JOB_RESOURCE = Spare", "MACHINE_RESOURCE_Spare is not set" },
        { "BACKGROUND_CORE_LADDER = 1 8 4", "rising order" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct bench b;

        assert_contains(bench_try(&b, cases[i][0], NULL), cases[i][1]);
        bench_close(&b);
    }
}

UNIT_TEST(a_named_resource_goes_to_one_job_at_a_time)
{
    struct bench b;
    struct node_claim *first;

    bench_open(&b,
               "MACHINE_RESOURCE_GPUs = A, B, C\nMACHINE_RESOURCE_Other = 5\n"
               "MACHINE_RESOURCE_NAMES = gpus",
               NULL);
    first = start_job(&b, "RequestGPUs = 1");
    start_job(&b, "RequestGPUs = 0.5");
    start_job(&b, "");
    assert_slot(&b, "slot1", "GPUs TotalGPUs MachineResources", "1 3 Cpus Memory Disk GPUs");
    assert_slot(&b, "slot1_2", "GPUs AssignedGPUs", "1 B");
    assert_slot(&b, "slot1_3", "GPUs AssignedGPUs", "0 undefined");
    assert_contains(refusal_of(&b, "RequestGPUs = 2"), "needs 2 GPUs, and 1 are free");
    end_job(&b, first);
    start_job(&b, "RequestGPUs = 2");
    assert_slot(&b, "slot1_1", "AssignedGPUs", "A,C");
    bench_close(&b);
}

#define MIXED_GPUS                                                                                 \
    "MACHINE_RESOURCE_GPUs = S, L-1, L-2\nSTARTD_ATTRS = GPUs_S GPUs_L_1 GPUs_L_2\n"               \
    "GPUs_S = [Capability = 6; Driver = 12]\nGPUs_L_1 = [Capability = 8; Driver = 12]\n"           \
    "GPUs_L_2 = $(GPUs_L_1)\n"
#define LARGE_GPU "RequestGPUs = 1; RequireGPUs = Capability >= Least; Least = 7"

UNIT_TEST(a_job_gets_a_gpu_that_suits_it)
{
    struct bench b;

    bench_open(&b, MIXED_GPUS "START = size(AvailableGPUs) > 0", NULL);
    assert_slot(&b, "slot1", "GPUs_Driver GPUs_Capability size(AvailableGPUs)", "12 undefined 3");
    start_job(&b, LARGE_GPU);
    assert_slot(&b, "slot1_1", "AssignedGPUs GPUs_Capability AvailableGPUs[0].Driver", "L-1 8 12");
    assert_contains(refusal_of(&b, LARGE_GPU "; RequestGPUs = 2"), "1 that suit it are free");
    start_job(&b, LARGE_GPU);
    assert_slot(&b, "slot1", "AssignedGPUs max(AvailableGPUs.Capability)", "S,L-1,L-2 6");
    start_job(&b, "RequestGPUs = 1");
    assert_contains(refusal_of(&b, ""), "START");
    bench_close(&b);
}

UNIT_TEST(a_job_that_waits_for_its_victim_keeps_the_gpus_promised_to_it)
{
    struct bench b;
    struct node_claim *victim;

    bench_open(&b, MIXED_GPUS "MACHINE_RESOURCE_GPUs = L-1, L-2, S", NULL);
    victim = start_job(&b, LARGE_GPU);
    assert_non_null(offer_to(&b, "slot1", LARGE_GPU "; RequestGPUs = 2", victim, NULL));
    assert_slot(&b, "slot1", "max(AvailableGPUs.Capability)", "6");
    end_job(&b, victim);
    assert_slot(&b, "slot1_1", "AssignedGPUs", "L-1,L-2");
    assert_slot(&b, "slot1", "GPUs size(AvailableGPUs)", "1 1");
    bench_close(&b);
}

UNIT_TEST(a_slot_type_may_choose_its_gpus)
{
    struct bench b;

    bench_open(&b,
               MIXED_GPUS "NUM_SLOTS_TYPE_1 = 1\nNUM_SLOTS_TYPE_2 = 1\nNUM_SLOTS_TYPE_3 = 1\n"
                          "MACHINE_RESOURCE_GPUs = L-2, L-1, S\nSLOT_TYPE_3 = GPUs = 1 : \"L-2\"\n"
                          "SLOT_TYPE_2 = GPUs=1 : member(Capability, {5, 6}), cpus=3",
               NULL);
    assert_slot(&b, "slot1", "AssignedGPUs", "L-1");
    assert_slot(&b, "slot2", "AssignedGPUs Cpus", "S 3");
    assert_slot(&b, "slot3", "AssignedGPUs", "L-2");
    bench_close(&b);
    assert_contains(
        bench_try(&b, MIXED_GPUS "NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = GPUs=3 : Capability > 7",
                  NULL),
        "SLOT_TYPE_1: too few GPUs are left for slot1@wn that meet Capability > 7");
    bench_close(&b);
}

static void set_attributes(struct bench *b, const char *lines)
{
    const struct ad *attributes = bench_ad(b, lines);

    node_set_attributes(b->node, attributes, b->now);
    ad_release(attributes);
}

UNIT_TEST(an_offline_gpu_goes_to_no_new_job)
{
    struct bench b;
    struct node_claim *running;

    bench_open(&b, MIXED_GPUS "OFFLINE_MACHINE_RESOURCE_GPUs = \"s\", elsewhere", NULL);
    assert_slot(&b, "slot1", "GPUs TotalSlotGPUs TotalGPUs OfflineGPUs", "2 2 2 S");
    running = start_job(&b, "RequestGPUs = 1");
    set_attributes(&b, "OfflineGPUs = \"L-1\"");
    assert_slot(&b, "slot1_1", "AssignedGPUs State", "L-1 Claimed");
    assert_slot(&b, "slot1", "GPUs OfflineGPUs", "1 S,L-1");
    end_job(&b, running);
    assert_slot(&b, "slot1", "GPUs size(AvailableGPUs)", "1 1");
    set_attributes(&b, "Healthy = true");
    assert_slot(&b, "slot1", "GPUs OfflineGPUs", "2 S");
    bench_close(&b);

    bench_open(&b, MIXED_GPUS "NUM_SLOTS = 3\nOFFLINE_MACHINE_RESOURCE_GPUs = S", NULL);
    assert_slot(&b, "slot2", "GPUs TotalSlotGPUs OfflineGPUs", "1 1 undefined");
    assert_contains(refusal_of(&b, "RequestGPUs = 1"), "Requirements");
    start_job(&b, "");
    assert_slot(&b, "slot1", "GPUs TotalSlotGPUs size(AvailableGPUs)", "0 0 0");
    bench_close(&b);
}

UNIT_TEST(requests_are_modified_as_configured)
{
    struct bench b;

    bench_open(&b,
               "MODIFY_REQUEST_EXPR_REQUESTMEMORY = quantize(MY.RequestMemory, {512})\n"
               "MODIFY_REQUEST_EXPR_REQUESTCPUS = Whole =?= \"my.\" ? TARGET.Cpus : RequestCpus\n"
               "MACHINE_RESOURCE_Tape = 4\nMODIFY_REQUEST_EXPR_REQUESTTAPE = 2\n"
               "CONSUMPTION_DISK = MY.TotalDisk / 10\n",
               NULL);
    start_job(&b, "RequestMemory = 513");
    start_job(&b, "Whole = \"my.\"");
    assert_slot(&b, "slot1_1", "Cpus Memory Disk Tape", "1 1024 10000000 2");
    assert_slot(&b, "slot1_2", "Cpus", "7");
    bench_close(&b);
}

UNIT_TEST(unusable_requests_are_refused)
{
    struct bench b;

    bench_open(&b, "", NULL);
    assert_contains(refusal_of(&b, "RequestMemory = \"lots\""), "not usable numbers");
    assert_contains(refusal_of(&b, "RequestCpus = 1e300"), "the job");
    assert_null(offer_to(&b, "slot2", "", NULL, NULL));
    assert_slot(&b, "slot1", "Cpus Memory", "8 16000");
    bench_close(&b);
}

UNIT_TEST(start_sees_what_is_left_and_the_sites_attributes)
{
    struct bench b;

    bench_open(
        &b,
        "STARTD_ATTRS = Banned\nSTARTD_EXPRS = Longitude\nBanned = \"bob@pool\"\nLongitude = 7\n"
        "START = User != Banned\n"
        "START = $(START) && (My.Cpus >= 8 || PartitionableSlot != True)\n",
        &(struct machine){ .cpus = 9 });
    assert_string_equal(refusal_of(&b, "User = \"bob@pool\""), "START is not true for the job");
    start_job(&b, "");
    start_job(&b, "");
    assert_contains(refusal_of(&b, ""), "START");
    assert_slot(&b, "slot1", "Cpus Longitude UnusedCpusNoMatch", "7 7 7");
    bench_close(&b);
}

UNIT_TEST(a_slot_type_may_have_its_own_policy)
{
    struct bench b;

    bench_open(&b,
               "NUM_SLOTS_TYPE_1 = 1\nNUM_SLOTS_TYPE_2 = 1\nSLOT_TYPE_1_START = false\n"
               "STARTD_ATTRS = Rack\nRack = 1\nSLOT_TYPE_2_Rack = 2\nSLOT_WEIGHT = Memory / 1000\n",
               NULL);
    assert_slot(&b, "slot1", "Start Rack SlotWeight", "false 1 8");
    assert_slot(&b, "slot2", "Start Rack", "true 2");
    bench_close(&b);
}

UNIT_TEST(the_owner_keeps_jobs_away)
{
    struct bench b;

    bench_open(&b, "IS_OWNER = time() < 1000020\nPOLLING_INTERVAL = 15", NULL);
    assert_slot(&b, "slot1", "State UnusedCpusOwner", "Owner 8");
    refusal_of(&b, "");
    pass_time(&b, 100);
    assert_slot(&b, "slot1", "State EnteredCurrentState", "Unclaimed 1000030");
    start_job(&b, "");
    bench_close(&b);
}

UNIT_TEST(new_settings_and_attributes_apply_to_a_running_node)
{
    struct bench b;
    struct node_settings *old;
    const struct ad *attributes;

    bench_open(&b, "", NULL);
    start_job(&b, "");
    old = b.settings;
    b.settings = bench_settings(&b, "START = Healthy =?= true\nNUM_SLOTS = 2");
    assert_false(node_settings_same_layout(old, b.settings));
    node_reconfigure(b.node, b.settings, b.now);
    node_settings_destroy(old);
    refusal_of(&b, "");
    attributes = bench_ad(&b, "Healthy = true");
    node_set_attributes(b.node, attributes, b.now);
    ad_release(attributes);
    start_job(&b, "");
    assert_slot(&b, "slot1_1", "Healthy", "true");
    bench_close(&b);
}

#define UNUSED                                                                                     \
    "UnusedCpusClaimedIdle UnusedCpusDraining UnusedCpusLowMemory UnusedCpusLowDisk "              \
    "UnusedCpusNoMatch UnusedCpusOwner"

UNIT_TEST(unused_cores_have_one_reason_each)
{
    struct bench b;
    struct node_claim *claim;

    bench_open(&b, "NODE_LOW_MEMORY = 2000\nNODE_LOW_DISK = 5000\nMaxJobRetirementTime = 99", NULL);
    report_load(&b, start_job(&b, "RequestCpus = 4"), 1.5);
    assert_slot(&b, "slot1", UNUSED, "2.5 0 0 0 4 0");
    assert_slot(&b, "slot1", "TotalCondorLoadAvg", "1.5");
    assert_slot(&b, "slot1_1", "CondorLoadAvg", "1.5");
    claim = start_job(&b, "RequestMemory = 13000");
    assert_slot(&b, "slot1", UNUSED, "2.5 0 3 0 0 0");
    end_job(&b, claim);
    start_job(&b, "RequestDisk = 99995000");
    assert_slot(&b, "slot1", UNUSED, "2.5 0 0 3 0 0");
    node_drain(b.node, &(struct drain_request){ .reason = "" }, b.now, NULL);
    assert_slot(&b, "slot1", UNUSED, "2.5 3 0 0 0 0");
    bench_close(&b);
}

UNIT_TEST(a_node_with_a_full_disk_takes_no_job)
{
    static const char *const layouts[] = { "", "NUM_SLOTS = 1" };

    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
        struct bench b;

        bench_open(&b, layouts[i], NULL);
        node_report_machine(b.node, (struct machine_usage){ 0, 16000, 0, 0 }, b.now);
        assert_slot(&b, "slot1", "Disk UnusedCpusLowDisk", "0 8");
        refusal_of(&b, "");
        node_report_machine(b.node, (struct machine_usage){ 0, 16000, 5000, 0 }, b.now);
        assert_slot(&b, "slot1", "Disk", "100000000");
        start_job(&b, "");
        bench_close(&b);
    }
}

UNIT_TEST(a_dumped_slot_becomes_an_empty_node_under_both_starts)
{
    struct bench b;
    const struct ad *dumped;

    bench_open(&b, "START = RequestCpus < 9\nMACHINE_RESOURCE_Spare = 2", NULL);
    dumped =
        bench_ad(&b, "Name = \"slot1@wn\"; Machine = \"wn\"; PartitionableSlot = true;"
                     "MachineResources = \"Cpus Memory Disk Swap GPUs\"; Cpus = 1; Site = 4;"
                     "TotalSlotCpus = 32; Memory = 64000; Disk = 1e9; GPUs = 0; TotalSlotGPUs = 2;"
                     "Start = TARGET.Site =!= MY.Site; ChildCpus = {31}; Draining = true;"
                     "AssignedGPUs = \"A,B\"; AvailableGPUs = {}; GPUs_B = [Capability = 8];"
                     "MaxJobRetirementTime = 70; State = \"Drained\"");
    node_destroy(b.node);
    b.node = node_create_like(b.settings, dumped, b.now, NULL);
    ad_release(dumped);
    assert_slot(&b, "slot1", "Cpus GPUs Spare State Draining ChildCpus",
                "32 2 2 Unclaimed false undefined");
    assert_contains(refusal_of(&b, "Site = 4"), "START");
    assert_contains(refusal_of(&b, "RequestCpus = 9"), "START");
    start_job(&b, LARGE_GPU);
    assert_slot(&b, "slot1_1", "AssignedGPUs RetirementTimeRemaining", "B 70");
    bench_close(&b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_partitionable_slot_makes_and_takes_back_dynamic_slots),
        cmocka_unit_test(policy_on_the_node_sees_all_that_the_ad_has),
        cmocka_unit_test(only_slots_that_changed_are_reported),
        cmocka_unit_test(a_claimed_slot_shows_its_job),
        cmocka_unit_test(slot_types_divide_the_machine),
        cmocka_unit_test(a_static_slot_is_taken_whole),
        cmocka_unit_test(bad_settings_name_their_knob),
        cmocka_unit_test(a_named_resource_goes_to_one_job_at_a_time),
        cmocka_unit_test(a_job_gets_a_gpu_that_suits_it),
        cmocka_unit_test(a_job_that_waits_for_its_victim_keeps_the_gpus_promised_to_it),
        cmocka_unit_test(a_slot_type_may_choose_its_gpus),
        cmocka_unit_test(an_offline_gpu_goes_to_no_new_job),
        cmocka_unit_test(requests_are_modified_as_configured),
        cmocka_unit_test(unusable_requests_are_refused),
        cmocka_unit_test(start_sees_what_is_left_and_the_sites_attributes),
        cmocka_unit_test(a_slot_type_may_have_its_own_policy),
        cmocka_unit_test(the_owner_keeps_jobs_away),
        cmocka_unit_test(new_settings_and_attributes_apply_to_a_running_node),
        cmocka_unit_test(unused_cores_have_one_reason_each),
        cmocka_unit_test(a_node_with_a_full_disk_takes_no_job),
        cmocka_unit_test(a_dumped_slot_becomes_an_empty_node_under_both_starts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
