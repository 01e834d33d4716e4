#include "submit/submit.h"

#include "base/file.h"
#include "pool/attr_names.h"
#include "submit/draft.h"
#include "submit/items.h"
#include "submit/jdl.h"
#include "submit/job_review.h"

struct submit {
    struct description *description;
    char *origin;
    struct script *script;
    strvec script_warnings;
    const char *implied_queue; /* the statement for a file that has none, or NULL */
    size_t statements;         /* queue statements so far */
    size_t jobs;               /* in those */

    /* The statement being carried out. */
    struct items items;
    char *statement_origin;
    size_t row;
    int64_t step;
    const struct ad *job; /* the last one, whole; kept while the next would be the same */

    const struct ad *cluster;
    char *executable; /* as the cluster's statement had it, not expanded */
};

static struct script *open_script(struct submit *submit)
{
    return script_create(&(struct script_options){ .scope = &submit->description->scope,
                                                   .has_commands = true,
                                                   .is_sealed = submit->description->is_sealed,
                                                   .warnings = &submit->script_warnings });
}

/* Makes the assignments up to the next command. Returns as script_next() does. */
static int next_command(struct submit *submit, struct script *script, struct statement *statement,
                        struct allot_err *err)
{
    struct description *description = submit->description;
    int rc;

    while ((rc = script_next(script, statement, err)) > 0 && statement->name != NULL) {
        if (settings_assign(&description->settings, &description->scope, statement, NULL, err) < 0)
            return -1;
    }
    vec_foreach (warning, &submit->script_warnings)
        description_warn(description, "%s", *warning);
    strvec_free(&submit->script_warnings);
    return rc;
}

static int read_command_line(struct submit *submit, const strvec *lines, struct allot_err *err)
{
    struct script *script = open_script(submit);
    struct statement statement;
    struct buf text = { 0 };
    int rc;

    for (size_t i = 0; i < lines->count; i++)
        buf_printf(&text, "%s\n", lines->items[i]);
    script_push_text(script, span_of(buf_text(&text)), "command line");
    rc = next_command(submit, script, &statement, err);
    if (rc > 0)
        rc = err_set(err, "%s: expected NAME = VALUE, not \"%s\"", statement.origin,
                     statement.value);
    script_destroy(script);
    buf_free(&text);
    return rc;
}

static struct submit *open_text(struct span text, const char *origin, bool is_sealed,
                                const struct submit_context *context, struct allot_err *err)
{
    struct submit *submit = xcalloc(1, sizeof(*submit));
    bool is_jdl = jdl_recognize(span_without_bom(text));

    submit->description = description_create(context, origin, is_sealed);
    submit->origin = xstrdup(origin);
    submit->script = open_script(submit);
    submit->implied_queue = context->queue == NULL && is_jdl ? "" : context->queue;
    if (!is_jdl)
        script_push_text(submit->script, text, origin);
    if (read_command_line(submit, &context->prepended, err) < 0 ||
        (is_jdl && jdl_read(submit->description, span_without_bom(text), origin, err) < 0)) {
        submit_close(submit);
        return NULL;
    }
    return submit;
}

struct submit *submit_open(const char *path, const struct submit_context *context,
                           struct allot_err *err)
{
    struct buf text = { 0 };
    struct submit *submit = NULL;

    if (file_read_text(path, SUBMIT_FILE_BYTES_MAX, &text, err) == 0)
        submit = open_text(span_of(buf_text(&text)),
                           strcmp(path, "-") == 0 ? "standard input" : path, false, context, err);
    buf_free(&text);
    return submit;
}

struct submit *submit_open_text(struct span text, const char *origin,
                                const struct submit_context *context, struct allot_err *err)
{
    if (memchr(text.data, '\0', text.len) == NULL)
        return open_text(text, origin, true, context, err);
    err_set(err, "%s: it holds a NUL byte, so it is not text", origin);
    return NULL;
}

void submit_close(struct submit *submit)
{
    if (submit == NULL)
        return;
    ad_release(submit->job);
    ad_release(submit->cluster);
    items_free(&submit->items);
    script_destroy(submit->script);
    strvec_free(&submit->script_warnings);
    description_destroy(submit->description);
    free(submit->statement_origin);
    free(submit->executable);
    free(submit->origin);
    free(submit);
}

/* As in HTCondor, another executable starts another cluster. */
static void choose_cluster(struct submit *submit)
{
    struct description *description = submit->description;
    const struct setting *setting = settings_find(&description->settings, "executable");
    const char *executable = setting != NULL ? buf_text(&setting->raw) : "";

    if (submit->cluster != NULL && strcmp(executable, submit->executable) != 0) {
        ad_release(submit->cluster);
        submit->cluster = NULL;
        description->counters[COUNTER_CLUSTER]++;
        description->counters[COUNTER_PROCESS] = 0;
    }
    free(submit->executable);
    submit->executable = xstrdup(executable);
}

