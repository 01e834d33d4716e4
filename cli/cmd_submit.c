/* cmd_submit.c - `allot submit`: reads a submit file or JDL, and queues its jobs or prints them. */
#include <bsd/stdlib.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/jobs/upload.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"
#include "queue/job_files.h"
#include "submit/submit.h"

enum {
    OPTION_DRY_RUN = 1,
    OPTION_APPEND,
    OPTION_QUEUE,
    OPTION_BATCH_NAME,
    OPTION_TERSE,
};

enum {
    TRIES_MAX = 5, /* with a pair of managers */
    TOKEN_BYTES = 33,
};

static const struct option_spec own_options[] = {
    { OPTION_DRY_RUN, "dry-run", "OUT", "Write the jobs' ads to OUT, or -, and queue none.",
      false },
    { OPTION_APPEND, "append a", "LINE", "Read LINE before the first queue statement.", false },
    { OPTION_QUEUE, "queue", "ARGS...", "The queue statement, for a file with none.", false },
    { OPTION_BATCH_NAME, "batch-name", "NAME", "The name under which `allot q` sums up.", false },
    { OPTION_TERSE, "terse", NULL, "Print only the first and last job's id.", false },
    { 0 },
};

struct submitting {
    struct manager_connection connection;
    struct submit_context context;
    const char *path;
    const char *dry_run_path;
    bool is_terse;
    struct buf queue_arguments;

    advec jobs;
    VEC(struct cluster_jobs) clusters; /* point into `jobs` */
    bool is_delivered;                 /* allotd writes this person's output to its place */

    /* With a pair of managers. */
    char token[TOKEN_BYTES]; /* the same in each try, so that only one is queued */
    bool has_committed;      /* a try has asked for that */
    bool is_queued;          /* by an earlier try, says the leader */
};

static void take_operand(struct submitting *submitting, const struct options *options)
{
    if (strchr(options->value, '=') != NULL && access(options->value, F_OK) < 0)
        vec_push(&submitting->context.prepended, xstrdup(options->value));
    else if (submitting->path == NULL)
        submitting->path = options->value;
    else
        options_fail(options, "give one submit file");
}

static void take_queue(struct submitting *submitting, struct options *options)
{
    for (const char *word = options->value; word != NULL; word = options_more(options))
        buf_printf(&submitting->queue_arguments, "%s ", word);
    submitting->context.queue = buf_text(&submitting->queue_arguments);
}

static void read_options(struct submitting *submitting, int argc, char **argv)
{
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot submit [OPTION]... [NAME=VALUE]... [FILE]",
                               .own = own_options,
                               .shared = shared };
    strvec *appended = &submitting->context.appended;

    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_OPERAND)
            take_operand(submitting, &options);
        else if (id == OPTION_DRY_RUN)
            submitting->dry_run_path = options.value;
        else if (id == OPTION_APPEND)
            vec_push(appended, xstrdup(options.value));
        else if (id == OPTION_BATCH_NAME)
            vec_push(appended, xasprintf("batch_name = %s", options.value));
        else if (id == OPTION_QUEUE)
            take_queue(submitting, &options);
        else if (id == OPTION_TERSE)
            submitting->is_terse = true;
        else
            connection_option(&submitting->connection, id, &options);
    }
    if (submitting->path == NULL && isatty(STDIN_FILENO))
        options_fail(&options, "name a submit file");
    if (submitting->path == NULL)
        submitting->path = "-";
}

static void warn(void *is_quiet, const char *text)
{
    if (is_quiet == NULL)
        command_warn("%s", text);
}

static int read_jobs(struct submitting *submitting, struct allot_err *err)
{
    struct submit *submit = submit_open(submitting->path, &submitting->context, err);
    const struct ad *job;
    int rc;

    if (submit == NULL)
        return -1;
    advec_free(&submitting->jobs);
    while ((rc = submit_next(submit, &job, err)) > 0)
        vec_push(&submitting->jobs, job);
    submit_close(submit);
    submitting->clusters.count = 0;
    vec_foreach (each, &submitting->jobs) {
        if (each == submitting->jobs.items || ad_parent(each[0]) != ad_parent(each[-1]))
            vec_push(&submitting->clusters, (struct cluster_jobs){ each, 0 });
        vec_last(&submitting->clusters).count++;
    }
    return rc;
}

