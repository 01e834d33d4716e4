#include "queue/submission.h"

#include <inttypes.h>

#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "pool/private.h"
#include "queue/internal.h"
#include "queue/user_log.h"
#include "submit/job_size.h"

enum {
    HEAVY_BYTES = 1 << 20,
    /* What the site's transforms and requirements may spend on a submit's jobs, on the event loop.
     */
    ADMISSION_STEPS_A_JOB = 5000,
    ADMISSION_STEPS_SAVED_MAX = EVAL_STEPS_MAX,
    ROWS_BYTES_MAX = 1 << 30,
};

/* Sorted, ignoring case. */
static const char *const reserved_names[] = {
    ATTR_CLUSTER_ID,
    ATTR_COMMITTED_TIME,
    ATTR_COMPLETION_DATE,
    ATTR_CUMULATIVE_REMOTE_SYS_CPU,
    ATTR_CUMULATIVE_REMOTE_USER_CPU,
    ATTR_CUMULATIVE_SLOT_TIME,
    ATTR_EFFECTIVE_CPUS,
    ATTR_ENTERED_CURRENT_STATUS,
    ATTR_EXIT_CODE,
    ATTR_EXIT_SIGNAL,
    ATTR_GLOBAL_JOB_ID,
    ATTR_HOLD_REASON,
    ATTR_HOLD_REASON_CODE,
    ATTR_HOLD_REASON_SUB_CODE,
    ATTR_IDLE_REASON,
    ATTR_EXPECTED_START,
    ATTR_EXPECTED_START_EARLIEST,
    ATTR_EXPECTED_START_LATEST,
    ATTR_JOB_CURRENT_START_DATE,
    ATTR_JOB_RUN_COUNT,
    ATTR_JOB_START_DATE,
    ATTR_JOB_STATUS,
    ATTR_LAST_REMOTE_HOST,
    ATTR_MY_TYPE,
    ATTR_NUM_HOLDS,
    ATTR_NUM_JOB_COMPLETIONS,
    ATTR_NUM_JOB_STARTS,
    ATTR_NUM_SHADOW_STARTS,
    ATTR_NUM_SYSTEM_HOLDS,
    ATTR_OS_USER,
    ATTR_OWNER,
    ATTR_PROC_ID,
    ATTR_Q_DATE,
    ATTR_REMOTE_HOST,
    ATTR_REMOTE_SYS_CPU,
    ATTR_REMOTE_USER_CPU,
    ATTR_REMOTE_WALL_CLOCK_TIME,
    ATTR_USER,
};

struct submission {
    struct queue *queue;
    char *owner;
    char *account;
    char *address;
    int64_t now;
    int32_t first_cluster;
    size_t clusters_allowed;

    VEC(struct cluster *) clusters;
    bool cluster_starts_held;
    size_t job_count;
    strvec warnings;
    struct map new_accounting_names; /* they are the owner's only from the commit on */
    int64_t admission_steps_left;

    struct batch *rows; /* of the clusters, jobs and files */
    struct upload input;

    batch_done *done;
    void *context;
};

int32_t submission_find(struct queue *queue, const struct submit_origin *submitter)
{
    int64_t cluster = 0;

    if (submitter->token != NULL)
        store_query_int(
            queue->reader, "SELECT cluster FROM submit_token WHERE owner = ? AND token = ?",
            SQL_ARGS(sql_text(submitter->owner), sql_text(submitter->token)), &cluster, NULL);
    return (int32_t)cluster;
}

struct submission *submission_begin(struct queue *queue, const struct submit_origin *submitter,
                                    int64_t clusters, int64_t now, struct allot_err *err)
{
    struct submission *submission;

    if (clusters < 1 || clusters > SUBMISSION_CLUSTERS_MAX) {
        err_set(err, "one submit may make from 1 to %d clusters", SUBMISSION_CLUSTERS_MAX);
        return NULL;
    }
    if (queue->last_cluster_id + clusters >= INT32_MAX) {
        err_set(err, "the queue has run out of cluster ids");
        return NULL;
    }
    submission = xmalloc(sizeof(*submission));
    *submission = (struct submission){
        .queue = queue,
        .owner = xstrdup(submitter->owner),
        .account = submitter->account != NULL ? xstrdup(submitter->account) : NULL,
        .address = xstrdup(submitter->address),
        .now = now,
        .first_cluster = (int32_t)queue->last_cluster_id + 1,
        .clusters_allowed = (size_t)clusters,
        .admission_steps_left = ADMISSION_STEPS_SAVED_MAX,
        .rows = batch_create(),
        .input = { .packs = queue->packs,
                   .bytes_max = queue->rules->input_bytes_max,
                   .files_max = SUBMISSION_FILES_MAX,
                   .knob = KNOB_MAX_TRANSFER_INPUT_MB },
    };
    queue->last_cluster_id += clusters;
    if (submitter->token != NULL)
        batch_add(submission->rows, "INSERT INTO submit_token VALUES (?, ?, ?, ?, NULL)",
                  SQL_ARGS(sql_text(submitter->owner), sql_text(submitter->token),
                           sql_int(submission->first_cluster), sql_int(now)));
    return submission;
}

