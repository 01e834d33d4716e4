#include "cli/userprio/priorities.h"

#include <math.h>

#include "base/map.h"
#include "pool/attr_names.h"
#include "pool/decision.h"
#include "report/escape.h"
#include "report/units.h"

#define USER_COUNT_FORMAT "Number of users: %zu"
#define SORTS_LAST 3.4e38

enum {
    INDENT = 2,
};

struct account_row {
    const struct ad *ad;
    const char *name;
    bool is_group;
    struct account_row *group; /* a group's is itself; NULL if there is no ad for it */
    double in_use;
    double hours;

    /* Rows are sorted by these, in turn. */
    double group_order;
    const char *group_name;
    size_t position;
    double own_order;
};

enum cell_kind {
    CELL_NUMBER,
    CELL_WHOLE,
    CELL_DATE,
    CELL_TIME_SINCE,
    CELL_SURPLUS,
};

struct priority_column {
    enum detail detail;
    int width;
    const char *heading[2];
    enum cell_kind kind;
    const char *attribute; /* NULL if figure_of() computes it */
};

struct priority_table {
    struct priority_view view;
    int64_t updated;
    const char *surplus; /* of the last group that takes any */
    VEC(struct priority_column) columns;
    VEC(struct account_row) all;
    VEC(struct account_row *) shown;
    size_t users; /* active ones, shown or not */
    int name_width;
};

static const struct priority_column all_columns[] = {
    { SHOW_SORT_KEY, 9, { "Group", "Sort Key" }, CELL_NUMBER, ATTR_GROUP_SORT_KEY },
    { SHOW_EFFECTIVE_QUOTA, 9, { "Effective", "Quota" }, CELL_NUMBER, ATTR_EFFECTIVE_QUOTA },
    { SHOW_CONFIG_QUOTA, 9, { "Config", "Quota" }, CELL_NUMBER, ATTR_CONFIG_QUOTA },
    { SHOW_SURPLUS, 7, { "Use", "Surplus" }, CELL_SURPLUS, NULL },
    { SHOW_SUBTREE_QUOTA, 9, { "Subtree", "Quota" }, CELL_NUMBER, ATTR_SUBTREE_QUOTA },
    { SHOW_PRIORITY, 12, { "Effective", "Priority" }, CELL_NUMBER, ATTR_PRIORITY },
    { SHOW_REAL_PRIORITY, 8, { "Real", "Priority" }, CELL_NUMBER, ATTR_PRIORITY },
    { SHOW_FACTOR, 9, { "Priority", "Factor" }, CELL_NUMBER, ATTR_PRIORITY_FACTOR },
    { SHOW_IN_USE, 6, { "Wghted", "In Use" }, CELL_WHOLE, NULL },
    { SHOW_TOTAL_USAGE, 12, { "Total Usage", "(wghted-hrs)" }, CELL_NUMBER, NULL },
    { SHOW_FIRST_USED, 16, { "Usage", "Start Time" }, CELL_DATE, ATTR_BEGIN_USAGE_TIME },
    { SHOW_LAST_USED, 16, { "Last", "Usage Time" }, CELL_DATE, ATTR_LAST_USAGE_TIME },
    { SHOW_TIME_SINCE_USE,
      10,
      { "Time Since", "Last Usage" },
      CELL_TIME_SINCE,
      ATTR_LAST_USAGE_TIME },
    { SHOW_REQUESTED, 10, { "Weighted", "Requested" }, CELL_WHOLE, ATTR_REQUESTED },
    { SHOW_FLOOR, 9, { "Submitter", "Floor" }, CELL_NUMBER, ATTR_FLOOR },
    { SHOW_CEILING, 9, { "Submitter", "Ceiling" }, CELL_NUMBER, ATTR_CEILING },
    { SHOW_DEBT, 12, { "Pledge Debt", "(wghted-hrs)" }, CELL_NUMBER, ATTR_PLEDGE_DEBT },
};

static const char *text_of(const struct ad *ad, const char *attribute, const char *otherwise)
{
    const char *text = ad_string(ad, attribute);

    return text != NULL ? text : otherwise;
}

static bool is_outside_groups(const struct account_row *row)
{
    return row->group == NULL || strcmp(row->group->name, ROOT_GROUP) == 0;
}

static const char *surplus_of(const struct account_row *group)
{
    const char *policy = text_of(group->ad, ATTR_SURPLUS_POLICY, "");

    if (strcasecmp(policy, "regroup") == 0)
        return "Regroup";
    return strcasecmp(policy, "byquota") == 0 ? "ByQuota" : NULL;
}

