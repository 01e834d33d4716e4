/* The match index's answers on small pools, where the right one is plain to see. */
#include <math.h>

#include "classad/adfile.h"
#include "classad/builder.h"
#include "negotiator/match/analysis.h"
#include "negotiator/match/clause_rows.h"
#include "pool/autocluster.h"
#include "t/lib/unit.h"

#define PARTITIONABLE "PartitionableSlot = true; Disk = 1000; "
#define BUSY "State = \"Claimed\"; RemoteUser = \"bob@x\"; Rank = 0; CurrentRank = 0; "
#define DYNAMIC BUSY "DynamicSlot = true; PslotRollupInformation = true; "
#define MERGING "ALLOW_PSLOT_PREEMPTION = true\nPREEMPTION_REQUIREMENTS = true"

struct fixture {
    struct ad_store *store;
    struct slot_table *table;
    struct match_rules *policy;
    struct match_index *index;
    advec ads;
    struct job_query query;
    struct placement placement;
};

static int set_up(void **state)
{
    *state = xmemdup(&(struct fixture){ ad_store_create(), .table = slot_table_create() },
                     sizeof(struct fixture));
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *pool = *state;

    match_index_destroy(pool->index);
    match_rules_destroy(pool->policy);
    slot_table_destroy(pool->table);
    advec_free(&pool->ads);
    ad_store_destroy(pool->store);
    free(pool);
    return 0;
}

#define POOL_TEST(name)                                                                            \
    static void name##_in(struct fixture *pool);                                                   \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_in(*state);                                                                         \
    }                                                                                              \
    static void name##_in(struct fixture *pool)

static const struct ad *ad_of(struct fixture *pool, const char *attributes)
{
    char *text = xasprintf("[ Requirements = true; %s ]", attributes);
    struct allot_err err;

    if (ad_text_load(pool->store, span_of(text), "ad", FORM_NEW, &pool->ads, &err) < 0)
        fail_msg("%s", err.text);
    free(text);
    return vec_last(&pool->ads);
}

static slot_id add_slot(struct fixture *pool, const char *name, const char *attributes)
{
    char *text = xasprintf("Name = \"%s\"; %s", name, attributes);
    slot_id slot = slot_table_add(pool->table, ad_of(pool, text));

    free(text);
    return slot;
}

static void next_cycle(struct fixture *pool, int64_t now)
{
    match_index_end(pool->index);
    match_index_follow(pool->index, slot_table_snapshot(pool->table), now, NULL, NULL);
    match_index_begin(pool->index, now, 1);
}

static void open_index(struct fixture *pool, const char *knobs)
{
    struct config *config = config_create(NULL);

    assert_int_equal(config_read_text(config, knobs, "knobs", NULL), 0);
    pool->policy = match_rules_load(config, pool->store, NULL);
    config_destroy(config);
    pool->index = match_index_create(pool->policy);
    next_cycle(pool, 100);
}

static struct job_query *query(struct fixture *pool, const char *job)
{
    pool->query =
        (struct job_query){ { .ad = ad_of(pool, job) }, CLAIM_ANY, INFINITY, .submitter = "ann@x" };
    return &pool->query;
}

static const char *take(struct fixture *pool, enum search_result result)
{
    if (result != SEARCH_FOUND)
        return "nothing";
    match_index_take(pool->index, &pool->query.job, &pool->placement);
    return match_index_slot(pool->index, pool->placement.slot)->name;
}

static const char *place(struct fixture *pool, const char *job)
{
    return take(pool, match_index_find(pool->index, query(pool, job), &pool->placement));
}

static const char *evict_for(struct fixture *pool, const char *job)
{
    return take(pool, match_index_find_eviction(pool->index, query(pool, job), &pool->placement));
}

POOL_TEST(ties_go_to_the_first_name)
{
    add_slot(pool, "c", "Cpus = 1");
    add_slot(pool, "a", "Cpus = 1");
    add_slot(pool, "b", "Cpus = 1");
    open_index(pool, "");
    assert_string_equal(place(pool, ""), "a");
    assert_string_equal(place(pool, ""), "b");
    assert_string_equal(place(pool, ""), "c");
    assert_string_equal(place(pool, ""), "nothing");
}

