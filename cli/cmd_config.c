/*
 * cmd_config.c - `allot config`: knobs as the files give them, or as the running allotd has them.
 */
#include <regex.h>
#include <stdio.h>
#include <strings.h>

#include "cli/common/connect.h"
#include "cli/lint/lint.h"
#include "cli/subcommands.h"
#include "config/daemon_role.h"
#include "config/inspect.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"
#include "report/table.h"

enum {
    OPTION_DUMP = 1,
    OPTION_VERBOSE,
    OPTION_RAW,
    OPTION_EXPANDED,
    OPTION_JSON,
    OPTION_SUBSYSTEM,
    OPTION_DAEMON,
    OPTION_CHECK,
    OPTION_SLOTS,
    OPTION_JOBS,
};

static const struct option_spec own_options[] = {
    { OPTION_DUMP, "dump", NULL, "List all knobs, or those that match the patterns.", false },
    { OPTION_VERBOSE, "verbose v", NULL, "Say where each value was set.", false },
    { OPTION_RAW, "raw", NULL, "Show values as written, as -dump does.", false },
    { OPTION_EXPANDED, "expanded", NULL, "Expand the values in a dump.", false },
    { OPTION_JSON, "json", NULL, "Write JSON.", false },
    { OPTION_SUBSYSTEM, "subsystem", "NAME", "Let NAME.KNOB override KNOB.", false },
    { OPTION_DAEMON, "daemon negotiator collector schedd", NULL, "Ask the running allotd.", false },
    { OPTION_CHECK, "check", NULL, "Check the configuration and its policy.", false },
    { OPTION_SLOTS, "slots", "FILE", "Check against these slot ads too.", false },
    { OPTION_JOBS, "jobs", "FILE", "Check against these job ads too.", false },
    { 0 },
};

struct config_command {
    struct manager_connection connection;
    struct lint_request lint;
    VEC(const char *) operands;
    VEC(regex_t) patterns; /* the operands of a dump */
    const char *subsystem;
    bool dumps, is_verbose, is_raw, is_expanded, asks_daemon, checks;
    struct table *json; /* NULL for text */
    int status;
};

/* Any but the name may be NULL. */
struct knob_view {
    const char *name;
    const char *value;
    const char *origin;
    const char *raw;
    const char *initial;
};

/* A dump can be read back, so a value of several lines is a block. */
static void print_assignment(const char *name, const char *value)
{
    if (strchr(value, '\n') != NULL)
        printf("%s @=end_of_%s\n%s\n@end_of_%s\n", name, name, value, name);
    else
        printf("%s = %s\n", name, value);
}

static void print_details(const struct knob_view *knob, const char *shown)
{
    printf(" # at: %s\n", knob->origin);
    if (knob->raw != NULL && strcmp(knob->raw, shown) != 0 && strchr(knob->raw, '\n') == NULL)
        printf(" # raw: %s = %s\n", knob->name, knob->raw);
    if (knob->initial != NULL && knob->initial != knob->raw)
        printf(" # default: %s\n", knob->initial);
}

static void show(struct config_command *request, const struct knob_view *knob)
{
    const char *shown = request->is_raw && knob->raw != NULL ? knob->raw : knob->value;

    if (shown == NULL && !request->dumps) {
        fprintf(stderr, "Not defined: %s\n", knob->name);
        request->status = EXIT_FAILURE;
    }
    if (request->json != NULL) {
        table_text(request->json, knob->name);
        table_text(request->json, knob->value);
        table_text(request->json, knob->raw);
        table_text(request->json, knob->origin);
    } else if (request->dumps || (request->is_verbose && (knob->raw != NULL || shown != NULL))) {
        print_assignment(knob->name, shown != NULL ? shown : "");
        if (request->is_verbose)
            print_details(knob, shown != NULL ? shown : "");
    } else if (shown != NULL) {
        puts(shown);
    }
}

static void show_from_files(struct config_command *request, const struct config *config,
                            const char *name)
{
    struct knob_view knob = { .name = name,
                              .raw = config_raw(config, name),
                              .initial = config_default(config, name) };
    struct allot_err err;

    if (knob.raw != NULL)
        knob.origin = config_origin(config, name);
    if ((!request->is_raw || request->json != NULL) &&
        config_expand(config, name, &knob.value, &err) < 0)
        request->status = command_fail(&err);
    else
        show(request, &knob);
}