static void submission_destroy(struct submission *submission)
{
    vec_free(&submission->clusters);
    strvec_free(&submission->warnings);
    map_free(&submission->new_accounting_names, NULL);
    batch_destroy(submission->rows);
    upload_free(&submission->input);
    free(submission->owner);
    free(submission->account);
    free(submission->address);
    free(submission);
}

void submission_abandon(struct submission *submission)
{
    struct queue *queue;
    int64_t reserved_end;

    if (submission == NULL)
        return;
    queue = submission->queue;
    reserved_end = submission->first_cluster + (int64_t)submission->clusters_allowed;
    vec_foreach (cluster, &submission->clusters)
        cluster_destroy(*cluster);
    queue_admit(queue, submission->owner, -(ptrdiff_t)submission->job_count);
    /* So that nobody can use up the ids by beginning again and again. */
    if (queue->last_cluster_id + 1 == reserved_end)
        queue->last_cluster_id = submission->first_cluster - 1;
    submission_destroy(submission);
}

int32_t submission_first_cluster(const struct submission *submission)
{
    return submission->first_cluster;
}

size_t submission_job_count(const struct submission *submission)
{
    return submission->job_count;
}

const strvec *submission_warnings(const struct submission *submission)
{
    return &submission->warnings;
}

static int compare_name(const void *name, const void *entry)
{
    return strcasecmp(name, *(const char *const *)entry);
}

bool attr_is_reserved(const struct ad_name *name)
{
    return attr_is_private(name) ||
           bsearch(name->spelling, reserved_names, ARRAY_SIZE(reserved_names),
                   sizeof(*reserved_names), compare_name) != NULL;
}

static void copy_unreserved(struct ad_builder *builder, const struct ad *from)
{
    struct ad_cursor cursor = { .ad = from };
    struct ad_attr attr;

    while (ad_next(&cursor, &attr)) {
        if (!attr_is_reserved(attr.name))
            ad_set_attr(builder, attr.name->spelling, &attr);
    }
}

static const struct ad *make_cluster_ad(const struct submission *submission, int32_t id,
                                        const struct ad *given)
{
    static const char *const counters[] = { ATTR_NUM_JOB_STARTS,   ATTR_NUM_JOB_COMPLETIONS,
                                            ATTR_COMMITTED_TIME,   ATTR_COMPLETION_DATE,
                                            ATTR_NUM_SYSTEM_HOLDS, ATTR_CUMULATIVE_SLOT_TIME };
    static const char *const times[] = { ATTR_REMOTE_WALL_CLOCK_TIME, ATTR_REMOTE_USER_CPU,
                                         ATTR_REMOTE_SYS_CPU, ATTR_CUMULATIVE_REMOTE_USER_CPU,
                                         ATTR_CUMULATIVE_REMOTE_SYS_CPU };
    struct ad_builder *builder = ad_begin(submission->queue->store);
    char *user = xasprintf("%s@%s", submission->owner, submission->queue->rules->domain);

    copy_unreserved(builder, given);
    ad_set_string(builder, ATTR_MY_TYPE, ADTYPE_JOB);
    ad_set_int(builder, ATTR_CLUSTER_ID, id);
    ad_set_string(builder, ATTR_OWNER, submission->owner);
    ad_set_string(builder, ATTR_USER, user);
    if (submission->account != NULL)
        ad_set_string(builder, ATTR_OS_USER, submission->account);
    ad_set_int(builder, ATTR_Q_DATE, submission->now);
    ad_set_int(builder, ATTR_JOB_STATUS, JOB_IDLE);
    ad_set_int(builder, ATTR_ENTERED_CURRENT_STATUS, submission->now);
    for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
        ad_set_int(builder, counters[i], 0);
    for (size_t i = 0; i < ARRAY_SIZE(times); i++)
        ad_set_real(builder, times[i], 0);
    free(user);
    return ad_finish(builder);
}

