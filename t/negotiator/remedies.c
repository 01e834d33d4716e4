/*
 * Does what `allot why` advises, on random pools, until the job starts. Each change must remove the
 * reason that it was given for, and a job that is told "never" must not start in an empty pool.
 */
#include <jansson.h>
#include <stdio.h>

#include "negotiator/cycle.h"
#include "negotiator/explain/question.h"
#include "t/lib/ads.h"

enum {
    WORLDS = 1500,
    MACHINES_MAX = 4,
    STEPS_MAX = 20,
    KNOBS_BYTES = 1024,
};

enum condition {
    WELL,
    PICKY, /* its START wants narrow jobs */
    DISCONNECTED,
    DRAINING,
    REFUSING,
};

struct size {
    int cores, memory, gpus;
};

struct world {
    struct machine {
        struct size whole, busy;
        bool runs_own_job; /* of the submitter who asks, under the same limit */
        int colour;
        enum condition condition;
    } machines[MACHINES_MAX];
    int machine_count;
    struct size job;
    int colour; /* that the job needs, or 0 for any */
    int licences;
    int ceiling;
    int rivals; /* idle jobs of another group */
    bool is_paused;
    char knobs[KNOBS_BYTES];
};

static int between(struct rng *rng, int low, int high)
{
    return low + (int)rng_below(rng, (uint64_t)(high - low + 1));
}

static bool one_in(struct rng *rng, int odds)
{
    return between(rng, 1, odds) == 1;
}

static void add_knob(struct world *world, const char *line)
{
    size_t len = strlen(world->knobs);

    assert_in_range(snprintf(world->knobs + len, KNOBS_BYTES - len, "%s\n", line), 0,
                    KNOBS_BYTES - len - 1);
}

static struct machine invent_machine(struct rng *rng)
{
    struct machine machine = { .runs_own_job = one_in(rng, 2) };

    machine.whole.cores = between(rng, 4, 16);
    machine.whole.memory = between(rng, 4, 16);
    machine.whole.gpus = between(rng, 0, 2);
    machine.busy.cores =
        between(rng, one_in(rng, 2) ? 0 : machine.whole.cores - 3, machine.whole.cores);
    if (machine.busy.cores > 0) {
        machine.busy.memory = between(rng, 0, machine.whole.memory);
        machine.busy.gpus = between(rng, 0, machine.whole.gpus);
    }
    machine.colour = between(rng, 1, 2);
    machine.condition = one_in(rng, 3) ? (enum condition)between(rng, PICKY, REFUSING) : WELL;
    return machine;
}

static void invent_knobs(struct world *world, struct rng *rng)
{
    static const char *const switches[] = {
        "GROUP_ACCEPT_SURPLUS_a = true", "GROUP_ACCEPT_SURPLUS_a.b = true",
        "GROUP_AUTOREGROUP_a.b = true",  "NEGOTIATOR_STRICT_ENFORCE_QUOTA = false",
        "NEGOTIATOR_HOLD_ROOM = true",   "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = true",
    };
    int parent = between(rng, 2, 9), child = between(rng, 1, 20), cap = between(rng, 0, 12);

    snprintf(world->knobs, KNOBS_BYTES,
             "GROUP_NAMES = a a.b c\nGROUP_QUOTA_DYNAMIC_a = 0.%d\nGROUP_QUOTA_a.b = %d\n"
             "GROUP_QUOTA_DYNAMIC_c = 0.1\nGROUP_ACCEPT_SURPLUS_c = true\nmatlab_LIMIT = %d\n",
             parent, child, cap);
    for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
        if (one_in(rng, 4))
            add_knob(world, switches[i]);
    }
}

static struct world invent(struct rng *rng)
{
    struct world world = { .machine_count = between(rng, 1, MACHINES_MAX) };

