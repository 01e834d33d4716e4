#include "cli/migrate/condor_tools.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int tool_run(const char *const *words, int out_fd, struct allot_err *err)
{
    posix_spawn_file_actions_t actions;
    int status;
    pid_t pid;

    fflush(stdout);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out_fd, STDOUT_FILENO);
    errno = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (errno != 0 || waitpid(pid, &status, 0) < 0)
        return err_sys(err, "cannot run %s", words[0]);
    return status == 0 ? 0 : err_set(err, "%s has failed", words[0]);
}

int tool_read_ads(const char *const *words, struct ad_store *store, advec *ads,
                  struct allot_err *err)
{
    int fd = memfd_create(words[0], MFD_CLOEXEC), rc;
    char *path;

    if (fd < 0)
        return err_sys(err, "cannot make room for the output of %s", words[0]);
    path = xasprintf("/proc/self/fd/%d", fd);
    rc = tool_run(words, fd, err);
    if (rc == 0 && ad_file_load(store, path, FORM_LONG, ads, err) < 0)
        rc = err_prefix(err, "the output of %s", words[0]);
    free(path);
    close(fd);
    return rc;
}
