#include "t/lib/ads.h"

#include <stdio.h>

#include "collector/query.h"

static struct ad_store *store;
static struct collector *collector;
static struct ad_sender node;
static struct allot_err err;

static int start(__attribute__((unused)) void **state)
{
    store = ad_store_create();
    collector = collector_create(
        store, &(struct collector_settings){ .lifetime_s = 900, .ads_max = 100000 });
    node = (struct ad_sender){ .identity = "node1", .method = "SSL", .now = 5000 };
    return 0;
}

static int stop(__attribute__((unused)) void **state)
{
    collector_destroy(collector);
    destroy_empty_store(store);
    return 0;
}

static int update(const char *type, const char *name, const char *lines)
{
    struct ad_builder *builder = with_lines(collector_begin(collector), lines);

    ad_set_string(builder, "MyType", type);
    ad_set_string(builder, "Name", name);
    return collector_update(collector, builder, NULL, &node, &err);
}

static int invalidate(const char *lines)
{
    const struct ad *which = ad_of_lines(store, lines);
    int count = collector_invalidate(collector, "Machine", which, &node, &err);

    ad_release(which);
    return count;
}

static size_t count_matching(const char *type, const char *constraint, size_t limit)
{
    const struct expr *expr = expr_parse(store, span_of(constraint), SYNTAX_NEW, NULL);
    struct query *query = query_begin(collector, &(struct query_terms){ type, expr, limit, 0 });
    const struct stored_ad *found;
    size_t count = 0;

    for (enum query_step step; (step = query_next(query, &found)) != QUERY_DONE;)
        count += step == QUERY_FOUND;
    query_end(query);
    expr_release(expr);
    return count;
}

UNIT_TEST(an_update_replaces_and_a_merge_adds)
{
    const struct ad *changes = ad_of_lines(store, "MyType = \"machine\"\nName = \"S\"\nC = 3\n");
    const struct ad *ad;

    assert_int_equal(collector_merge(collector, changes, &node, &err), -1);
    update("Machine", "s", "A = 1\n");
    update("Machine", "S", "B = 2\nClaimId = \"secret\"\n");
    assert_int_equal(collector_merge(collector, changes, &node, &err), 0);
    ad = collector_find(collector, "Machine", "s")->ad;
    assert_false(ad_has(ad, "A") || ad_has(ad, "ClaimId"));
    assert_int_equal(ad_int(ad, "B", 0) + ad_int(ad, "C", 0), 5);
    assert_string_equal(ad_string(collector_slot(collector, 0)->secrets, "ClaimId"), "secret");
    assert_int_equal(collector_counts(collector).ads, 1);
    ad_release(changes);
}

/* Sends both ads as HTCondor's daemons do, and gives the number of keys that they have. */
static size_t keys_of(const char *type, const char *first, const char *second)
{
    const char *both[] = { first, second };
    size_t before = collector_counts(collector).ads;

    node.origin = ORIGIN_HTCONDOR;
    for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
        struct ad_builder *builder = with_lines(collector_begin(collector), both[i]);

        ad_set_string(builder, "MyType", type);
        assert_int_equal(collector_update(collector, builder, NULL, &node, &err), 0);
    }
    return collector_counts(collector).ads - before;
}

UNIT_TEST(keys_are_those_of_htcondor)
{
    static const struct {
        const char *type, *first, *second;
        size_t keys;
    } pairs[] = {
        { "Submitter", "Name = \"g_ATLAS.a\"", "Name = \"g_atlas.a\"", 2 },
        { "Submitter", "Name = \"ab\"\nScheddName = \"c\"", "Name = \"a\"\nScheddName = \"bc\"",
          2 },
        { "Accounting", "Name = \"A\"", "Name = \"a\"", 2 },
        { "Accounting", "Name = \"b\"", "Name = \"b\"\nNegotiatorName = \"n\"", 2 },
        { "Grid", "HashName = \"a\"\nOwner = \"x\"", "HashName = \"a\"\nOwner = \"y\"", 2 },
        { "Grid", "HashName = \"b\"", "HashName = \"b\"\nScheddName = \"s\"", 2 },
        { "Grid", "HashName = \"c\"", "HashName = \"c\"\nGridmanagerSelectionValue = \"v\"", 2 },
        { "Grid", "HashName = \"d\"\nName = \"n\"", "HashName = \"e\"\nName = \"n\"", 2 },
        { "Grid", "HashName = \"f\"\nName = \"n\"", "HashName = \"f\"\nName = \"o\"", 1 },
        { "Machine", "Name = \"S\"", "Name = \"s\"", 2 },
        { "Machine", "Machine = \"m\"\nSlotID = 1", "Machine = \"m\"\nSlotID = 2", 2 },
        { "Machine", "Name = \"t\"\nSlotID = 1", "Name = \"t\"\nSlotID = 2", 1 },
        { "Machine", "Name = \"moved\"\nMyAddress = \"<10.0.0.1:1>\"",
          "Name = \"moved\"\nMyAddress = \"<10.0.0.2:1>\"", 1 },
        { "DaemonMaster", "Machine = \"m\"", "Name = \"m\"", 1 },
    };

    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
        if (keys_of(pairs[i].type, pairs[i].first, pairs[i].second) != pairs[i].keys)
            fail_msg("%s ads with %s and %s", pairs[i].type, pairs[i].first, pairs[i].second);
    }
    assert_int_equal(count_matching("Submitter", "Name == \"G_atlas.a\"", 0), 2);
    assert_int_equal(count_matching("Grid", "Name == \"n\"", 0), 2);
}

