#include "t/lib/unit.h"

#include <math.h>

#include "base/log.h"
#include "queue/leases.h"

enum {
    JOB_COUNT = 3,
    PATIENCE_S = 100,
};

static struct leases *leases;
static struct job jobs[JOB_COUNT];
static struct claim claims[JOB_COUNT];
static struct match match = { .slot_name = "slot1@n" };
static struct buf effects; /* such as "send a; " */

static void note(const char *effect, const struct job *job)
{
    buf_printf(&effects, "%s %s; ", effect, job->claim->name);
}

static void send_claim(void *owner, struct lease *lease)
{
    (void)owner;
    note("send", lease->job);
}

static void stop(void *owner, struct lease *lease)
{
    (void)owner;
    note("stop", lease->job);
}

static void *charge(void *owner, struct lease *lease)
{
    (void)owner;
    note("charge", lease->job);
    return lease->job;
}

static void discharge(void *owner, void *job, enum charge_end end)
{
    static const char *const words[] = {
        [CHARGE_SHOWN] = "shown", [CHARGE_REFUSED] = "refused", [CHARGE_VOID] = "void"
    };

    (void)owner;
    note(words[end], job);
}

static void lost(void *owner, struct job *job, const char *reason)
{
    (void)owner;
    assert_null(lease_find(leases, job->claim->name));
    buf_printf(&effects, "lost %s (%s); ", job->claim->name, reason);
}

static double away(void *owner, struct job *job)
{
    (void)owner;
    return PATIENCE_S * (job - jobs + 1);
}

#define assert_effects(expected)                                                                   \
    do {                                                                                           \
        assert_string_equal(buf_text(&effects), expected);                                         \
        buf_truncate(&effects, 0);                                                                 \
    } while (0)

