/* cmd_match.c - `allot match`: one cycle on files. */
#include <jansson.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/match_files.h"
#include "cli/subcommands.h"
#include "report/escape.h"
#include "report/table.h"

enum match_option {
    OPT_CONFIG = 1,
    OPT_JSON,
    OPT_STATS,
};

static const struct option_spec match_options[] = {
    { OPT_CONFIG, "config", "FILE", "The policy.", false },
    { OPT_JSON, "json", NULL, "Print an array with one object a match.", false },
    { OPT_STATS, "stats", NULL, "End standard error with a line of JSON: times and counts.",
      false },
    { 0 },
};

struct match_command {
    struct match_files files;
    bool as_json;
    bool with_stats;
};

static void read_options(int argc, char **argv, struct match_command *command)
{
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot match [OPTION]... -slots FILE -jobs FILE",
        .own = match_options,
        .shared = (const struct option_spec *const[]){ match_file_options, NULL },
    };

    for (int option; (option = options_next(&options)) != OPTION_END;) {
        if (option == OPT_CONFIG)
            command->files.config_path = options.value;
        else if (option == OPT_JSON)
            command->as_json = true;
        else if (option == OPT_STATS)
            command->with_stats = true;
        else if (!match_files_option(&command->files, option, &options))
            options_fail(&options, "unexpected argument %s", options.value);
    }
    match_files_require(&command->files, &options);
}

static void print_lines(const struct decision *decision)
{
    struct buf out = { 0 };

    vec_foreach (match, &decision->matches) {
        buf_printf(&out, JOB_ID_FORMAT " ", JOB_ID_ARGS(match->job));
        escape_terminal(&out, match->slot_name);
        buf_putc(&out, ' ');
        escape_terminal(&out, match->submitter);
        buf_printf(&out, " %.15g\n", match->weight);
    }
    fputs(buf_text(&out), stdout);
    buf_free(&out);
}

static void print_json(const struct decision *decision)
{
    static const struct column columns[] = {
        { .heading = "job" },
        { .heading = "slot" },
        { .heading = "submitter" },
        { .heading = "group" },
        { .heading = "weight", .type = COLUMN_NUMBER },
        { .heading = "cores", .type = COLUMN_NUMBER },
        { .heading = "evicts" },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (match, &decision->matches) {
        struct buf victims = { 0 };

        for (size_t i = 0; i < match->victim_count; i++)
            buf_printf(&victims, "%s%s", i > 0 ? " " : "", match->victims[i].slot_name);
        table_textf(table, JOB_ID_FORMAT, JOB_ID_ARGS(match->job));
        table_text(table, match->slot_name);
        table_text(table, match->submitter);
        table_text(table, match->group);
        table_real(table, match->weight);
        table_real(table, match->cores);
        table_text(table, victims.data);
        buf_free(&victims);
    }
    table_print(table, TABLE_JSON);
    table_destroy(table);
}

static void print_warnings(const struct match_files *files)
{
    const char *complaint = cycle_complaint(files->cache);

    vec_foreach (bad, &files->decision->bad_slots)
        command_warn("slot %s is set aside: %s", bad->slot_name, bad->fault);
    if (complaint != NULL)
        command_warn("%s", complaint);
}

static void print_stats(const struct match_files *files, double load_s, double cycle_s)
{
    const struct decision *decision = files->decision;
    json_int_t evictions = 0;
    double cores = 0;
    json_t *stats;

    vec_foreach (match, &decision->matches) {
        cores += match->cores;
        evictions += (json_int_t)match->victim_count;
    }
    stats = must_alloc(json_pack("{sf sf sI sf sI sI sI}", "load_s", load_s, "cycle_s", cycle_s,
                                 "matches", (json_int_t)decision->matches.count, "cores", cores,
                                 "evictions", evictions, "slots", (json_int_t)files->slot_count,
                                 "idle_jobs", (json_int_t)files->jobs.count));
    fflush(stdout);
    json_dumpf(stats, stderr, JSON_REAL_PRECISION(9));
    fputc('\n', stderr);
    json_decref(stats);
}

int command_match(int argc, char **argv)
{
    struct match_command command = { 0 };
    struct match_files *files = &command.files;
    double started = clock_steady(), loaded, decided;
    struct allot_err err;

    read_options(argc, argv, &command);
    if (match_files_load(files, &err) < 0) {
        match_files_close(files);
        return command_fail(&err);
    }
    loaded = clock_steady();
    match_files_run(files);
    decided = clock_steady();
    if (command.as_json)
        print_json(files->decision);
    else
        print_lines(files->decision);
    print_warnings(files);
    if (command.with_stats)
        print_stats(files, loaded - started, decided - loaded);
    match_files_close(files);
    return EXIT_SUCCESS;
}
