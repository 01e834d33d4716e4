/*
 * cmd_rm.c - `allot rm`, `hold` and `release`, which differ only in their words and a few options.
 */
#include <stdio.h>

#include "cli/jobs/queue_query.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

enum {
    OPTION_ALL = 1,
    OPTION_WHERE,
    OPTION_REASON,
    OPTION_FORCE,
    OPTION_SUBCODE,
};

static const struct option_spec choice_options[] = {
    { OPTION_ALL, "all", NULL, "All your jobs; for an administrator, all jobs.", false },
    { OPTION_WHERE, "constraint", "EXPR", "The jobs for which EXPR is true.", false },
    { OPTION_REASON, "reason", "TEXT", "Why, for the job's ad and its Log.", false },
    { 0 },
};

struct job_change_kind {
    const char *verb;
    const char *synopsis;
    const char *done;     /* "Job 1.0 ..." */
    const char *unsuited; /* "job 1.0 ..." */
    const struct option_spec *options;
};

/* What an operand or an option names. */
struct job_change_target {
    enum {
        TARGET_JOB, /* or a cluster */
        TARGET_OWNER,
        TARGET_CONSTRAINT,
        TARGET_ALL,
    } kind;
    const char *text;
};

struct job_change_command {
    const struct job_change_kind *action;
    struct manager_connection connection;
    VEC(struct job_change_target) targets;
    const char *reason;
    int64_t subcode;
    bool is_forced;
};

static void add_constraint(struct job_change_command *command, const struct options *options)
{
    struct allot_err err;

    if (expr_check(span_of(options->value), SYNTAX_OLD, &err) < 0)
        options_fail(options, "-constraint: %s", err.text);
    vec_push(&command->targets, (struct job_change_target){ TARGET_CONSTRAINT, options->value });
}

static void read_options(struct job_change_command *command, int argc, char **argv)
{
    static const struct option_spec *const shared[] = { choice_options, connect_options, NULL };
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = command->action->synopsis,
                               .own = command->action->options,
                               .shared = shared };

    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_OPERAND)
            vec_push(&command->targets,
                     (struct job_change_target){
                         operand_is_job(&options) ? TARGET_JOB : TARGET_OWNER, options.value });
        else if (id == OPTION_ALL)
            vec_push(&command->targets, (struct job_change_target){ TARGET_ALL, "" });
        else if (id == OPTION_WHERE)
            add_constraint(command, &options);
        else if (id == OPTION_REASON)
            command->reason = options.value;
        else if (id == OPTION_FORCE)
            command->is_forced = true;
        else if (id == OPTION_SUBCODE)
            command->subcode = options_int(&options, INT32_MIN, INT32_MAX);
        else
            connection_option(&command->connection, id, &options);
    }
    if (command->targets.count == 0)
        options_fail(&options, "name a job, a cluster or an owner, or give -constraint or -all");
}

static struct ad_builder *fields_for(const struct job_change_command *command,
                                     const struct job_change_target *target)
{
    struct ad_builder *fields = ad_begin(command->connection.store);

    if (target->kind == TARGET_JOB || target->kind == TARGET_OWNER)
        ad_set_string(fields, target->kind == TARGET_JOB ? ATTR_JOB : ATTR_OWNER, target->text);
    else if (target->kind == TARGET_CONSTRAINT) /* which has been checked */
        ad_set_text(fields, ATTR_CONSTRAINT, span_of(target->text), SYNTAX_OLD, NULL);
    else
        ad_set_bool(fields, ATTR_CONSTRAINT, true);
    if (command->reason != NULL)
        ad_set_string(fields, ATTR_REASON, command->reason);
    ad_set_int(fields, ATTR_SUB_CODE, command->subcode);
    ad_set_bool(fields, ATTR_FORCE, command->is_forced);
    return fields;
}

