/*
 * The variables hold words. A socket is written as its descriptor, a star, and more.
 *
 *     CONDOR_INHERIT           PID ADDRESS 0 [SharedPort:PATH*SOCKET] [1 TCP_SOCKET [2
 * UDP_SOCKET]]... 0 CONDOR_PRIVATE_INHERIT   SessionKey:CAPABILITY FamilySessionKey:CAPABILITY
 */
#include "allotd/server/inheritance.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define SOCKETS_VARIABLE "CONDOR_INHERIT"
#define SECRETS_VARIABLE "CONDOR_PRIVATE_INHERIT"
#define SHARED_PORT_MARK "SharedPort:"
#define FAMILY_MARK "FamilySessionKey:"

static int claim_socket(const char *text, struct allot_err *err)
{
    char *end;
    long fd = strtol(text, &end, 10);

    if (*end != '*' || fd <= STDERR_FILENO || fd > INT_MAX ||
        fcntl((int)fd, F_SETFD, FD_CLOEXEC) < 0 || fcntl((int)fd, F_SETFL, O_NONBLOCK) < 0)
        return err_set(err, SOCKETS_VARIABLE " names a socket that is not open");
    return (int)fd;
}

static int take_shared_port(struct inheritance *inheritance, char *word, struct allot_err *err)
{
    const char *path = strsep(&word, "*");
    const char *slash = strrchr(path, '/');

    inheritance->shared_port_fd = claim_socket(word != NULL ? word : "", err);
    free(inheritance->shared_port_id);
    inheritance->shared_port_id = xstrdup(slash != NULL ? slash + 1 : path);
    return inheritance->shared_port_fd;
}

static int take_sockets(struct inheritance *inheritance, const strvec *words, struct allot_err *err)
{
    int fd = 0;

    for (size_t i = 2; i + 1 < words->count && fd >= 0; i++) {
        char *word = words->items[i];

        if (text_starts(word, SHARED_PORT_MARK))
            fd = take_shared_port(inheritance, word + strlen(SHARED_PORT_MARK), err);
        else if (strcmp(word, "1") == 0 && (fd = claim_socket(words->items[++i], err)) >= 0)
            vec_push(&inheritance->tcp_fds, fd);
        else if (strcmp(word, "2") == 0 && (fd = claim_socket(words->items[++i], err)) >= 0)
            close(fd); /* so that its port is free for whoever takes datagrams */
    }
    return fd < 0 ? -1 : 0;
}

static strvec take_words(const char *variable)
{
    const char *value = getenv(variable);
    strvec words = text_split(value != NULL ? value : "", " ");

    unsetenv(variable);
    return words;
}

int inheritance_take(struct inheritance *inheritance, struct allot_err *err)
{
    strvec sockets = take_words(SOCKETS_VARIABLE), secrets = take_words(SECRETS_VARIABLE);
    int rc;

    *inheritance = (struct inheritance){ 0 };
    vec_foreach (word, &secrets) {
        if (text_starts(*word, FAMILY_MARK) && inheritance->family_session == NULL)
            inheritance->family_session = xstrdup(*word + strlen(FAMILY_MARK));
    }
    if (sockets.count > 1)
        inheritance->master_address = xstrdup(sockets.items[1]);
    rc = take_sockets(inheritance, &sockets, err);
    strvec_free(&sockets);
    strvec_free(&secrets);
    return rc;
}

void inheritance_free(struct inheritance *inheritance)
{
    free(inheritance->master_address);
    free(inheritance->shared_port_id);
    vec_free(&inheritance->tcp_fds);
    free(inheritance->family_session);
}