static int add_cluster(struct submission *submission, const struct ad *given, struct allot_err *err)
{
    int32_t id = submission->first_cluster + (int32_t)submission->clusters.count;
    struct cluster *cluster;

    if (submission->clusters.count == submission->clusters_allowed ||
        ad_int(given, ATTR_CLUSTER_ID, -1) != id)
        return err_set(err, "ClusterId is not one that was set aside for this submit");
    if (job_check_size(given, err) < 0)
        return -1;
    cluster = cluster_create(id, make_cluster_ad(submission, id, given));
    submission->cluster_starts_held = ad_int(given, ATTR_JOB_STATUS, JOB_IDLE) == JOB_HELD;
    vec_push(&submission->clusters, cluster);
    cluster_write(submission->rows, cluster);
    return 0;
}

static const struct ad *make_job_ad(const struct submission *submission,
                                    const struct cluster *cluster, const struct ad *given)
{
    struct ad_builder *builder = ad_begin_child(cluster->ad);
    int64_t usual_status = submission->cluster_starts_held ? JOB_HELD : JOB_IDLE;
    char *global_id = xasprintf("%s#%d.%zu#%" PRId64, submission->queue->rules->queue_name,
                                cluster->id, cluster->jobs.count, submission->now);

    ad_set_int(builder, ATTR_PROC_ID, (int64_t)cluster->jobs.count);
    ad_set_string(builder, ATTR_GLOBAL_JOB_ID, global_id);
    copy_unreserved(builder, given);
    if (ad_int(given, ATTR_JOB_STATUS, usual_status) == JOB_HELD) {
        ad_set_int(builder, ATTR_JOB_STATUS, JOB_HELD);
        ad_set_string(builder, ATTR_HOLD_REASON, "submitted on hold at user's request");
        ad_set_int(builder, ATTR_HOLD_REASON_CODE, HOLD_AT_SUBMIT);
        ad_set_int(builder, ATTR_HOLD_REASON_SUB_CODE, 0);
    }
    free(global_id);
    return ad_finish(builder);
}

static int count_job(struct submission *submission, struct allot_err *err)
{
    struct queue *queue = submission->queue;
    const struct queue_rules *rules = queue->rules;
    size_t owned = queue_admit(queue, submission->owner, 1);

    if (++submission->job_count > rules->jobs_per_submission_max)
        return err_set(err, "one submit may have at most %zu jobs (MAX_JOBS_PER_SUBMISSION)",
                       rules->jobs_per_submission_max);
    if (owned > rules->jobs_per_owner_max)
        return err_set(err, "%s may have at most %zu jobs in the queue (MAX_JOBS_PER_OWNER)",
                       submission->owner, rules->jobs_per_owner_max);
    if (queue->admitted > rules->jobs_max)
        return err_set(err, "the queue may hold at most %zu jobs (MAX_JOBS_SUBMITTED)",
                       rules->jobs_max);
    return 0;
}

static struct map *accounting_names_of(const struct submission *submission)
{
    struct map_entry *entry = map_entry(&submission->queue->accounting_names, submission->owner);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(struct map));
    return entry->value;
}

static int check_accounting_names(const struct submission *submission, struct allot_err *err)
{
    size_t most = submission->queue->rules->accounting_names_max;
    size_t added = map_count(&submission->new_accounting_names);

    if (added > 0 && map_count(accounting_names_of(submission)) + added > most)
        return err_set(err, "%s may use at most %zu accounting groups and users (%s)",
                       submission->owner, most, KNOB_MAX_ACCOUNTING_NAMES_PER_OWNER);
    return 0;
}

static int count_accounting_name(struct submission *submission, const struct ad *job,
                                 struct allot_err *err)
{
    const char *name = ad_string(job, ATTR_ACCOUNTING_GROUP);

    if (name == NULL || map_has(accounting_names_of(submission), name))
        return 0;
    map_entry(&submission->new_accounting_names, name);
    return check_accounting_names(submission, err);
}

/* As admission_apply(). */
static const struct ad *admit(struct submission *submission, const struct ad *proposed,
                              struct allot_err *err)
{
    struct admission *admission = submission->queue->rules->admission;
    struct eval_account account = { .steps_left =
                                        submission->admission_steps_left + ADMISSION_STEPS_A_JOB };
    const struct ad *ad;

    admission_charge_to(admission, &account);
    ad = admission_apply(admission, proposed, submission->now, &submission->warnings, err);
    admission_charge_to(admission, NULL);
    submission->admission_steps_left = account.steps_left < ADMISSION_STEPS_SAVED_MAX
                                           ? account.steps_left
                                           : ADMISSION_STEPS_SAVED_MAX;
    if (account.steps_left >= 0)
        return ad;
    ad_release(ad);
    err_set(err,
            "the expressions that the site's transforms and requirements read of these jobs "
            "cost more than %d steps a job: simplify them, or submit fewer at a time",
            ADMISSION_STEPS_A_JOB);
    return NULL;
}

