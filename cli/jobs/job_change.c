#include "cli/jobs/job_change.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/common/diagnostics.h"
#include "cli/jobs/queue_query.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

enum {
    OPTION_ALL = 100,
    OPTION_WHERE,
};

static const struct option_spec choice_options[] = {
    { OPTION_ALL, "all", NULL, "All your jobs; for an administrator, all jobs.", false },
    { OPTION_WHERE, "constraint", "EXPR", "The jobs for which EXPR is true.", false },
    { 0 },
};

const struct option_spec *const job_change_options[] = { choice_options, connect_options, NULL };

void job_change_init(struct job_change *change, const char *verb, const char *done,
                     const char *unsuited)
{
    *change = (struct job_change){ verb, done, unsuited, .connection.store = ad_store_create() };
    change->fields = ad_begin(change->connection.store);
}

void job_change_init_edit(struct job_change *change, const char *done)
{
    job_change_init(change, VERB_JOB_EDIT, done, "being removed");
    change->edits = ad_begin(change->connection.store);
}

void job_change_option(struct job_change *change, int id, const struct options *options)
{
    struct job_change_target target = { TARGET_ALL, "" };
    struct allot_err err;

    if (connection_option(&change->connection, id, options))
        return;
    if (id == OPTION_WHERE && expr_check(span_of(options->value), SYNTAX_OLD, &err) < 0)
        options_fail(options, "-constraint: %s", err.text);
    if (id == OPTION_WHERE)
        target = (struct job_change_target){ TARGET_CONSTRAINT, options->value };
    else if (id == OPTION_OPERAND)
        target = (struct job_change_target){ operand_is_job(options) ? TARGET_JOB : TARGET_OWNER,
                                             options->value };
    vec_push(&change->targets, target);
}

static struct ad_builder *fields_for(const struct ad *own, const struct job_change_target *target)
{
    struct ad_builder *fields = ad_begin_copy(own);

    if (target->kind == TARGET_JOB || target->kind == TARGET_OWNER)
        ad_set_string(fields, target->kind == TARGET_JOB ? ATTR_JOB : ATTR_OWNER, target->text);
    else if (target->kind == TARGET_CONSTRAINT) /* which has been checked */
        ad_set_text(fields, ATTR_CONSTRAINT, span_of(target->text), SYNTAX_OLD, NULL);
    else
        ad_set_bool(fields, ATTR_CONSTRAINT, true);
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
static int report(const struct job_change *change, const struct job_change_target *target,
                  const struct ad *counts, struct allot_err *err)
{
    int64_t changed = ad_int(counts, ATTR_CHANGED, 0), refused = ad_int(counts, ATTR_REFUSED, 0);
    bool is_one = is_one_job(target);
    char *which = describe(target);
    int rc = 0;

    if (refused > 0 && is_one)
        rc = err_set(err, "%s", ad_text(counts, ATTR_REASON));
    else if (refused > 0)
        rc = err_set(err, "%" PRId64 " of %" PRId64 " jobs%s stay as they were, such as %s",
                     refused, changed + refused, which, ad_text(counts, ATTR_REASON));
    else if (changed > 0)
        printf(is_one ? "Job%s %s\n" : "All jobs%s have been %s\n", which, change->done);
    else if (ad_int(counts, ATTR_UNSUITED, 0) > 0)
        rc = err_set(err, is_one ? "job%s is %s" : "the jobs%s are %s", which, change->unsuited);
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

struct change_request {
    const struct job_change *change;
    const struct job_change_target *target;
    int rc;
    struct allot_err err;
};

static int take_reply(void *context, const struct message *answer, struct allot_err *err)
{
    struct change_request *request = context;
    struct span warning;

    (void)err;
    for (struct span rest = answer->body; span_next_word(&rest, "\n", &warning);)
        command_warn("%.*s", SPAN_ARGS(warning));
    request->rc = report(request->change, request->target, answer->fields, &request->err);
    return 0;
}

static int carry_out(const struct job_change *change, const struct ad *fields, struct span body)
{
    int status = EXIT_SUCCESS;

    vec_foreach (target, &change->targets) {
        struct change_request request = { .change = change, .target = target };

        if (client_call(change->connection.client, change->verb,
                        (struct payload){ fields_for(fields, target), body }, take_reply, &request,
                        &request.err) < 0 ||
            request.rc < 0)
            status = command_fail(&request.err);
    }
    return status;
}

int job_change_run(struct job_change *change, const struct options *options)
{
    const struct ad *fields = ad_finish(change->fields);
    struct buf body = { 0 };
    struct allot_err err;
    int status;

    if (change->targets.count == 0)
        options_fail(options, "name a job, a cluster or an owner, or give -constraint or -all");
    if (change->edits != NULL) {
        const struct ad *edits = ad_finish(change->edits);

        body_add_ad(&body, edits, NULL);
        ad_release(edits);
    }
    status = connection_open(&change->connection, &err) < 0
                 ? command_fail(&err)
                 : carry_out(change, fields, body_of(&body));
    buf_free(&body);
    ad_release(fields);
    vec_free(&change->targets);
    connection_close(&change->connection);
    return status;
}