UNIT_TEST(only_allots_clients_may_name_an_ad_in_another_case)
{
    keys_of("Machine", "Name = \"Ab\"", "Name = \"aB\"");
    assert_string_equal(ad_text(collector_find(collector, "machine", "Ab")->ad, "Name"), "Ab");
    assert_string_equal(ad_text(collector_find(collector, "Machine", "AB")->ad, "Name"), "aB");
    assert_int_equal(invalidate("Name = \"ab\"\n"), 0);
    node.origin = ORIGIN_ALLOT;
    assert_int_equal(invalidate("Name = \"Ab\"\n"), 1);
    assert_string_equal(ad_text(collector_find(collector, "Machine", "Ab")->ad, "Name"), "aB");
    assert_int_equal(invalidate("Name = \"ab\"\n"), 1);
}

UNIT_TEST(a_slots_protocol_follows_from_its_origin_and_only_a_dump_is_believed)
{
    static const struct {
        enum ad_origin origin;
        const char *name, *lines;
        enum claim_protocol protocol;
    } slots[] = {
        { ORIGIN_ALLOT, "a", "", CLAIM_ALLOT },
        { ORIGIN_HTCONDOR, "b", "AllotVersion = \"1\"", CLAIM_HTCONDOR },
        { ORIGIN_FILE, "c", "AllotVersion = \"1\"", CLAIM_ALLOT },
        { ORIGIN_FILE, "d", "", CLAIM_HTCONDOR },
    };

    node.may_replace_any = true;
    for (slot_id id = 0; id < ARRAY_SIZE(slots); id++) {
        node.origin = slots[id].origin;
        update("Machine", slots[id].name, slots[id].lines);
        assert_int_equal(collector_slot(collector, id)->origin, slots[id].origin);
        assert_int_equal(slot_table_snapshot(collector_slots(collector))->protocols[id],
                         slots[id].protocol);
    }
    node.origin = ORIGIN_HTCONDOR;
    assert_int_equal(update("Machine", "A", ""), -1);
    assert_int_equal(invalidate("Name = \"c\"\n"), -1);
    assert_int_equal(invalidate("Requirements = true\n"), 2);
}

UNIT_TEST(a_costly_invalidation_is_stopped_and_says_how_far_it_got)
{
    update("Machine", "a", "");
    update("Machine", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "");
    update("Machine", "aa", "");
    assert_int_equal(invalidate("Requirements = regexp(\"^(a+)+$\", TARGET.Name)\n"), -1);
    assert_contains(err.text, "stopped after removing 1");
    assert_int_equal(collector_counts(collector).ads, 2);
}

UNIT_TEST(slots_are_found_by_their_machine_in_any_case)
{
    size_t count;

    update("Machine", "a", "Machine = \"One\"");
    update("Machine", "b", "Machine = \"one\"");
    update("Machine", "c", "Machine = \"one\"");
    update("DaemonMaster", "d", "Machine = \"one\"");
    update("Machine", "a", "Machine = \"two\"");
    invalidate("Name = \"c\"\n");
    assert_int_equal(*collector_slots_of(collector, "ONE", &count), 1);
    assert_int_equal(count, 1);
    assert_int_equal(*collector_slots_of(collector, "two", &count), 0);
}

