/* pinning.c - the plan, on hwloc's synthetic topologies. */
#include "t/node/bench.h"

#include "node/linux/cpus.h"

static struct cpus *synthetic(const char *description)
{
    struct cpus *cpus;

    setenv("HWLOC_SYNTHETIC", description, 1);
    cpus = cpus_discover(NULL);
    assert_non_null(cpus);
    return cpus;
}

static void assert_cpus(struct bench *b, const struct cpus *cpus, const struct node_claim *claim,
                        const char *expected)
{
    char *list = cpus_of_job(cpus, b->node, claim);

    assert_string_equal(list, expected);
    free(list);
}

UNIT_TEST(a_wide_job_gets_one_domain_and_moves_as_few_as_it_must)
{
    struct cpus *cpus = synthetic("node:2 core:4 pu:1");
    struct node_claim *jobs[4];
    struct bench b;

    bench_open(&b, "ASSIGN_CPU_AFFINITY = true",
               &(struct machine){ .topology = cpus_topology(cpus) });
    jobs[0] = start_job(&b, "RequestCpus = 3");
    assert_actions(&b, "pin 1");
    jobs[1] = start_job(&b, "RequestCpus = 2");
    assert_actions(&b, "pin 2");
    jobs[2] = start_job(&b, "");
    assert_actions(&b, "pin 3");
    assert_cpus(&b, cpus, jobs[0], "0-2");
    assert_cpus(&b, cpus, jobs[1], "4-5");
    assert_cpus(&b, cpus, jobs[2], "3"); /* the tighter fit */
    end_job(&b, jobs[0]);
    assert_actions(&b, "");
    jobs[3] = start_job(&b, "RequestCpus = 4");
    assert_actions(&b, "pin 3, pin 4");
    assert_cpus(&b, cpus, jobs[3], "0-3");
    assert_cpus(&b, cpus, jobs[2], "6");
    bench_close(&b);
    cpus_destroy(cpus);
}

UNIT_TEST(a_split_job_is_brought_together_when_room_appears)
{
    struct cpus *cpus = synthetic("package:2 [numa] core:2 pu:2(indexes=0,4,1,5,2,6,3,7)");
    struct node_claim *first;
    struct node_claim *split;
    struct bench b;

    bench_open(&b, "ASSIGN_CPU_AFFINITY = true",
               &(struct machine){ .topology = cpus_topology(cpus) });
    assert_int_equal(cpus_physical_cores(cpus), 4);
    first = start_job(&b, "RequestCpus = 3");
    actions_taken(&b);
    start_job(&b, "RequestCpus = 3");
    actions_taken(&b);
    split = start_job(&b, "RequestCpus = 2");
    assert_cpus(&b, cpus, first, "0-1,4");
    assert_cpus(&b, cpus, split, "5,7");
    end_job(&b, first);
    assert_actions(&b, "pin 3, pin 3");
    assert_cpus(&b, cpus, split, "0,5");
    bench_close(&b);
    cpus_destroy(cpus);
}

UNIT_TEST(without_cpu_weights_a_greedy_job_is_pinned_but_never_a_background_job)
{
    struct cpus *cpus = synthetic("node:1 core:8 pu:1");
    struct node_claim *regular;
    struct node_claim *background;
    struct bench b;

    bench_open(&b, "MACHINE_RESOURCE_Spare = 1\nBACKGROUND_JOB_RESOURCE = Spare",
               &(struct machine){ .topology = cpus_topology(cpus), .lacks_cpu_weights = true });
    regular = start_job(&b, "RequestCpus = 2");
    background = start_job(&b, "BackgroundJob = true");
    report_load(&b, regular, 2.2);
    report_load(&b, background, 6);
    assert_actions(&b, "");
    report_load(&b, regular, 5);
    assert_actions(&b, "pin 1");
    assert_cpus(&b, cpus, regular, "0-1");
    assert_cpus(&b, cpus, background, "0-7");
    bench_close(&b);
    cpus_destroy(cpus);
}

enum {
    PINS_MAX = 24
};

static void check_plan(struct pinning *pinning, const struct topology *topology, struct pin *pins)
{
    size_t domain_size = topology->cpu_count / topology->domain_count;
    size_t widest = 0;
    bool widest_is_tight = false;

    for (size_t i = 0; i < PINS_MAX; i++)
        widest = pins[i].width > widest ? pins[i].width : widest;
    for (struct pin *pin = pins; pin < pins + PINS_MAX; pin++) {
        size_t held = 0;
        unsigned domains = 0;

        for (size_t cpu = 0; cpu < topology->cpu_count; cpu++) {
            held += pinning_holder(pinning, cpu) == pin;
            domains |= (unsigned)(pinning_holder(pinning, cpu) == pin) << topology->domain_of[cpu];
        }
        assert_int_equal(held, pin->width);
        widest_is_tight |= held == widest && (size_t)__builtin_popcount(domains) ==
                                                 (widest + domain_size - 1) / domain_size;
        pin->moved = false;
    }
    assert_true(widest_is_tight);
    pinning_plan(pinning);
    for (size_t i = 0; i < PINS_MAX; i++)
        assert_false(pins[i].moved);
}

UNIT_TEST(every_plan_is_whole_tight_and_stable)
{
    static const char *const machines[] = { "node:1 core:6 pu:1", "node:2 core:8 pu:2",
                                            "package:2 node:4 core:6 pu:1" };
    struct rng rng = test_rng();

    for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
        struct cpus *cpus = synthetic(machines[i]);
        struct pinning *pinning = pinning_create(cpus_topology(cpus));
        struct pin pins[PINS_MAX] = { 0 };

        for (int step = 0; step < 2000; step++) {
            struct pin *pin = &pins[rng_below(&rng, PINS_MAX)];

            if (pin->width > 0)
                pinning_remove(pinning, pin);
            else
                pinning_add(pinning, pin, 1 + rng_below(&rng, 1 + rng_below(&rng, 20)));
            pinning_plan(pinning);
            check_plan(pinning, cpus_topology(cpus), pins);
        }
        pinning_destroy(pinning);
        cpus_destroy(cpus);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wide_job_gets_one_domain_and_moves_as_few_as_it_must),
        cmocka_unit_test(a_split_job_is_brought_together_when_room_appears),
        cmocka_unit_test(without_cpu_weights_a_greedy_job_is_pinned_but_never_a_background_job),
        cmocka_unit_test(every_plan_is_whole_tight_and_stable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