/* Subgroups' names start with the group's. As in HTCondor, the root counts everything in. */
static void roll_up(struct priority_table *table, const struct map *groups)
{
    struct account_row *root = map_get(groups, ROOT_GROUP);

    vec_foreach (row, &table->all) {
        double in_use = ad_real(row->ad, ATTR_WEIGHTED_RESOURCES_USED, 0);
        double hours = ad_real(row->ad, ATTR_WEIGHTED_ACCUMULATED_USAGE, 0) / HOUR_S;
        char *name = xstrdup(row->name);

        for (bool more = row->is_group && row != root; more;) {
            char *dot = strrchr(name, '.');
            struct account_row *above;

            more = dot != NULL;
            if (more)
                *dot = '\0';
            above = more ? map_get(groups, name) : root;
            if (above != NULL) {
                above->in_use += in_use;
                above->hours += hours;
            }
        }
        free(name);
    }
}

static void read_rows(struct priority_table *table, const advec *accounts)
{
    struct map groups = { .ignore_case = true };

    vec_foreach (ad, accounts) {
        vec_push(&table->all,
                 (struct account_row){
                     .ad = *ad,
                     .name = text_of(*ad, ATTR_NAME, ""),
                     .is_group = ad_bool(*ad, ATTR_IS_ACCOUNTING_GROUP, false),
                     .in_use = ad_real(*ad, ATTR_WEIGHTED_RESOURCES_USED, 0),
                     .hours = ad_real(*ad, ATTR_WEIGHTED_ACCUMULATED_USAGE, 0) / HOUR_S,
                 });
    }
    vec_foreach (row, &table->all) {
        if (row->is_group)
            map_put(&groups, row->name, row);
        if (row->is_group && surplus_of(row) != NULL)
            table->surplus = surplus_of(row);
    }
    vec_foreach (row, &table->all)
        row->group =
            row->is_group ? row : map_get(&groups, text_of(row->ad, ATTR_ACCOUNTING_GROUP, ""));
    if (table->view.rolls_up)
        roll_up(table, &groups);
    map_free(&groups, NULL);
}

/* Unlike in HTCondor, whoever waits is shown too, since that is when people look. */
static bool is_active(const struct priority_table *table, const struct account_row *row)
{
    return (row->is_group && table->view.every_group) || ad_real(row->ad, ATTR_REQUESTED, 0) > 0 ||
           ad_real(row->ad, ATTR_SUBMITTER_LIMIT, 0) > 0 ||
           ad_int(row->ad, ATTR_LAST_USAGE_TIME, INT64_MAX) >= table->view.active_since;
}

/* Leaves out what would be empty or would mean nothing. */
static void choose_rows(struct priority_table *table)
{
    struct priority_view *view = &table->view;
    bool only_priorities = (view->details & ~(unsigned)SHOW_PRIORITIES) == 0;
    bool only_quotas = (view->details & ~(unsigned)SHOW_QUOTAS) == 0;
    bool has_groups = false, has_debt = false, shows_groups;

    vec_foreach (row, &table->all) {
        has_groups |= is_active(table, row) && !is_outside_groups(row);
        has_debt |= ad_real(row->ad, ATTR_PLEDGE_DEBT, 0) > 0;
    }
    if (view->arrangement == ARRANGE_BY_DETAILS)
        view->arrangement = only_priorities ? ARRANGE_FLAT : ARRANGE_AS_TREE;
    shows_groups = has_groups && (!only_priorities || view->arrangement == ARRANGE_AS_TREE);
    if (!has_groups && view->arrangement == ARRANGE_AS_TREE)
        view->arrangement = ARRANGE_FLAT;
    if (!shows_groups && !view->every_group)
        view->details &= ~(unsigned)SHOW_QUOTAS;
    if (!has_debt)
        view->details &= ~(unsigned)SHOW_DEBT;
    vec_foreach (row, &table->all) {
        table->users += !row->is_group && is_active(table, row);
        if (is_active(table, row) && (row->is_group ? shows_groups : !only_quotas))
            vec_push(&table->shown, row);
    }
}

