/* listings.c - groups, submitters and nodes as tables. Each costs its rows, and none looks at the
 * slots. */
#include <math.h>

#include "allotd/http/group_standing.h"
#include "allotd/http/node_states.h"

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
                                   .state = http_parameter(request, "state"),
                                   .offset = number_parameter(request, "offset", 0),
                                   .limit = limit < ROWS_MAX ? limit : ROWS_MAX };
}

bool listing_takes_row(struct listing_range *range)
{
    return range->total++ >= range->offset && range->total - range->offset <= range->limit;
}

static bool takes_name(struct listing_range *range, const char *name)
{
    return strcasestr(name, range->containing) != NULL && listing_takes_row(range);
}

static void add_group_row(struct table *table, const struct group_figures *group)
{
    table_text(table, group->name);
    table_real(table, group->subtree_quota);
    table_real(table, group->subtree_demand);
    table_real(table, group->subtree_allocated);
    table_real(table, group->subtree_used);
    table_real(table, group->subtree_quota > 0 ? group->subtree_used / group->subtree_quota : NAN);
    table_text(table, group_standing(group));
}

static void add_row_outside_groups(struct table *table, const struct group_figures *root)
{
    table_text(table, root->name);
    table_real(table, root->own_quota);
    table_real(table, root->own_demand);
    table_real(table, root->own_allocated);
    table_real(table, root->own_used);
    table_blank(table);
    table_text(table, "outside any group");
}

struct table *list_groups(const struct site *site, struct listing_range *range)
{
    const struct decision *decision = site_decision(site);
    const struct group_figures *root = decision->groups.items;
    const struct column columns[] = {
        { "Group", "name", .link = WHY_GROUP },
        { "Pledge", "pledge", .type = COLUMN_NUMBER,
          .meaning = weights_are_cores(decision)
                         ? "Its computed quota. All count cores, subgroups included."
                         : "Its computed quota. All count slot weight, subgroups included." },
        { "Demand", "demand", .type = COLUMN_NUMBER,
          .meaning = "What its running and idle jobs ask for." },
        { "Allocated", "allocated", .type = COLUMN_NUMBER,
          .meaning = "What it may use now, with its part of any surplus." },
        { "In use", "used", .type = COLUMN_NUMBER },
        { "Of pledge", "used_of_pledge", .type = COLUMN_PERCENT },
        { "Standing", "standing", .type = COLUMN_TEXT },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    range->is_unknown = !site_has_decided(site);
    vec_foreach (group, &decision->groups) {
        if (group != root && takes_name(range, group->name))
            add_group_row(table, group);
    }
    if (decision->groups.count > 1 && root->own_demand + root->own_used > 0 &&
        takes_name(range, root->name))
        add_row_outside_groups(table, root);
    return table;
}

struct table *list_submitters(const struct site *site, struct listing_range *range)
{
    const struct decision *decision = site_decision(site);
    const struct column columns[] = {
        { "Submitter", "name", .link = WHY_SUBMITTER },
        { "Group", "group", .link = WHY_GROUP },
        { "Priority", "priority", .type = COLUMN_NUMBER, .decimals = 1,
          .meaning = "The effective one; lower goes first." },
        { "Share", "share", .type = COLUMN_NUMBER,
          .meaning = weights_are_cores(decision)
                         ? "Its part of the group's allocation. It and use count cores."
                         : "Its part of the group's allocation. It and use count slot weight." },
        { "In use", "used", .type = COLUMN_NUMBER },
        { "Idle jobs", "idle_jobs", .type = COLUMN_NUMBER },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    range->is_unknown = !site_has_decided(site);
    vec_foreach (submitter, &decision->submitters) {
        if (!takes_name(range, submitter->name))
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

static void add_node_row(struct table *table, const struct node_row *node)
{
    const struct machine_totals *totals = &node->machine->totals;
    struct buf detail = { 0 };

    node_detail_print(&detail, node);
    table_text(table, node->name);
    table_int(table, totals->cores);
    table_int(table, node_free_cores(node));
    table_int(table, totals->free_memory_mb);
    table_int(table, totals->claimed_slots);
    table_text(table, node_state_name(node->state));
    table_text(table, detail.data);
    buf_free(&detail);
}

struct table *list_nodes(const struct site *site, struct listing_range *range)
{
    static const struct column columns[] = {
        { "Node", "name", .link = WHY_MACHINE },
        { "Cores", "cores", .type = COLUMN_NUMBER },
        { "Free cores", "free_cores", .type = COLUMN_NUMBER },
        { "Free memory, MB", "free_memory_mb", .type = COLUMN_NUMBER },
        { "Jobs", "jobs", .type = COLUMN_NUMBER },
        { "State", "state", .type = COLUMN_TEXT },
        { "Detail", "detail", .type = COLUMN_TEXT },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));
    node_rowvec nodes = node_rows(site, range->containing);

    vec_foreach (node, &nodes) {
        if ((range->state[0] == '\0' ||
             strcasecmp(range->state, node_state_name(node->state)) == 0) &&
            listing_takes_row(range))
            add_node_row(table, node);
    }
    vec_free(&nodes);
    return table;
}
