/* listings.c - the pool as tables. Each costs its rows, and none looks at the slots. */
#include <math.h>

#include "allotd/http/site.h"
#include "base/clock.h"

enum {
    ROWS_MAX = 10000
};

static size_t number_parameter(const struct http_request *request, const char *name,
                               size_t otherwise)
{
    int64_t number;

    return text_to_int(http_parameter(request, name), &number) && number >= 0 ? (size_t)number
                                                                              : otherwise;
}

struct listing_range listing_range_of(const struct http_request *request, size_t usual_limit)
{
    size_t limit = number_parameter(request, "limit", usual_limit);

    return (struct listing_range){ .containing = http_parameter(request, "q"),
                                   .offset = number_parameter(request, "offset", 0),
                                   .limit = limit < ROWS_MAX ? limit : ROWS_MAX };
}

/* Counts the row if its name is sought, and says whether to show it. */
static bool takes_row(struct listing_range *range, const char *name)
{
    if (range->containing[0] != '\0' && strcasestr(name, range->containing) == NULL)
        return false;
    return range->total++ >= range->offset && range->total - range->offset <= range->limit;
}

static const char *standing_of(const struct group_figures *group)
{
    double owed = fmin(group->subtree_quota, group->subtree_demand);

    if (group->paused)
        return "paused";
    if (group->subtree_demand == 0)
        return "no demand";
    if (owed - group->subtree_used >= 1)
        return "short of its pledge";
    if (group->subtree_used - group->subtree_quota >= 1)
        return "using surplus";
    return group->subtree_demand < group->subtree_quota ? "has all it wants" : "at its pledge";
}

struct table *list_groups(const struct site *site, struct listing_range *range)
{
    static const struct column columns[] = {
        { "Group", "name", .link = "why?kind=group&subject=" },
        { "Pledge", "pledge", .type = COLUMN_NUMBER },
        { "Demand", "demand", .type = COLUMN_NUMBER },
        { "Allocated", "allocated", .type = COLUMN_NUMBER },
        { "In use", "used", .type = COLUMN_NUMBER },
        { "Of pledge", "used_of_pledge", .type = COLUMN_PERCENT },
        { "Standing", "standing", .type = COLUMN_TEXT },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (group, &site_decision(site)->groups) {
        if (group->depth == 0 || !takes_row(range, group->name))
            continue;
        table_text(table, group->name);
        table_real(table, group->subtree_quota);
        table_real(table, group->subtree_demand);
        table_real(table, group->subtree_allocated);
        table_real(table, group->subtree_used);
        table_real(table,
                   group->subtree_quota > 0 ? group->subtree_used / group->subtree_quota : NAN);
        table_text(table, standing_of(group));
    }
    return table;
}

struct table *list_submitters(const struct site *site, struct listing_range *range)
{
    static const struct column columns[] = {
        { "Submitter", "name", .type = COLUMN_TEXT },
        { "Group", "group", .link = "why?kind=group&subject=" },
        { "Priority", "priority", .type = COLUMN_NUMBER, .decimals = 1 },
        { "Share", "share", .type = COLUMN_NUMBER },
        { "In use", "used", .type = COLUMN_NUMBER },
        { "Idle jobs", "idle_jobs", .type = COLUMN_NUMBER },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));
    const struct decision *decision = site_decision(site);

    vec_foreach (submitter, &decision->submitters) {
        if (!takes_row(range, submitter->name))
            continue;
        table_text(table, submitter->name);
        table_text(table,
                   submitter->group > 0 ? decision->groups.items[submitter->group].name : NULL);
        table_real(table, submitter->priority);
        table_real(table, submitter->share);
        table_real(table, submitter->used.weight);
        table_int(table, (int64_t)submitter->idle_jobs);
    }
    return table;
}

/* Those with the most free cores first, since they are the ones to ask about. */
static int compare_machines(const void *a, const void *b)
{
    const struct map_entry *one = *(struct map_entry *const *)a,
                           *other = *(struct map_entry *const *)b;
    const struct machine_totals *first = one->value, *second = other->value;
    int order = COMPARE(second->cores - second->claimed_cores, first->cores - first->claimed_cores);

    return order != 0 ? order : strverscmp(one->key, other->key);
}

