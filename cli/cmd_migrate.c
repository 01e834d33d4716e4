/* cmd_migrate.c - `allot migrate`: how far an HTCondor site can move to allotd, and moving it. */
#include <stdio.h>

#include "base/file.h"
#include "cli/migrate/condor_tools.h"
#include "cli/migrate/readiness.h"
#include "cli/migrate/switchover.h"
#include "cli/subcommands.h"
#include "report/table.h"

enum migrate_option {
    OPT_CONFIG = 1,
    OPT_OFFLINE,
    OPT_JSON,
    OPT_TO,
    OPT_UNDO,
    OPT_SHORT_SESSIONS,
    OPT_HTTP_PORT,
    OPT_YES,
};

static const struct option_spec own_options[] = {
    { OPT_CONFIG, "config", "FILE", "Read this condor_config.", false },
    { OPT_OFFLINE, "offline", NULL, "Run none of HTCondor's tools.", false },
    { OPT_JSON, "json", NULL, "Write the verdicts as JSON.", false },
    { OPT_TO, "to", "STEP", "Go to shadow, negotiator or manager.", false },
    { OPT_UNDO, "undo", NULL, "Go back to HTCondor's own daemons.", false },
    { OPT_SHORT_SESSIONS, "short-sessions", NULL, "Prepare the collector for the last step.",
      false },
    { OPT_HTTP_PORT, "http-port", "N", "Serve dashboards, from this port on.", false },
    { OPT_YES, "yes", NULL, "Do it, and do not only show it.", false },
    { 0 },
};

struct migrate_command {
    const char *config_path;
    bool is_offline, as_json, has_role, is_confirmed;
    struct role_choices choices;
    struct condor_site site;
    struct ad_store *store;
    advec pool;
};

static enum daemon_role step_named(const struct options *options)
{
    for (enum daemon_role role = DAEMON_ROLE_SHADOW; role <= DAEMON_ROLE_MANAGER; role++) {
        if (strcasecmp(options->value, daemon_role_name(role)) == 0)
            return role;
    }
    options_fail(options, "the steps are shadow, negotiator and manager, not \"%s\"",
                 options->value);
}

static bool changes_something(const struct migrate_command *command)
{
    return command->has_role || command->choices.has_short_sessions;
}

static void read_options(int argc, char **argv, struct migrate_command *command)
{
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot migrate [-to STEP | -undo] [OPTION]...",
        .own = own_options,
    };

    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_OPERAND)
            options_fail(&options, "unexpected argument \"%s\"", options.value);
        if (id == OPT_CONFIG)
            command->config_path = options.value;
        if (id == OPT_HTTP_PORT)
            command->choices.http_port = options_int(&options, 1, UINT16_MAX);
        if ((id == OPT_TO || id == OPT_UNDO) && command->has_role)
            options_fail(&options, "take one step at a time");
        if (id == OPT_TO)
            command->choices.role = step_named(&options);
        command->has_role |= id == OPT_TO || id == OPT_UNDO;
        command->choices.has_short_sessions |= id == OPT_SHORT_SESSIONS;
        command->is_offline |= id == OPT_OFFLINE;
        command->as_json |= id == OPT_JSON;
        command->is_confirmed |= id == OPT_YES;
    }
    if (changes_something(command) ? command->as_json
                                   : command->is_confirmed || command->choices.http_port > 0)
        options_fail(&options, "-yes and -http-port go with a step, and -json without one");
}

static void read_pool(struct migrate_command *command)
{
    struct allot_err err;

    if (!command->is_offline && tool_read_ads(TOOL_WORDS("condor_status", "-any", "-long",
                                                         "-attributes", READINESS_ATTRIBUTES),
                                              command->store, &command->pool, &err) < 0)
        command_warn("judging by the configuration alone: %s", err.text);
}

static void add_rows(struct table *table, const char *step, const char *verdict, const char *kind,
                     const strvec *sentences)
{
    vec_foreach (sentence, sentences) {
        table_text(table, step);
        table_text(table, verdict);
        table_textf(table, "%s: %s", kind, *sentence);
    }
}

