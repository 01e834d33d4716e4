/* What goes from one cycle to the next: memory, requests that change, refusals, and the clock. */
#include "negotiator/cycle.h"
#include "t/lib/ads.h"

#define MACHINE                                                                                    \
    "PartitionableSlot = true\nRequirements = true\nMemory = 100\nTotalSlotCpus = 8\n"             \
    "TotalCpus = 8\n"

struct fixture {
    struct ad_store *store;
    struct policy *policy;
    struct cycle_cache *cache;
    struct slot_table *slots;
    struct request_table *requests;
    struct accounts *accounts;
    struct refused_pair refusal; /* if it has a job */
    struct decision *kept;
};

static struct fixture open_pool(const char *knobs)
{
    struct fixture pool = { ad_store_create(), .slots = slot_table_create(),
                            .requests = request_table_create(), .accounts = accounts_create() };
    struct config *config = config_create(NULL);

    assert_int_equal(config_read_text(config, knobs, "knobs", NULL), 0);
    pool.policy = policy_create(config, pool.store, NULL);
    pool.cache = cycle_cache_create(pool.policy);
    config_destroy(config);
    return pool;
}

static void close_pool(struct fixture *pool)
{
    decision_destroy(pool->kept);
    cycle_cache_destroy(pool->cache);
    policy_destroy(pool->policy);
    slot_table_destroy(pool->slots);
    request_table_destroy(pool->requests);
    accounts_destroy(pool->accounts);
    destroy_empty_store(pool->store);
}

static slot_id add_slot(struct fixture *pool, const char *lines)
{
    const struct ad *ad = ad_of_lines(pool->store, lines);
    slot_id slot = slot_table_add(pool->slots, ad);

    ad_release(ad);
    return slot;
}

static request_id add_jobs(struct fixture *pool, struct job_id first, uint32_t count,
                           const char *lines)
{
    const struct ad *ad = ad_finish(with_lines(
        with_lines(ad_begin(pool->store), "Owner = \"u\"\nRequirements = true\n"), lines));
    request_id id = request_table_add(pool->requests,
                                      &(struct request){ ad, first, count, .protocol = CLAIM_ANY });

    ad_release(ad);
    return id;
}

static struct decision *run(struct fixture *pool, int64_t now)
{
    return cycle_run(pool->cache, &(struct cycle_input){
                                      .snapshot = slot_table_snapshot(pool->slots),
                                      .requests = request_table_snapshot(pool->requests),
                                      .refusals = &pool->refusal,
                                      .refusal_count = pool->refusal.job != NULL,
                                      .accounts = pool->accounts,
                                      .memory = pool->kept != NULL ? pool->kept->memory : NULL,
                                      .now = now,
                                  });
}

static const struct decision *keep(struct fixture *pool, int64_t now)
{
    struct decision *decision = run(pool, now);

    decision_destroy(pool->kept);
    return pool->kept = decision;
}

static void drop(struct fixture *pool, int64_t now)
{
    decision_destroy(run(pool, now));
}

UNIT_TEST(a_dropped_cycle_loses_no_drain)
{
    struct fixture pool =
        open_pool("DEFRAG_INTERVAL = 100\nDEFRAG_DRAINING_MACHINES_PER_HOUR = 18\n");

    add_slot(&pool, MACHINE "Name = \"slot1@a\"\nCpus = 1\n");
    assert_int_equal(keep(&pool, 1000)->drains.count, 0);
    drop(&pool, 1100);
    assert_int_equal(keep(&pool, 1101)->drains.count, 1);
    assert_int_equal(keep(&pool, 1102)->drains.count, 0);
    close_pool(&pool);
}