/* The claims are named a, b and c, and are all on the node n. */
static int set_up(void **state)
{
    static const struct lease_effects calls = { send_claim, stop, charge, discharge, lost, away };

    (void)state;
    for (size_t i = 0; i < JOB_COUNT; i++) {
        claims[i] = (struct claim){ .name = { (char)('a' + i) }, .node = "n", .match = &match };
        jobs[i] = (struct job){ .status = JOB_IDLE, .claim = &claims[i] };
    }
    leases = leases_create(&calls, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    leases_destroy(leases);
    buf_free(&effects);
    return 0;
}

static void node_lists(const char *node, const char *letters)
{
    strvec names = { 0 };

    for (const char *letter = letters; *letter != '\0'; letter++)
        vec_push(&names, xasprintf("%c", *letter));
    leases_node_connected(leases, node);
    leases_node_lists(leases, node, &names);
    strvec_free(&names);
}

static struct lease *open_lease(size_t job)
{
    return lease_open(leases, &jobs[job], &jobs[job]);
}

static void record(void)
{
    while (leases_send_recorded(leases, leases_unrecorded(leases)))
        continue;
}

static struct lease *run(size_t job)
{
    struct lease *lease = open_lease(job);

    record();
    lease_accepted(lease);
    jobs[job].status = JOB_RUNNING;
    claims[job].has_started = true;
    buf_truncate(&effects, 0);
    return lease;
}

UNIT_TEST(a_claim_is_sent_only_when_it_is_on_disk)
{
    uint64_t first;

    node_lists("n", "");
    open_lease(0);
    first = leases_unrecorded(leases);
    open_lease(1);
    assert_effects("");
    assert_true(leases_send_recorded(leases, first));
    assert_false(leases_send_recorded(leases, first));
    assert_effects("send a; ");
    record();
    assert_effects("send b; ");
    assert_int_equal(leases_unrecorded(leases), 0);
    lease_accepted(lease_find(leases, "a"));
    assert_effects("shown a; ");
}

UNIT_TEST(a_claim_waits_for_the_list_of_a_node_that_has_just_connected)
{
    leases_node_connected(leases, "n");
    open_lease(0);
    record();
    assert_effects("");
    assert_false(leases_node_has_listed(leases, "n"));
    leases_node_lists(leases, "n", &(strvec){ 0 });
    assert_effects("send a; ");
    assert_true(leases_node_has_listed(leases, "n"));
}

UNIT_TEST(a_refusal_frees_the_job_at_once)
{
    struct lease *lease = open_lease(0);

    node_lists("n", "");
    record();
    lease_refused(lease, "START is false");
    assert_effects("send a; refused a; lost a (slot1@n: START is false); ");
}

UNIT_TEST(a_node_that_cannot_be_reached_counts_as_refusing)
{
    open_lease(0);
    record();
    assert_effects("refused a; lost a (slot1@n: its node is not connected); ");
    leases_node_connected(leases, "n");
    open_lease(1);
    record();
    leases_node_disconnected(leases, "n", true, 0);
    assert_effects("refused b; lost b (slot1@n: its node has disconnected); ");
}

UNIT_TEST(after_a_lost_answer_the_next_list_tells)
{
    node_lists("n", "");
    open_lease(0);
    open_lease(1);
    record();
    leases_node_disconnected(leases, "n", true, 0);
    assert_effects("send a; send b; ");
    node_lists("n", "b");
    assert_effects("shown b; void a; lost a (its node came back without it); ");
    leases_advance(leases, 1e6);
    assert_effects("");
}

UNIT_TEST(each_lease_ends_when_its_node_has_been_away_for_long_enough)
{
    node_lists("n", "");
    run(0);
    run(1);
    assert_true(isinf(leases_due_at(leases)));
    leases_node_disconnected(leases, "n", true, 50);
    /* A connection that ends before its list gains no time. */
    leases_node_connected(leases, "n");
    leases_node_disconnected(leases, "n", true, 70);
    assert_float_equal(leases_due_at(leases), 150, 0);
    leases_advance(leases, 149);
    assert_effects("");
    leases_advance(leases, 150);
    assert_effects("lost a (its node was away for longer than the lease); ");
    assert_float_equal(leases_due_at(leases), 250, 0);
    leases_advance(leases, 250);
    assert_effects("lost b (its node was away for longer than the lease); ");
    assert_true(isinf(leases_due_at(leases)));
}

UNIT_TEST(a_claim_is_charged_once_whenever_no_ad_shows_it)
{
    lease_resume(leases, &jobs[0], false, 0);
    assert_effects("charge a; ");
    node_lists("n", "a");
    leases_node_lost_ad(leases, "n");
    assert_effects("shown a; ");
    leases_node_disconnected(leases, "n", true, 0);
    assert_effects("");
    leases_node_lost_ad(leases, "n");
    leases_node_lost_ad(leases, "n");
    assert_effects("charge a; ");
    node_lists("n", "a");
    leases_node_disconnected(leases, "n", false, 0);
    assert_effects("shown a; charge a; ");
}

UNIT_TEST(a_cancelled_job_is_stopped_wherever_its_claim_has_got_to)
{
    struct lease *away;

    node_lists("n", "");
    lease_cancel(open_lease(0));
    record();
    assert_effects("void a; lost a (it was stopped before it started); ");
    lease_cancel(run(1));
    assert_effects("stop b; ");
    away = run(2);
    leases_node_disconnected(leases, "n", true, 0);
    lease_cancel(away);
    assert_effects("");
    jobs[2].status = JOB_IDLE; /* held, and released again */
    node_lists("n", "bc");
    assert_effects("stop c; ");
}

UNIT_TEST(nothing_disturbs_a_job_whose_output_is_being_written)
{
    struct lease *lease;

    node_lists("n", "");
    lease = run(0);
    lease_begin_delivery(lease);
    lease_cancel(lease);
    lease_refused(lease, "late");
    leases_node_disconnected(leases, "n", false, 0);
    leases_advance(leases, 1e6);
    node_lists("n", "");
    lease_close(lease);
    assert_effects("");
    assert_null(lease_find(leases, "a"));
}

UNIT_TEST(a_node_cannot_keep_the_claim_of_another)
{
    lease_resume(leases, &jobs[0], true, 0);
    node_lists("m", "a");
    node_lists("n", "");
    assert_effects("lost a (its node came back without it); ");
}

#define LEASE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LEASE_TEST(a_claim_is_sent_only_when_it_is_on_disk),
        LEASE_TEST(a_claim_waits_for_the_list_of_a_node_that_has_just_connected),
        LEASE_TEST(a_refusal_frees_the_job_at_once),
        LEASE_TEST(a_node_that_cannot_be_reached_counts_as_refusing),
        LEASE_TEST(after_a_lost_answer_the_next_list_tells),
        LEASE_TEST(each_lease_ends_when_its_node_has_been_away_for_long_enough),
        LEASE_TEST(a_claim_is_charged_once_whenever_no_ad_shows_it),
        LEASE_TEST(a_cancelled_job_is_stopped_wherever_its_claim_has_got_to),
        LEASE_TEST(nothing_disturbs_a_job_whose_output_is_being_written),
        LEASE_TEST(a_node_cannot_keep_the_claim_of_another),
    };

    log_set_level(LEVEL_ERROR);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
