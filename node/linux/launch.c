#include "node/linux/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "node/linux/cgroup.h"
#include "node/linux/sysfile.h"

bool is_machine_error(int error_number)
{
    static const int errors[] = { EAGAIN, EDQUOT,   EIO,   EMFILE, ENFILE,    ENOMEM,
                                  ENOSPC, ENOTCONN, EROFS, ESTALE, ETIMEDOUT, ETXTBSY };

    for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
        if (error_number == errors[i])
            return true;
    }
    return false;
}

static int redirect(int stream, const char *path, int flags, struct allot_err *err)
{
    int fd = open(path != NULL ? path : "/dev/null", flags | O_CLOEXEC);

    if (fd < 0 || dup2(fd, stream) < 0)
        return err_sys(err, "cannot open %s", path);
    return 0;
}

/*
 * A session of its own would also be a scheduling group of its own, in which a low priority means
 * nothing to other jobs. So the program stays in the agent's, and only loses its terminal.
 */
static void detach(void)
{
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    sigset_t none;

    setpgid(0, 0);
    if (terminal >= 0)
        ioctl(terminal, TIOCNOTTY);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int confine(const struct launch *launch, struct allot_err *err)
{
    if (launch->cgroup != NULL && cgroup_enter(launch->cgroup, err) < 0)
        return -1;
    if (launch->cpus != NULL)
        cpus_bind(launch->cpus, getpid(), launch->cpu_list);
    if (launch->in_background &&
        (setpriority(PRIO_PROCESS, 0, PRIO_MAX) < 0 ||
         sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }) < 0))
        return err_sys(err, "cannot lower the job's priority");
    if (launch->account == NULL)
        return 0;
    /* If the machine runs out of memory, a job should go before the agent does. */
    sysfile_write("/proc/self", "oom_score_adj", "800", NULL);
    if (job_account_become(*launch->account) < 0)
        return err_sys(err, "cannot become the job's user");
    return 0;
}

/* With the NULL at its end. */
static char **as_array(const strvec *strings)
{
    char **array = xcalloc(strings->count + 1, sizeof(*array));

    for (size_t i = 0; i < strings->count; i++)
        array[i] = strings->items[i];
    return array;
}

static int prepare_process(const struct launch *launch, struct allot_err *err)
{
    detach();
    if (confine(launch, err) < 0)
        return -1;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a change of user clears it, so not before */
    if (launch->directory != NULL && chdir(launch->directory) < 0)
        return err_sys(err, "cannot enter %s", launch->directory);
    if (launch->stdout_path != NULL &&
        redirect(STDOUT_FILENO, launch->stdout_path, O_WRONLY | O_APPEND, err) < 0)
        return -1;
    return redirect(STDERR_FILENO, launch->stderr_path, O_WRONLY | O_APPEND, err);
}

/* Returns only after a failure. */
static int become_program(const struct launch *launch, struct allot_err *err)
{
    const char *program = launch->arguments.items[0];

    if (redirect(STDIN_FILENO, launch->stdin_path, O_RDONLY, err) < 0)
        return -1;
    execve(program, as_array(&launch->arguments), as_array(&launch->environment));
    if (errno == ENOENT && access(program, F_OK) == 0)
        return err_sys(err,
                       "cannot run %s: its interpreter is missing, or its first line ends in CRLF",
                       program);
    return err_sys(err, "cannot run %s", program);
}

pid_t launch_program(const struct launch *launch, struct launch_failure *failure)
{
    int ends[2];
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(&failure->err, "cannot make a pipe");
    pid = fork();
    if (pid == 0) {
        if (prepare_process(launch, &failure->err) == 0) {
            become_program(launch, &failure->err);
            failure->blames_program = !is_machine_error(errno);
        }
        failure->error_number = errno;
        fd_write_all(ends[1], failure, sizeof(*failure));
        _exit(EXIT_FAILURE);
    }
    if (pid < 0)
        err_sys(&failure->err, "cannot fork");
    close(ends[1]);
    if (read(ends[0], failure, sizeof(*failure)) > 0)
        pid = -1;
    close(ends[0]);
    return pid;
}