static void print_verdicts(const struct migrate_command *command)
{
    static const struct column columns[] = { { .heading = "Step", .key = "step" },
                                             { .heading = "Verdict", .key = "verdict" },
                                             { .heading = "Remark", .key = "remark" } };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    for (enum daemon_role role = DAEMON_ROLE_SHADOW; role <= DAEMON_ROLE_MANAGER; role++) {
        struct site_readiness found = readiness_for(role, &command->site, &command->pool);
        const char *step = daemon_role_name(role);
        const char *verdict = found.obstacles.count > 0                      ? "blocked"
                              : role == daemon_role_of(command->site.config) ? "in use"
                                                                             : "can run";

        if (found.obstacles.count > 0) {
            add_rows(table, step, verdict, "obstacle", &found.obstacles);
        } else if (found.notes.count > 0) {
            add_rows(table, step, verdict, "note", &found.notes);
        } else {
            table_text(table, step);
            table_text(table, verdict);
            table_blank(table);
        }
        readiness_free(&found);
    }
    table_print(table, command->as_json ? TABLE_JSON : TABLE_TEXT);
    table_destroy(table);
}

static int check_step(struct migrate_command *command, struct allot_err *err)
{
    struct site_readiness found;
    int rc = 0;

    if (!command->has_role || command->choices.role == DAEMON_ROLE_NONE)
        return 0;
    read_pool(command);
    found = readiness_for(command->choices.role, &command->site, &command->pool);
    if (found.obstacles.count > 0)
        rc = err_set(err, "that step is blocked: %s", found.obstacles.items[0]);
    readiness_free(&found);
    return rc;
}

/* What an earlier run chose stays, but short sessions end with the step that they are for. */
static void keep_choices(struct migrate_command *command)
{
    const struct condor_site *site = &command->site;
    struct role_choices *choices = &command->choices;

    if (!command->has_role)
        choices->role = daemon_role_of(site->config);
    if (choices->http_port == 0 && site_has_ours(site, KNOB_HTTP_PORT))
        choices->http_port = config_int(site->config, KNOB_HTTP_PORT);
    if (choices->role == DAEMON_ROLE_SHADOW || choices->role == DAEMON_ROLE_NEGOTIATOR)
        choices->has_short_sessions |=
            site_has_ours(site, KNOB_SEC_COLLECTOR_DEFAULT_SESSION_DURATION);
}

/* allotd is installed beside this program. */
static char *find_allotd(void)
{
    char *self = must_alloc(realpath("/proc/self/exe", NULL)), *dir = path_dir(self);
    char *path = path_join(dir, "allotd");

    free(self);
    free(dir);
    return path;
}

static int take_step(struct migrate_command *command, struct allot_err *err)
{
    char *allotd = find_allotd();
    struct switchover *switchover = NULL;
    int rc = 0;

    command->choices.allotd = allotd;
    keep_choices(command);
    if (check_step(command, err) == 0)
        switchover = switchover_plan(&command->site, &command->choices, command->is_offline, err);
    free(allotd);
    if (switchover == NULL)
        return -1;
    switchover_print(switchover);
    fflush(stdout);
    if (command->is_confirmed)
        rc = switchover_run(switchover, err);
    else
        fputs("Nothing has changed. Add -yes to do this.\n", stderr);
    switchover_destroy(switchover);
    return rc;
}

static int migrate(struct migrate_command *command, const char *path, struct allot_err *err)
{
    setenv("CONDOR_CONFIG", path, true);
    if (site_open(&command->site, path, err) < 0)
        return -1;
    if (changes_something(command))
        return take_step(command, err);
    read_pool(command);
    print_verdicts(command);
    return 0;
}

int command_migrate(int argc, char **argv)
{
    struct migrate_command command = { 0 };
    struct allot_err err;
    char *path;
    int rc;

    read_options(argc, argv, &command);
    command.store = ad_store_create();
    path = realpath(site_config_path(command.config_path), NULL);
    rc = path != NULL ? migrate(&command, path, &err)
                      : err_sys(&err, "cannot read %s", site_config_path(command.config_path));
    site_close(&command.site);
    advec_free(&command.pool);
    ad_store_destroy(command.store);
    free(path);
    return rc < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