/* Of a group that is short of its 4 cores for 100 s. */
static double debt_after(bool drops_a_cycle)
{
    struct fixture pool =
        open_pool("GROUP_NAMES = g\nGROUP_QUOTA_g = 4\nPLEDGE_WINDOW = 1000000\n");
    double debt;

    add_slot(&pool, "Name = \"s\"\nCpus = 8\nState = \"Claimed\"\nRemoteUser = \"other@x\"\n");
    add_jobs(&pool, (struct job_id){ 1, 0 }, 10, "AccountingGroup = \"g.u\"\n");
    keep(&pool, 1000);
    if (drops_a_cycle)
        drop(&pool, 1090);
    debt = decision_group(keep(&pool, 1100), "g")->debt;
    close_pool(&pool);
    return debt;
}

UNIT_TEST(a_dropped_cycle_loses_no_debt)
{
    assert_float_equal(debt_after(false), 400, 0.1);
    assert_float_equal(debt_after(true), 400, 0.1);
}

UNIT_TEST(a_dropped_cycle_ends_no_reservation)
{
    struct fixture pool = open_pool("NEGOTIATOR_HOLD_ROOM = true\n");
    request_id wide = add_jobs(&pool, (struct job_id){ 1, 0 }, 1, "RequestCpus = 4\n");

    add_slot(&pool, MACHINE "Name = \"slot1@a\"\nCpus = 1\n");
    add_slot(&pool, "Name = \"s\"\nCpus = 7\nState = \"Claimed\"\nRemoteUser = \"other@x\"\n");
    assert_int_equal(keep(&pool, 1000)->reservations.count, 1);
    request_table_recount(pool.requests, wide, (struct job_id){ 1, 0 }, 0);
    drop(&pool, 1010);
    request_table_recount(pool.requests, wide, (struct job_id){ 1, 0 }, 1);
    assert_int_equal(keep(&pool, 1020)->reservations.items[0].since, 1000);
    close_pool(&pool);
}

UNIT_TEST(a_slot_that_refused_gets_no_like_job_and_is_named)
{
    struct fixture pool = open_pool("");
    request_id refused = add_jobs(&pool, (struct job_id){ 1, 0 }, 1, "RequestMemory = 1\n");
    request_id alike = add_jobs(&pool, (struct job_id){ 2, 0 }, 1, "RequestMemory = 1\nArgs = 2\n");
    const struct decision *decision;
    const struct reason *reason;

    add_jobs(&pool, (struct job_id){ 3, 0 }, 1, "RequestMemory = 2\n");
    pool.refusal = (struct refused_pair){ add_slot(&pool, MACHINE "Name = \"a\"\nCpus = 8\n"),
                                          request_table_get(pool.requests, refused)->job };
    add_slot(&pool, MACHINE "Name = \"b\"\nCpus = 1\n");
    decision = keep(&pool, 1000);
    assert_int_equal(decision->matches.count, 2);
    assert_string_equal(decision->matches.items[0].slot_name, "b");
    assert_int_equal(decision->matches.items[1].job.cluster, 3);
    reason = decision_outcome(decision, alike, (struct job_id){ 2, 0 })->reason;
    assert_int_equal(reason->kind, REASON_BACK_OFF);
    assert_string_equal(reason->subject, "a");
    pool.refusal.job = NULL;
    assert_int_equal(keep(&pool, 1001)->matches.count, 3);
    close_pool(&pool);
}

UNIT_TEST(alternating_jobs_form_two_autoclusters_and_start_in_their_order)
{
    struct fixture pool = open_pool("");
    const struct decision *decision;

    for (int32_t proc = 2000; proc-- > 0;)
        add_jobs(&pool, (struct job_id){ 1, proc }, 1,
                 proc % 2 == 0 ? "RequestMemory = 1\n" : "RequestMemory = 2\n");
    add_slot(&pool, MACHINE "Name = \"a\"\nCpus = 8\n");
    decision = keep(&pool, 1000);
    assert_int_equal(decision->outcomes.count, 2);
    assert_int_equal(decision->matches.count, 8);
    for (int32_t proc = 0; proc < 8; proc++)
        assert_int_equal(decision->matches.items[proc].job.proc, proc);
    assert_int_equal(decision->outcomes.items[1].first_idle.proc, 9);
    close_pool(&pool);
}

