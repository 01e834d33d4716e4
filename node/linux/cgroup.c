#include "node/linux/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "node/linux/sysfile.h"

static const char MOUNT_POINT[] = "/sys/fs/cgroup";
/* A cgroup that passes controllers down may hold no process, so the agent lives in this leaf. */
static const char AGENT_LEAF[] = "/allot-agent";
static const double BYTES_PER_MB = 1 << 20;

enum {
    WEIGHT_PER_CORE = 100, /* as HTCondor and the kernel's default have it */
    WEIGHT_MIN = 1,
    WEIGHT_MAX = 10000,
    REMOVAL_TRIES = 100,
    REMOVAL_PAUSE_US = 10000,
};

char *cgroup_of_self(void)
{
    struct buf content = { 0 };
    struct span line;
    char *dir = NULL;

    sysfile_read(&content, "/proc/self/cgroup");
    for (struct span rest = span_of(buf_text(&content));
         dir == NULL && span_next_line(&rest, &line);) {
        if (text_starts(line.data, "0::"))
            dir = xasprintf("%s%.*s", MOUNT_POINT, SPAN_ARGS(span_after(line, strlen("0::"))));
    }
    /* The shell that starts an agent again was moved with the first one. */
    if (dir != NULL && text_ends(dir, AGENT_LEAF))
        dir[strlen(dir) - strlen(AGENT_LEAF)] = '\0';
    buf_free(&content);
    return dir;
}

static void tighten(struct cgroup_limits *limits, const char *dir, struct buf *content)
{
    char *after;
    double number;

    sysfile_read(content, "%s/cpu.max", dir);
    number = strtod(buf_text(content), &after);
    if (number > 0)
        limits->cpus = fmin(limits->cpus, fmax(floor(number / strtod(after, NULL)), 1));
    sysfile_read(content, "%s/memory.max", dir);
    number = strtod(buf_text(content), NULL);
    if (number > 0)
        limits->memory_mb = fmin(limits->memory_mb, floor(number / BYTES_PER_MB));
}

struct cgroup_limits cgroup_limits_around(const char *dir)
{
    struct cgroup_limits limits = { INFINITY, INFINITY };
    struct buf content = { 0 };
    char *at = xstrdup(dir != NULL ? dir : "");
    char *slash;

    while ((slash = strrchr(at, '/')) != NULL &&
           sysfile_read(&content, "%s/cgroup.controllers", at)) {
        tighten(&limits, at, &content);
        *slash = '\0';
    }
    free(at);
    buf_free(&content);
    return limits;
}

static strvec words_in(const char *dir, const char *name)
{
    struct buf content = { 0 };
    strvec words;

    sysfile_read(&content, "%s/%s", dir, name);
    words = text_split(buf_text(&content), LIST_SEPARATORS);
    buf_free(&content);
    return words;
}

static bool has_controllers(const char *dir)
{
    strvec controllers = words_in(dir, "cgroup.controllers");
    int found = 0;

    vec_foreach (name, &controllers)
        found += strcmp(*name, "cpu") == 0 || strcmp(*name, "memory") == 0;
    strvec_free(&controllers);
    return found == 2;
}

int cgroup_take_over(const char *dir, bool was_named, struct allot_err *err)
{
    strvec pids = words_in(dir, "cgroup.procs");
    char *leaf = xasprintf("%s%s", dir, AGENT_LEAF);
    int rc;

    if (!has_controllers(dir)) {
        rc = err_set(err, "%s is no cgroup v2 with the cpu and memory controllers", dir);
    } else if (geteuid() == 0 && !was_named && pids.count > 1) {
        rc = err_set(err, "other processes share the cgroup %s", dir);
    } else if (mkdir(leaf, 0755) < 0 && errno != EEXIST) {
        rc = err_sys(err, "the cgroup %s is not delegated", dir);
    } else {
        vec_foreach (pid, &pids)
            sysfile_write(leaf, "cgroup.procs", *pid, NULL); /* it may have ended */
        rc = sysfile_write(dir, "cgroup.subtree_control", "+cpu +memory", err);
    }
    free(leaf);
    strvec_free(&pids);
    return rc;
}

void cgroup_sweep(const char *dir, const char *prefix)
{
    DIR *listing = opendir(dir);

    if (listing == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        if (text_starts(entry->d_name, prefix)) {
            char *path = path_join(dir, entry->d_name);

            cgroup_kill(path);
            cgroup_remove(path);
            free(path);
        }
    }
    closedir(listing);
}

static int write_number(const char *path, const char *name, double number, struct allot_err *err)
{
    char text[sizeof("18446744073709551615")];

    snprintf(text, sizeof(text), "%.0f", number);
    return sysfile_write(path, name, text, err);
}

int cgroup_create(const char *path, const struct cgroup_request *request, struct allot_err *err)
{
    double weight = request->in_background ? WEIGHT_MIN : request->cpus * WEIGHT_PER_CORE;

    if (mkdir(path, 0755) < 0)
        return err_sys(err, "cannot make the cgroup %s", path);
    if (write_number(path, "cpu.weight", fmin(fmax(weight, WEIGHT_MIN), WEIGHT_MAX), err) < 0 ||
        write_number(path, "memory.max", request->memory_mb * BYTES_PER_MB, err) < 0 ||
        write_number(path, "memory.oom.group", 1, err) < 0)
        return -1;
    /* A kernel may lack these two: one is new in 5.15, and the other needs swap accounting. */
    if (request->in_background)
        write_number(path, "cpu.idle", 1, NULL);
    write_number(path, "memory.swap.max", 0, NULL);
    return 0;
}

int cgroup_enter(const char *path, struct allot_err *err)
{
    return write_number(path, "cgroup.procs", getpid(), err);
}

void cgroup_kill(const char *path)
{
    write_number(path, "cgroup.kill", 1, NULL);
}

/* Killed processes take a moment to leave. */
void cgroup_remove(const char *path)
{
    for (int tries = 0; rmdir(path) < 0 && errno == EBUSY && tries < REMOVAL_TRIES; tries++)
        usleep(REMOVAL_PAUSE_US);
}

bool cgroup_measure(const char *path, struct cgroup_usage *usage)
{
    struct buf content = { 0 };
    bool has_figures = sysfile_read(&content, "%s/cpu.stat", path);

    usage->user_seconds = sysfile_number(&content, "user_usec") / 1e6;
    usage->system_seconds = sysfile_number(&content, "system_usec") / 1e6;
    has_figures &= sysfile_read(&content, "%s/memory.stat", path);
    usage->memory_mb =
        (sysfile_number(&content, "anon") + sysfile_number(&content, "shmem")) / BYTES_PER_MB;
    sysfile_read(&content, "%s/memory.events", path);
    /* Without the first, it was the machine that ran out, and not the job. */
    usage->out_of_memory =
        sysfile_number(&content, "oom") > 0 && sysfile_number(&content, "oom_kill") > 0;
    buf_free(&content);
    return has_figures;
}