    for (int i = 0; i < world.machine_count; i++)
        world.machines[i] = invent_machine(rng);
    world.job.cores = between(rng, 1, 10);
    world.job.memory = between(rng, 1, 10);
    world.job.gpus = one_in(rng, 3) ? between(rng, 1, 2) : 0;
    world.colour = one_in(rng, 3) ? between(rng, 1, 2) : 0;
    world.licences = between(rng, 1, 3);
    world.ceiling = one_in(rng, 4) ? between(rng, 1, 12) : NO_CEILING;
    world.rivals = one_in(rng, 4) ? between(rng, 1, 20) : 0;
    world.is_paused = one_in(rng, 20);
    invent_knobs(&world, rng);
    return world;
}

/* Takes the text. */
static const struct ad *keep_ad(advec *ads, struct ad_store *store, char *lines)
{
    vec_push(ads, ad_of_lines(store, lines));
    free(lines);
    return vec_last(ads);
}

static void add_machine(struct slot_table *slots, advec *ads, struct ad_store *store,
                        const struct machine *machine, int number)
{
    static const char *const lines[] = {
        [WELL] = "",
        [PICKY] = "START = TARGET.RequestCpus <= 2\n",
        [DISCONNECTED] = "Requirements = false\nDisconnected = true\n",
        [DRAINING] = "START = false\nDraining = true\n",
        [REFUSING] = "START = MY.IsHealthy && TARGET.RequestCpus > 0\nIsHealthy = false\n",
    };
    const struct size *whole = &machine->whole, *busy = &machine->busy;

    slot_table_add(
        slots,
        keep_ad(ads, store,
                xasprintf("Name = \"slot1@%d\"\nPartitionableSlot = true\nRequirements = START\n"
                          "START = true\nMachineResources = \"Cpus Memory Disk GPUs\"\n"
                          "Cpus = %d\nMemory = %d\nGPUs = %d\nColour = %d\n%s",
                          number, whole->cores - busy->cores, whole->memory - busy->memory,
                          whole->gpus - busy->gpus, machine->colour, lines[machine->condition])));
    if (busy->cores > 0)
        slot_table_add(
            slots,
            keep_ad(ads, store,
                    xasprintf("Name = \"slot1_1@%d\"\nDynamicSlot = true\nState = \"Claimed\"\n"
                              "Cpus = %d\nMemory = %d\nGPUs = %d\nRemoteUser = \"%s@x\"\n"
                              "ConcurrencyLimits = \"%s\"\n",
                              number, busy->cores, busy->memory, busy->gpus,
                              machine->runs_own_job ? "a.b.ann" : "c.bob",
                              machine->runs_own_job ? "matlab:2" : "")));
}

static struct request_table *requests_of(const struct world *world, advec *ads,
                                         struct ad_store *store)
{
    struct request_table *requests = request_table_create();
    const struct ad *job = keep_ad(
        ads, store,
        xasprintf(
            "User = \"u@x\"\nAccountingGroup = \"a.b.ann\"\nRequestCpus = %d\n"
            "RequestMemory = %d\nRequestGPUs = %d\nConcurrencyLimits = \"matlab:%d\"\n"
            "Requirements = (%d == 0 || TARGET.Colour == %d) && TARGET.Memory >= RequestMemory\n",
            world->job.cores, world->job.memory, world->job.gpus, world->licences, world->colour,
            world->colour));
    const struct ad *rival = keep_ad(
        ads, store,
        xstrdup(
            "User = \"u@x\"\nAccountingGroup = \"c.bob\"\nRequestCpus = 1\nRequirements = true\n"));

    request_table_add(requests, &(struct request){ job, { 1, 0 }, 1, .protocol = CLAIM_ANY });
    if (world->rivals > 0)
        request_table_add(
            requests,
            &(struct request){ rival, { 2, 0 }, (uint32_t)world->rivals, .protocol = CLAIM_ANY });
    return requests;
}

static struct policy *policy_of(const struct world *world, struct ad_store *store)
{
    struct config *config = config_create(NULL);
    struct policy *policy;

    assert_int_equal(config_read_text(config, world->knobs, "knobs", NULL), 0);
    policy = policy_create(config, store, NULL);
    assert_non_null(policy);
    config_destroy(config);
    return policy;
}