static int add_job(struct submission *submission, const struct ad *given, struct allot_err *err)
{
    const struct queue_rules *rules = submission->queue->rules;
    struct cluster *cluster = vec_last(&submission->clusters);
    struct buf event = { 0 };
    const struct ad *proposed;
    const struct ad *ad;
    struct job *job;

    if (count_job(submission, err) < 0)
        return -1;
    proposed = make_job_ad(submission, cluster, given);
    ad = admit(submission, proposed, err);
    ad_release(proposed);
    if (ad == NULL)
        return -1;
    job = cluster_add_job(cluster, (int32_t)cluster->jobs.count, ad);
    if (job->status != JOB_IDLE && job->status != JOB_HELD)
        return err_set(err, "a transform has left the job neither idle nor held");
    if (job_check_size(ad, err) < 0 ||
        queue_rules_check_group(rules, ad, submission->owner, err) < 0 ||
        count_accounting_name(submission, ad, err) < 0)
        return -1;
    job_write(submission->rows, job);
    if (ad_has(ad, ATTR_USER_LOG)) {
        event_submitted(&event, job, submission->address, submission->now);
        log_entry_add(submission->rows, job, &event);
    }
    return 0;
}

int submission_add_ad(struct submission *submission, const struct ad *ad, struct allot_err *err)
{
    const char *owner = ad_string(ad, ATTR_OWNER);

    if (owner != NULL && strcmp(owner, submission->owner) != 0)
        return err_set(err, "permission denied: Owner is the name in your certificate, %s",
                       submission->owner);
    if (ad_count(ad) > GIVEN_ATTRIBUTES_MAX)
        return err_set(err, "a job may have at most %d attributes", GIVEN_ATTRIBUTES_MAX);
    if (ad_has(ad, ATTR_CLUSTER_ID))
        return add_cluster(submission, ad, err);
    if (submission->clusters.count == 0)
        return err_set(err, "a job came before its cluster");
    return add_job(submission, ad, err);
}

int submission_add_piece(struct submission *submission, int64_t cluster,
                         const struct file_piece *piece, struct allot_err *err)
{
    struct job_id owner = { (int32_t)cluster, ALL_PROCS };

    if (cluster < submission->first_cluster ||
        cluster >= submission->first_cluster + (int64_t)submission->clusters.count)
        return err_set(err, "cluster %" PRId64 " is not part of this submit", cluster);
    if (batch_bytes(submission->rows).len > ROWS_BYTES_MAX)
        return err_set(err, "the jobs and the names of their files come to more than %d MB",
                       ROWS_BYTES_MAX >> 20);
    return upload_add(&submission->input, submission->rows, owner, piece, err);
}

bool submission_is_heavy(struct submission *submission)
{
    return pack_unflushed(upload_pack(&submission->input)) >= HEAVY_BYTES;
}

void submission_flush(struct submission *submission, batch_done *done, void *context)
{
    pack_flush(upload_pack(&submission->input), done, context);
}

static void enter_queue(void *context, const char *failure)
{
    struct submission *submission = context;
    batch_done *done = submission->done;
    void *done_context = submission->context;

    if (failure != NULL) {
        submission_abandon(submission);
    } else {
        vec_foreach (cluster, &submission->clusters)
            queue_add_cluster(submission->queue, *cluster);
        submission_destroy(submission);
    }
    done(done_context, failure);
}

int submission_check(const struct submission *submission, struct allot_err *err)
{
    size_t bytes = batch_bytes(submission->rows).len;

    if (submission->clusters.count == 0)
        return err_set(err, "the submit has no jobs");
    if (bytes > journal_batch_bytes_max(submission->queue->journal))
        return err_set(err,
                       "the submit takes %.1f MB in the journal, which is more than half of "
                       "ETCD_JOURNAL_MB: split it",
                       (double)bytes / (1 << 20));
    vec_foreach (cluster, &submission->clusters) {
        if ((*cluster)->live == 0)
            return err_set(err, "cluster %d has no jobs", (*cluster)->id);
    }
    return check_accounting_names(submission, err); /* another may have been committed since */
}

static void commit_rows(void *context, const char *failure)
{
    struct submission *submission = context;

    if (failure != NULL) {
        enter_queue(submission, failure);
        return;
    }
    writer_commit(submission->queue->writer, submission->rows, BATCH_DROP, enter_queue, submission);
    submission->rows = NULL;
}

void submission_commit(struct submission *submission, batch_done *done, void *context)
{
    map_foreach (name, &submission->new_accounting_names)
        map_entry(accounting_names_of(submission), name->key);
    submission->done = done;
    submission->context = context;
    submission_flush(submission, commit_rows, submission);
}