POOL_TEST(carving_is_seen_by_start_and_ends_with_the_cycle)
{
    slot_id slot =
        add_slot(pool, "a", PARTITIONABLE "Cpus = 9; Memory = 900; Requirements = Cpus >= 8");

    open_index(pool, "");
    assert_string_equal(place(pool, "RequestMemory = 100"), "a");
    assert_string_equal(place(pool, "RequestMemory = 100"), "a");
    assert_string_equal(place(pool, "RequestMemory = 100"), "nothing");
    assert_float_equal(match_index_free(pool->index, slot).of[RESOURCE_MEMORY], 700, 0);
    next_cycle(pool, 101);
    assert_string_equal(place(pool, "RequestCpus = 9"), "a");
}

POOL_TEST(consumption_stands_in_for_the_request)
{
    add_slot(pool, "a",
             PARTITIONABLE "Cpus = 8; Memory = 4096; Requirements = TARGET.RequestMemory <= 2000;"
                           "ConsumptionMemory = quantize(TARGET.RequestMemory, {512})");
    open_index(pool, "");
    assert_string_equal(place(pool, "RequestMemory = 1900"), "nothing");
    assert_string_equal(place(pool, "RequestMemory = 1400"), "a");
    assert_float_equal(pool->placement.taken.of[RESOURCE_MEMORY], 1536, 0);
}

POOL_TEST(a_refusal_by_the_clock_lasts_only_a_cycle)
{
    add_slot(pool, "a", "Cpus = 1; Requirements = time() > 150");
    open_index(pool, "");
    assert_string_equal(place(pool, ""), "nothing");
    next_cycle(pool, 200);
    assert_string_equal(place(pool, ""), "a");
}

POOL_TEST(a_weight_bound_gives_the_best_slot_within_it)
{
    slot_id wide = add_slot(pool, "wide", "Cpus = 8");

    add_slot(pool, "narrow", "Cpus = 2");
    open_index(pool, "NEGOTIATOR_PRE_JOB_RANK = Cpus");
    query(pool, "")->max_weight = 4;
    assert_string_equal(take(pool, match_index_find(pool->index, &pool->query, &pool->placement)),
                        "narrow");
    assert_int_equal(match_index_find(pool->index, &pool->query, &pool->placement),
                     SEARCH_TOO_HEAVY);
    assert_int_equal(pool->placement.slot, wide);
}

POOL_TEST(reserved_room_is_kept_from_other_jobs)
{
    slot_id slot = add_slot(pool, "slot1@a", PARTITIONABLE "Cpus = 3; Memory = 100");

    add_slot(pool, "slot1_1@a", DYNAMIC "Cpus = 5; Memory = 100");
    open_index(pool, "");
    assert_false(match_index_would_accept(pool->index, query(pool, "RequestCpus = 9"), slot,
                                          &pool->placement));
    assert_true(match_index_would_accept(pool->index, query(pool, "RequestCpus = 8"), slot,
                                         &pool->placement));
    match_index_reserve(pool->index, slot, &(struct amounts){ { 2 } });
    assert_string_equal(place(pool, ""), "slot1@a");
    assert_int_equal(match_index_find(pool->index, &pool->query, &pool->placement),
                     SEARCH_RESERVED);
}

POOL_TEST(a_pending_offer_uses_up_its_room)
{
    slot_id slot = add_slot(pool, "a", PARTITIONABLE "Cpus = 4; Memory = 100");

    open_index(pool, "");
    match_index_take_pending(pool->index, ad_of(pool, "RequestCpus = 3"), slot,
                             (struct slot_list){ 0 });
    assert_string_equal(place(pool, "RequestCpus = 2"), "nothing");
    assert_string_equal(place(pool, "RequestCpus = 1"), "a");
}

