/* cmd_status.c - `allot status`: the ads of the pool or of a dump, as condor_status shows them. */
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/common/connect.h"
#include "cli/common/listing.h"
#include "cli/status/compact.h"
#include "cli/status/status_views.h"
#include "cli/subcommands.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

enum {
    OPTION_ADS = 1,
    OPTION_AVAIL,
    OPTION_SUBSYSTEM,
    OPTION_COMPACT,
    OPTION_TOTALS,
    OPTION_WIDE,
    OPTION_VIEW, /* plus an enum view_id */
};

enum {
    WIDE_ABOVE = 100, /* -wide:N with no more than this keeps the narrow layout */
    NAME_WIDTH_MIN = 12,
};

static const struct option_spec status_options[] = {
    { OPTION_ADS, "ads", "FILE", "Read a dump, in place of asking the pool.", true },
    { OPTION_AVAIL, "avail", NULL, "Slots that could take a job.", false },
    { OPTION_VIEW + VIEW_CLAIMED, "claimed", NULL, "Claimed slots, and their users.", false },
    { OPTION_VIEW + VIEW_STATE, "state", NULL, "How long slots have been as they are.", false },
    { OPTION_VIEW + VIEW_SERVER, "server", NULL, "Memory, disk and speed of slots.", false },
    { OPTION_VIEW + VIEW_GPUS, "gpus", NULL, "Slots with GPUs.", false },
    { OPTION_VIEW + VIEW_ABSENT, "absent", NULL, "Slots that are marked absent.", false },
    { OPTION_VIEW + VIEW_HELD, "held", NULL, "Room held for wide jobs, and its cost.", false },
    { OPTION_VIEW + VIEW_SLOTS, "slots", NULL, "Slots. This is the default.", false },
    { OPTION_VIEW + VIEW_NODES, "startd", NULL, "Nodes.", false },
    { OPTION_VIEW + VIEW_SCHEDDS, "schedd", NULL, "Job queues.", false },
    { OPTION_VIEW + VIEW_SCHEDD_JOBS, "run", NULL, "What job queues are running.", false },
    { OPTION_VIEW + VIEW_SUBMITTERS, "submitters", NULL, "Submitters.", false },
    { OPTION_VIEW + VIEW_MASTERS, "master", NULL, "HTCondor's masters.", false },
    { OPTION_VIEW + VIEW_COLLECTORS, "collector", NULL, "Collectors.", false },
    { OPTION_VIEW + VIEW_NEGOTIATORS, "negotiator", NULL, "Negotiators' last cycles.", false },
    { OPTION_VIEW + VIEW_DEFRAG, "defrag", NULL, "HTCondor's defrag daemons.", false },
    { OPTION_VIEW + VIEW_ACCOUNTING, "accounting", NULL, "Priorities and usage.", false },
    { OPTION_VIEW + VIEW_ANY, "any", NULL, "Ads of every type.", false },
    { OPTION_SUBSYSTEM, "subsystem", "TYPE", "Ads with this MyType.", false },
    { OPTION_COMPACT, "compact", NULL, "One line a machine.", false },
    { OPTION_TOTALS, "totals total", NULL, "Only the summary.", false },
    { OPTION_WIDE, "wide", NULL, "Cut nothing; -wide:N cuts lines to N columns.", true },
    { 0 },
};

struct status_command {
    struct manager_connection connection;
    struct listing *listing;
    const char *dump;
    enum ad_form dump_form;
    enum view_id view;
    const char *type; /* from -subsystem, if no view has that name */
    VEC(const char *) names;
    bool only_available;
    bool only_claimed;
    bool compact;
    bool only_totals;
    bool wide;
    int width; /* from -wide:N, or 0 */
};

static bool is_of_type(enum view_id view, const char *type)
{
    return views[view].type != NULL && type != NULL && strcasecmp(views[view].type, type) == 0;
}

static void choose_view(struct status_command *status, enum view_id view,
                        const struct options *options)
{
    enum view_id first = view < status->view ? view : status->view;
    enum view_id last = view < status->view ? status->view : view;

    if (first != VIEW_SLOTS && first != last && !is_of_type(first, views[last].type))
        options_fail(options, "-%s and -%s contradict each other", views[first].option,
                     views[last].option);
    status->view = last;
    status->only_claimed |= view == VIEW_CLAIMED;
}

