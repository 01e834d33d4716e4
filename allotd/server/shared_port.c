#include "allotd/server/shared_port.h"

#include <bsd/string.h>
#include <bsd/sys/queue.h>
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"

enum {
    /* A packet with the command SHARED_PORT_PASS_SOCK, and one byte that carries the socket. */
    HANDOVER_BYTES = 14,
    HANDOVER_TIMEOUT_S = 20,
    TOUCH_S = 900, /* condor_preen removes sockets that look forgotten */
};

struct handover {
    LIST_ENTRY(handover) entry;
    struct shared_port *port;
    struct event *readable;
    size_t bytes_left;
};

struct shared_port {
    struct event_base *events;
    socket_receiver *receive;
    void *context;
    LIST_HEAD(, handover) handovers;
    char *path; /* NULL unless we made the socket */
    struct event *touch;
};

static void end_handover(struct handover *handover)
{
    int fd = event_get_fd(handover->readable);

    LIST_REMOVE(handover, entry);
    event_free(handover->readable);
    close(fd);
    free(handover);
}

/* Who the client is comes from the socket itself, so the sender need not be trusted. */
static void pass_on(const struct shared_port *port, int fd)
{
    struct sockaddr_storage from = { 0 };
    socklen_t len = sizeof(from);

    if (getpeername(fd, (struct sockaddr *)&from, &len) == 0 &&
        (from.ss_family == AF_INET || from.ss_family == AF_INET6) &&
        evutil_make_socket_nonblocking(fd) == 0)
        port->receive(port->context, fd, (struct sockaddr *)&from);
    else
        close(fd);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct handover *handover = context;
    char bytes[HANDOVER_BYTES];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {
        .msg_iov = &(struct iovec){ bytes, handover->bytes_left },
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = CMSG_LEN(sizeof(int)), /* the kernel closes any further descriptors */
    };
    ssize_t len = (what & EV_READ) != 0 ? recvmsg(fd, &message, MSG_CMSG_CLOEXEC) : 0;
    const struct cmsghdr *header = len > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    int passed;

    if (len < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (header != NULL && header->cmsg_type == SCM_RIGHTS) {
        memcpy(&passed, CMSG_DATA(header), sizeof(passed));
        pass_on(handover->port, passed);
    } else if (len > 0 && (size_t)len < handover->bytes_left) {
        handover->bytes_left -= (size_t)len;
        return;
    }
    end_handover(handover);
}

void shared_port_adopt(struct shared_port *port, int fd)
{
    struct handover *handover = xmalloc(sizeof(*handover));

    *handover = (struct handover){
        .port = port,
        .readable =
            must_alloc(event_new(port->events, fd, EV_READ | EV_PERSIST, on_readable, handover)),
        .bytes_left = HANDOVER_BYTES,
    };
    LIST_INSERT_HEAD(&port->handovers, handover, entry);
    event_add(handover->readable, &(struct timeval){ .tv_sec = HANDOVER_TIMEOUT_S });
}

static void on_touch(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    utimensat(AT_FDCWD, ((struct shared_port *)context)->path, NULL, 0);
}

/* A file that nobody listens on is left from a crash. */
static int take_name(int fd, const struct sockaddr_un *address, struct allot_err *err)
{
    const struct sockaddr *name = (const struct sockaddr *)address;

    if (connect(fd, name, sizeof(*address)) == 0 || errno == EAGAIN)
        return err_set(err, "another daemon listens on %s", address->sun_path);
    unlink(address->sun_path);
    if (bind(fd, name, sizeof(*address)) < 0 || chmod(address->sun_path, 0666) < 0)
        return err_sys(err, "cannot listen on %s", address->sun_path);
    return 0;
}

static char *socket_path(const struct config *config, const char *id)
{
    const char *dir = config_string(config, KNOB_DAEMON_SOCKET_DIR);

    if (dir == NULL || strcmp(dir, "auto") == 0)
        return xasprintf("%s/daemon_sock/%s", config_string(config, KNOB_LOCK), id);
    return path_join(dir, id);
}

int shared_port_bind(struct shared_port *port, const struct config *config, const char *id,
                     struct allot_err *err)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    char *path = socket_path(config, id), *dir = path_dir(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0) {
        err_sys(err, "cannot make a socket");
    } else if (strlcpy(address.sun_path, path, sizeof(address.sun_path)) >=
               sizeof(address.sun_path)) {
        config_fail(config, KNOB_DAEMON_SOCKET_DIR, err, "%s is too long for a socket", path);
    } else if (dir_make(dir, 0755, err) == 0 && take_name(fd, &address, err) == 0) {
        port->path = xstrdup(path);
        evtimer_add(port->touch, &(struct timeval){ .tv_sec = TOUCH_S });
    }
    free(path);
    free(dir);
    if (port->path == NULL && fd >= 0)
        close(fd);
    return port->path != NULL ? fd : -1;
}

struct shared_port *shared_port_create(struct event_base *events, socket_receiver *receive,
                                       void *context)
{
    struct shared_port *port = xmalloc(sizeof(*port));

    *port = (struct shared_port){ events, receive, context,
                                  .touch = must_alloc(
                                      event_new(events, -1, EV_PERSIST, on_touch, port)) };
    return port;
}

void shared_port_destroy(struct shared_port *port)
{
    struct handover *handover, *next;

    if (port == NULL)
        return;
    LIST_FOREACH_SAFE (handover, &port->handovers, entry, next)
        end_handover(handover);
    if (port->path != NULL)
        unlink(port->path);
    event_free(port->touch);
    free(port->path);
    free(port);
}