POOL_TEST(a_merge_spares_what_a_larger_victim_makes_needless)
{
    slot_id large;

    add_slot(pool, "slot1@a", PARTITIONABLE "Cpus = 0; Memory = 0");
    add_slot(pool, "slot1_1@a", DYNAMIC "Cpus = 1; Memory = 100");
    large = add_slot(pool, "slot1_2@a", DYNAMIC "Cpus = 8; Memory = 100");
    open_index(pool, MERGING);
    assert_string_equal(evict_for(pool, "RequestCpus = 4"), "slot1@a");
    assert_int_equal(pool->placement.victim_count, 1);
    assert_int_equal(pool->placement.victims[0].slot, large);
    assert_float_equal(pool->placement.weight, 4, 0);

    assert_string_equal(evict_for(pool, "RequestCpus = 4"), "slot1@a");
    assert_int_equal(pool->placement.victim_count, 0);
    assert_true(pool->placement.waits);
}

POOL_TEST(a_merge_spares_a_wide_job_where_narrow_ones_make_the_room)
{
    add_slot(pool, "slot1@a", PARTITIONABLE "Cpus = 0; Memory = 0");
    add_slot(pool, "slot1_1@a", DYNAMIC "Cpus = 8");
    add_slot(pool, "slot1_2@a", DYNAMIC "Cpus = 1");
    add_slot(pool, "slot1_3@a", DYNAMIC "Cpus = 1");
    open_index(pool, MERGING "\nPREEMPTION_RANK = Cpus");
    assert_string_equal(evict_for(pool, "RequestCpus = 2"), "slot1@a");
    assert_int_equal(pool->placement.victim_count, 2);
}

POOL_TEST(a_merge_takes_the_machine_that_loses_least)
{
    add_slot(pool, "slot1@a", PARTITIONABLE "Cpus = 0; Memory = 0");
    add_slot(pool, "slot1_1@a", DYNAMIC "Cpus = 2");
    add_slot(pool, "slot1_2@a", DYNAMIC "Cpus = 2");
    add_slot(pool, "slot1@b", PARTITIONABLE "Cpus = 3; Memory = 0");
    add_slot(pool, "slot1_1@b", DYNAMIC "Cpus = 1; RetirementTimeRemaining = 60");
    add_slot(pool, "slot1_2@b", DYNAMIC "Cpus = 2");
    open_index(pool, MERGING);
    assert_string_equal(evict_for(pool, "RequestCpus = 4"), "slot1@b");
    assert_string_equal(match_index_slot(pool->index, pool->placement.victims[0].slot)->name,
                        "slot1_2@b");
    assert_string_equal(evict_for(pool, "RequestCpus = 4"), "slot1@a");
    assert_int_equal(pool->placement.victim_count, 2);
}

POOL_TEST(nobody_preempts_their_own_job_by_priority)
{
    add_slot(pool, "a", BUSY "Cpus = 1");
    open_index(pool, "PREEMPTION_REQUIREMENTS = true");
    query(pool, "")->submitter = "bob@x";
    assert_int_equal(match_index_find_eviction(pool->index, &pool->query, &pool->placement),
                     SEARCH_NO_MATCH);
    assert_string_equal(evict_for(pool, ""), "a");
    assert_int_equal(pool->placement.victims[0].kind, EVICT_BY_PRIORITY);
}

POOL_TEST(each_mismatch_is_told_apart)
{
    add_slot(pool, "slot1@a", PARTITIONABLE "Cpus = 3; TotalSlotCpus = 8; Memory = 100");
    add_slot(pool, "slot1@b", PARTITIONABLE "Cpus = 3; TotalSlotCpus = 8; Memory = 100");
    open_index(pool, "");
    assert_int_equal(match_index_mismatch(pool->index, query(pool, "RequestCpus = -1")),
                     MISMATCH_BAD_REQUEST);
    assert_int_equal(match_index_mismatch(pool->index, query(pool, "RequestCpus = 6")),
                     MISMATCH_FRAGMENTED);
    assert_int_equal(match_index_mismatch(pool->index, query(pool, "RequestCpus = 7")),
                     MISMATCH_BUSY);
    assert_int_equal(match_index_mismatch(pool->index, query(pool, "RequestCpus = 9")),
                     MISMATCH_REJECTED);
    query(pool, "")->protocols = CLAIM_ALLOT;
    assert_int_equal(match_index_find(pool->index, &pool->query, &pool->placement),
                     SEARCH_NO_MATCH);
    assert_int_equal(match_index_mismatch(pool->index, &pool->query), MISMATCH_PROTOCOL);
}

