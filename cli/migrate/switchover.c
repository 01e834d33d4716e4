/*
 * A master whose daemon has a new program restarts it only after MASTER_NEW_BINARY_DELAY, two
 * minutes. So each is turned off before the master reads the file, and on again afterwards.
 *
 * Under HAD that would end HAD's lead too, and an election takes minutes. There the daemon is sent
 * SIGTERM, and the master reads the file in the ten seconds before it starts the daemon again.
 */
#include "cli/migrate/switchover.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/common/connect.h"
#include "cli/common/diagnostics.h"
#include "cli/migrate/condor_tools.h"

/* condor_negotiator ends its cycle first. */
#define STOP_PATIENCE_S 900.0
#define START_PATIENCE_S 120.0

enum {
    RETRY_US = 200000
};

enum switch_action_kind {
    ACTION_OFF,
    ACTION_TERMINATE,
    ACTION_DUMP,
    ACTION_WRITE,
    ACTION_RECONFIG,
    ACTION_ON,
    ACTION_AWAIT,
};

struct switch_action {
    enum switch_action_kind kind;
    const char *subject; /* a daemon; for ACTION_AWAIT, a local name or NULL */
};

struct switchover {
    const struct condor_site *site;
    struct buf file; /* empty if it is to be removed */
    char *dump_path;
    VEC(struct switch_action) actions;
};

/* Planning. */

static void add(struct switchover *switchover, enum switch_action_kind kind, const char *subject)
{
    vec_push(&switchover->actions, (struct switch_action){ kind, subject });
}

static bool is_restarted(const struct site_daemon *daemon, enum daemon_role from,
                         enum daemon_role to)
{
    return program_of(daemon, from) != program_of(daemon, to) &&
           program_of(daemon, from) != PROGRAM_NONE;
}

/* The collector goes last, so that the others can sign off. */
static void plan_stops(struct switchover *switchover, enum daemon_role from, enum daemon_role to)
{
    const struct site_daemon *collector = site_find(switchover->site, SITE_COLLECTOR);

    if (from == DAEMON_ROLE_SHADOW && to != from)
        add(switchover, ACTION_OFF, SHADOW_DAEMON);
    vec_foreach (daemon, &switchover->site->daemons) {
        if (daemon != collector && is_restarted(daemon, from, to) &&
            site_controller(switchover->site, daemon->name) == NULL)
            add(switchover, ACTION_OFF, daemon->name);
    }
    vec_foreach (daemon, &switchover->site->daemons) {
        if (daemon != collector && is_restarted(daemon, from, to) &&
            site_controller(switchover->site, daemon->name) != NULL)
            add(switchover, ACTION_TERMINATE, daemon->name);
    }
    if (to == DAEMON_ROLE_MANAGER && to != from)
        add(switchover, ACTION_DUMP, NULL);
    if (collector != NULL && is_restarted(collector, from, to))
        add(switchover, ACTION_OFF, collector->name);
}

/* Those that are new in DAEMON_LIST start by themselves. A standby's may never. */
static void plan_starts(struct switchover *switchover, enum daemon_role from, enum daemon_role to)
{
    const struct condor_site *site = switchover->site;

    vec_foreach (daemon, &site->daemons) {
        if (is_restarted(daemon, from, to) && program_of(daemon, to) != PROGRAM_NONE &&
            site_controller(site, daemon->name) == NULL)
            add(switchover, ACTION_ON, daemon->name);
    }
    if (to == DAEMON_ROLE_SHADOW)
        add(switchover, ACTION_AWAIT, NULL);
    vec_foreach (daemon, &site->daemons) {
        if (program_of(daemon, to) == PROGRAM_ALLOTD &&
            site_controller(site, daemon->name) == NULL &&
            !config_is_set(site->config, KNOB_MASTER_HA_LIST))
            add(switchover, ACTION_AWAIT, daemon->local_name);
    }
}

struct switchover *switchover_plan(const struct condor_site *site,
                                   const struct role_choices *choices, bool only_writes,
                                   struct allot_err *err)
{
    struct switchover *switchover = xcalloc(1, sizeof(*switchover));
    enum daemon_role from = daemon_role_of(site->config);
    int rc;

    switchover->site = site;
    switchover->dump_path = collector_dump_path(site->config);
    if (site->own_file == NULL)
        rc = err_set(err, "LOCAL_CONFIG_DIR is not set, so there is no place for a new file");
    else if (from != DAEMON_ROLE_NONE && !site_has_ours(site, KNOB_ALLOTD_ROLE))
        rc =
            config_fail(site->config, KNOB_ALLOTD_ROLE, err, "it was set by hand; undo that first");
    else
        rc = role_file_print(&switchover->file, site, choices, err);
    if (rc < 0) {
        switchover_destroy(switchover);
        return NULL;
    }
    if (!only_writes)
        plan_stops(switchover, from, choices->role);
    add(switchover, ACTION_WRITE, NULL);
    if (!only_writes) {
        add(switchover, ACTION_RECONFIG, NULL);
        plan_starts(switchover, from, choices->role);
    }
    return switchover;
}

void switchover_destroy(struct switchover *switchover)
{
    buf_free(&switchover->file);
    free(switchover->dump_path);
    vec_free(&switchover->actions);
    free(switchover);
}