/* What `allot why -json 1.0` prints. */
static json_t *ask(const struct world *world)
{
    struct ad_store *store = ad_store_create();
    struct policy *policy = policy_of(world, store);
    struct cycle_cache *cache = cycle_cache_create(policy);
    struct slot_table *slots = slot_table_create();
    struct accounts *accounts = accounts_create();
    struct question question = { .subject = "1.0" }, *questions[] = { &question };
    advec ads = { 0 };
    struct request_table *requests = requests_of(world, &ads, store);
    json_t *answer;

    for (int i = 0; i < world->machine_count; i++)
        add_machine(slots, &ads, store, &world->machines[i], i);
    accounts->paused = world->is_paused;
    accounts_submitter(accounts, "a.b.ann@x")->ceiling = world->ceiling;
    decision_destroy(
        cycle_run(cache, &(struct cycle_input){ .snapshot = slot_table_snapshot(slots),
                                                .requests = request_table_snapshot(requests),
                                                .accounts = accounts,
                                                .questions = questions,
                                                .question_count = 1,
                                                .now = 1000 }));
    answer = json_loads(buf_text(&question.json), 0, NULL);
    question_free(&question);
    accounts_destroy(accounts);
    cycle_cache_destroy(cache);
    request_table_destroy(requests);
    slot_table_destroy(slots);
    advec_free(&ads);
    policy_destroy(policy);
    destroy_empty_store(store);
    return answer;
}

/* "" if there is none. */
static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text != NULL ? text : "";
}

static bool is_matched(const json_t *answer)
{
    return strcmp(text_at(answer, "status"), "matched") == 0;
}

static bool is_never(const json_t *answer)
{
    return json_is_true(json_object_get(answer, "never"));
}

static const char *of_reason(const json_t *answer, const char *key)
{
    return text_at(json_object_get(answer, "reason"), key);
}

static bool blames(const json_t *answer, const char *reason)
{
    return strcmp(of_reason(answer, "name"), reason) == 0;
}

static void check(bool holds, const char *claim, const struct world *world, const json_t *answer)
{
    if (!holds)
        fail_msg("it is false that %s, after:\n%s\n%s", claim, world->knobs,
                 json_dumps(answer, JSON_INDENT(1)));
}

static void end_all_jobs(struct world *world)
{
    for (int i = 0; i < world->machine_count; i++)
        world->machines[i].busy = (struct size){ 0 };
    world->rivals = 0;
}

static void mend_machines(struct world *world, enum condition condition)
{
    for (int i = 0; i < world->machine_count; i++) {
        if (world->machines[i].condition == condition)
            world->machines[i].condition = WELL;
    }
}

static void check_never(struct world world, const json_t *answer)
{
    json_t *later;

    end_all_jobs(&world);
    for (enum condition condition = DISCONNECTED; condition <= REFUSING; condition++)
        mend_machines(&world, condition);
    later = ask(&world);
    check(!is_matched(later), "it never starts", &world, answer);
    json_decref(later);
}

/* Takes one of the two ways that the answer offers. */
static void lift_bound(struct world *world, const json_t *answer, struct rng *rng)
{
    const char *change = text_at(answer, "change");
    int most = (int)json_number_value(json_object_get(json_object_get(answer, "reason"), "limit"));

    if (most > 0 && one_in(rng, 2))
        *(blames(answer, "concurrency_limit") ? &world->licences : &world->job.cores) = most;
    else if (sscanf(change, "allot userprio -setceiling a.b.ann@x %d", &world->ceiling) != 1)
        add_knob(world, change);
}