static void choose_subsystem(struct status_command *status, const struct options *options)
{
    for (enum view_id view = 0; view < VIEW_COUNT; view++) {
        if (strcasecmp(options->value, views[view].option) == 0 ||
            is_of_type(view, options->value)) {
            choose_view(status, view, options);
            return;
        }
    }
    choose_view(status, VIEW_ANY, options);
    status->type = options->value;
}

static void take_dump(struct status_command *status, const struct options *options)
{
    status->dump = options->value;
    if (options->modifiers[0] != '\0' && !ad_form_named(options->modifiers, &status->dump_form))
        options_fail(options, "-ads:%s is none of auto, long, new, json and xml",
                     options->modifiers);
}

static void take_width(struct status_command *status, struct options *options)
{
    options->value = options->modifiers;
    status->width = options->value[0] != '\0' ? (int)options_int(options, 2, INT16_MAX) : 0;
    status->wide = status->width == 0 || status->width > WIDE_ABOVE;
}

static void read_options(struct status_command *status, struct options *options)
{
    for (int id; (id = options_next(options)) != OPTION_END;) {
        if (connection_option(&status->connection, id, options) ||
            listing_option(status->listing, id, options))
            continue;
        if (id == OPTION_OPERAND)
            vec_push(&status->names, options->value);
        else if (id == OPTION_ADS)
            take_dump(status, options);
        else if (id == OPTION_SUBSYSTEM)
            choose_subsystem(status, options);
        else if (id == OPTION_WIDE)
            take_width(status, options);
        else if (id >= OPTION_VIEW)
            choose_view(status, (enum view_id)(id - OPTION_VIEW), options);
        status->only_available |= id == OPTION_AVAIL;
        status->compact |= id == OPTION_COMPACT;
        status->only_totals |= id == OPTION_TOTALS;
    }
    if (status->compact && views[status->view].compact_columns == NULL)
        options_fail(options, "-%s has no -compact form", views[status->view].option);
    if (status->only_available && (status->only_claimed || !is_of_type(status->view, ADTYPE_SLOT)))
        options_fail(options, "-avail and -%s contradict each other", views[status->view].option);
}

static void add_name(const struct status_command *status, const char *name, struct buf *choices)
{
    if (status->only_claimed) {
        constraint_add_equals(choices, ATTR_REMOTE_USER, name);
        return;
    }
    constraint_add_equals(choices, ATTR_NAME, name);
    constraint_add_equals(choices, " || Machine", name);
    if (strpbrk(name, ".@") == NULL)
        constraint_add_equals(choices, " || split(Machine, \".\")[0]", name);
}

/* As in HTCondor, names add to what -avail or -claimed choose, except under -compact. */
static void require_selection(struct status_command *status)
{
    const char *available = "State == \"Unclaimed\" && Cpus > 0 && Memory > 0";
    struct buf choices = { 0 };

    if (views[status->view].constraint != NULL)
        listing_require(status->listing, views[status->view].constraint);
    if (status->compact) {
        listing_require(status->listing, "PartitionableSlot =?= true || DynamicSlot =!= true");
        if (status->only_available)
            listing_require(status->listing, available);
        if (status->only_claimed)
            listing_require(status->listing, "State == \"Claimed\" || NumDynamicSlots > 0");
    } else if (status->only_available || status->only_claimed) {
        buf_puts(&choices, status->only_claimed ? "State == \"Claimed\"" : available);
    }
    vec_foreach (name, &status->names) {
        buf_puts(&choices, choices.len > 0 ? " || " : "");
        add_name(status, *name, &choices);
    }
    if (choices.len > 0)
        listing_require(status->listing, buf_text(&choices));
    buf_free(&choices);
}

static struct sheet_column fitted_to_width(const struct status_command *status,
                                           struct sheet_column names)
{
    int room = status->width - 1 - views[status->view].width_after_names;

    if (status->width > 0 && !status->wide && !status->compact && room < names.width)
        names.width = room > NAME_WIDTH_MIN ? room : NAME_WIDTH_MIN;
    return names;
}

/* Has no columns if the view is not wanted. */
static struct sheet *create_view(const struct status_command *status)
{
    const struct view *view = &views[status->view];
    const struct sheet_column *columns = status->compact ? view->compact_columns : view->columns;
    bool for_terminal = isatty(STDOUT_FILENO);
    struct sheet *sheet = sheet_create(status->connection.store, clock_epoch(), for_terminal);
    struct sheet_style style = { .cell_start = " ", .row_end = "\n" };