POOL_TEST(a_cause_that_threads_found_is_remembered_until_what_they_read_changes)
{
    slot_id slot = add_slot(pool, "a", "Cpus = 1; Site = \"x\"");
    struct eval_account account = { .steps_left = 1000000 };
    struct job_memo memos[2] = { 0 };
    struct unmatched_job jobs[ARRAY_SIZE(memos)];

    open_index(pool, "NEGOTIATOR_NUM_THREADS = 2");
    pool->policy->tuning.slots_per_thread = 1;
    query(pool, "Requirements = TARGET.Site == \"y\"")->job.account = &account;
    pool->query.memo = &memos[1];
    for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
        jobs[i] = (struct unmatched_job){ pool->query.job, &memos[i], .protocols = CLAIM_ANY };
    next_cycle(pool, 101);
    match_index_diagnose(pool->index, jobs, ARRAY_SIZE(jobs));
    assert_true(jobs[1].is_diagnosed);
    assert_int_equal(jobs[1].diagnosis.mismatch, MISMATCH_REJECTED);

    assert_in_range(account.steps_left, 500000, 999999);

    account.steps_left = 1000000;
    next_cycle(pool, 102);
    assert_int_equal(match_index_mismatch(pool->index, &pool->query), MISMATCH_REJECTED);
    assert_int_equal(account.steps_left, 1000000);
    slot_table_replace(pool->table, slot, ad_of(pool, "Name = \"a\"; Cpus = 1; Site = \"y\""));
    next_cycle(pool, 103);
    assert_int_equal(match_index_mismatch(pool->index, &pool->query), MISMATCH_BUSY);
}

POOL_TEST(analysis_counts_each_clause_and_suggests_a_change)
{
    struct match_analysis analysis;

    add_slot(pool, "a", PARTITIONABLE "Cpus = 8; Memory = 4096");
    add_slot(pool, "b", PARTITIONABLE "Cpus = 8; Memory = 2048");
    add_slot(pool, "c",
             "Cpus = 1; Memory = 9000; Requirements = START; START = Cpus > 0 && Owner == \"bob\"");
    open_index(pool, "");
    analysis = match_index_analyse(
        pool->index,
        query(pool, "RequestMemory = 8000; Requirements = TARGET.Memory >= RequestMemory"));
    assert_int_equal(analysis.slots, 3);
    assert_int_equal(analysis.accepting, 0);
    assert_int_equal(analysis.clauses.count, 3);
    assert_string_equal(analysis.clauses.items[0].text, "TARGET.Memory >= RequestMemory");
    assert_int_equal(analysis.clauses.items[0].rejects, 2);
    assert_string_equal(analysis.clauses.items[0].suggestion,
                        "RequestMemory = 4096 would match 1 slot");
    assert_string_equal(analysis.clauses.items[2].attribute, "START");
    assert_string_equal(analysis.clauses.items[2].suggestion,
                        "without this clause, 1 slot would match");
    match_analysis_free(&analysis);
}

/* A machine whose GPUs a and c are small, and b and d large. */
#define GPU_HOST                                                                                   \
    PARTITIONABLE "Cpus = 8; TotalSlotGPUs = 4; MachineResources = \"Cpus Memory Disk GPUs\";"     \
                  "AssignedGPUs = \"G-a,G-b,G-c,G-d\"; GPUs_G_a = [Capability = 6];"               \
                  "GPUs_G_b = [Capability = 8]; GPUs_G_c = [Capability = 6];"                      \
                  "GPUs_G_d = [Capability = 7.5];"
#define ALL_FREE "GPUs = 4; AvailableGPUs = { GPUs_G_a, GPUs_G_b, GPUs_G_c, GPUs_G_d };"
#define HOLDING(id) DYNAMIC "Cpus = 1; GPUs = 1; AssignedGPUs = \"" id "\""
#define ANY_GPU "RequestGPUs = 1;"
#define GPU_WITH(condition)                                                                        \
    ANY_GPU "RequireGPUs = " condition ";"                                                         \
            "Requirements = countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs;"
#define LARGE_GPU GPU_WITH("Capability >= Least") "Least = 7;"

