/*
 * accountant_log_service.c - keeps ACCOUNTANT_DATABASE_FILE as condor_negotiator would, so that
 * priorities follow a switch either way, and condor_replication takes them to a standby.
 *
 * At the start the file is imported, unless it is the one that we wrote last. A pair imports only
 * until its ledger is in etcd, since the file on a standby is stale.
 */
#include <event2/event.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "accountant/accountant_log.h"
#include "allotd/services/accountant_service.h"
#include "allotd/services/negotiation.h"
#include "base/file.h"
#include "base/log.h"
#include "base/worker.h"
#include "config/daemon_role.h"
#include "proto/cedar/crypto.h"

#define DIGEST_FILE "accountant_log.sha256"

enum {
    EXPORT_INTERVAL_S = 60
};

struct accountant_log {
    struct server *server;
    char *path; /* NULL if there is no file to keep */
    char *digest_path;
    struct worker *worker;
    struct event *due;
    struct ledger_export *export; /* the worker's, unless it is NULL */
};

static void write_out(void *self)
{
    const struct accountant_log *log = self;
    struct buf text = { 0 };
    struct secret digest;
    struct allot_err err;

    accountant_log_export(log->export, &text);
    digest = sha256(bytes_in(&text));
    if (file_replace(log->path, bytes_in(&text), 0600, &err) < 0 ||
        file_replace(log->digest_path, BYTES_OF(digest.bytes), 0600, &err) < 0)
        log_error("condor_negotiator would start from old priorities: %s", err.text);
    buf_free(&text);
}

static void on_written(void *self)
{
    ((struct accountant_log *)self)->export = NULL;
}

static void begin_export(struct accountant_log *log)
{
    if (log->export != NULL)
        return;
    log->export = ledger_export_begin(manager_ledger(server_manager(log->server), moment_now()));
    worker_submit(log->worker, write_out, on_written, log);
}

static void on_due(evutil_socket_t fd, short what, void *self)
{
    (void)fd;
    (void)what;
    begin_export(self);
}

static bool is_our_own(const struct accountant_log *log, struct span text)
{
    struct secret digest = sha256(text);
    struct buf last = { 0 };
    bool is_own = file_read(log->digest_path, SECRET_BYTES, &last, NULL) == 0 &&
                  bytes_match(bytes_in(&last), BYTES_OF(digest.bytes));

    buf_free(&last);
    return is_own;
}

static int import(const struct accountant_log *log, struct allot_err *err)
{
    struct buf text = { 0 };
    struct stat status;
    int64_t count = 0;

    if (stat(log->path, &status) < 0 || status.st_size == 0)
        return 0;
    if (file_read(log->path, ACCOUNTANT_LOG_BYTES_MAX, &text, err) < 0)
        count = -1;
    else if (!is_our_own(log, bytes_in(&text)))
        count = accountant_import(server_service(log->server, &accountant_service), bytes_in(&text),
                                  log->path, err);
    if (count > 0)
        log_info("took over %" PRId64 " accounts from %s", count, log->path);
    buf_free(&text);
    return count < 0 ? -1 : 0;
}

static void stop(void *self)
{
    struct accountant_log *log = self;

    if (log->worker != NULL) {
        worker_finish(log->worker);
        begin_export(log);
        worker_destroy(log->worker);
        event_free(log->due);
    }
    free(log->path);
    free(log->digest_path);
    free(log);
}

static void *start(struct server *server, struct allot_err *err)
{
    const struct config *config = server_config(server);
    const char *path = config_string(config, KNOB_ACCOUNTANT_DATABASE_FILE);
    struct accountant_log *log = xcalloc(1, sizeof(*log));
    bool is_shared;

    if (path == NULL || daemon_role_of(config) < DAEMON_ROLE_NEGOTIATOR)
        return log;
    log->server = server;
    log->path = xstrdup(path);
    log->digest_path = server_state_path(server, DIGEST_FILE);
    is_shared = server_is_paired(server) &&
                journal_position(server_journal(server, JOURNAL_LEDGER)).epoch > 0;
    if (!is_shared && import(log, err) < 0) {
        stop(log);
        return NULL;
    }
    log->worker = worker_create(server_events(server));
    log->due = must_alloc(event_new(server_events(server), -1, EV_PERSIST, on_due, log));
    evtimer_add(log->due, &(struct timeval){ .tv_sec = EXPORT_INTERVAL_S });
    return log;
}

const struct service accountant_log_service = {
    .name = "accountant log",
    .needs_lead = true,
    .start = start,
    .stop = stop,
};
