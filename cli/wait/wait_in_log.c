/* wait_in_log.c - follows a Log until each job that it names has its last event. */
#include "base/file.h"
#include "base/map.h"
#include "cli/common/diagnostics.h"
#include "cli/jobs/queue_query.h"
#include "cli/wait/log_reader.h"
#include "cli/wait/waiting.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

struct log_watch {
    struct waiting *waiting;
    char *folder;       /* the log's, with no links in it; NULL if there is none */
    struct map unended; /* by job id */
    bool is_undelivered;
};

static bool is_wanted(const struct waiting *waiting, struct job_id job)
{
    vec_foreach (wanted, &waiting->wanted) {
        if (wanted->cluster == job.cluster &&
            (wanted->proc == ALL_PROCS || wanted->proc == job.proc))
            return true;
    }
    return waiting->wanted.count == 0;
}

static void take_event(void *context, const struct log_event *event)
{
    struct log_watch *watch = context;
    char *id;

    if (!is_wanted(watch->waiting, event->job))
        return;
    id = job_id_text(event->job);
    if (event->number == EVENT_SUBMIT) {
        map_entry(&watch->unended, id);
    } else if (event->number == EVENT_TERMINATED || event->number == EVENT_ABORTED) {
        map_remove(&watch->unended, id);
        waiting_count_end(watch->waiting, event->job, event->result);
    }
    free(id);
}

/* The caller frees it. */
static char *real_folder_of(const char *path)
{
    char *folder = path_dir(path);
    char *real = realpath(folder, NULL);

    free(folder);
    return real;
}

static int take_queued(void *context, const struct ad *job, struct allot_err *err)
{
    struct log_watch *watch = context;
    char *folder = real_folder_of(ad_text(job, ATTR_USER_LOG));

    (void)err;
    if (folder != NULL && strcmp(folder, watch->folder) == 0 &&
        is_wanted(watch->waiting, job_id_in(job))) {
        take_event(watch, &(struct log_event){ .number = EVENT_SUBMIT, .job = job_id_in(job) });
        watch->is_undelivered |= !ad_has(job, ATTR_OS_USER);
    }
    free(folder);
    return 0;
}

/* allotd writes events a moment after it has answered a submit, so the log may still lack jobs. */
static int add_queued(struct log_watch *watch, const char *path, struct allot_err *err)
{
    struct manager_connection *connection = &watch->waiting->connection;
    struct buf constraint = { 0 };
    struct ad_builder *fields;
    char *tail, *part;

    if (connection_open(connection, err) < 0)
        return -1;
    tail = xasprintf("/%s", strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path);
    part = xasprintf("substr(" ATTR_USER_LOG ", -%zu)", strlen(tail));
    constraint_add_equals(&constraint, part, tail);
    fields = ad_begin(connection->store);
    ad_set_text(fields, ATTR_CONSTRAINT, body_of(&constraint), SYNTAX_OLD, NULL);
    ad_set_string(fields, ATTR_PROJECTION, "ClusterId ProcId UserLog OsUser");
    buf_free(&constraint);
    free(part);
    free(tail);
    return client_call_ads(connection->client, VERB_JOB_QUERY, (struct payload){ .fields = fields },
                           take_queued, watch, err);
}

static enum wait_end follow(struct log_watch *watch, const char *path, struct allot_err *err)
{
    struct log_reader reader = { .path = path, .receive = take_event, .context = watch };

    if (watch->folder == NULL)
        return err_sys(err, "cannot open %s", path);
    if (add_queued(watch, path, err) < 0)
        command_warn("going by the log alone: %s", err->text);
    if (watch->is_undelivered)
        return err_set(
            err, "allotd keeps the events of %s for allot fetch: wait for the cluster instead",
            path);
    do {
        if (log_reader_advance(&reader, err) < 0)
            return WAIT_FAILED;
    } while (map_count(&watch->unended) > 0 && waiting_pause(watch->waiting));
    if (map_count(&watch->unended) > 0)
        return WAIT_TIME_IS_UP;
    if (watch->waiting->ended == 0)
        return err_set(err, "there is no such job in %s, and none in the queue has that log", path);
    return WAIT_ALL_ENDED;
}

enum wait_end wait_in_log(struct waiting *waiting, const char *path, struct allot_err *err)
{
    struct log_watch watch = { waiting, .folder = real_folder_of(path) };
    enum wait_end end = follow(&watch, path, err);

    map_free(&watch.unended, NULL);
    free(watch.folder);
    return end;
}