POOL_TEST(each_match_takes_the_first_gpu_that_suits_it)
{
    slot_id slot = add_slot(pool, "a", GPU_HOST ALL_FREE);

    open_index(pool, "");
    assert_string_equal(place(pool, LARGE_GPU), "a");
    assert_string_equal(place(pool, ANY_GPU), "a");
    assert_string_equal(place(pool, GPU_WITH("Capability == 8")), "nothing");
    assert_string_equal(place(pool, LARGE_GPU), "a");
    assert_string_equal(place(pool, LARGE_GPU), "nothing");
    assert_string_equal(place(pool, GPU_WITH("Capability == 6")), "a");
    next_cycle(pool, 101);
    match_index_take_pending(pool->index, ad_of(pool, LARGE_GPU), slot, (struct slot_list){ 0 });
    assert_string_equal(place(pool, LARGE_GPU), "a");
    assert_string_equal(place(pool, LARGE_GPU), "nothing");
}

POOL_TEST(a_shared_gpu_counts_as_often_as_it_is_listed)
{
    add_slot(pool, "a",
             GPU_HOST "AssignedGPUs = \"G-a,G-b,G-a,G-b\"; GPUs = 3;"
                      "AvailableGPUs = { GPUs_G_b, GPUs_G_a, GPUs_G_b }");
    open_index(pool, "");
    assert_string_equal(place(pool, LARGE_GPU), "a");
    assert_string_equal(place(pool, LARGE_GPU), "a");
    assert_string_equal(place(pool, LARGE_GPU), "nothing");
}

POOL_TEST(an_eviction_frees_its_victims_own_gpus)
{
    slot_id holder;

    add_slot(pool, "slot1@a", GPU_HOST "GPUs = 1; AvailableGPUs = { GPUs_G_c }");
    add_slot(pool, "slot1_1@a", HOLDING("G-a"));
    holder = add_slot(pool, "slot1_2@a", HOLDING("G-b,G-d") "; GPUs = 2");
    open_index(pool, MERGING);
    assert_string_equal(place(pool, LARGE_GPU), "nothing");
    assert_string_equal(evict_for(pool, LARGE_GPU), "slot1@a");
    assert_int_equal(pool->placement.victim_count, 1);
    assert_int_equal(pool->placement.victims[0].slot, holder);
    assert_string_equal(evict_for(pool, LARGE_GPU), "slot1@a");
    assert_int_equal(pool->placement.victim_count, 0);
    assert_string_equal(evict_for(pool, LARGE_GPU), "nothing");
    assert_string_equal(place(pool, ANY_GPU), "slot1@a");
}

POOL_TEST(a_busy_gpu_is_worth_waiting_for_and_an_offline_one_is_not)
{
    struct match_analysis analysis;

    add_slot(pool, "slot1@a",
             GPU_HOST
             "Cpus = 0; TotalSlotCpus = 8; GPUs = 0; AvailableGPUs = {}; OfflineGPUs = \"G-b\"");
    open_index(pool, "");
    assert_int_equal(match_index_mismatch(pool->index, query(pool, LARGE_GPU)), MISMATCH_BUSY);
    assert_int_equal(match_index_mismatch(pool->index, query(pool, LARGE_GPU "Least = 8")),
                     MISMATCH_REJECTED);
    analysis = match_index_analyse(pool->index, &pool->query);
    assert_int_equal(analysis.clauses.count, 1);
    assert_string_equal(analysis.clauses.items[0].attribute, "RequireGPUs");
    assert_string_equal(analysis.clauses.items[0].suggestion, "Least = 7.5 would match 1 slot");
    match_analysis_free(&analysis);
}

POOL_TEST(jobs_that_want_the_same_gpus_are_one_autocluster)
{
    strvec names = text_split("Requirements RequireGPUs", " ");
    struct autocluster_table *table = autocluster_table_create(&names);

    assert_int_equal(autocluster_of(table, ad_of(pool, LARGE_GPU "Other = 1")), 0);
    assert_int_equal(autocluster_of(table, ad_of(pool, LARGE_GPU "Other = 2")), 0);
    assert_int_equal(autocluster_of(table, ad_of(pool, LARGE_GPU "Least = 8")), 1);
    /* Inside countMatches(), TARGET is the job. */
    assert_int_equal(autocluster_of(table, ad_of(pool, GPU_WITH("Id == TARGET.A") "A = 1")), 2);
    assert_int_equal(autocluster_of(table, ad_of(pool, GPU_WITH("Id == TARGET.A") "A = 2")), 3);
    autocluster_table_destroy(table);
    strvec_free(&names);
}

