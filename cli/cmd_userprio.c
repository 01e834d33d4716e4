/*
 * cmd_userprio.c - `allot userprio`: priorities, usage and quotas, as condor_userprio shows and
 * sets.
 */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "accountant/accountant_log.h"
#include "accountant/change.h"
#include "base/file.h"
#include "cli/common/connect.h"
#include "cli/common/listing.h"
#include "cli/subcommands.h"
#include "cli/userprio/priorities.h"
#include "cli/userprio/userprio_dump.h"
#include "pool/attr_names.h"
#include "proto/ledger_verbs.h"
#include "report/units.h"

enum {
    OPTION_ADS = 1,
    OPTION_ALL_USERS,
    OPTION_ACTIVE_FROM,
    OPTION_ROLL_UP,
    OPTION_IMPORT,
    OPTION_EXPORT,
    OPTION_ARRANGE = 100,  /* plus an enum arrangement */
    OPTION_CHANGE = 200,   /* plus an enum change_kind */
    OPTION_SHOW = 1 << 20, /* plus bits of enum detail */
};

static const struct option_spec userprio_options[] = {
    { OPTION_SHOW + SHOW_PRIORITIES, "priority", NULL, "Show priorities and factors.", false },
    { OPTION_SHOW + SHOW_USAGE, "usage", NULL, "Show usage, and its first and last times.", false },
    { OPTION_SHOW + SHOW_QUOTAS, "quotas", NULL, "Show every group's quotas.", false },
    { OPTION_SHOW + SHOW_SURPLUS, "surplus", NULL, "Show which groups take surplus.", false },
    { OPTION_SHOW + SHOW_SORT_KEY, "sortkey", NULL, "Show groups' sort keys.", false },
    { OPTION_SHOW + SHOW_MOST, "most", NULL, "Show the usual columns.", false },
    { OPTION_SHOW + SHOW_ALL, "all", NULL, "Show all columns.", false },
    { OPTION_ALL_USERS, "allusers", NULL, "Also those that used nothing in the last day.", false },
    { OPTION_ACTIVE_FROM, "activefrom", "MONTH DAY YEAR", "Those active since then.", false },
    { OPTION_ARRANGE + ARRANGE_AS_TREE, "hierarchical", NULL, "Submitters under their groups.",
      false },
    { OPTION_ARRANGE + ARRANGE_FLAT, "flat", NULL, "Groups and submitters in one order.", false },
    { OPTION_ARRANGE + ARRANGE_GROUPS_FIRST, "grouporder", NULL, "Groups, then submitters.",
      false },
    { OPTION_ROLL_UP, "grouprollup", NULL, "Count subgroups into a group's usage.", false },
    { OPTION_ADS, "ads inputfile", "FILE", "Read a dump, in place of asking the pool.", false },
    { OPTION_CHANGE + CHANGE_PRIORITY, "setprio", "NAME VALUE", "Set a real priority.", false },
    { OPTION_CHANGE + CHANGE_FACTOR, "setfactor", "NAME VALUE", "Set a priority factor.", false },
    { OPTION_CHANGE + CHANGE_FLOOR, "setfloor", "NAME WEIGHT", "Set a floor; 0 is none.", false },
    { OPTION_CHANGE + CHANGE_CEILING, "setceiling", "NAME WEIGHT", "Set a ceiling; -1 is none.",
      false },
    { OPTION_CHANGE + CHANGE_USAGE, "setaccum", "NAME SECONDS", "Set accumulated usage.", false },
    { OPTION_CHANGE + CHANGE_FIRST_USED, "setbegin", "NAME EPOCH", "Set the first usage time.",
      false },
    { OPTION_CHANGE + CHANGE_LAST_USED, "setlast", "NAME EPOCH", "Set the last usage time.",
      false },
    { OPTION_CHANGE + CHANGE_RESET_USAGE, "resetusage", "NAME", "Zero accumulated usage.", false },
    { OPTION_CHANGE + CHANGE_RESET_ALL_USAGE, "resetall", NULL, "The same for everybody.", false },
    { OPTION_CHANGE + CHANGE_DELETE, "delete", "NAME", "Remove a submitter's account.", false },
    { OPTION_IMPORT, "import", "FILE", "Take the accounts of an Accountantnew.log.", false },
    { OPTION_EXPORT, "export", "FILE", "Write the accounts as an Accountantnew.log.", false },
    { 0 },
};

