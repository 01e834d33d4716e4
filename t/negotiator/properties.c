/* What must hold after any cycle, checked on random trees and pools by plain arithmetic. */
#include <math.h>
#include <stdio.h>

#include "negotiator/cycle.h"
#include "t/lib/ads.h"

enum {
    WORLDS = 1500,
    GROUPS_MAX = 9, /* the root is number 0 */
    USERS_MAX = 10,
    MACHINES_MAX = 12,
    CLUSTERS_MAX = 14,
    LIMITS = 2,
};

#define SLACK 1e-6

struct world {
    struct group_plan {
        char name[4 * GROUPS_MAX];
        int parent;
        int quota; /* 0 if it is a fraction */
        double fraction;
        bool accepts_surplus;
    } groups[GROUPS_MAX];
    struct user_plan {
        char name[4 * GROUPS_MAX + 16];
        int group;
        int running; /* cores, on a slot of its own */
        struct account account;
    } users[USERS_MAX];
    struct machine_plan {
        int cores, memory, colour;
    } machines[MACHINES_MAX];
    struct cluster_plan {
        int user, count, cores, memory;
        int colour; /* of the machines that it needs, or 0 for any */
        int limit;  /* LIMITS for none */
        int limit_weight;
    } clusters[CLUSTERS_MAX];
    int group_count, user_count, machine_count, cluster_count;
    int caps[LIMITS];
    bool sorts_flat, holds_room;
};

/* The world after a cycle. */
struct aftermath {
    struct machine_plan free[MACHINES_MAX];
    bool is_held[MACHINES_MAX];
    bool holds_any;
    int started[CLUSTERS_MAX];
    int gained[USERS_MAX];
    int limit_use[LIMITS];
    double group_quota[GROUPS_MAX];
    int group_use[GROUPS_MAX], group_gain[GROUPS_MAX]; /* of the subtree */
};

static int between(struct rng *rng, int low, int high)
{
    return low + (int)rng_below(rng, (uint64_t)(high - low + 1));
}

static bool one_in(struct rng *rng, int odds)
{
    return between(rng, 1, odds) == 1;
}

static void invent_people(struct world *world, struct rng *rng)
{
    world->group_count = between(rng, 1, GROUPS_MAX);
    for (int i = 1; i < world->group_count; i++) {
        struct group_plan group = { .parent = one_in(rng, 2) ? 0 : between(rng, 0, i - 1),
                                    .quota = one_in(rng, 2) ? between(rng, 1, 60) : 0,
                                    .fraction = between(rng, 0, 10) / 10.0,
                                    .accepts_surplus = !one_in(rng, 3) };

        snprintf(group.name, sizeof(group.name), "%.28s%s%c", world->groups[group.parent].name,
                 group.parent > 0 ? "." : "", 'a' + i);
        world->groups[i] = group;
    }
    world->user_count = between(rng, 1, USERS_MAX);
    for (int i = 0; i < world->user_count; i++) {
        struct user_plan user = {
            .group = between(rng, 0, world->group_count - 1),
            .running = one_in(rng, 2) ? between(rng, 1, 24) : 0,
            .account = { .real_priority = one_in(rng, 2) ? 0.5 : between(rng, 1, 50),
                         .floor = one_in(rng, 6) ? between(rng, 1, 20) : 0,
                         .ceiling = one_in(rng, 4) ? between(rng, 1, 30) : NO_CEILING },
        };

        snprintf(user.name, sizeof(user.name), "%s%su%c@x", world->groups[user.group].name,
                 user.group > 0 ? "." : "", 'a' + i);
        world->users[i] = user;
    }
}

static struct world invent(struct rng *rng)
{
    static const int widths[] = { 1, 1, 1, 2, 4, 8, 8, 13 };
    struct world world = { .sorts_flat = one_in(rng, 4), .holds_room = one_in(rng, 4) };

    invent_people(&world, rng);
    world.machine_count = between(rng, 1, MACHINES_MAX);
    for (int i = 0; i < world.machine_count; i++)
        world.machines[i] =
            (struct machine_plan){ between(rng, 1, 32), between(rng, 4, 64), between(rng, 1, 2) };
    world.cluster_count = between(rng, 1, CLUSTERS_MAX);
    for (int i = 0; i < world.cluster_count; i++)
        world.clusters[i] = (struct cluster_plan){
            .user = between(rng, 0, world.user_count - 1),
            .count = between(rng, 1, 40),
            .cores = widths[rng_below(rng, ARRAY_SIZE(widths))],
            .memory = between(rng, 1, 6),
            .colour = one_in(rng, 3) ? between(rng, 1, 3) : 0,
            .limit = one_in(rng, 3) ? between(rng, 0, LIMITS - 1) : LIMITS,
            .limit_weight = between(rng, 1, 3),
        };
    for (int i = 0; i < LIMITS; i++)
        world.caps[i] = between(rng, 0, 20);
    return world;
}