    if (status->only_totals || listing_has_format(status->listing))
        return sheet;
    style.max_width = status->width > 0 ? (size_t)status->width - 1 : 0;
    sheet_set_style(sheet, style);
    for (size_t i = 0; columns[i].heading != NULL; i++) {
        struct sheet_column column = i == 0 ? fitted_to_width(status, columns[0]) : columns[i];

        if (columns == views[VIEW_SLOTS].columns && columns[i + 1].heading == NULL &&
            (status->wide || for_terminal))
            column = wide_activity_time;
        sheet_add_column(sheet, &column, NULL);
    }
    return sheet;
}

static int ask_pool(struct status_command *status, const struct sheet *sheet, struct allot_err *err)
{
    const struct view *view = &views[status->view];
    struct ad_query query = { .type = status->type != NULL ? status->type : view->type,
                              .constraint = listing_constraint(status->listing),
                              .limit = listing_limit(status->listing) };
    struct buf reads = { 0 };

    sheet_reads(sheet, projection_add, &reads);
    if (view->totals != NULL && !listing_has_format(status->listing))
        totals_reads(view->totals, &reads);
    if (status->compact)
        buf_puts(&reads, " " COMPACT_READS);
    query.projection = listing_projection(status->listing, buf_text(&reads));
    buf_free(&reads);
    if (connection_open(&status->connection, err) < 0)
        return -1;
    return connection_query(&status->connection, &query, listing_receive, status->listing, err);
}

static void write_table(const struct status_command *status, struct sheet *sheet, const advec *ads,
                        struct buf *out)
{
    advec lines = { 0 };

    if (status->compact) {
        compact_fold(ads, &lines);
        ads = &lines;
    }
    for (size_t i = 0; i < ads->count; i++) {
        ads_prefetch(ads->items, ads->count, i);
        sheet_add_row(sheet, ads->items[i]);
    }
    sheet_write_headings(sheet, out);
    buf_putc(out, '\n');
    sheet_write_rows(sheet, out);
    advec_free(&lines);
}

static void print_view(const struct status_command *status, struct sheet *sheet, const advec *ads)
{
    const struct totals_kind *totals = views[status->view].totals;
    bool for_terminal = isatty(STDOUT_FILENO);
    struct buf out = { 0 };

    if (!status->only_totals)
        write_table(status, sheet, ads, &out);
    if (totals != NULL)
        totals_write(totals, ads,
                     (struct totals_options){ .compact = status->compact && !status->only_totals,
                                              .wide = status->wide || for_terminal,
                                              .for_terminal = for_terminal },
                     &out);
    fputs(buf_text(&out), stdout);
    buf_free(&out);
}

static void print(struct status_command *status, struct sheet *sheet)
{
    const advec *ads = listing_ads(status->listing);
    advec lines = { 0 };

    if (status->only_totals && listing_wants_whole_ads(status->listing)) {
        listing_print_these(status->listing, &lines);
    } else if (listing_has_format(status->listing)) {
        if (status->compact)
            compact_first_slots(ads, &lines);
        listing_print_these(status->listing, status->compact ? &lines : ads);
    } else if (ads->count > 0) {
        print_view(status, sheet, ads);
    }
    advec_free(&lines);
}

int command_status(int argc, char **argv)
{
    static const struct option_spec *const shared[] = { listing_options, connect_options, NULL };
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot status [OPTION]... [NAME]...",
                               .own = status_options,
                               .shared = shared };
    struct ad_store *store = ad_store_create();
    struct status_command status = { .connection.store = store,
                                     .listing = listing_create(store, "Machine Name") };
    struct allot_err err;
    struct sheet *sheet;
    int rc;

    read_options(&status, &options);
    require_selection(&status);
    if (status.compact)
        listing_group_by(status.listing, COMPACT_LINE_KEY);
    sheet = create_view(&status);
    if (status.dump != NULL)
        rc = ad_file_read(store, status.dump, status.dump_form, listing_filter, status.listing,
                          &err);
    else
        rc = ask_pool(&status, sheet, &err);
    if (rc == 0)
        print(&status, sheet);
    sheet_destroy(sheet);
    listing_destroy(status.listing);
    vec_free(&status.names);
    connection_close(&status.connection);
    return rc == 0 ? EXIT_SUCCESS : command_fail(&err);
}
