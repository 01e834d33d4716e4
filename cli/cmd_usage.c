/* cmd_usage.c - `allot usage`: history by group and submitter, against pledges. */
#include <stdio.h>
#include <time.h>

#include "accountant/ledger_file.h"
#include "accountant/usage_report.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/common/connect.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/ledger_verbs.h"
#include "report/units.h"

enum {
    OPTION_SINCE = 1,
    OPTION_UNTIL,
    OPTION_GROUPS,
    OPTION_SUBMITTERS,
    OPTION_CSV,
    OPTION_JSON,
    OPTION_HTML,
    OPTION_LEDGER,
};

enum {
    CHART_STEPS = 400
};

static const struct option_spec usage_options[] = {
    { OPTION_SINCE, "since", "TIME", "From 2026-03-01, 2026-03-01T14:00, 2026-03, or 30d ago.",
      false },
    { OPTION_UNTIL, "until", "TIME", "Up to that moment. The default is all of history.", false },
    { OPTION_GROUPS, "groups", NULL, "Only groups.", false },
    { OPTION_SUBMITTERS, "submitters", NULL, "Only submitters.", false },
    { OPTION_CSV, "csv", NULL, "Print CSV.", false },
    { OPTION_JSON, "json", NULL, "Print JSON.", false },
    { OPTION_HTML, "html", "FILE", "Write a page with charts; - is standard output.", false },
    { OPTION_LEDGER, "ledger l", "FILE", "Read a ledger.db, in place of asking the pool.", false },
    { 0 },
};

struct usage_command {
    struct manager_connection connection;
    struct history_query query;
    VEC(const char *) names;
    bool wants_groups;
    bool wants_submitters;
    enum table_form form;
    const char *page;
    const char *ledger;
};

/* Such as "36h". */
static bool read_time_ago(const char *text, int64_t *epoch)
{
    static const char letters[] = "smhdw";
    static const int64_t seconds[] = { 1, MINUTE_S, HOUR_S, DAY_S, 7 * DAY_S };
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] != '\0' ? strchr(letters, text[digits]) : NULL;

    if (digits == 0 || digits > 9 || unit == NULL || text[digits + 1] != '\0')
        return false;
    *epoch = clock_epoch() - strtoll(text, NULL, 10) * seconds[unit - letters];
    return true;
}

static bool read_date(const char *text, int64_t *epoch)
{
    static const char *const forms[] = { "%Y-%m", "%F", "%FT%R", "%FT%T", "%F %R", "%F %T" };

    for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
        struct tm date = { .tm_mday = 1, .tm_isdst = -1 };
        const char *rest = strptime(text, forms[i], &date);
        int day = date.tm_mday;

        if (rest != NULL && *rest == '\0' && strspn(text, "0123456789") == strlen("YYYY")) {
            *epoch = mktime(&date);
            return date.tm_mday == day; /* not the 30th of February */
        }
    }
    return false;
}

static int64_t read_time(const struct options *options)
{
    const char *text = options->value;
    int64_t epoch;

    if (!read_time_ago(text, &epoch) && !read_date(text, &epoch) &&
        !(text[0] == '@' && text_to_int(text + 1, &epoch)))
        options_fail(options,
                     "\"%s\" is no time, as 2026-03, 2026-03-01, 2026-03-01T14:00, @EPOCH, "
                     "90m, 12h, 30d and 4w are",
                     text);
    return epoch > 0 ? epoch : 1; /* 0 would mean that there is no bound */
}

static void take_form(struct usage_command *usage, int id, const struct options *options)
{
    if (usage->form != TABLE_TEXT)
        options_fail(options, "give only one of -csv, -json and -html");
    usage->form = id == OPTION_CSV ? TABLE_CSV : id == OPTION_JSON ? TABLE_JSON : TABLE_HTML;
    usage->page = options->value;
    usage->query.steps = id == OPTION_HTML ? CHART_STEPS : 0;
}

static void read_options(struct usage_command *usage, struct options *options)
{
    for (int id; (id = options_next(options)) != OPTION_END;) {
        if (id == OPTION_OPERAND)
            vec_push(&usage->names, options->value);
        else if (id == OPTION_SINCE)
            usage->query.since = read_time(options);
        else if (id == OPTION_UNTIL)
            usage->query.until = read_time(options);
        else if (id == OPTION_GROUPS)
            usage->wants_groups = true;
        else if (id == OPTION_SUBMITTERS)
            usage->wants_submitters = true;
        else if (id == OPTION_LEDGER)
            usage->ledger = options->value;
        else if (!connection_option(&usage->connection, id, options))
            take_form(usage, id, options);
    }
    if (usage->query.until > 0 && usage->query.until <= usage->query.since)
        options_fail(options, "-until must be later than -since");
    if (!usage->wants_groups && !usage->wants_submitters)
        usage->wants_groups = usage->wants_submitters = true;
}