static struct policy *policy_of(const struct world *world, struct ad_store *store)
{
    struct config *config = config_create(NULL);
    struct buf text = { 0 };
    struct policy *policy;

    buf_printf(&text, "GROUP_SORT_METHOD = %s\nNEGOTIATOR_HOLD_ROOM = %s\n",
               world->sorts_flat ? "flat" : "tree", world->holds_room ? "true" : "false");
    for (int i = 0; i < LIMITS; i++)
        buf_printf(&text, "tag%d_LIMIT = %d\n", i, world->caps[i]);
    for (const struct group_plan *g = &world->groups[1]; g < world->groups + world->group_count;
         g++) {
        buf_printf(&text, "GROUP_NAMES = $(GROUP_NAMES) %s\nGROUP_ACCEPT_SURPLUS_%s = %s\n",
                   g->name, g->name, g->accepts_surplus ? "true" : "false");
        buf_printf(&text, "GROUP_QUOTA_%s%s = %g\n", g->quota > 0 ? "" : "DYNAMIC_", g->name,
                   g->quota > 0 ? g->quota : g->fraction);
    }
    assert_int_equal(config_read_text(config, buf_text(&text), "knobs", NULL), 0);
    policy = policy_create(config, store, NULL);
    assert_non_null(policy);
    config_destroy(config);
    buf_free(&text);
    return policy;
}

/* Takes the text. */
static const struct ad *ad_of(struct ad_store *store, char *lines)
{
    const struct ad *ad = ad_of_lines(store, lines);

    free(lines);
    return ad;
}

static advec slots_of(const struct world *world, struct ad_store *store)
{
    advec slots = { 0 };

    for (int i = 0; i < world->machine_count; i++) {
        const struct machine_plan *machine = &world->machines[i];

        vec_push(&slots,
                 ad_of(store, xasprintf("Name = \"%d\"\nPartitionableSlot = true\n"
                                        "Requirements = true\nCpus = %d\nMemory = %d\n"
                                        "Colour = %d\nTotalSlotCpus = 32\n",
                                        i, machine->cores, machine->memory, machine->colour)));
    }
    for (const struct user_plan *user = world->users; user < world->users + world->user_count;
         user++) {
        if (user->running > 0)
            vec_push(&slots, ad_of(store, xasprintf("Name = \"of %s\"\nState = \"Claimed\"\n"
                                                    "RemoteUser = \"%s\"\nCpus = %d\n",
                                                    user->name, user->name, user->running)));
    }
    return slots;
}

static advec jobs_of(const struct world *world, struct ad_store *store)
{
    advec jobs = { 0 };

    for (int i = 0; i < world->cluster_count; i++) {
        const struct cluster_plan *cluster = &world->clusters[i];
        const char *user = world->users[cluster->user].name;

        vec_push(&jobs, ad_of(store, xasprintf("ClusterId = %d\nUser = \"u@x\"\n"
                                               "AccountingGroup = \"%.*s\"\nRequestCpus = %d\n"
                                               "RequestMemory = %d\nWanted = %d\n"
                                               "Requirements = Wanted == 0 || Wanted == Colour\n"
                                               "ConcurrencyLimits = \"tag%d:%d\"\n",
                                               i, (int)strcspn(user, "@"), user, cluster->cores,
                                               cluster->memory, cluster->colour, cluster->limit,
                                               cluster->limit_weight)));
    }
    return jobs;
}

static void shuffle(advec *ads, struct rng *rng)
{
    for (size_t i = ads->count; i > 1; i--) {
        size_t other = rng_below(rng, i);
        const struct ad *last = ads->items[i - 1];

        ads->items[i - 1] = ads->items[other];
        ads->items[other] = last;
    }
}

static struct aftermath reckon(const struct world *world, const struct decision *decision)
{
    struct aftermath after = { .holds_any = decision->reservations.count > 0 };