static bool is_one_job(const struct job_change_target *target)
{
    return target->kind == TARGET_JOB && strchr(target->text, '.') != NULL;
}

/* What follows "job" or "jobs". The caller frees it. */
static char *describe(const struct job_change_target *target)
{
    static const char *const links[] = {
        [TARGET_JOB] = " in cluster ",
        [TARGET_OWNER] = " of user ",
        [TARGET_CONSTRAINT] = " matching constraint ",
        [TARGET_ALL] = "",
    };

    return xasprintf("%s%s", is_one_job(target) ? " " : links[target->kind], target->text);
}

/* Others' jobs are no fault when a choice by expression happens to take them in. */
static int report(const struct job_change_command *command, const struct job_change_target *target,
                  const struct ad *counts, struct allot_err *err)
{
    const char *unsuited =
        command->is_forced ? "not removed yet, which -forcex needs" : command->action->unsuited;
    bool is_one = is_one_job(target);
    char *which = describe(target);
    int rc = 0;

    if (ad_int(counts, ATTR_CHANGED, 0) > 0)
        printf(is_one ? "Job%s %s\n" : "All jobs%s have been %s\n", which, command->action->done);
    else if (ad_int(counts, ATTR_UNSUITED, 0) > 0)
        rc = err_set(err, is_one ? "job%s is %s" : "the jobs%s are %s", which, unsuited);
    else if (ad_int(counts, ATTR_DENIED, 0) > 0 && target->kind != TARGET_ALL)
        rc = err_set(err, "permission denied: %s%s %s not yours", is_one ? "job" : "the jobs",
                     which, is_one ? "is" : "are");
    else if (target->kind == TARGET_ALL)
        command_warn("you have no jobs in the queue");
    else
        rc = err_set(err, "there is no job%s in the queue", which);
    free(which);
    return rc;
}

static int carry_out(const struct job_change_command *command,
                     const struct job_change_target *target, struct allot_err *err)
{
    const struct ad *counts =
        client_ask(command->connection.client, command->action->verb,
                   (struct payload){ .fields = fields_for(command, target) }, err);
    int rc = counts != NULL ? report(command, target, counts, err) : -1;

    ad_release(counts);
    return rc;
}

static int run(const struct job_change_kind *action, int argc, char **argv)
{
    struct job_change_command command = { .action = action };
    int status = EXIT_SUCCESS;
    struct allot_err err;

    read_options(&command, argc, argv);
    if (connection_open(&command.connection, &err) < 0) {
        status = command_fail(&err);
    } else {
        vec_foreach (target, &command.targets) {
            if (carry_out(&command, target, &err) < 0)
                status = command_fail(&err);
        }
    }
    vec_free(&command.targets);
    connection_close(&command.connection);
    return status;
}

#define OPERANDS " [OPTION]... [JOB | CLUSTER | OWNER]..."

int command_rm(int argc, char **argv)
{
    static const struct option_spec options[] = {
        { OPTION_FORCE, "forcex", NULL, "Drop removed jobs without waiting for their nodes.",
          false },
        { 0 },
    };
    static const struct job_change_kind action = { VERB_JOB_REMOVE, "allot rm" OPERANDS,
                                                   "marked for removal", "already being removed",
                                                   options };

    return run(&action, argc, argv);
}

int command_hold(int argc, char **argv)
{
    static const struct option_spec options[] = {
        { OPTION_SUBCODE, "subcode", "N", "The HoldReasonSubCode.", false },
        { 0 },
    };
    static const struct job_change_kind action = { VERB_JOB_HOLD, "allot hold" OPERANDS, "held",
                                                   "already held or being removed", options };

    return run(&action, argc, argv);
}

int command_release(int argc, char **argv)
{
    static const struct option_spec options[] = { { 0 } };
    static const struct job_change_kind action = { VERB_JOB_RELEASE, "allot release" OPERANDS,
                                                   "released", "not held", options };

    return run(&action, argc, argv);
}
