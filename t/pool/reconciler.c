/*
 * Two full 16-core startds whose updates are delayed and shuffled. The group `sc` runs 1-core jobs
 * and `mc` an 8-core one; each is owed half, so every core that comes free is held for `mc`.
 */
#include "t/lib/ads.h"

#include "negotiator/cycle.h"
#include "pool/rollup.h"

enum {
    STARTDS = 2,
    CORES = 16,
    TRIALS = 60,
    STEPS = 60,
};

struct model_slot {
    const char *submitter; /* NULL if there is no such dynamic slot */
    int cores;
    int64_t entered_at;
    slot_id id; /* in the table */
};

struct model_update {
    struct model_slot *slot;
    const struct ad *ad; /* NULL withdraws it */
};

struct model_pool {
    struct rng *rng;
    bool has_rollup;
    int64_t now;
    struct model_slot slots[STARTDS][CORES + 1]; /* 0 is the partitionable one */
    VEC(struct model_update) in_transit;
    struct ad_store *store;
    struct slot_table *table;
};

static int free_cores(const struct model_pool *pool, int startd)
{
    int cores = CORES;

    for (int i = 1; i <= CORES; i++)
        cores -= pool->slots[startd][i].submitter != NULL ? pool->slots[startd][i].cores : 0;
    return cores;
}

static void describe_parent(const struct model_pool *pool, int startd, struct buf *text)
{
    struct buf names = { 0 }, groups = { 0 }, cores = { 0 }, times = { 0 };
    int count = 0;

    for (int i = 1; i <= CORES; i++) {
        const struct model_slot *slot = &pool->slots[startd][i];
        const char *comma = count > 0 ? "," : "";

        if (slot->submitter == NULL)
            continue;
        buf_printf(&names, "%s\"slot1_%d@w%d\"", comma, i, startd);
        buf_printf(&groups, "%s\"%s\"", comma, slot->submitter);
        buf_printf(&cores, "%s%d", comma, slot->cores);
        buf_printf(&times, "%s%lld", comma, (long long)slot->entered_at);
        count++;
    }
    buf_printf(text,
               "Name = \"slot1@w%d\"\nPartitionableSlot = true\nState = \"Unclaimed\"\nCpus = %d\n"
               "TotalSlotCpus = %d\nNumDynamicSlots = %d\n",
               startd, free_cores(pool, startd), CORES, count);
    if (pool->has_rollup)
        buf_printf(text,
                   "ChildName = {%s}\nChildAccountingGroup = {%s}\nChildCpus = {%s}\n"
                   "ChildEnteredCurrentState = {%s}\n",
                   buf_text(&names), buf_text(&groups), buf_text(&cores), buf_text(&times));
    buf_free(&names);
    buf_free(&groups);
    buf_free(&cores);
    buf_free(&times);
}

static void send_update(struct model_pool *pool, int startd, int number)
{
    struct model_slot *slot = &pool->slots[startd][number];
    struct buf text = { 0 };

    if (number == 0)
        describe_parent(pool, startd, &text);
    else if (slot->submitter != NULL)
        buf_printf(&text,
                   "Name = \"slot1_%d@w%d\"\nDynamicSlot = true\nState = \"Claimed\"\nCpus = %d\n"
                   "AccountingGroup = \"%s\"\nEnteredCurrentState = %lld\n",
                   number, startd, slot->cores, slot->submitter, (long long)slot->entered_at);
    if (text.len > 0)
        buf_printf(&text, "Memory = 100\nDisk = 100\nRequirements = true\nMyCurrentTime = %lld\n",
                   (long long)pool->now);
    vec_push(
        &pool->in_transit,
        (struct model_update){ slot, text.len > 0 ? ad_of_lines(pool->store, text.data) : NULL });
    buf_free(&text);
}

/* A NULL submitter ends the claim. */
static void change_claim(struct model_pool *pool, int startd, int number, const char *submitter,
                         int cores)
{
    struct model_slot *slot = &pool->slots[startd][number];

    *slot = (struct model_slot){ submitter, cores, ++pool->now, slot->id };
    send_update(pool, startd, number);
    send_update(pool, startd, 0);
}