static const char *state_of(const struct machine_totals *machine)
{
    if (machine->disconnected_slots > 0)
        return "disconnected";
    if (machine->draining_slots > 0)
        return "draining";
    if (machine->claimed_slots == 0)
        return "empty";
    return machine->claimed_cores < machine->cores ? "partly free" : "full";
}

struct table *list_nodes(const struct site *site, struct listing_range *range)
{
    static const struct column columns[] = {
        { "Node", "name", .link = "why?kind=machine&subject=" },
        { "Cores", "cores", .type = COLUMN_NUMBER },
        { "Free cores", "free_cores", .type = COLUMN_NUMBER },
        { "Free memory, MB", "free_memory_mb", .type = COLUMN_NUMBER },
        { "Jobs", "jobs", .type = COLUMN_NUMBER },
        { "State", "state", .type = COLUMN_TEXT },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));
    VEC(struct map_entry *) machines = { 0 };

    map_foreach (entry, &site->totals.machines)
        vec_push(&machines, entry);
    vec_sort(&machines, compare_machines);
    vec_foreach (entry, &machines) {
        const struct machine_totals *machine = (*entry)->value;

        if (!takes_row(range, (*entry)->key))
            continue;
        table_text(table, (*entry)->key);
        table_int(table, machine->cores);
        table_int(table, machine->cores - machine->claimed_cores);
        table_int(table, machine->free_memory_mb);
        table_int(table, machine->claimed_slots);
        table_text(table, state_of(machine));
    }
    vec_free(&machines);
    return table;
}

uint64_t count_idle_jobs(const struct decision *decision)
{
    uint64_t count = 0;

    vec_foreach (outcome, &decision->outcomes)
        count += outcome->count - outcome->matched;
    return count;
}

static bool waits_alike(const struct request_outcome *one, const struct request_outcome *other)
{
    return one->first.cluster == other->first.cluster && one->outcome == other->outcome;
}

/* One row for each run of a cluster's jobs that wait for the same reason. */
struct table *list_idle_jobs(const struct site *site, struct listing_range *range)
{
    static const struct column columns[] = {
        { "First job", "job", .link = "why?kind=job&subject=" },
        { "Jobs", "count", .type = COLUMN_NUMBER },
        { "Submitter", "submitter", .type = COLUMN_TEXT },
        { "Waiting because", "reason", .type = COLUMN_TEXT },
        { "First expected start", "expected_start", .type = COLUMN_TEXT },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));
    const struct decision *decision = site_decision(site);
    request_outcomevec requests = decision_list_requests(decision, ALL_CLUSTERS);
    struct buf text = { 0 };

    for (size_t i = 0; i < requests.count;) {
        const struct request_outcome *first = &requests.items[i++];
        const struct outcome *outcome = first->outcome;
        const char *submitter = outcome->submitter != NO_SUBMITTER
                                    ? decision->submitters.items[outcome->submitter].name
                                    : "";
        int64_t count = first->count - first->matched;

        if (count == 0)
            continue;
        for (; i < requests.count && waits_alike(first, &requests.items[i]); i++)
            count += requests.items[i].count - requests.items[i].matched;
        if (!takes_row(range, submitter))
            continue;

        struct job_id job = { first->first.cluster, first->first.proc + (int)first->matched };
        struct start_estimate start = manager_start_estimate(site->manager, outcome, job);
        char *name = outcome_job_name(outcome, job);

        table_text(table, name);
        free(name);
        table_int(table, count);
        table_text(table, submitter);
        buf_truncate(&text, 0);
        reason_print(&text, outcome->reason);
        table_text(table, buf_text(&text));
        buf_truncate(&text, 0);
        start_estimate_print(&text, &start, clock_epoch());
        table_text(table, buf_text(&text));
    }
    buf_free(&text);
    vec_free(&requests);
    return table;
}