static bool reads(struct fixture *pool, const char *attribute)
{
    struct name_set names = { 0 };
    bool has_it;

    name_set_add_all(
        &names, &match_index_significant_attributes(pool->index, &(struct name_set){ 0 })->names);
    match_index_add_attributes_read(pool->index, &names);
    has_it = name_set_has(&names, ad_key(attribute));
    name_set_free(&names);
    return has_it;
}

POOL_TEST(job_attributes_are_foreseen_or_else_learnt)
{
    add_slot(
        pool, "a",
        "Cpus = 1; Requirements = START; START = Cpus > 0 && (eval(\"TARGET.Hidden\") || Plain)");
    open_index(pool, "NEGOTIATOR_PRE_JOB_RANK = TARGET.Steering");
    assert_true(reads(pool, "Plain") && reads(pool, "Steering"));
    assert_false(reads(pool, "Cpus") || reads(pool, "Hidden"));
    assert_string_equal(place(pool, "Hidden = true"), "a");
    assert_true(reads(pool, "Hidden"));
}

POOL_TEST(autoclusters_follow_a_jobs_own_references)
{
    strvec names = text_split("RequestMemory", " ");
    struct autocluster_table *autoclusters = autocluster_table_create(&names);

    assert_int_equal(
        autocluster_of(autoclusters, ad_of(pool, "RequestMemory = 2 * A; A = B; B = 1; C = 1")), 0);
    assert_int_equal(
        autocluster_of(autoclusters, ad_of(pool, "RequestMemory = 2 * A; A = B; B = 1; C = 2")), 0);
    assert_int_equal(
        autocluster_of(autoclusters, ad_of(pool, "RequestMemory = 2 * A; A = B; B = 2; C = 1")), 1);
    assert_int_equal(
        autocluster_of(autoclusters, ad_of(pool, "RequestMemory = A; A = RequestMemory")), 2);
    assert_int_equal(
        autocluster_of(autoclusters, ad_of(pool, "RequestMemory = eval(\"C\"); C = 1")), 3);
    assert_int_equal(
        autocluster_of(autoclusters, ad_of(pool, "RequestMemory = eval(\"C\"); C = 2")), 4);
    autocluster_table_destroy(autoclusters);
    strvec_free(&names);
}

static bool are_alike(struct autocluster_table *table, const struct ad *cluster, int64_t kind)
{
    uint32_t numbers[2];

    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        struct ad_builder *builder = ad_begin_child(cluster);
        const struct ad *job;

        ad_set_int(builder, "Kind", kind);
        job = ad_finish(builder);
        numbers[i] = autocluster_of(table, job);
        ad_release(job);
    }
    return numbers[0] == numbers[1];
}

POOL_TEST(an_owner_whose_jobs_cost_too_much_to_sort_loses_only_their_own_autoclusters)
{
    strvec names = text_split("Owner Kind Requirements", " ");
    struct autocluster_table *table = autocluster_table_create(&names);
    const struct ad *plain = ad_of(pool, "Owner = \"ann\"; Requirements = Kind < TARGET.Memory");
    const struct ad *large;
    struct buf text = { 0 };
    size_t shared = 0;

    buf_puts(&text, "Owner = \"bob\"; Requirements = member(0, {Kind");
    for (int i = 0; i < 20000; i++)
        buf_puts(&text, ", Kind");
    buf_puts(&text, "})");
    large = ad_of(pool, text.data);
    for (int kind = 0; kind < 2000; kind++) {
        shared += are_alike(table, large, kind);
        assert_true(are_alike(table, plain, kind));
    }
    assert_in_range(shared, 10, 100);
    autocluster_table_destroy(table);
    strvec_free(&names);
    buf_free(&text);
}

