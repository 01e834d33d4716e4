/* cmd_why.c - `allot why`: the negotiator's own reasons, from the live pool or from files. */
#include <stdio.h>

#include "cli/common/connect.h"
#include "cli/match_files.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/why_verb.h"

enum why_option {
    OPT_JOB = 1,
    OPT_GROUP,
    OPT_MACHINE,
    OPT_JSON
};

static const struct option_spec why_options[] = {
    { OPT_JOB, "job", "ID", "Ask about a job, whatever else has that name.", false },
    { OPT_GROUP, "group", "NAME", "The same for a group.", false },
    { OPT_MACHINE, "machine", "NAME", "The same for a machine or slot.", false },
    { OPT_JSON, "json", NULL, "Print one JSON object.", false },
    { 0 },
};

struct why_command {
    const char *kind; /* NULL to let the name decide */
    const char *subject;
    bool as_json;
    bool on_files;
    struct manager_connection connection;
    struct match_files files;
};

static void read_options(int argc, char **argv, struct why_command *command)
{
    static const struct option_spec *const shared[] = { connect_options, match_file_options, NULL };
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot why [OPTION]... JOB|GROUP|MACHINE|SUBMITTER",
        .own = why_options,
        .shared = shared,
    };

    for (int option; (option = options_next(&options)) != OPTION_END;) {
        if (option == OPT_JSON) {
            command->as_json = true;
        } else if (match_files_option(&command->files, option, &options)) {
            command->on_files = true;
        } else if (!connection_option(&command->connection, option, &options)) {
            if (command->subject != NULL)
                options_fail(&options, "ask about one thing at a time");
            command->subject = options.value;
            command->kind = option != OPTION_OPERAND ? why_options[option - OPT_JOB].names : NULL;
        }
    }
    if (command->subject == NULL)
        options_fail(&options, "name a job, a group, a machine or a submitter");
    if (command->on_files)
        match_files_require(&command->files, &options);
}

static int ask_files(struct why_command *command, struct buf *out, struct allot_err *err)
{
    struct question question = { .subject = command->subject }, *questions[] = { &question };
    struct match_files *files = &command->files;
    int rc;

    question_kind_named(command->kind, &question.kind);
    files->config_path = command->connection.config_path;
    files->input.questions = questions;
    files->input.question_count = ARRAY_SIZE(questions);
    rc = match_files_load(files, err);
    if (rc == 0)
        match_files_run(files);
    if (rc == 0 && !question.is_answered)
        rc = err_set(err, "%s", buf_text(&question.text));
    if (rc == 0)
        buf_puts(out, buf_text(command->as_json ? &question.json : &question.text));
    question_free(&question);
    match_files_close(files);
    return rc;
}

static int ask_pool(struct why_command *command, struct buf *out, struct allot_err *err)
{
    struct manager_connection *connection = &command->connection;
    int rc = connection_open(connection, err);

    if (rc == 0) {
        struct ad_builder *fields = ad_begin(connection->store);

        ad_set_string(fields, ATTR_SUBJECT, command->subject);
        ad_set_bool(fields, ATTR_JSON, command->as_json);
        if (command->kind != NULL)
            ad_set_string(fields, ATTR_KIND, command->kind);
        rc = client_call_bytes(connection->client, VERB_WHY, (struct payload){ .fields = fields },
                               out, err);
    }
    connection_close(connection);
    return rc;
}

int command_why(int argc, char **argv)
{
    struct why_command command = { 0 };
    struct buf out = { 0 };
    struct allot_err err;
    int rc;

    read_options(argc, argv, &command);
    rc = (command.on_files ? ask_files : ask_pool)(&command, &out, &err);
    fputs(buf_text(&out), stdout);
    buf_free(&out);
    return rc < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