void switchover_print(const struct switchover *switchover)
{
    vec_foreach (action, &switchover->actions) {
        if (action->kind == ACTION_OFF || action->kind == ACTION_ON)
            printf("condor_%s -daemon %s\n", action->kind == ACTION_ON ? "on" : "off",
                   action->subject);
        else if (action->kind == ACTION_TERMINATE)
            printf(
                "condor_who -quick | awk '$1 == \"%s_PID\" && $3 { print $3 }' | xargs -r kill\n",
                action->subject);
        else if (action->kind == ACTION_DUMP)
            printf("condor_status -any -long >%s\n", switchover->dump_path);
        else if (action->kind == ACTION_RECONFIG)
            puts("condor_reconfig");
        else if (action->kind == ACTION_WRITE && switchover->file.len == 0)
            printf("rm -f %s\n", switchover->site->own_file);
        else if (action->kind == ACTION_WRITE)
            printf("cat >%s <<'END'\n%sEND\n", switchover->site->own_file, switchover->file.data);
    }
}

/* Running. */

static pid_t pid_in(const struct ad *report, const char *daemon)
{
    char *name = xasprintf("%s_PID", daemon);
    int64_t pid = ad_int(report, name, 0);

    free(name);
    return pid > 0 && pid <= INT32_MAX ? (pid_t)pid : 0;
}

/* As the master has it: 0 unless the daemon is running. -1 for a failure. */
static pid_t pid_of(const char *daemon, struct allot_err *err)
{
    struct ad_store *store = ad_store_create();
    advec reports = { 0 };
    pid_t pid = tool_read_ads(TOOL_WORDS("condor_who", "-quick"), store, &reports, err);

    if (pid == 0 && (reports.count == 0 || pid_in(reports.items[0], "MASTER") == 0))
        pid = err_set(err, "condor_who finds no condor_master; -offline only writes the file");
    else if (pid == 0)
        pid = pid_in(reports.items[0], daemon);
    advec_free(&reports);
    ad_store_destroy(store);
    return pid;
}

static int turn(const char *tool, const char *daemon, struct allot_err *err)
{
    return tool_run(TOOL_WORDS(tool, "-daemon", daemon), STDERR_FILENO, err);
}

static int await_end(const char *daemon, struct allot_err *err)
{
    double deadline = clock_steady() + STOP_PATIENCE_S;
    pid_t pid;

    while ((pid = pid_of(daemon, err)) > 0) {
        if (clock_steady() > deadline)
            return err_set(err, "%s has not stopped", daemon);
        usleep(RETRY_US);
    }
    return pid;
}

static int terminate(const char *daemon, struct allot_err *err)
{
    pid_t pid = pid_of(daemon, err);

    if (pid <= 0)
        return pid;
    return kill(pid, SIGTERM) < 0 ? err_sys(err, "cannot stop %s", daemon) : await_end(daemon, err);
}

/* The switch works without it. */
static void dump_collector(const char *path)
{
    struct allot_err err;
    int fd, rc;

    unlink(path);
    fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    rc = fd < 0 ? err_sys(&err, "cannot create %s", path)
                : tool_run(TOOL_WORDS("condor_status", "-any", "-long"), fd, &err);
    if (fd >= 0)
        close(fd);
    if (rc < 0)
        command_warn("queries will lack ads until each daemon's next update: %s", err.text);
}

static int write_file(const struct switchover *switchover, struct allot_err *err)
{
    const char *path = switchover->site->own_file;

    if (switchover->file.len > 0)
        return file_replace(path, span_of(switchover->file.data), 0644, err);
    return unlink(path) == 0 || errno == ENOENT ? 0 : err_sys(err, "cannot remove %s", path);
}

static int await_allotd(const struct condor_site *site, const char *local_name,
                        struct allot_err *err)
{
    double deadline = clock_steady() + START_PATIENCE_S;

    for (;;) {
        struct manager_connection connection = { site->path, .local_name = local_name };
        int rc = connection_open(&connection, err);
        bool gives_up = rc < 0 && clock_steady() > deadline;

        if (gives_up && connection.daemons_config != NULL)
            err_set(err, "allotd has not started; see %s, or go back with -undo",
                    config_string(connection.daemons_config, KNOB_ALLOTD_LOG));
        connection_close(&connection);
        if (rc == 0 || gives_up)
            return rc;
        usleep(RETRY_US);
    }
}

static int act(const struct switchover *switchover, const struct switch_action *action,
               struct allot_err *err)
{
    switch (action->kind) {
    case ACTION_OFF:
        return turn("condor_off", action->subject, err) < 0 ? -1 : await_end(action->subject, err);
    case ACTION_TERMINATE:
        return terminate(action->subject, err);
    case ACTION_DUMP:
        dump_collector(switchover->dump_path);
        return 0;
    case ACTION_WRITE:
        return write_file(switchover, err);
    case ACTION_RECONFIG:
        return tool_run(TOOL_WORDS("condor_reconfig"), STDERR_FILENO, err);
    case ACTION_ON:
        return turn("condor_on", action->subject, err);
    default:
        return await_allotd(switchover->site, action->subject, err);
    }
}

/* So that a failure leaves no daemon off. */
static void restart_stopped(const struct switchover *switchover, const struct switch_action *failed)
{
    struct allot_err err;

    for (const struct switch_action *done = switchover->actions.items; done <= failed; done++) {
        if (done->kind == ACTION_OFF && turn("condor_on", done->subject, &err) < 0)
            command_warn("%s may be off: %s", done->subject, err.text);
    }
}

int switchover_run(const struct switchover *switchover, struct allot_err *err)
{
    char *dir = path_dir(switchover->site->own_file);
    int rc = access(dir, W_OK) == 0 ? 0 : err_sys(err, "cannot write in %s", dir);

    free(dir);
    for (size_t i = 0; rc == 0 && i < switchover->actions.count; i++) {
        const struct switch_action *action = &switchover->actions.items[i];

        rc = act(switchover, action, err);
        if (rc < 0 && action->kind != ACTION_AWAIT)
            restart_stopped(switchover, action);
    }
    return rc;
}