POOL_TEST(work_done_ahead_of_need_costs_a_user_little)
{
    const struct ad *slots[] = { ad_of(pool, "Site = \"a\""), ad_of(pool, "Site = \"b\"") };
    const struct ad_view views[] = { { .ad = slots[0] }, { .ad = slots[1] } };
    struct eval_account accounts[] = { { .steps_left = 8000000 },
                                       { .steps_left = 8000000 },
                                       { .steps_left = 9000 } };
    const char *const wishes[] = { "TARGET.Site == \"b\"",
                                   "regexp(\"(a+)+b|(a*)*c\", \"aaaaaaaaaaaaaaaaaaaaaaaaaaaa\")",
                                   "TARGET.Site == \"b\"" };
    struct name_set job_names = { 0 }, slot_names = { 0 };
    struct clause_row rows[ARRAY_SIZE(wishes)];

    open_index(pool, "");
    name_set_add(&slot_names, ad_key("Site"));
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        char *text = xasprintf("Wish = %s", wishes[i]);
        const struct ad *job = ad_of(pool, text);
        struct ad_attr wish;

        assert_true(ad_find(job, ad_key("Wish"), &wish));
        rows[i] = (struct clause_row){ expr_term(wish.expr),
                                       true,
                                       { job, .account = &accounts[i] },
                                       &job_names,
                                       .slot_names = &slot_names };
        free(text);
    }
    clause_rows_evaluate(pool->index, rows, ARRAY_SIZE(rows), views, ARRAY_SIZE(views));
    assert_int_equal(rows[0].count, 2);
    assert_int_equal(rows[0].holds, 1 << 1);
    assert_in_range(8000000 - accounts[0].steps_left, 1, 20);
    assert_int_equal(rows[1].count, 0);
    assert_in_range(8000000 - accounts[1].steps_left, 1, 1024);
    assert_int_equal(rows[2].count, 0);
    assert_int_equal(accounts[2].steps_left, 9000);
    name_set_free(&slot_names);
}

POOL_TEST(threads_are_as_many_as_the_knob_and_the_slots_allow)
{
    open_index(pool, "NEGOTIATOR_NUM_THREADS = 5");
    assert_int_equal(match_rules_threads(pool->policy, 1000000), 5);
    assert_int_equal(match_rules_threads(pool->policy, 5000), 2);
    assert_int_equal(match_rules_threads(pool->policy, 100), 1);
}

#define RULE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RULE(ties_go_to_the_first_name),
        RULE(carving_is_seen_by_start_and_ends_with_the_cycle),
        RULE(consumption_stands_in_for_the_request),
        RULE(a_refusal_by_the_clock_lasts_only_a_cycle),
        RULE(a_weight_bound_gives_the_best_slot_within_it),
        RULE(reserved_room_is_kept_from_other_jobs),
        RULE(a_pending_offer_uses_up_its_room),
        RULE(a_merge_spares_what_a_larger_victim_makes_needless),
        RULE(a_merge_spares_a_wide_job_where_narrow_ones_make_the_room),
        RULE(a_merge_takes_the_machine_that_loses_least),
        RULE(nobody_preempts_their_own_job_by_priority),
        RULE(an_owner_whose_jobs_cost_too_much_to_sort_loses_only_their_own_autoclusters),
        RULE(work_done_ahead_of_need_costs_a_user_little),
        RULE(threads_are_as_many_as_the_knob_and_the_slots_allow),
        RULE(each_mismatch_is_told_apart),
        RULE(a_cause_that_threads_found_is_remembered_until_what_they_read_changes),
        RULE(analysis_counts_each_clause_and_suggests_a_change),
        RULE(each_match_takes_the_first_gpu_that_suits_it),
        RULE(a_shared_gpu_counts_as_often_as_it_is_listed),
        RULE(an_eviction_frees_its_victims_own_gpus),
        RULE(a_busy_gpu_is_worth_waiting_for_and_an_offline_one_is_not),
        RULE(jobs_that_want_the_same_gpus_are_one_autocluster),
        RULE(job_attributes_are_foreseen_or_else_learnt),
        RULE(autoclusters_follow_a_jobs_own_references),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