    memcpy(after.free, world->machines, sizeof(after.free));
    vec_foreach (match, &decision->matches) {
        const struct cluster_plan *cluster = &world->clusters[match->job.cluster];
        struct machine_plan *machine = &after.free[atoi(match->slot_name)];

        assert_true(cluster->colour == 0 || cluster->colour == machine->colour);
        assert_int_equal(match->job.proc, after.started[match->job.cluster]++);
        machine->cores -= cluster->cores;
        machine->memory -= cluster->memory;
        after.gained[cluster->user] += cluster->cores;
        if (cluster->limit < LIMITS)
            after.limit_use[cluster->limit] += cluster->limit_weight;
    }
    vec_foreach (hold, &decision->reservations)
        after.is_held[atoi(hold->slot_name)] = true;
    for (int i = 1; i < world->group_count; i++)
        after.group_quota[i] = decision_group(decision, world->groups[i].name)->subtree_quota;
    for (int i = 0; i < world->user_count; i++) {
        for (int group = world->users[i].group; group > 0; group = world->groups[group].parent) {
            after.group_use[group] += world->users[i].running + after.gained[i];
            after.group_gain[group] += after.gained[i];
        }
    }
    return after;
}

/* The order of the slots and of the requests is drawn from `rng`. */
static struct aftermath negotiate(const struct world *world, struct rng *rng)
{
    struct ad_store *store = ad_store_create();
    struct policy *policy = policy_of(world, store);
    struct cycle_cache *cache = cycle_cache_create(policy);
    struct request_table *idle = request_table_create();
    struct slot_table *table = slot_table_create();
    struct accounts *accounts = accounts_create();
    advec slots = slots_of(world, store), jobs = jobs_of(world, store);
    struct decision *decision;
    struct aftermath after;

    shuffle(&slots, rng);
    shuffle(&jobs, rng);
    vec_foreach (slot, &slots)
        slot_table_add(table, *slot);
    for (size_t i = 0; i < jobs.count; i++) {
        int32_t id = (int32_t)ad_int(jobs.items[i], "ClusterId", 0);

        request_table_add(idle, &(struct request){ jobs.items[i],
                                                   { id, 0 },
                                                   (uint32_t)world->clusters[id].count,
                                                   .protocol = CLAIM_ANY });
    }
    for (int i = 0; i < world->user_count; i++)
        *accounts_submitter(accounts, world->users[i].name) = world->users[i].account;
    decision = cycle_run(cache, &(struct cycle_input){ .snapshot = slot_table_snapshot(table),
                                                       .requests = request_table_snapshot(idle),
                                                       .accounts = accounts,
                                                       .now = 1000 });
    after = reckon(world, decision);
    decision_destroy(decision);
    accounts_destroy(accounts);
    cycle_cache_destroy(cache);
    request_table_destroy(idle);
    slot_table_destroy(table);
    advec_free(&slots);
    advec_free(&jobs);
    policy_destroy(policy);
    destroy_empty_store(store);
    return after;
}

/* Fails, naming the world, unless the property holds in each. */
static void in_every_world(bool (*holds)(const struct world *, const struct aftermath *))
{
    struct rng rng = test_rng();
    int started = 0;

    for (int i = 0; i < WORLDS; i++) {
        struct world world = invent(&rng);
        struct aftermath after = negotiate(&world, &rng);

        if (!holds(&world, &after))
            fail_msg("not in world %d", i);
        started += after.started[0];
    }
    assert_in_range(started, WORLDS, INT32_MAX);
}

static double user_room(const struct world *world, const struct aftermath *after, int index)
{
    const struct user_plan *user = &world->users[index];

    return user->account.ceiling < 0 ? INFINITY
                                     : user->account.ceiling - user->running - after->gained[index];
}

static double group_room(const struct world *world, const struct aftermath *after, int group)
{
    return world->groups[group].accepts_surplus
               ? INFINITY
               : after->group_quota[group] - after->group_use[group] + SLACK;
}

static bool keeps_every_bound(const struct world *world, const struct aftermath *after)
{
    bool kept = true;

    for (int i = 0; i < world->machine_count; i++)
        kept &= after->free[i].cores >= 0 && after->free[i].memory >= 0;
    for (int i = 0; i < world->cluster_count; i++)
        kept &= after->started[i] <= world->clusters[i].count;
    for (int i = 0; i < LIMITS; i++)
        kept &= after->limit_use[i] <= world->caps[i];
    for (int i = 0; i < world->user_count; i++)
        kept &= after->gained[i] == 0 || user_room(world, after, i) >= 0;
    for (int i = 1; i < world->group_count; i++)
        kept &= after->group_gain[i] == 0 || group_room(world, after, i) >= 0 ||
                after->group_use[i] <= world->groups[i].quota;
    return kept;
}

