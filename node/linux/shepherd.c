#include "node/linux/shepherd.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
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
    KILL_ROUND_MS = 100,
    LOCK_ROUND_MS = 10,
};

struct shepherd_command {
    enum {
        ORDER_SIGNAL,
        ORDER_BIND,
        ORDER_DEADLINE,
    } order;
    int signal_number;
    double deadline;
    char cpu_list[CPU_LIST_MAX];
};

struct shepherd {
    const struct shepherd_task *task;
    int agent;
    int child_signals;
    pid_t program; /* 0 once it has been waited for */
    double deadline;
    struct meter meter;
    struct shepherd_report report;
};

static void tell(struct shepherd *shepherd, enum shepherd_news news)
{
    shepherd->report.news = news;
    shepherd->report.usage = shepherd->meter.reading;
    if (news == NEWS_ENDED && shepherd->task->ended != NULL)
        shepherd->task->ended(shepherd->task->context, &shepherd->report);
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

/* Returns false if the program is to be killed: by order, or because the agent has gone. */
static bool obey(struct shepherd *shepherd)
{
    struct shepherd_command command;

    if (recv(shepherd->agent, &command, sizeof(command), 0) <= 0)
        return false;
    if (command.order == ORDER_BIND) {
        bind_all(shepherd, command.cpu_list);
    } else if (command.order == ORDER_DEADLINE) {
        shepherd->deadline = command.deadline;
    } else if (command.signal_number == SIGKILL) {
        return false;
    } else {
        shepherd->report.was_stopped = true;
        kill(shepherd->program, command.signal_number);
    }
    return true;
}

/* Returns when the program has ended, or is to be killed. */
static void watch(struct shepherd *shepherd)
{
    struct pollfd sources[] = {
        { .fd = shepherd->agent, .events = POLLIN },
        { .fd = shepherd->child_signals, .events = POLLIN },
    };
    int interval = shepherd->task->measuring_interval_s;
    double measure_at = interval > 0 ? clock_steady() + interval : INFINITY;

    for (;;) {
        double wait_s = fmin(measure_at, shepherd->deadline) - clock_steady();

        poll(sources, ARRAY_SIZE(sources), (int)fmin(fmax(ceil(wait_s * 1000), 0), INT32_MAX));
        reap(shepherd);
        if (shepherd->program == 0 || (sources[0].revents != 0 && !obey(shepherd)))
            return;
        /* A later deadline may be among the commands that are still to be read. */
        shepherd->report.is_overdue =
            sources[0].revents == 0 && clock_steady() >= shepherd->deadline;
        if (shepherd->report.is_overdue)
            return;
        if (clock_steady() >= measure_at) {
            meter_read(&shepherd->meter);
            tell(shepherd, NEWS_USAGE);
            measure_at = clock_steady() + interval;
        }
    }
}

/* The program goes first, so that any other end than this signal was its own. */
static void finish(struct shepherd *shepherd)
{
    struct shepherd_report *report = &shepherd->report;
    bool kills = shepherd->program > 0;

    if (kills)
        kill(shepherd->program, SIGKILL);
    kill_all(shepherd);
    if (kills && WIFSIGNALED(report->wait_status) && WTERMSIG(report->wait_status) == SIGKILL)
        report->was_stopped = true;
}

/* Returns false if the agent has gone: its successor may then not have waited for the lock. */
static bool lock_folder(const struct shepherd *shepherd)
{
    struct pollfd agent = { .fd = shepherd->agent };

    if (shepherd->task->folder != NULL)
        flock(open(shepherd->task->folder, O_RDONLY | O_CLOEXEC), LOCK_EX);
    return poll(&agent, 1, 0) == 0;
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
        .deadline = task->deadline > 0 ? task->deadline : INFINITY,
        .meter = { .started_at = clock_steady(),
                   .cgroup = task->launch.cgroup,
                   .folder = task->folder,
                   .memory_limit_mb = task->memory_limit_mb },
    };
    sigset_t children;
    bool has_started;

    leave_agent(task, agent);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    shepherd.child_signals = signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
    if (lock_folder(&shepherd))
        shepherd.program = launch_program(&task->launch, &shepherd.report.failure);
    has_started = shepherd.program > 0;
    if (has_started) {
        tell(&shepherd, NEWS_STARTED);
        watch(&shepherd);
    }
    finish(&shepherd);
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

static void send_command(int shepherd, const struct shepherd_command *command)
{
    send(shepherd, command,
         offsetof(struct shepherd_command, cpu_list) + strlen(command->cpu_list) + 1,
         MSG_NOSIGNAL | MSG_DONTWAIT);
}

void shepherd_signal(int shepherd, int number)
{
    send_command(shepherd, &(struct shepherd_command){ ORDER_SIGNAL, .signal_number = number });
}

void shepherd_bind(int shepherd, const char *cpu_list)
{
    struct shepherd_command command = { .order = ORDER_BIND };

    if (snprintf(command.cpu_list, sizeof(command.cpu_list), "%s", cpu_list) < CPU_LIST_MAX)
        send_command(shepherd, &command);
}

void shepherd_set_deadline(int shepherd, double deadline)
{
    send_command(shepherd, &(struct shepherd_command){ ORDER_DEADLINE, .deadline = deadline });
}

void shepherd_await(const char *folder, double deadline)
{
    int fd = open(folder, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    while (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && clock_steady() < deadline)
        poll(NULL, 0, LOCK_ROUND_MS);
    close(fd);
}
