#include "node/linux/shepherd.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "node/linux/cgroup.h"
#include "node/linux/procs.h"

enum {
    CPU_LIST_MAX = 4096,
    SIGNAL_NONE = 0,
    KILL_ROUND_MS = 100,
};

/* Sends a signal, or else binds. */
struct shepherd_command {
    int signal_number;
    char cpu_list[CPU_LIST_MAX];
};

struct shepherd {
    const struct shepherd_task *task;
    int agent;
    int child_signals;
    pid_t program; /* 0 once it has been waited for */
    struct meter meter;
    struct shepherd_report report;
};

static void tell(struct shepherd *shepherd, enum shepherd_news news)
{
    shepherd->report.news = news;
    shepherd->report.usage = shepherd->meter.reading;
    send(shepherd->agent, &shepherd->report, sizeof(shepherd->report),
         MSG_NOSIGNAL | (news == NEWS_USAGE ? MSG_DONTWAIT : 0));
}

/* Returns whether any child is left. */
static bool reap(struct shepherd *shepherd)
{
    struct signalfd_siginfo pending;
    int status;
    pid_t pid;

    while (read(shepherd->child_signals, &pending, sizeof(pending)) > 0)
        continue;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (pid == shepherd->program) {
            shepherd->program = 0;
            shepherd->report.wait_status = status;
        }
    }
    return pid == 0;
}

/* The children of each one killed become ours, so the rounds end. */
static void kill_all(struct shepherd *shepherd)
{
    struct pollfd children = { .fd = shepherd->child_signals, .events = POLLIN };

    while (reap(shepherd)) {
        struct process_tree tree = procs_below_self();

        if (shepherd->task->launch.cgroup != NULL)
            cgroup_kill(shepherd->task->launch.cgroup);
        vec_foreach (pid, &tree.pids)
            kill(*pid, SIGKILL);
        vec_free(&tree.pids);
        poll(&children, 1, KILL_ROUND_MS);
    }
}

static void bind_all(const struct shepherd *shepherd, const char *cpu_list)
{
    struct process_tree tree = procs_below_self();

    vec_foreach (pid, &tree.pids)
        cpus_bind(shepherd->task->launch.cpus, *pid, cpu_list);
    vec_free(&tree.pids);
}

/* Returns false if the agent has gone. */
static bool obey(struct shepherd *shepherd)
{
    struct shepherd_command command;

    if (recv(shepherd->agent, &command, sizeof(command), 0) <= 0)
        return false;
    if (command.signal_number == SIGNAL_NONE) {
        bind_all(shepherd, command.cpu_list);
    } else {
        shepherd->report.was_stopped = true;
        kill(shepherd->program, command.signal_number);
    }
    return true;
}

static void watch(struct shepherd *shepherd)
{
    struct pollfd sources[] = {
        { .fd = shepherd->agent, .events = POLLIN },
        { .fd = shepherd->child_signals, .events = POLLIN },
    };
    int interval = shepherd->task->measuring_interval_s;
    double measure_at = interval > 0 ? clock_steady() + interval : INFINITY;

    for (;;) {
        double wait_ms = fmin(fmax(ceil((measure_at - clock_steady()) * 1000), 0), INT32_MAX);

        poll(sources, ARRAY_SIZE(sources), (int)wait_ms);
        reap(shepherd);
        if (shepherd->program == 0 || (sources[0].revents != 0 && !obey(shepherd)))
            return;
        if (clock_steady() >= measure_at) {
            meter_read(&shepherd->meter);
            tell(shepherd, NEWS_USAGE);
            measure_at = clock_steady() + interval;
        }
    }
}

/* Keeps nothing of the agent's open: least of all its connection and its lock. */
static void leave_agent(const struct shepherd_task *task, int agent)
{
    int null = open("/dev/null", O_RDWR);

    dup2(null, STDIN_FILENO);
    dup2(task->launch.stdout_path == NULL ? task->stdout_fd : null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    procs_close_descriptors(agent);
    setpgid(0, 0);
    prctl(PR_SET_NAME, "allot-shepherd");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* All signals are blocked. */
static _Noreturn void run(const struct shepherd_task *task, int agent)
{
    struct shepherd shepherd = {
        .task = task,
        .agent = agent,
        .meter = { .started_at = clock_steady(),
                   .cgroup = task->launch.cgroup,
                   .folder = task->measured_folder,
                   .memory_limit_mb = task->memory_limit_mb },
    };
    sigset_t children;
    bool has_started;

    leave_agent(task, agent);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    shepherd.child_signals = signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
    shepherd.program = launch_program(&task->launch, &shepherd.report.why_not);
    shepherd.report.error_number = errno;
    has_started = shepherd.program > 0;
    if (has_started) {
        tell(&shepherd, NEWS_STARTED);
        watch(&shepherd);
    }
    kill_all(&shepherd);
    meter_read_last(&shepherd.meter);
    if (task->launch.cgroup != NULL)
        cgroup_remove(task->launch.cgroup);
    tell(&shepherd, has_started ? NEWS_ENDED : NEWS_NOT_STARTED);
    _exit(EXIT_SUCCESS);
}

int shepherd_start(const struct shepherd_task *task, struct allot_err *err)
{
    int ends[2];
    pid_t pid;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return err_sys(err, "cannot make a socket");
    pid = procs_fork_quietly();
    if (pid == 0)
        run(task, ends[1]);
    if (pid < 0) {
        err_sys(err, "cannot fork");
        close(ends[0]);
    }
    close(ends[1]);
    return pid < 0 ? -1 : ends[0];
}

bool shepherd_receive(int shepherd, struct shepherd_report *report)
{
    ssize_t got = recv(shepherd, report, sizeof(*report), MSG_DONTWAIT);

    /* A reset only says that it ended with a command unread. Its last report is still to come. */
    if (got < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET))
        return false;
    if (got != sizeof(*report))
        *report = (struct shepherd_report){ .news = NEWS_LOST };
    return true;
}

static void send_command(int shepherd, int signal_number, const char *cpu_list)
{
    struct shepherd_command command = { .signal_number = signal_number };
    int len = snprintf(command.cpu_list, sizeof(command.cpu_list), "%s", cpu_list);

    if (len < CPU_LIST_MAX)
        send(shepherd, &command, offsetof(struct shepherd_command, cpu_list) + (size_t)len + 1,
             MSG_NOSIGNAL | MSG_DONTWAIT);
}

void shepherd_signal(int shepherd, int number)
{
    send_command(shepherd, number, "");
}

void shepherd_bind(int shepherd, const char *cpu_list)
{
    send_command(shepherd, SIGNAL_NONE, cpu_list);
}