static bool could_start(const struct world *world, const struct aftermath *after,
                        const struct cluster_plan *job)
{
    if (user_room(world, after, job->user) < job->cores ||
        (job->limit < LIMITS &&
         after->limit_use[job->limit] + job->limit_weight > world->caps[job->limit]))
        return false;
    for (int group = world->users[job->user].group; group > 0;
         group = world->groups[group].parent) {
        if (group_room(world, after, group) < job->cores)
            return false;
    }
    for (const struct machine_plan *m = after->free; m < after->free + world->machine_count; m++) {
        if (m->cores >= job->cores && m->memory >= job->memory &&
            (job->colour == 0 || job->colour == m->colour))
            return true;
    }
    return false;
}

static bool leaves_nothing_startable(const struct world *world, const struct aftermath *after)
{
    if (world->holds_room)
        return true;
    for (int i = 0; i < world->cluster_count; i++) {
        if (after->started[i] < world->clusters[i].count &&
            could_start(world, after, &world->clusters[i]))
            return false;
    }
    return !after->holds_any;
}

static bool repeats_in_another_order(const struct world *world, const struct aftermath *after)
{
    struct aftermath again = negotiate(world, &(struct rng){ 7 });

    return memcmp(after->gained, again.gained, sizeof(again.gained)) == 0 &&
           memcmp(after->is_held, again.is_held, sizeof(again.is_held)) == 0;
}

UNIT_TEST(no_slot_is_overfilled_and_no_hard_quota_ceiling_or_limit_passed)
{
    in_every_world(keeps_every_bound);
}

UNIT_TEST(no_job_that_fits_and_is_allowed_stays_idle_unless_room_is_held)
{
    in_every_world(leaves_nothing_startable);
}

UNIT_TEST(the_order_of_the_input_changes_no_total)
{
    in_every_world(repeats_in_another_order);
}

/* The queue of the one job that starts, when queue 2 has the job of higher JobPrio. */
static uint32_t first_queue_served(const char *knobs)
{
    struct ad_store *store = ad_store_create();
    struct config *config = config_create(NULL);
    struct slot_table *table = slot_table_create();
    const struct ad *slot = ad_of_lines(store, "Name = \"s\"\nCpus = 1\nRequirements = true\n");
    struct request requests[2];
    struct cycle_cache *cache;
    struct request_table *idle = request_table_create();
    struct decision *decision;
    struct policy *policy;
    uint32_t queue;

    config_read_text(config, knobs, "knobs", NULL);
    policy = policy_create(config, store, NULL);
    cache = cycle_cache_create(policy);
    slot_table_add(table, slot);
    for (uint32_t i = 0; i < ARRAY_SIZE(requests); i++)
        requests[i] = (struct request){
            ad_of(store, xasprintf("Owner = \"u\"\nJobPrio = %u\nRequirements = true\n", i)),
            { 1, 0 },
            1,
            .queue = i + 1,
            .protocol = CLAIM_ANY
        };
    request_table_add(idle, &requests[0]);
    request_table_add(idle, &requests[1]);
    decision = cycle_run(cache, &(struct cycle_input){ slot_table_snapshot(table),
                                                       .requests = request_table_snapshot(idle) });
    assert_int_equal(decision->matches.count, 1);
    queue = decision->matches.items->queue;
    decision_destroy(decision);
    cycle_cache_destroy(cache);
    request_table_destroy(idle);
    slot_table_destroy(table);
    ad_release(slot);
    ad_release(requests[0].job);
    ad_release(requests[1].job);
    policy_destroy(policy);
    config_destroy(config);
    destroy_empty_store(store);
    return queue;
}

UNIT_TEST(job_priorities_count_across_queues_only_if_they_are_global)
{
    assert_int_equal(first_queue_served(""), 1);
    assert_int_equal(first_queue_served("USE_GLOBAL_JOB_PRIOS = true"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_slot_is_overfilled_and_no_hard_quota_ceiling_or_limit_passed),
        cmocka_unit_test(no_job_that_fits_and_is_allowed_stays_idle_unless_room_is_held),
        cmocka_unit_test(the_order_of_the_input_changes_no_total),
        cmocka_unit_test(job_priorities_count_across_queues_only_if_they_are_global),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