struct userprio {
    struct manager_connection connection;
    struct listing *listing;
    struct priority_view view;
    bool has_period;
    int action; /* the option that reads or changes something in place of the view, or 0 */
    const char *file;
    struct ledger_change change;
};

static int64_t read_date(struct options *options)
{
    struct tm date = { .tm_isdst = -1, .tm_mon = (int)options_int(options, 1, 12) - 1 };
    int year;

    options_argument(options);
    date.tm_mday = (int)options_int(options, 1, 31);
    options_argument(options);
    year = (int)options_int(options, 0, 9999);
    date.tm_year = year >= 1900 ? year - 1900 : year < 70 ? year + 100 : year;
    return mktime(&date);
}

static void take_action(struct userprio *userprio, int id, struct options *options)
{
    if (userprio->action != 0)
        options_fail(options, "give only one of -ads, -import, -export and the changes");
    userprio->action = id;
    if (id < OPTION_CHANGE) {
        userprio->file = options->value;
        return;
    }
    userprio->change.kind = (enum change_kind)(id - OPTION_CHANGE);
    userprio->change.name = options->value != NULL ? options->value : "";
    if (change_takes_value(userprio->change.kind)) {
        options_argument(options);
        userprio->change.value = options_real(options, -1, 1e18);
    }
}

static void take_option(struct userprio *userprio, int id, struct options *options)
{
    struct priority_view *view = &userprio->view;

    if (id >= OPTION_SHOW) {
        view->details |= (unsigned)(id - OPTION_SHOW);
        view->every_group |= id == OPTION_SHOW + SHOW_QUOTAS || id == OPTION_SHOW + SHOW_SURPLUS;
    } else if (id >= OPTION_ARRANGE && id < OPTION_CHANGE) {
        view->arrangement = (enum arrangement)(id - OPTION_ARRANGE);
    } else if (id == OPTION_ALL_USERS || id == OPTION_ACTIVE_FROM) {
        view->active_since = id == OPTION_ACTIVE_FROM ? read_date(options) : 0;
        userprio->has_period = true;
    } else if (id == OPTION_ROLL_UP) {
        view->rolls_up = true;
    } else {
        take_action(userprio, id, options);
    }
}

static void read_options(struct userprio *userprio, struct options *options)
{
    struct buf names = { 0 };

    for (int id; (id = options_next(options)) != OPTION_END;) {
        if (id == OPTION_OPERAND) {
            constraint_add_equals(&names, names.len > 0 ? " || Name" : ATTR_NAME, options->value);
            constraint_add_equals(&names, " || splitUserName(Name)[0]", options->value);
            constraint_add_equals(&names, " || AccountingGroup", options->value);
            userprio->has_period = true; /* whoever is asked for is shown, active or not */
        } else if (!connection_option(&userprio->connection, id, options) &&
                   !listing_option(userprio->listing, id, options)) {
            take_option(userprio, id, options);
        }
    }
    if (names.len > 0)
        listing_require(userprio->listing, buf_text(&names));
    buf_free(&names);
    if (userprio->view.details == 0)
        userprio->view.details = SHOW_MOST;
}

static void print_table(struct userprio *userprio, const advec *accounts)
{
    struct buf out = { 0 };

    if (!userprio->has_period)
        userprio->view.active_since = ad_int(accounts->items[0], ATTR_LAST_UPDATE, 0) - DAY_S;
    priorities_write(accounts, userprio->view, &out);
    fputs(buf_text(&out), stdout);
    fflush(stdout);
    buf_free(&out);
    vec_foreach (account, accounts) {
        const char *name = ad_string(*account, ATTR_NAME);

        if (ad_bool(*account, ATTR_PAUSED, false) && name != NULL)
            command_warn("matching is paused for %s",
                         strcmp(name, ROOT_GROUP) == 0 ? "the pool" : name);
    }
}