UNIT_TEST(a_decision_keeps_its_requests_while_later_cycles_change_them)
{
    struct fixture pool = open_pool("");
    request_id id = add_jobs(&pool, (struct job_id){ 1, 0 }, 5, "");

    keep(&pool, 1000);
    request_table_recount(pool.requests, id, (struct job_id){ 1, 3 }, 2);
    drop(&pool, 1001);
    assert_int_equal(decision_outcome(pool.kept, id, (struct job_id){ 1, 0 })->count, 5);
    assert_null(decision_outcome(keep(&pool, 1002), id, (struct job_id){ 1, 0 }));
    assert_int_equal(decision_outcome(pool.kept, id, (struct job_id){ 1, 4 })->count, 2);
    close_pool(&pool);
}

UNIT_TEST(a_list_that_is_given_again_changes_only_what_differs)
{
    struct fixture pool = open_pool("");
    struct request list[3];
    request_idvec ids = { 0 };
    request_id last;

    for (int32_t i = 0; i < 3; i++)
        list[i] = (struct request){ ad_of_lines(pool.store, ""), { i, 0 }, 9, .queue_name = "q" };
    request_table_replace_list(pool.requests, &ids, list, 3);
    last = ids.items[2];
    assert_int_equal(request_table_snapshot(pool.requests)->change_count, 3);
    request_table_replace_list(pool.requests, &ids, list + 1, 2);
    assert_int_equal(request_table_snapshot(pool.requests)->change_count, 1);
    assert_int_equal(ids.items[1], last);
    request_table_replace_list(pool.requests, &ids, NULL, 0);
    assert_null(request_table_get(pool.requests, last));
    for (size_t i = 0; i < 3; i++)
        ad_release(list[i].job);
    close_pool(&pool);
}

UNIT_TEST(slot_constraints_and_weights_follow_the_clock)
{
    struct fixture pool = open_pool("NEGOTIATOR_SLOT_CONSTRAINT = time() < 30 || time() > 40\n"
                                    "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT = time() < 50\n"
                                    "SLOT_WEIGHT = time() < 20 ? Cpus : 2 * Cpus\n");

    add_slot(&pool, MACHINE "Name = \"a\"\nCpus = 8\n");
    assert_float_equal(keep(&pool, 15)->pool_weight, 8, 0);
    assert_float_equal(keep(&pool, 25)->pool_weight, 16, 0);
    assert_int_equal(keep(&pool, 35)->slot_count, 0);
    assert_float_equal(keep(&pool, 45)->pool_weight, 16, 0);
    assert_float_equal(keep(&pool, 55)->pool_weight, 0, 0);
    close_pool(&pool);
}

UNIT_TEST(job_and_submitter_constraints_follow_the_clock)
{
    struct fixture pool = open_pool("NEGOTIATOR_JOB_CONSTRAINT = time() > QDate + 10\n"
                                    "NEGOTIATOR_SUBMITTER_CONSTRAINT = time() < 30\n");

    add_slot(&pool, MACHINE "Name = \"a\"\nCpus = 8\n");
    add_jobs(&pool, (struct job_id){ 1, 0 }, 1, "QDate = 10\n");
    assert_int_equal(keep(&pool, 15)->matches.count, 0);
    assert_int_equal(keep(&pool, 25)->matches.count, 1);
    assert_int_equal(keep(&pool, 35)->matches.count, 0);
    close_pool(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_cycle_loses_no_drain),
        cmocka_unit_test(a_dropped_cycle_loses_no_debt),
        cmocka_unit_test(a_dropped_cycle_ends_no_reservation),
        cmocka_unit_test(a_slot_that_refused_gets_no_like_job_and_is_named),
        cmocka_unit_test(alternating_jobs_form_two_autoclusters_and_start_in_their_order),
        cmocka_unit_test(a_decision_keeps_its_requests_while_later_cycles_change_them),
        cmocka_unit_test(a_list_that_is_given_again_changes_only_what_differs),
        cmocka_unit_test(slot_constraints_and_weights_follow_the_clock),
        cmocka_unit_test(job_and_submitter_constraints_follow_the_clock),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