/* Any update may overtake any other, but for an earlier one of its own slot. */
static void deliver_one(struct model_pool *pool)
{
    struct model_update *updates = pool->in_transit.items;
    struct model_slot *slot = updates[rng_below(pool->rng, pool->in_transit.count)].slot;
    size_t first = 0;

    while (updates[first].slot != slot)
        first++;
    if (updates[first].ad == NULL) {
        slot_table_remove(pool->table, slot->id);
        slot->id = NO_SLOT;
    } else if (slot->id == NO_SLOT) {
        slot->id = slot_table_add(pool->table, updates[first].ad);
    } else {
        slot_table_replace(pool->table, slot->id, updates[first].ad);
    }
    ad_release(updates[first].ad);
    memmove(&updates[first], &updates[first + 1],
            (--pool->in_transit.count - first) * sizeof(*updates));
}

static void deliver_all(struct model_pool *pool)
{
    while (pool->in_transit.count > 0)
        deliver_one(pool);
}

static void fill(struct model_pool *pool)
{
    for (int startd = 0; startd < STARTDS; startd++) {
        for (int i = 0; i <= CORES; i++)
            pool->slots[startd][i].id = NO_SLOT;
    }
    change_claim(pool, 1, 1, "mc.bob@x", 8);
    for (int i = 1; i <= CORES; i++) {
        change_claim(pool, 0, i, "sc.ann@x", 1);
        if (i > 8)
            change_claim(pool, 1, i, "sc.ann@x", 1);
    }
    deliver_all(pool);
}

/* Up to four of the first startd's 1-core claims end, and others take their names. */
static void change_something(struct model_pool *pool)
{
    int number = 1 + (int)rng_below(pool->rng, 4);

    if (pool->slots[0][number].submitter != NULL)
        change_claim(pool, 0, number, NULL, 0);
    else
        change_claim(pool, 0, number, rng_below(pool->rng, 2) ? "sc.ann@x" : "sc.cid@x", 1);
}

static double used_by(const struct decision *decision, const char *group)
{
    return decision_group(decision, group)->own_used;
}

static void check_decision(const struct model_pool *pool, const struct decision *decision)
{
    assert_float_equal(decision->pool_weight, STARTDS * CORES, 0);
    assert_float_equal(decision->pool_cores, STARTDS * CORES, 0);
    assert_float_equal(used_by(decision, "mc"), 8, 0);
    assert_in_range(used_by(decision, "sc"), 20, 24);
    assert_int_equal(decision->matches.count, 0);
    if (pool->in_transit.count > 0)
        return;
    assert_float_equal(used_by(decision, "sc"), 24 - free_cores(pool, 0), 0);
    assert_int_equal(decision->slot_count, STARTDS + 1 + 24 - free_cores(pool, 0));
    if (free_cores(pool, 0) > 0)
        assert_float_equal(decision->reservations.items[0].idle_cores, free_cores(pool, 0), 0);
}

static struct policy *two_groups(struct ad_store *store)
{
    struct config *config = config_create(NULL);
    struct policy *policy;

    assert_int_equal(config_read_text(config,
                                      "GROUP_NAMES = sc mc\nGROUP_QUOTA_DYNAMIC_sc = 0.5\n"
                                      "GROUP_QUOTA_DYNAMIC_mc = 0.5\nGROUP_ACCEPT_SURPLUS = true\n"
                                      "NEGOTIATOR_HOLD_ROOM = true\n",
                                      "test", NULL),
                     0);
    policy = policy_create(config, store, NULL);
    config_destroy(config);
    return policy;
}

static void run_trial(struct rng *rng, bool has_rollup)
{
    struct model_pool pool = { rng, has_rollup, 1000, .store = ad_store_create(),
                               .table = slot_table_create() };
    struct policy *policy = two_groups(pool.store);
    struct cycle_cache *cache = cycle_cache_create(policy);
    struct request_table *idle = request_table_create();
    const struct ad *narrow = ad_of_lines(
        pool.store, "AccountingGroup = \"sc.ann\"\nUser = \"u@x\"\nRequirements = true\n");
    const struct ad *wide = ad_of_lines(
        pool.store,
        "AccountingGroup = \"mc.bob\"\nUser = \"u@x\"\nRequirements = true\nRequestCpus = 8\n");
    struct request requests[] = { { narrow, { 1, 0 }, 20, .protocol = CLAIM_ANY },
                                  { wide, { 2, 0 }, 20, .protocol = CLAIM_ANY } };

    request_table_add(idle, &requests[0]);
    request_table_add(idle, &requests[1]);
    fill(&pool);
    for (int step = 0; step < STEPS || pool.in_transit.count > 0; step++) {
        struct decision *decision;

        if (step < STEPS && (pool.in_transit.count == 0 || rng_below(rng, 3) == 0))
            change_something(&pool);
        else
            deliver_one(&pool);
        decision = cycle_run(cache, &(struct cycle_input){ slot_table_snapshot(pool.table),
                                                           request_table_snapshot(idle),
                                                           .now = pool.now });
        check_decision(&pool, decision);
        decision_destroy(decision);
    }
    ad_release(narrow);
    ad_release(wide);
    cycle_cache_destroy(cache);
    request_table_destroy(idle);
    policy_destroy(policy);
    slot_table_destroy(pool.table);
    vec_free(&pool.in_transit);
    destroy_empty_store(pool.store);
}