static int show(struct userprio *userprio, struct allot_err *err)
{
    struct manager_connection *connection = &userprio->connection;
    const advec *accounts;

    if (userprio->action == OPTION_ADS
            ? accounts_dump_read(connection->store, userprio->file, listing_filter,
                                 userprio->listing, err) < 0
            : client_call_ads(connection->client, VERB_LEDGER_ACCOUNTS, NO_PAYLOAD, listing_filter,
                              userprio->listing, err) < 0)
        return -1;
    accounts = listing_ads(userprio->listing);
    if (listing_has_format(userprio->listing))
        listing_print_these(userprio->listing, accounts);
    else if (accounts->count > 0)
        print_table(userprio, accounts);
    return 0;
}

static int change(struct userprio *userprio, struct allot_err *err)
{
    struct payload payload = { .fields = ad_begin(userprio->connection.store) };
    char *description;

    ad_set_string(payload.fields, ATTR_CHANGE, change_kind_name(userprio->change.kind));
    ad_set_string(payload.fields, ATTR_NAME, userprio->change.name);
    ad_set_real(payload.fields, ATTR_VALUE, userprio->change.value);
    if (client_call(userprio->connection.client, VERB_LEDGER_CHANGE, payload, NULL, NULL, err) < 0)
        return -1;
    description = change_describe(&userprio->change);
    printf("Done: %s\n", description);
    free(description);
    return 0;
}

/* Most of a log is superseded changes and records of slots, so only the accounts are sent. */
static int import(struct userprio *userprio, struct allot_err *err)
{
    struct ledger *accounts = ledger_create(DAY_S);
    struct buf log = { 0 };
    int64_t count = -1;

    if (file_read_text(userprio->file, ACCOUNTANT_LOG_BYTES_MAX, &log, err) == 0)
        count = accountant_log_import(accounts, body_of(&log), userprio->file, err);
    if (count >= 0) {
        buf_truncate(&log, 0);
        accountant_log_export(ledger_export_begin(accounts), &log);
        if (client_call(userprio->connection.client, VERB_LEDGER_IMPORT,
                        (struct payload){ .body = body_of(&log) }, NULL, NULL, err) < 0)
            count = -1;
    }
    if (count >= 0)
        printf("Imported %" PRId64 " accounts from %s\n", count, userprio->file);
    buf_free(&log);
    ledger_destroy(accounts);
    return count >= 0 ? 0 : -1;
}

static int export(struct userprio *userprio, struct allot_err *err)
{
    struct buf log = { 0 };
    int rc =
        client_call_bytes(userprio->connection.client, VERB_LEDGER_EXPORT, NO_PAYLOAD, &log, err);

    if (rc == 0 && strcmp(userprio->file, "-") == 0)
        fputs(buf_text(&log), stdout);
    else if (rc == 0)
        rc = file_create(userprio->file, body_of(&log), 0644, err);
    buf_free(&log);
    return rc;
}

static int act(struct userprio *userprio, struct allot_err *err)
{
    if (userprio->action != OPTION_ADS && connection_open(&userprio->connection, err) < 0)
        return -1;
    if (userprio->action >= OPTION_CHANGE)
        return change(userprio, err);
    if (userprio->action == OPTION_IMPORT)
        return import(userprio, err);
    return userprio->action == OPTION_EXPORT ? export(userprio, err) : show(userprio, err);
}

int command_userprio(int argc, char **argv)
{
    static const struct option_spec *const shared[] = { listing_options, connect_options, NULL };
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot userprio [OPTION]... [NAME]...",
                               .own = userprio_options,
                               .shared = shared };
    struct ad_store *store = ad_store_create();
    struct userprio userprio = { .connection.store = store,
                                 .listing = listing_create(store, NULL) };
    struct allot_err err;
    int rc;

    read_options(&userprio, &options);
    rc = act(&userprio, &err);
    listing_destroy(userprio.listing);
    connection_close(&userprio.connection);
    return rc == 0 ? EXIT_SUCCESS : command_fail(&err);
}