static int begin_statement(struct submit *submit, const char *arguments, const char *origin,
                           struct allot_err *err)
{
    struct items *items = &submit->items;
    size_t rows;

    free(submit->statement_origin);
    submit->statement_origin = xstrdup(origin);
    if (submit->statements++ == 0 &&
        read_command_line(submit, &submit->description->context.appended, err) < 0)
        return -1;
    choose_cluster(submit);
    if (items_read(items, submit->description, arguments, submit->script, err) < 0)
        return err_prefix(err, "%s: queue", submit->statement_origin);
    vec_foreach (warning, &items->warnings)
        description_warn(submit->description, "%s: queue: %s", submit->statement_origin, *warning);
    rows = items->jobs_each > 0 ? items_selected(items) : 0;
    if (rows > 0 && (size_t)items->jobs_each > (SUBMIT_JOBS_MAX - submit->jobs) / rows)
        return err_set(err, "%s: queue: that is more than the limit of %d jobs in one file",
                       submit->statement_origin, SUBMIT_JOBS_MAX);
    if (rows == 0)
        description_warn(submit->description, "%s: this queues no jobs", submit->statement_origin);
    submit->jobs += rows * (size_t)items->jobs_each;
    submit->row = rows > 0 ? items->first : items->end;
    submit->step = 0;
    return 1;
}

/* Returns 1 once a queue statement has begun, 0 at the end of the file, or -1. */
static int next_statement(struct submit *submit, struct allot_err *err)
{
    struct statement statement;
    struct span keyword;
    int rc;

    items_assign(&submit->items, "", &submit->description->settings, submit->statement_origin);
    items_free(&submit->items);
    rc = next_command(submit, submit->script, &statement, err);
    if (rc == 0 && submit->statements == 0 && submit->implied_queue != NULL)
        return begin_statement(submit, submit->implied_queue, submit->origin, err);
    if (rc == 0 && submit->statements == 0)
        return err_set(err, "%s: there is no `queue` statement, so no job", submit->origin);
    if (rc <= 0)
        return rc;
    keyword = (struct span){ statement.value, strcspn(statement.value, " \t") };
    if (!span_equals_folded(keyword, "queue"))
        return err_set(err, "%s: expected NAME = VALUE or `queue`, not \"%.80s\"", statement.origin,
                       statement.value);
    if (submit->description->context.queue != NULL)
        return err_set(err, "%s: the file has a `queue` statement, so -queue cannot be used",
                       statement.origin);
    return begin_statement(submit, statement.value + keyword.len, statement.origin, err);
}

/* Begins a child of the cluster that differs from it as `job` does. */
static struct ad_builder *begin_difference(const struct ad *cluster, const struct ad *job)
{
    struct ad_builder *builder = ad_begin_child(cluster);
    struct ad_cursor own = { .ad = job }, inherited = { .ad = cluster };
    struct ad_attr attr;

    while (job != cluster && ad_next(&own, &attr)) {
        if (ad_fingerprint(job, attr.name->key) != ad_fingerprint(cluster, attr.name->key))
            ad_set_attr(builder, attr.name->spelling, &attr);
    }
    while (job != cluster && ad_next(&inherited, &attr)) {
        if (ad_fingerprint(job, attr.name->key) == 0)
            ad_set_value(builder, attr.name->spelling, value_undefined());
    }
    return builder;
}

static int redraft(struct submit *submit, struct allot_err *err)
{
    struct description *description = submit->description;
    const struct ad *job;

    if (submit->step == 0)
        items_assign(&submit->items, submit->items.rows.items[submit->row], &description->settings,
                     submit->statement_origin);
    description->counters[COUNTER_ITEM] = (int64_t)submit->row;
    description->counters[COUNTER_STEP] = submit->step;
    description->varies = false;
    description->scope.work = 0;
    job = draft_job(description, submit->statement_origin, err);
    if (job != NULL && submit->row == submit->items.first && submit->step == 0)
        job_review(description, job, submit->statement_origin);
    ad_release(submit->job);
    submit->job = job;
    if (submit->cluster == NULL)
        submit->cluster = ad_keep(job);
    return job != NULL ? 0 : -1;
}

int submit_next(struct submit *submit, const struct ad **job, struct allot_err *err)
{
    struct description *description = submit->description;
    struct ad_builder *builder;

    while (submit->row >= submit->items.end) {
        int rc = next_statement(submit, err);

        if (rc == 0 && submit->jobs > 0)
            description_warn_unused(description);
        if (rc <= 0)
            return rc;
    }
    if ((submit->step == 0 || description->varies) && redraft(submit, err) < 0)
        return -1;
    builder = begin_difference(submit->cluster, submit->job);
    ad_set_int(builder, ATTR_PROC_ID, description->counters[COUNTER_PROCESS]++);
    *job = ad_finish(builder);
    if (++submit->step == submit->items.jobs_each) {
        submit->step = 0;
        submit->row += submit->items.stride;
    }
    return 1;
}