UNIT_TEST(size_usage_and_holds_are_steady_under_any_order_of_updates)
{
    struct rng rng = test_rng();

    for (int trial = 0; trial < TRIALS; trial++)
        run_trial(&rng, trial % 2 == 0);
}

/* Returns "SUBMITTER:CORES" for each slot that a snapshot of these ads shows, in order of id. */
static char *shown_for(const char *const *ads, size_t count)
{
    struct ad_store *store = ad_store_create();
    struct slot_table *table = slot_table_create();
    const struct snapshot *snapshot;
    struct buf text = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct ad *ad = ad_of_lines(store, ads[i]);

        slot_table_add(table, ad);
        ad_release(ad);
    }
    snapshot = slot_table_snapshot(table);
    for (slot_id id = 0; id < snapshot->id_count; id++) {
        if (snapshot->slots[id] != NULL)
            buf_printf(&text, "%s:%g ", slot_submitter(snapshot->slots[id]),
                       ad_real(snapshot->slots[id], "Cpus", -1));
    }
    slot_table_destroy(table);
    destroy_empty_store(store);
    return buf_take(&text);
}

#define assert_shown(expected, ...)                                                                \
    do {                                                                                           \
        const char *ads[] = { __VA_ARGS__ };                                                       \
        char *shown = shown_for(ads, ARRAY_SIZE(ads));                                             \
        assert_string_equal(shown, expected);                                                      \
        free(shown);                                                                               \
    } while (0)

#define PARENT "Name = \"slot1@w\"\nPartitionableSlot = true\nMyCurrentTime = 100\nCpus = 6\n"
#define LISTS_BOB                                                                                  \
    "ChildName = {\"slot1_1@w\"}\nChildRemoteUser = {\"bob\"}\nChildCpus = {2}\n"                  \
    "ChildEnteredCurrentState = {99}\n"
#define ANN(number, time)                                                                          \
    "Name = \"slot1_" #number "@w\"\nDynamicSlot = true\nRemoteUser = \"ann\"\nCpus = 1\n"         \
    "MyCurrentTime = " #time "\nEnteredCurrentState = " #time "\n"

UNIT_TEST(a_listed_slot_is_charged_before_its_ad_arrives)
{
    assert_shown(":6 bob:2 ", PARENT LISTS_BOB);
}

UNIT_TEST(a_slot_that_its_parent_has_dropped_or_replaced_is_not_charged)
{
    assert_shown(":6 bob:2 ", PARENT LISTS_BOB, ANN(2, 90));
    assert_shown(":6 bob:2 ", PARENT LISTS_BOB, ANN(1, 90));
}

UNIT_TEST(a_slot_newer_than_its_parent_takes_from_what_is_free)
{
    assert_shown(":5 ann:1 bob:2 ", PARENT LISTS_BOB, ANN(2, 101));
}

UNIT_TEST(without_lists_missing_cores_are_nobodys)
{
    assert_shown(":6 ann:1 :1 ", PARENT "TotalSlotCpus = 8\n", ANN(1, 90));
    assert_shown(":6 ann:1 ", PARENT "TotalSlotCpus = 8\nBackfillSlot = true\n", ANN(1, 90));
    assert_shown(":6 ", PARENT "TotalSlotCpus = 8\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_usage_and_holds_are_steady_under_any_order_of_updates),
        cmocka_unit_test(a_listed_slot_is_charged_before_its_ad_arrives),
        cmocka_unit_test(a_slot_that_its_parent_has_dropped_or_replaced_is_not_charged),
        cmocka_unit_test(a_slot_newer_than_its_parent_takes_from_what_is_free),
        cmocka_unit_test(without_lists_missing_cores_are_nobodys),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