static int write_ads(const advec *jobs, const char *path, struct allot_err *err)
{
    FILE *out = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    struct ad_writer writer = { .form = FORM_LONG };
    struct buf text = { 0 };

    if (out == NULL)
        return err_sys(err, "cannot write %s", path);
    vec_foreach (job, jobs) {
        buf_truncate(&text, 0);
        ad_writer_add(&writer, &text, *job, NULL);
        fwrite(text.data, 1, text.len, out);
    }
    buf_free(&text);
    if (out != stdout && (ferror(out) | fclose(out)) != 0)
        return err_sys(err, "cannot write %s", path);
    return 0;
}

static int dry_run(struct submitting *submitting, struct allot_err *err)
{
    struct manager_connection *connection = &submitting->connection;
    struct submit_context *context = &submitting->context;
    const struct passwd *me = getpwuid(geteuid());
    const char *domain;

    connection->config = config_load_optional(connection->config_path, NULL, err);
    if (connection->config == NULL)
        return -1;
    domain = config_string(connection->config, KNOB_UID_DOMAIN);
    context->config = connection->config;
    context->owner = me != NULL ? me->pw_name : "nobody";
    context->domain = domain != NULL ? domain : "localhost";
    context->cluster_id = 1;
    if (read_jobs(submitting, err) < 0)
        return -1;
    return write_ads(&submitting->jobs, submitting->dry_run_path, err);
}

/* The ids come first, since $(Cluster) goes into the jobs' paths and arguments. */
static int begin_and_read(struct submitting *submitting, size_t clusters, struct allot_err *err)
{
    struct ad_builder *fields = ad_begin(submitting->connection.store);
    const struct ad *reply;

    ad_set_int(fields, ATTR_CLUSTERS, (int64_t)clusters);
    if (submitting->token[0] != '\0')
        ad_set_string(fields, ATTR_SUBMIT_TOKEN, submitting->token);
    reply = client_ask(submitting->connection.client, VERB_SUBMIT_BEGIN,
                       (struct payload){ .fields = fields }, err);
    if (reply == NULL)
        return -1;
    submitting->context.cluster_id = ad_int(reply, ATTR_CLUSTER, 0);
    submitting->is_delivered = ad_bool(reply, ATTR_DELIVERS, false);
    submitting->is_queued = ad_bool(reply, ATTR_IS_QUEUED, false);
    ad_release(reply);
    return submitting->is_queued ? 0 : read_jobs(submitting, err);
}

/* Few files make several clusters. Those are read again, with enough ids. */
static int prepare(struct submitting *submitting, struct allot_err *err)
{
    if (begin_and_read(submitting, 1, err) < 0)
        return -1;
    if (submitting->is_queued || submitting->clusters.count <= 1)
        return 0;
    if (strcmp(submitting->path, "-") == 0)
        return err_set(err, "jobs with several executables must come from a file, not a pipe");
    submitting->context.warn_context = submitting;
    return begin_and_read(submitting, submitting->clusters.count, err);
}

/* Better now than after the job has run. Only folders are looked at, and each once in a row. */
static int check_output_folders(const advec *jobs, struct allot_err *err)
{
    static const char *const attributes[] = { ATTR_JOB_OUTPUT, ATTR_JOB_ERROR, ATTR_USER_LOG };
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < ARRAY_SIZE(attributes); i++) {
        char *checked = xstrdup("");

        for (size_t k = 0; rc == 0 && k < jobs->count; k++) {
            char *path = job_path(jobs->items[k], attributes[i]);
            char *folder = path != NULL ? path_dir(path) : xstrdup(checked);

            if (strcmp(folder, checked) != 0 && access(folder, X_OK) < 0)
                rc = err_sys(err, "cannot write %s", path);
            free(checked);
            free(path);
            checked = folder;
        }
        free(checked);
    }
    return rc;
}

static void print_result(const struct submitting *submitting, struct span warnings)
{
    struct span line;

    while (span_next_line(&warnings, &line))
        command_warn("%.*s", SPAN_ARGS(line));
    vec_foreach (cluster, &submitting->clusters) {
        int64_t id = submitting->context.cluster_id + (cluster - submitting->clusters.items);

        if (submitting->is_terse)
            printf("%" PRId64 ".0 - %" PRId64 ".%zu\n", id, id, cluster->count - 1);
        else
            printf("%zu job(s) submitted to cluster %" PRId64 ".\n", cluster->count, id);
    }
    if (!submitting->is_delivered && !submitting->is_terse && isatty(STDERR_FILENO))
        fprintf(stderr, "When they have ended, `allot fetch %" PRId64 "` gets their output.\n",
                submitting->context.cluster_id);
}

