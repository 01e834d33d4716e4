#include "config/source.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "config/quoting.h"

bool line_reader_next(struct line_reader *reader, struct buf *line)
{
    struct span part;
    bool continues = false;

    buf_truncate(line, 0);
    while (span_next_line(&reader->rest, &part)) {
        bool is_comment;

        reader->lines_read++;
        part = span_trim(span_without_bom(part));
        is_comment = part.len > 0 && part.data[0] == '#';
        if (is_comment && !continues)
            continue;
        if (!continues)
            reader->first_line = reader->lines_read;
        /* Inside a continued line, even a comment needs a backslash for the line to go on. */
        continues = part.len > 0 && part.data[part.len - 1] == '\\';
        if (!is_comment)
            buf_add(line, part.data, part.len - continues);
        if (!continues && line->len > 0)
            break;
    }
    return line->len > 0;
}

bool source_is_program(const char *source)
{
    return text_ends(source, "|");
}

/* Returns the pipe from the program's standard output, or -1 with errno set. */
static int spawn_reading(char **argv, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    int ends[2];
    int failure;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    failure = posix_spawnp(child, argv[0], &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    if (failure == 0)
        return ends[0];
    close(ends[0]);
    errno = failure;
    return -1;
}

static int read_output(char **argv, size_t limit, struct buf *text, struct allot_err *err)
{
    pid_t child;
    int status = 0;
    int fd = spawn_reading(argv, &child);
    ssize_t got;

    if (fd < 0)
        return err_sys(err, "cannot run %s", argv[0]);
    while (text->len <= limit &&
           (got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(text, BUFSIZ), BUFSIZ))) > 0)
        buf_commit(text, (size_t)got);
    close(fd);
    if (text->len > limit)
        kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (text->len > limit)
        return err_set(err, "%s printed more than the limit of %zu bytes", argv[0], limit);
    if (WIFSIGNALED(status))
        return err_set(err, "%s was ended by signal %d", argv[0], WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return err_set(err, "%s failed with status %d", argv[0], WEXITSTATUS(status));
    if (strlen(buf_text(text)) != text->len)
        return err_set(err, "%s printed a NUL byte, which is not text", argv[0]);
    text_mend_line_ends(text->data, text->len);
    return 0;
}

int source_read(const char *source, size_t limit, struct buf *text, struct allot_err *err)
{
    strvec words = { 0 };
    char *command;
    int rc;

    if (!source_is_program(source))
        return file_read_text(source, limit, text, err);
    command = span_dup(span_trim((struct span){ source, strlen(source) - 1 }));
    rc = quoting_split(command, &words, err);
    if (rc == 0 && words.count == 0)
        rc = err_set(err, "no program is named before the |");
    vec_push(&words, NULL);
    if (rc == 0)
        rc = read_output(words.items, limit, text, err);
    strvec_free(&words);
    free(command);
    return rc;
}