/* Returns how many slots the suggestion promises, or 0 if there is none. */
static int follow_suggestion(struct world *world, const json_t *clause)
{
    const char *text = text_at(clause, "suggestion");
    int slots = 0;

    if (sscanf(text, "without this clause, %d", &slots) != 1) {
        sscanf(text, "RequestCpus = %d would match %d", &world->job.cores, &slots);
        sscanf(text, "RequestMemory = %d would match %d", &world->job.memory, &slots);
        sscanf(text, "RequestGPUs = %d would match %d", &world->job.gpus, &slots);
    } else if (strstr(text_at(clause, "clause"), "Colour") != NULL) {
        world->colour = 0;
    } else {
        mend_machines(world,
                      strstr(text_at(clause, "clause"), "IsHealthy") != NULL ? REFUSING : PICKY);
    }
    return slots;
}

static void free_what_is_named(struct world *world, const char *obstacles)
{
    for (int i = 0; i < world->machine_count; i++) {
        if (strstr(obstacles, "memory") != NULL)
            world->machines[i].busy.memory = 0;
        if (strstr(obstacles, "GPUs") != NULL)
            world->machines[i].busy.gpus = 0;
    }
}

/* For every reason but no_match. */
static void follow_remedy(struct world *world, const json_t *answer, struct rng *rng)
{
    if (is_never(answer))
        lift_bound(world, answer, rng);
    else if (blames(answer, "paused"))
        world->is_paused = false;
    else if (blames(answer, "draining"))
        mend_machines(world, DRAINING);
    else if (blames(answer, "disconnected") || blames(answer, "refusing"))
        world->machines[atoi(of_reason(answer, "subject") + strlen("slot1@"))].condition = WELL;
    else if (blames(answer, "room_unfit") && world->rivals == 0)
        free_what_is_named(world, of_reason(answer, "subject"));
    else
        end_all_jobs(world);
}

/* The next answer, or NULL if this one gives no advice. */
static json_t *take_advice(struct world *world, const json_t *answer, struct rng *rng)
{
    const json_t *clauses = json_object_get(answer, "clauses");
    int promised = 0;
    json_t *next;

    if (!blames(answer, "no_match")) {
        follow_remedy(world, answer, rng);
        next = ask(world);
        check(!blames(next, of_reason(answer, "name")) || is_never(next) != is_never(answer) ||
                  strcmp(of_reason(next, "subject"), of_reason(answer, "subject")) != 0,
              "the remedy removes the reason", world, answer);
        return next;
    }
    for (size_t i = 0; i < json_array_size(clauses) && promised == 0; i++)
        promised = follow_suggestion(world, json_array_get(clauses, i));
    if (promised == 0)
        return NULL;
    next = ask(world);
    check(is_matched(next) || json_integer_value(json_object_get(next, "accepting")) == promised,
          "that many slots would match", world, answer);
    return next;
}

UNIT_TEST(advice_starts_the_job_and_never_means_never)
{
    static const char *const reasons[] = { "no_match",          "disconnected",  "draining",
                                           "refusing",          "room_unfit",    "fragmented",
                                           "pool_full",         "quota",         "ceiling",
                                           "concurrency_limit", "awaiting_room", "paused" };
    size_t met[ARRAY_SIZE(reasons)] = { 0 }, helped = 0;
    struct rng rng = test_rng();

    for (int i = 0; i < WORLDS; i++) {
        struct world world = invent(&rng);
        json_t *answer = ask(&world), *next;
        int steps = 0;

        for (; answer != NULL && !is_matched(answer); answer = next) {
            check(++steps <= STEPS_MAX, "the advice comes to an end", &world, answer);
            for (size_t r = 0; r < ARRAY_SIZE(reasons); r++)
                met[r] += blames(answer, reasons[r]);
            if (is_never(answer))
                check_never(world, answer);
            next = take_advice(&world, answer, &rng);
            json_decref(answer);
        }
        helped += answer != NULL && steps > 0;
        json_decref(answer);
    }
    print_message("# %zu jobs started by following advice\n", helped);
    assert_in_range(helped, WORLDS / 2, WORLDS);
    for (size_t r = 0; r < ARRAY_SIZE(reasons); r++) {
        if (met[r] == 0)
            fail_msg("no world had the reason %s", reasons[r]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advice_starts_the_job_and_never_means_never),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