static void set_order(const struct priority_table *table, struct account_row *row)
{
    unsigned details = table->view.details;
    bool by_priority = (details & SHOW_PRIORITY) != 0, by_usage = (details & SHOW_IN_USE) != 0;
    const struct account_row *group = row->group;

    row->own_order = by_priority ? ad_real(row->ad, ATTR_PRIORITY, 0) : by_usage ? row->hours : 0;
    row->group_name = "";
    if (table->view.arrangement == ARRANGE_GROUPS_FIRST)
        row->position = row->is_group ? (size_t)(row - table->all.items) : SIZE_MAX;
    if (table->view.arrangement != ARRANGE_AS_TREE)
        return;
    row->position = !row->is_group;
    row->group_name = is_outside_groups(row) ? "" : group->name;
    if (group == NULL || (is_outside_groups(row) && strcmp(table->surplus, "Regroup") == 0))
        row->group_order = INFINITY;
    else if (by_priority || by_usage)
        row->group_order = by_priority ? ad_real(group->ad, ATTR_GROUP_SORT_KEY, 0) : group->hours;
}

static int compare_rows(const void *left, const void *right)
{
    const struct account_row *a = *(struct account_row *const *)left;
    const struct account_row *b = *(struct account_row *const *)right;
    int orders[] = { COMPARE(a->group_order, b->group_order), strcmp(a->group_name, b->group_name),
                     COMPARE(a->position, b->position), COMPARE(a->own_order, b->own_order) };

    for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return strcmp(a->name, b->name);
}

/* In a tree, a submitter's name goes without its group's, which stands above it. */
static size_t write_name(const struct priority_table *table, const struct account_row *row,
                         struct buf *out)
{
    size_t indent = table->view.arrangement == ARRANGE_AS_TREE && !row->is_group ? INDENT : 0;
    const char *name = row->name;

    if (indent > 0 && !is_outside_groups(row) && text_starts_folded(name, row->group->name) &&
        name[strlen(row->group->name)] == '.')
        name += strlen(row->group->name) + 1;
    buf_repeat(out, ' ', indent);
    return indent + escape_terminal(out, name);
}

static void fit_names(struct priority_table *table)
{
    bool is_tree = table->view.arrangement == ARRANGE_AS_TREE;
    struct buf name = { 0 };
    size_t widest;

    buf_printf(&name, USER_COUNT_FORMAT, table->all.count);
    widest = name.len;
    vec_foreach (row, &table->all) {
        size_t width = is_active(table, row) ? write_name(table, row, &name) : 0;

        width += is_tree && !row->is_group && !is_outside_groups(row); /* as wide as HTCondor's */
        widest = width > widest ? width : widest;
    }
    table->name_width = (int)widest + (is_tree ? INDENT : 0);
    buf_free(&name);
}

/* NAN for an empty cell. */
static double figure_of(const struct account_row *row, const struct priority_column *column)
{
    double factor = ad_real(row->ad, ATTR_PRIORITY_FACTOR, 0);
    double figure = column->attribute != NULL ? ad_real(row->ad, column->attribute, NAN) : NAN;

    switch (column->detail) {
    case SHOW_PRIORITY:
        return row->is_group ? NAN : figure;
    case SHOW_REAL_PRIORITY:
        return factor > 0 ? figure / factor : NAN;
    case SHOW_IN_USE:
        return row->in_use;
    case SHOW_TOTAL_USAGE:
        return row->hours;
    case SHOW_DEBT:
        return figure / HOUR_S;
    case SHOW_CEILING:
        return figure >= 0 ? figure : NAN;
    case SHOW_FACTOR:
    case SHOW_FLOOR:
        return figure > 0 ? figure : NAN;
    default:
        return figure;
    }
}

static void write_number(const struct priority_column *column, double figure, struct buf *cell)
{
    enum {
        EXPONENT_WIDTH = 6
    };

    buf_printf(cell, "%.*f", column->kind == CELL_WHOLE ? 0 : 2, figure);
    if (cell->len <= (size_t)column->width)
        return;
    buf_truncate(cell, 0);
    if (column->detail == SHOW_SORT_KEY && figure > SORTS_LAST)
        buf_puts(cell, "<last>");
    else if (column->kind == CELL_WHOLE)
        buf_printf(cell, "%.0f", figure);
    else
        buf_printf(cell, "%.*g", column->width - EXPONENT_WIDTH, figure);
}

static void write_time(const struct priority_table *table, const struct priority_column *column,
                       int64_t time, struct buf *cell)
{
    if (column->kind == CELL_DATE) {
        date_print_with_year(cell, time);
    } else if (time >= table->updated) {
        buf_puts(cell, "<now>");
    } else {
        duration_print(cell, table->updated - time);
        buf_truncate(cell, cell->len - strlen(":SS"));
    }
}