static int try_to_queue(struct submitting *submitting, struct buf *warnings, struct allot_err *err)
{
    size_t earlier_jobs = submitting->jobs.count;

    if (prepare(submitting, err) < 0)
        return -1;
    if (submitting->is_queued)
        return 0;
    if (earlier_jobs > 0 && submitting->jobs.count != earlier_jobs)
        return err_set(err, "the lead has changed, and the jobs cannot be read a second time");
    if (check_output_folders(&submitting->jobs, err) < 0)
        return -1;
    if (submitting->jobs.count == 0)
        return 0;
    vec_foreach (cluster, &submitting->clusters) {
        if (upload_cluster(&submitting->connection, *cluster, err) < 0)
            return -1;
    }
    submitting->has_committed = true;
    return client_call_bytes(submitting->connection.client, VERB_SUBMIT_COMMIT, NO_PAYLOAD,
                             warnings, err);
}

/* Each try reads the submit file, since the cluster's id is another. A pipe could not be. */
static int keep_stdin(struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = file_read("-", SUBMIT_FILE_BYTES_MAX, &text, err);
    int fd = memfd_create("submit file", MFD_CLOEXEC);

    if (rc == 0 &&
        (fd < 0 || fd_write_all(fd, text.data, text.len) < 0 || dup2(fd, STDIN_FILENO) < 0))
        rc = err_sys(err, "cannot keep standard input");
    if (fd >= 0)
        close(fd);
    buf_free(&text);
    return rc;
}

static int queue_at_leader(struct submitting *submitting, struct buf *warnings,
                           struct allot_err *err)
{
    struct client *client = submitting->connection.client;
    bool reads_stdin = strcmp(submitting->path, "-") == 0;
    bool is_in_doubt = false;
    int tries = 0, rc;

    if (reads_stdin && keep_stdin(err) < 0)
        return -1;
    snprintf(submitting->token, sizeof(submitting->token), "%08x%08x%08x%08x", arc4random(),
             arc4random(), arc4random(), arc4random());
    do {
        if (reads_stdin)
            lseek(STDIN_FILENO, 0, SEEK_SET);
        rc = try_to_queue(submitting, warnings, err);
        is_in_doubt |= client_was_cut_off(client) && submitting->has_committed;
    } while (rc < 0 && client_was_cut_off(client) && ++tries < TRIES_MAX &&
             client_reconnect(client, err) == 0);
    if (rc < 0 && is_in_doubt)
        return err_prefix(err, "the jobs may or may not be queued");
    return rc;
}

static int submit(struct submitting *submitting, struct allot_err *err)
{
    struct manager_connection *connection = &submitting->connection;
    struct submit_context *context = &submitting->context;
    struct buf warnings = { 0 };
    int rc;

    if (connection_open(connection, err) < 0)
        return -1;
    context->config = connection->config;
    context->owner = ad_string(client_greeting(connection->client), ATTR_NAME);
    context->domain = ad_string(client_greeting(connection->client), ATTR_UID_DOMAIN);
    if (context->owner == NULL || context->domain == NULL)
        return err_set(err, "allotd did not say who you are: is UID_DOMAIN empty there?");
    rc = client_is_paired(connection->client) ? queue_at_leader(submitting, &warnings, err)
                                              : try_to_queue(submitting, &warnings, err);
    if (rc == 0 && submitting->jobs.count == 0)
        puts("0 job(s) submitted.");
    else if (rc == 0)
        print_result(submitting, body_of(&warnings));
    buf_free(&warnings);
    return rc;
}

int command_submit(int argc, char **argv)
{
    struct submitting submitting = { 0 };
    struct allot_err err;
    char *cwd;
    int rc;

    read_options(&submitting, argc, argv);
    cwd = getcwd(NULL, 0);
    submitting.connection.store = ad_store_create();
    submitting.context.store = submitting.connection.store;
    submitting.context.cwd = cwd;
    submitting.context.now = clock_epoch();
    submitting.context.environment = environ;
    submitting.context.warn = warn;
    if (cwd == NULL)
        rc = err_sys(&err, "cannot tell the current folder");
    else
        rc = submitting.dry_run_path != NULL ? dry_run(&submitting, &err)
                                             : submit(&submitting, &err);
    advec_free(&submitting.jobs);
    vec_free(&submitting.clusters);
    strvec_free(&submitting.context.prepended);
    strvec_free(&submitting.context.appended);
    buf_free(&submitting.queue_arguments);
    connection_close(&submitting.connection);
    free(cwd);
    return rc < 0 ? command_fail(&err) : EXIT_SUCCESS;
}