static struct history *read_ledger(const struct usage_command *usage, struct allot_err *err)
{
    struct store *store = ledger_file_open_reader(usage->ledger, err);
    struct history *history = store != NULL ? history_read(store, &usage->query, err) : NULL;

    store_close(store);
    return history;
}

static int keep_ad(void *ads, const struct ad *ad, struct allot_err *err)
{
    (void)err;
    vec_push((advec *)ads, ad_keep(ad));
    return 0;
}

static struct history *ask_pool(struct usage_command *usage, struct allot_err *err)
{
    struct payload payload = { 0 };
    struct history *history = NULL;
    advec ads = { 0 };

    if (connection_open(&usage->connection, err) < 0)
        return NULL;
    payload.fields = ad_begin(usage->connection.store);
    ad_set_int(payload.fields, ATTR_SINCE, usage->query.since);
    ad_set_int(payload.fields, ATTR_UNTIL, usage->query.until);
    ad_set_int(payload.fields, ATTR_STEPS, (int64_t)usage->query.steps);
    if (client_call_ads(usage->connection.client, VERB_LEDGER_HISTORY, payload, keep_ad, &ads,
                        err) == 0)
        history = history_from_ads(&ads, err);
    advec_free(&ads);
    return history;
}

/* Whether `whole` is `name`, or starts with it and then one of `separators`. */
static bool is_under(const char *whole, const char *name, const char *separators)
{
    return text_starts_folded(whole, name) && strchr(separators, whole[strlen(name)]) != NULL;
}

static bool is_wanted(const struct usage_command *usage, const struct history_line *line)
{
    bool is_named = usage->names.count == 0;

    vec_foreach (name, &usage->names) {
        is_named |= is_under(line->name, *name, line->is_group ? "." : "@") ||
                    (!line->is_group && is_under(line->group, *name, "."));
    }
    return is_named && (line->is_group ? usage->wants_groups : usage->wants_submitters);
}

static void keep_wanted(const struct usage_command *usage, struct history *history)
{
    size_t kept = 0;

    vec_foreach (line, &history->lines) {
        if (is_wanted(usage, line))
            history->lines.items[kept++] = *line;
    }
    history->lines.count = kept;
}

static void write_text_table(const struct history *history, bool of_groups, struct buf *out)
{
    struct table *table = history_table(history, of_groups);

    if (table_rows(table) > 0) {
        buf_putc(out, '\n');
        table_write(table, TABLE_TEXT, out);
    }
    table_destroy(table);
}

static void write_text(const struct history *history, struct buf *out)
{
    char *period = history_period(history);

    buf_printf(out, "Usage from %s\n", period);
    write_text_table(history, true, out);
    write_text_table(history, false, out);
    free(period);
}

static int report(const struct usage_command *usage, const struct history *history,
                  struct allot_err *err)
{
    struct table *data = history_data(history);
    struct buf out = { 0 };
    int rc = 0;

    if (usage->form == TABLE_HTML)
        history_page(history, &out);
    else if (usage->form != TABLE_TEXT)
        table_write(data, usage->form, &out);
    else if (history->lines.count > 0)
        write_text(history, &out);
    else
        command_warn("no such usage is recorded");
    if (usage->form == TABLE_HTML && strcmp(usage->page, "-") != 0)
        rc = file_replace(usage->page, body_of(&out), 0644, err);
    else
        fputs(buf_text(&out), stdout);
    buf_free(&out);
    table_destroy(data);
    return rc;
}

int command_usage(int argc, char **argv)
{
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot usage [OPTION]... [GROUP|SUBMITTER]...",
                               .own = usage_options,
                               .shared = shared };
    struct usage_command usage = { .form = TABLE_TEXT };
    struct history *history;
    struct allot_err err;
    int rc = -1;

    read_options(&usage, &options);
    history = usage.ledger != NULL ? read_ledger(&usage, &err) : ask_pool(&usage, &err);
    if (history != NULL) {
        keep_wanted(&usage, history);
        rc = report(&usage, history, &err);
    }
    history_destroy(history);
    vec_free(&usage.names);
    connection_close(&usage.connection);
    return rc == 0 ? EXIT_SUCCESS : command_fail(&err);
}
