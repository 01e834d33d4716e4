#include "t/lib/unit.h"

#include "base/alloc.h"
#include "proto/etcd/lead.h"

enum {
    LEASE_S = 5
};

static struct lead leader_since(double now)
{
    struct lead lead = { 0 };

    lead_note_alive(&lead, now);
    lead_note_lease(&lead, 7, LEASE_S, now, now);
    lead_note_holder(&lead, 7, 1, now);
    assert_int_equal(lead.state, LEAD_HELD);
    return lead;
}

UNIT_TEST(a_lease_counts_from_when_it_was_asked_for_and_a_late_renewal_revives_nothing)
{
    struct lead lead = leader_since(100);

    assert_int_equal(lead_next_chore(&lead, 100.4), CHORE_NONE);
    assert_int_equal(lead_next_chore(&lead, 100.6), CHORE_RENEW);
    lead_note_lease(&lead, 7, LEASE_S, 101, 104);
    assert_int_equal(lead_advance(&lead, 105.4), LEAD_HELD);
    lead_note_lease(&lead, 7, LEASE_S, 105, 105.6);
    lead_note_holder(&lead, 7, 1, 105.6);
    assert_int_equal(lead_advance(&lead, 105.6), LEAD_LAPSED);
    assert_int_equal(lead_next_chore(&lead, 105.6), CHORE_REVOKE);
}

UNIT_TEST(a_leader_whose_loop_hangs_gives_way_though_its_lease_is_renewed)
{
    struct lead lead = leader_since(100);

    for (int now = 101; now <= 100 + LEAD_HANG_S; now++) {
        assert_int_equal(lead.state, LEAD_HELD);
        lead_note_lease(&lead, 7, LEASE_S, now, now);
    }
    assert_int_equal(lead.state, LEAD_LAPSED);
}

UNIT_TEST(one_that_has_led_or_is_worse_placed_lets_the_other_go_first)
{
    struct lead lead = leader_since(100);

    lead_give_up(&lead);
    lead_note_lease(&lead, 7, 0, 101, 101);
    assert_int_equal(lead_next_chore(&lead, 101), CHORE_NONE);
    lead_rejoin(&lead, 101);
    assert_int_equal(lead_next_chore(&lead, 101), CHORE_GRANT);
    lead_note_lease(&lead, 8, LEASE_S, 103, 103);
    lead_note_holder(&lead, 0, 1, 103);
    assert_false(lead_may_claim(&lead, false, 101 + LEAD_REST_S - 0.1));
    assert_true(lead_may_claim(&lead, false, 101 + LEAD_REST_S));
    assert_false(lead_may_claim(&lead, true, 103 + LEAD_DEFER_S - 0.1));
    assert_true(lead_may_claim(&lead, true, 103 + LEAD_DEFER_S));
}

/* A model of etcd's leases and of the one key. */
struct model {
    double expires_at[100000]; /* by lease */
    int64_t leases;
    int64_t holder;
    int64_t epoch;
};

/* One request at a time, which may be long on its way there, and then on its way back. */
struct actor {
    struct lead lead;
    double rate; /* of its clock */
    enum {
        IDLE,
        SENT,
        SERVED,
    } stage;
    enum lease_chore chore; /* with none, it reads the key, or claims it */
    bool claims;
    double asked_at;
    double due_at;
    int64_t lease;
    int64_t answer;
};

static void serve(struct model *etcd, struct actor *actor, double now)
{
    if (actor->chore == CHORE_GRANT)
        actor->lease = ++etcd->leases;
    if (actor->chore == CHORE_REVOKE)
        etcd->expires_at[actor->lease] = 0;
    else if (actor->chore == CHORE_GRANT ||
             (actor->chore == CHORE_RENEW && now < etcd->expires_at[actor->lease]))
        etcd->expires_at[actor->lease] = now + LEASE_S;
    if (now >= etcd->expires_at[etcd->holder])
        etcd->holder = 0;
    if (actor->claims && etcd->holder == 0 && now < etcd->expires_at[actor->lease]) {
        etcd->holder = actor->lease;
        etcd->epoch++;
    }
    actor->answer = now < etcd->expires_at[actor->lease] ? LEASE_S : 0;
    if (actor->chore == CHORE_NONE) {
        actor->lease = etcd->holder;
        actor->answer = etcd->epoch;
    }
}

static void step(struct model *etcd, struct actor *actor, struct rng *rng, double now)
{
    double own_now = now * actor->rate;

    lead_note_alive(&actor->lead, own_now);
    if (now < actor->due_at)
        return;
    actor->due_at = now + (rng_below(rng, 60) == 0 ? (double)rng_below(rng, 800) / 100 : 0);
    if (actor->stage == IDLE) {
        lead_rejoin(&actor->lead, own_now);
        actor->chore = lead_next_chore(&actor->lead, own_now);
        actor->claims = actor->chore == CHORE_NONE && lead_may_claim(&actor->lead, false, own_now);
        actor->lease = actor->lead.lease;
        actor->asked_at = own_now;
    } else if (actor->stage == SENT) {
        serve(etcd, actor, now);
    } else if (rng_below(rng, 10) == 0) {
        /* The reply is lost. */
    } else if (actor->chore == CHORE_NONE) {
        lead_note_holder(&actor->lead, actor->lease, actor->answer, own_now);
    } else {
        lead_note_lease(&actor->lead, actor->lease, (double)actor->answer, actor->asked_at,
                        own_now);
    }
    actor->stage = (actor->stage + 1) % (SERVED + 1);
}

UNIT_TEST(whatever_is_late_or_lost_only_the_holder_in_etcd_takes_itself_for_the_leader)
{
    static struct model etcd;
    struct actor actors[] = { { .rate = 0.95 }, { .rate = 1.05 } };
    struct rng rng = test_rng();

    for (int tick = 1; tick < 2000000; tick++) {
        double now = tick * 0.02;

        for (size_t i = 0; i < ARRAY_SIZE(actors); i++) {
            struct lead *lead = &actors[i].lead;

            step(&etcd, &actors[i], &rng, now);
            if (lead_advance(lead, now * actors[i].rate) != LEAD_HELD)
                continue;
            assert_int_equal(lead->lease, etcd.holder);
            assert_int_equal(lead->epoch, etcd.epoch);
            assert_true(now < etcd.expires_at[lead->lease]);
        }
    }
    assert_true(etcd.epoch > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_lease_counts_from_when_it_was_asked_for_and_a_late_renewal_revives_nothing),
        cmocka_unit_test(a_leader_whose_loop_hangs_gives_way_though_its_lease_is_renewed),
        cmocka_unit_test(one_that_has_led_or_is_worse_placed_lets_the_other_go_first),
        cmocka_unit_test(
            whatever_is_late_or_lost_only_the_holder_in_etcd_takes_itself_for_the_leader),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
