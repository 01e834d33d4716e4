#include "node/linux/procs.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "node/linux/sysfile.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_UTIME = 14,
    STAT_STIME = 15,
    STAT_CUTIME = 16,
    STAT_CSTIME = 17,
    STAT_RSS = 24,
};

/* Never NULL. The name, before these fields, may hold any character. */
static const char *stat_field(const struct buf *stat, int number)
{
    const char *at = strrchr(buf_text(stat), ')');

    for (int field = STAT_STATE; at != NULL && field <= number; field++)
        at = strchr(at + 1, ' ');
    return at != NULL ? at + 1 : "";
}

static double stat_number(const struct buf *stat, int number)
{
    return strtod(stat_field(stat, number), NULL);
}

/* The next entry whose name is a number, or 0. */
static pid_t next_id(DIR *listing)
{
    for (const struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
        if (ascii_digit(entry->d_name[0]))
            return (pid_t)strtol(entry->d_name, NULL, 10);
    }
    return 0;
}

/* Each thread has its own list of children. */
static void visit_threads(struct process_tree *tree, pid_t pid, struct buf *content)
{
    char path[sizeof("/proc/-2147483648/task")];
    DIR *threads;

    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    threads = opendir(path);
    for (pid_t thread; (thread = next_id(threads)) != 0;) {
        struct span word;

        sysfile_read(content, "%s/%d/stat", path, thread);
        tree->runnable += pid != getpid() && *stat_field(content, STAT_STATE) == 'R';
        sysfile_read(content, "%s/%d/children", path, thread);
        for (struct span rest = span_of(buf_text(content)); span_next_word(&rest, " \n", &word);)
            vec_push(&tree->pids, (pid_t)strtol(word.data, NULL, 10));
    }
    if (threads != NULL)
        closedir(threads);
}

struct process_tree procs_below_self(void)
{
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    double page_mb = (double)sysconf(_SC_PAGESIZE) / (1 << 20);
    struct process_tree tree = { 0 };
    struct buf stat = { 0 };

    visit_threads(&tree, getpid(), &stat);
    for (size_t i = 0; i < tree.pids.count; i++) {
        sysfile_read(&stat, "/proc/%d/stat", tree.pids.items[i]);
        tree.user_seconds +=
            (stat_number(&stat, STAT_UTIME) + stat_number(&stat, STAT_CUTIME)) * tick;
        tree.system_seconds +=
            (stat_number(&stat, STAT_STIME) + stat_number(&stat, STAT_CSTIME)) * tick;
        tree.resident_mb += stat_number(&stat, STAT_RSS) * page_mb;
        visit_threads(&tree, tree.pids.items[i], &stat);
    }
    buf_free(&stat);
    return tree;
}

double procs_proportional_mb(const struct process_tree *tree)
{
    double page_kb = (double)sysconf(_SC_PAGESIZE) / 1024;
    struct buf content = { 0 };
    double kb = 0;

    for (size_t i = 0; i < tree->pids.count; i++) {
        /* A process can close the first file to us, and must gain nothing by that. */
        if (sysfile_read(&content, "/proc/%d/smaps_rollup", tree->pids.items[i]))
            kb += sysfile_number(&content, "Pss:");
        else if (sysfile_read(&content, "/proc/%d/stat", tree->pids.items[i]))
            kb += stat_number(&content, STAT_RSS) * page_kb;
    }
    buf_free(&content);
    return kb / 1024;
}

static bool has_variable(const struct buf *environment, const char *start)
{
    const char *text = buf_text(environment);

    for (const char *at = text; at < text + environment->len; at += strlen(at) + 1) {
        if (text_starts(at, start))
            return true;
    }
    return false;
}

size_t procs_kill_marked(const char *mark)
{
    DIR *processes = opendir("/proc");
    struct buf environment = { 0 };
    size_t killed = 0;

    for (pid_t pid; (pid = next_id(processes)) != 0;) {
        if (pid != getpid() && sysfile_read(&environment, "/proc/%d/environ", pid) &&
            has_variable(&environment, mark))
            killed += kill(pid, SIGKILL) == 0;
    }
    if (processes != NULL)
        closedir(processes);
    buf_free(&environment);
    return killed;
}

pid_t procs_fork_quietly(void)
{
    sigset_t all;
    sigset_t before;
    pid_t pid;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid = fork();
    if (pid != 0)
        sigprocmask(SIG_SETMASK, &before, NULL);
    return pid;
}

void procs_close_descriptors(int keep)
{
    if (keep > STDERR_FILENO + 1)
        close_range(STDERR_FILENO + 1, (unsigned)keep - 1, 0);
    close_range((unsigned)keep + 1, ~0U, 0);
}

double procs_available_memory_mb(void)
{
    struct buf content = { 0 };
    double kb;

    sysfile_read(&content, "/proc/meminfo");
    kb = sysfile_number(&content, "MemAvailable:");
    buf_free(&content);
    return kb / 1024;
}