UNIT_TEST(an_ad_belongs_to_whoever_sent_it_whatever_it_says)
{
    update("Machine", "s",
           "AuthenticatedIdentity = \"node2\"\nauthenticatedidentity = \"node2\"\n");
    node.identity = "node2";
    assert_int_equal(update("Machine", "s", ""), -1);
    assert_contains(err.text, "belongs to node1");
    assert_int_equal(invalidate("Name = \"s\"\n"), -1);
    assert_int_equal(invalidate("Requirements = true\n"), 0);
    node.may_replace_any = true;
    assert_int_equal(invalidate("Requirements = TARGET.Name == \"s\"\n"), 1);
}

UNIT_TEST(expiry_counts_from_arrival)
{
    update("Machine", "stale", "LastHeardFrom = 1\n");
    update("Machine", "brief", "ClassAdLifetime = 10\n");
    update("Machine", "renewed", "");
    node.steady_now = 500;
    update("Machine", "renewed", "");
    assert_int_equal(collector_expire(collector, 899, 0), 1);
    assert_int_equal(collector_expire(collector, 900, 0), 1);
    assert_non_null(collector_find(collector, "Machine", "renewed"));
    assert_int_equal(collector_expire(collector, 1400, 0), 1);
}

UNIT_TEST(queries_take_a_type_a_constraint_and_a_limit)
{
    update("Machine", "a", "Cpus = 1\n");
    update("Machine", "b", "Cpus = 8\n");
    update("Submitter", "a", "ScheddName = \"one\"\n");
    update("Submitter", "a", "ScheddName = \"two\"\n");
    assert_int_equal(count_matching(NULL, "true", 0), 4);
    assert_int_equal(count_matching(NULL, "true", 3), 3);
    assert_int_equal(count_matching("machine", "Cpus > 1", 0), 1);
    assert_int_equal(count_matching("Machine", "Name == \"A\" && Cpus == 1", 0), 1);
    assert_int_equal(count_matching("Machine", "Name == \"A\" && Cpus == 8", 0), 0);
    assert_int_equal(count_matching("Submitter", "Name == \"a\"", 0), 2);
}

UNIT_TEST(a_snapshot_stands_still_and_lists_what_changed)
{
    struct slot_table *slots = collector_slots(collector);
    const struct snapshot *snapshot;

    update("Machine", "kept", "");
    update("Machine", "changed", "Cpus = 1\n");
    update("Machine", "gone", "");
    snapshot = slot_table_snapshot(slots);
    update("Machine", "changed", "Cpus = 2\n");
    invalidate("Name = \"gone\"\n");
    update("Machine", "new", "");
    assert_int_equal(ad_int(snapshot->slots[1], "Cpus", 0), 1);
    assert_string_equal(ad_string(snapshot->slots[2], "Name"), "gone");

    snapshot = slot_table_snapshot(slots);
    assert_int_equal(snapshot->change_count, 3);
    assert_int_equal(ad_int(snapshot->changes[0].before, "Cpus", 0), 1);
    assert_null(snapshot->slots[2]);
    assert_string_equal(ad_string(snapshot->slots[3], "Name"), "new");
}

UNIT_TEST(ever_new_names_and_values_leave_nothing_behind)
{
    char lines[64];

    for (int i = 0; i < 5000; i++) {
        snprintf(lines, sizeof(lines), "Attr%d = \"value %d\"\n", i, i);
        update("Machine", "s", lines);
    }
    assert_in_range(ad_store_counts(store).names, 1, 10);
    assert_in_range(ad_store_counts(store).expressions, 1, 10);
    assert_int_equal(ad_store_counts(store).layouts, 1);
}

#define WITH_COLLECTOR(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_COLLECTOR(an_update_replaces_and_a_merge_adds),
        WITH_COLLECTOR(keys_are_those_of_htcondor),
        WITH_COLLECTOR(only_allots_clients_may_name_an_ad_in_another_case),
        WITH_COLLECTOR(a_slots_protocol_follows_from_its_origin_and_only_a_dump_is_believed),
        WITH_COLLECTOR(a_costly_invalidation_is_stopped_and_says_how_far_it_got),
        WITH_COLLECTOR(slots_are_found_by_their_machine_in_any_case),
        WITH_COLLECTOR(an_ad_belongs_to_whoever_sent_it_whatever_it_says),
        WITH_COLLECTOR(expiry_counts_from_arrival),
        WITH_COLLECTOR(queries_take_a_type_a_constraint_and_a_limit),
        WITH_COLLECTOR(a_snapshot_stands_still_and_lists_what_changed),
        WITH_COLLECTOR(ever_new_names_and_values_leave_nothing_behind),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