static bool is_selected(const struct config_command *request, const char *name)
{
    for (size_t i = 0; i < request->patterns.count; i++) {
        if (regexec(&request->patterns.items[i], name, 0, NULL, 0) == 0)
            return true;
    }
    return request->patterns.count == 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static void dump_files(struct config_command *request, const struct config *config)
{
    strvec names = config_default_names(config);

    map_foreach (entry, &config_settings(config)->by_name)
        vec_push(&names, xstrdup(entry->key));
    vec_sort(&names, compare_names);
    for (size_t i = 0; i < names.count; i++) {
        bool is_repeat = i > 0 && strcasecmp(names.items[i - 1], names.items[i]) == 0;

        if (!is_repeat && is_selected(request, names.items[i]))
            show_from_files(request, config, names.items[i]);
    }
    for (size_t i = 0; request->json == NULL && i < config_sources(config)->count; i++)
        printf("# Read: %s\n", config_sources(config)->items[i]);
    strvec_free(&names);
}

static int read_files(struct config_command *request, struct allot_err *err)
{
    const char *path = request->connection.config_path,
               *local_name = request->connection.local_name;
    struct config *config = local_name != NULL
                                ? daemon_config_read(path, local_name, err)
                                : config_read_site(path, request->subsystem, true, err);

    if (config == NULL)
        return -1;
    for (size_t i = 0; i < config_warnings(config)->count; i++)
        command_warn("%s", config_warnings(config)->items[i]);
    if (request->dumps)
        dump_files(request, config);
    for (size_t i = 0; !request->dumps && i < request->operands.count; i++)
        show_from_files(request, config, request->operands.items[i]);
    config_destroy(config);
    return 0;
}

static int show_answer(void *request, const struct ad *answer, struct allot_err *err)
{
    struct knob_view knob = { .name = ad_string(answer, ATTR_NAME),
                              .value = ad_string(answer, ATTR_VALUE),
                              .origin = ad_string(answer, ATTR_ORIGIN) };

    if (knob.name == NULL || knob.origin == NULL)
        return err_set(err, "allotd's answer names no knob or no origin");
    if (is_selected(request, knob.name))
        show(request, &knob);
    return 0;
}

static int ask_daemon(struct config_command *request, struct allot_err *err)
{
    struct manager_connection *connection = &request->connection;
    int rc = connection_open(connection, err);

    if (rc == 0 && request->dumps)
        return client_call_ads(connection->client, VERB_CONFIG, NO_PAYLOAD, show_answer, request,
                               err);
    for (size_t i = 0; rc == 0 && i < request->operands.count; i++) {
        struct payload question = { .fields = ad_begin(connection->store) };
        const struct ad *answer;

        ad_set_string(question.fields, ATTR_NAME, request->operands.items[i]);
        answer = client_ask(connection->client, VERB_CONFIG, question, err);
        rc = answer != NULL ? show_answer(request, answer, err) : -1;
        ad_release(answer);
    }
    return rc;
}

static void take_option(struct config_command *request, int id, const struct options *options)
{
    request->dumps |= id == OPTION_DUMP;
    request->is_verbose |= id == OPTION_VERBOSE;
    request->is_raw |= id == OPTION_RAW;
    request->is_expanded |= id == OPTION_EXPANDED;
    request->asks_daemon |= id == OPTION_DAEMON || id == OPTION_POOL;
    request->checks |= id == OPTION_CHECK;
    request->lint.writes_json |= id == OPTION_JSON;
    if (id == OPTION_OPERAND)
        vec_push(&request->operands, options->value);
    else if (id == OPTION_SUBSYSTEM)
        request->subsystem = options->value;
    else if (id == OPTION_SLOTS)
        request->lint.slots_path = options->value;
    else if (id == OPTION_JOBS)
        request->lint.jobs_path = options->value;
    else
        connection_option(&request->connection, id, options);
}

static void read_options(struct config_command *request, int argc, char **argv)
{
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = { argc, argv,
                               "allot config [OPTION]... KNOB... | -dump [PATTERN]... | -check",
                               own_options, .shared = shared };
    int id;

    while ((id = options_next(&options)) != OPTION_END)
        take_option(request, id, &options);
    if (request->checks && (request->dumps || request->asks_daemon || request->operands.count > 0))
        options_fail(&options, "-check reads the files, and takes no knobs");
    if (!request->checks && (request->lint.slots_path != NULL || request->lint.jobs_path != NULL))
        options_fail(&options, "-slots and -jobs go with -check");
    if (!request->checks && !request->dumps && request->operands.count == 0)
        options_fail(&options, "name a knob, or give -dump or -check");
    if (request->asks_daemon && request->is_raw)
        options_fail(&options, "allotd tells only expanded values");
    for (size_t i = 0; request->dumps && i < request->operands.count; i++) {
        vec_push(&request->patterns, (regex_t){ 0 });
        if (regcomp(&vec_last(&request->patterns), request->operands.items[i],
                    REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
            options_fail(&options, "\"%s\" is not a regular expression",
                         request->operands.items[i]);
    }
    request->is_raw |= request->dumps && !request->is_expanded;
}

int command_config(int argc, char **argv)
{
    static const struct column columns[] = {
        { .heading = "name" }, { .heading = "value" }, { .heading = "raw" }, { .heading = "origin" }
    };
    struct config_command request = { .subsystem = "TOOL" };
    struct allot_err err;

    read_options(&request, argc, argv);
    if (request.checks) {
        request.lint.config_path = request.connection.config_path;
        request.lint.is_verbose = request.is_verbose;
        return lint_run(&request.lint);
    }
    if (request.lint.writes_json)
        request.json = table_create(columns, ARRAY_SIZE(columns));
    if ((request.asks_daemon ? ask_daemon(&request, &err) : read_files(&request, &err)) < 0)
        request.status = command_fail(&err);
    else if (request.json != NULL)
        table_print(request.json, TABLE_JSON);
    table_destroy(request.json);
    connection_close(&request.connection);
    vec_foreach (pattern, &request.patterns)
        regfree(pattern);
    vec_free(&request.patterns);
    vec_free(&request.operands);
    return request.status;
}