static void write_cell(const struct priority_table *table, const struct priority_column *column,
                       double figure, struct buf *out)
{
    struct buf cell = { 0 };

    if (column->kind == CELL_DATE || column->kind == CELL_TIME_SINCE) {
        if (figure > 0 && figure < (double)INT64_MAX)
            write_time(table, column, (int64_t)figure, &cell);
    } else if (!isnan(figure)) {
        write_number(column, figure, &cell);
    }
    buf_printf(out, " %*s", column->width, buf_text(&cell));
    buf_free(&cell);
}

static void write_row(const struct priority_table *table, const struct account_row *row,
                      struct buf *out)
{
    const char *surplus = surplus_of(row) != NULL ? surplus_of(row) : "no";

    buf_repeat(out, ' ', (size_t)table->name_width - write_name(table, row, out));
    vec_foreach (column, &table->columns) {
        if (column->kind != CELL_SURPLUS)
            write_cell(table, column, figure_of(row, column), out);
        else
            buf_printf(out, " %-*s", column->width,
                       !row->is_group           ? ""
                       : is_outside_groups(row) ? "yes"
                                                : surplus);
    }
    buf_putc(out, '\n');
}

static void write_headings(const struct priority_table *table, struct buf *out)
{
    bool is_tree = table->view.arrangement == ARRANGE_AS_TREE;
    const char *names[2] = { is_tree ? "Group" : "", is_tree ? "  User Name" : "User Name" };

    if ((table->view.details & ~(unsigned)SHOW_QUOTAS) == 0)
        names[1] = is_tree ? "Name" : "Group Name";
    buf_puts(out, "Last Priority Update: ");
    date_print(out, table->updated);
    for (size_t line = 0; line < ARRAY_SIZE(names); line++) {
        buf_printf(out, "\n%-*s", table->name_width, names[line]);
        vec_foreach (column, &table->columns) {
            int before = (column->width - (int)strlen(column->heading[line])) / 2;

            buf_printf(out, " %*s%-*s", before, "", column->width - before, column->heading[line]);
        }
    }
    buf_putc(out, '\n');
}

static void write_rule(const struct priority_table *table, struct buf *out)
{
    buf_repeat(out, '-', (size_t)table->name_width);
    vec_foreach (column, &table->columns) {
        buf_putc(out, ' ');
        buf_repeat(out, '-', (size_t)column->width);
    }
    buf_putc(out, '\n');
}

/* Under the times stands the one since which users are counted. */
static double total_of(const struct priority_table *table, const struct priority_column *column)
{
    double total = 0;

    if (column->detail == SHOW_LAST_USED || column->detail == SHOW_TIME_SINCE_USE)
        return (double)table->view.active_since;
    if (column->detail != SHOW_IN_USE && column->detail != SHOW_TOTAL_USAGE)
        return NAN;
    vec_foreach (row, &table->shown)
        total += (*row)->is_group ? 0 : figure_of(*row, column);
    return total;
}

static void write_totals(const struct priority_table *table, struct buf *out)
{
    char *users = xasprintf(USER_COUNT_FORMAT, table->users);

    buf_printf(out, "%-*s", table->name_width, users);
    vec_foreach (column, &table->columns) {
        if (column->kind == CELL_SURPLUS)
            buf_printf(out, " %-*s", column->width, table->surplus);
        else
            write_cell(table, column, total_of(table, column), out);
    }
    buf_putc(out, '\n');
    free(users);
}

void priorities_write(const advec *accounts, struct priority_view view, struct buf *out)
{
    struct priority_table table = { .view = view,
                                    .updated = ad_int(accounts->items[0], ATTR_LAST_UPDATE, 0),
                                    .surplus = "" };

    read_rows(&table, accounts);
    choose_rows(&table);
    for (size_t i = 0; i < ARRAY_SIZE(all_columns); i++) {
        if ((table.view.details & all_columns[i].detail) != 0)
            vec_push(&table.columns, all_columns[i]);
    }
    fit_names(&table);
    vec_foreach (row, &table.shown)
        set_order(&table, *row);
    vec_sort(&table.shown, compare_rows);
    write_headings(&table, out);
    write_rule(&table, out);
    vec_foreach (row, &table.shown)
        write_row(&table, *row, out);
    write_rule(&table, out);
    write_totals(&table, out);
    vec_free(&table.columns);
    vec_free(&table.all);
    vec_free(&table.shown);
}
