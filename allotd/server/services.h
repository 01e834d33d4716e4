/* services.h - allotd's services as one: their order, their verbs, and news for all of them. */
#ifndef ALLOT_ALLOTD_SERVER_SERVICES_H
#define ALLOT_ALLOTD_SERVER_SERVICES_H

#include "allotd/server/server.h"
#include "base/map.h"

struct running_service {
    const struct service *service;
    void *self;     /* NULL while it waits for a term */
    void *prepared; /* during a reconfig */
};

/* Start from `{ 0 }`. */
struct services {
    VEC(struct running_service) running;
    struct map verbs; /* a name to its struct served_verb */
};

struct served_verb {
    const struct verb *verb;
    size_t service; /* in `running` */
};

/* After a failure, those that did start must still be stopped. */
int services_start(struct services *services, struct server *server, struct allot_err *err);
void services_stop(struct services *services);

/* The same for those that need the lead, which in a pair the above leave to each term. */
int services_start_leading(struct services *services, struct server *server, struct allot_err *err);
/* Of a node that had connected before they started. */
void services_tell_leading(const struct services *services, const char *node, struct link *link);
void services_quiesce_leading(const struct services *services);
void services_stop_leading(struct services *services);

/* Calls a hook of `struct service` in each service that has it, with `self` and the arguments. */
#define services_tell(services, hook, ...)                                                         \
    do {                                                                                           \
        vec_foreach (told, &(services)->running) {                                                 \
            if (told->self != NULL && told->service->hook != NULL)                                 \
                told->service->hook(told->self, ##__VA_ARGS__);                                    \
        }                                                                                          \
    } while (0)

/* After this, whatever it returns, call one of the next two. */
int services_prepare(struct services *services, const struct config *next, struct allot_err *err);
void services_commit(struct services *services);
void services_abort(struct services *services);

/* Passes the call to its handler, if the peer has the right and allotd is the manager to ask. */
void services_dispatch(struct server *server, struct call *call);
/* False if no service speaks another protocol. */
bool services_adopt(const struct services *services, int fd, const struct peer *origin);
/* False unless a service had more strangers than `others`, and has closed one. */
bool services_shed(const struct services *services, size_t others);

/* For the core's own files. */
struct services *server_services(struct server *server);

#endif
