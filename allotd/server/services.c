#include "allotd/server/services.h"

#include "base/log.h"

/* A service may use those above it from its start to its stop. */
static const struct service *const service_order[] = {
    &collector_service,  &negotiation_service,    &pair_service,
    &accountant_service, &accountant_log_service, &reservation_service,
    &job_service,        &drain_service,          &why_service,
    &cedar_service,      &http_service,           &control_service,
    &backup_service,     &persistent_ads_service,
};

int services_start(struct services *services, struct server *server, struct allot_err *err)
{
    for (size_t i = 0; i < ARRAY_SIZE(service_order); i++) {
        const struct service *service = service_order[i];
        bool waits = service->needs_lead && server_is_paired(server);
        void *self = waits ? NULL : service->start(server, err);

        if (self == NULL && !waits)
            return -1;
        vec_push(&services->running, (struct running_service){ service, self, NULL });
        for (const struct verb *verb = service->verbs; verb != NULL && verb->name != NULL; verb++) {
            struct served_verb served = { verb, i };

            map_put(&services->verbs, verb->name, xmemdup(&served, sizeof(served)));
        }
    }
    return 0;
}

static void stop(struct running_service *running)
{
    void *self = running->self;

    running->self = NULL;
    if (self != NULL)
        running->service->stop(self);
}

void services_stop(struct services *services)
{
    for (size_t i = services->running.count; i-- > 0;)
        stop(&services->running.items[i]);
    vec_free(&services->running);
    map_free(&services->verbs, free);
}

int services_start_leading(struct services *services, struct server *server, struct allot_err *err)
{
    vec_foreach (running, &services->running) {
        if (running->service->needs_lead &&
            (running->self = running->service->start(server, err)) == NULL)
            return -1;
    }
    return 0;
}

void services_tell_leading(const struct services *services, const char *node, struct link *link)
{
    vec_foreach (running, &services->running) {
        if (running->service->needs_lead && running->service->node_connected != NULL)
            running->service->node_connected(running->self, node, link);
    }
}

void services_quiesce_leading(const struct services *services)
{
    vec_foreach (running, &services->running) {
        if (running->service->needs_lead && running->self != NULL &&
            running->service->quiesce != NULL)
            running->service->quiesce(running->self);
    }
}

void services_stop_leading(struct services *services)
{
    for (size_t i = services->running.count; i-- > 0;) {
        if (services->running.items[i].service->needs_lead)
            stop(&services->running.items[i]);
    }
}

int services_prepare(struct services *services, const struct config *next, struct allot_err *err)
{
    vec_foreach (running, &services->running) {
        if (running->self == NULL || running->service->prepare == NULL)
            continue;
        running->prepared = running->service->prepare(running->self, next, err);
        if (running->prepared == NULL)
            return -1;
    }
    return 0;
}

void services_commit(struct services *services)
{
    vec_foreach (running, &services->running) {
        if (running->self != NULL && running->service->commit != NULL)
            running->service->commit(running->self, running->prepared);
        running->prepared = NULL;
    }
}

void services_abort(struct services *services)
{
    vec_foreach (running, &services->running) {
        if (running->prepared != NULL)
            running->service->abort(running->prepared);
        running->prepared = NULL;
    }
}

static void serve(const struct server *server, const struct running_service *running,
                  const struct verb *verb, struct call *call)
{
    bool may_serve_as_standby =
        !running->service->needs_lead || (running->self != NULL && verb->needs == PERMIT_READ);

    if (may_serve_as_standby || !server_redirects(server, call))
        verb->handle(running->self, call);
}

void services_dispatch(struct server *server, struct call *call)
{
    const struct services *services = server_services(server);
    struct server_counters *counters = server_counters(server);
    const struct served_verb *served = map_get(&services->verbs, call_verb(call));
    const struct peer *peer = call_peer(call);
    struct allot_err denial;

    counters->requests++;
    if (served == NULL) {
        call_fail(call, "allotd " PACKAGE_VERSION " knows no request \"%s\"", call_verb(call));
        return;
    }
    if (!peer_may(peer, served->verb->needs)) {
        err_set(&denial, "\"%s\" needs %s, which %s lacks at %s", call_verb(call),
                permission_name(served->verb->needs), peer->principal, peer->address);
    } else if (served->verb->nodes_only && peer->role != ROLE_NODE) {
        err_set(&denial, "\"%s\" is for nodes, and %s is none", call_verb(call), peer->principal);
    } else {
        serve(server, &services->running.items[served->service], served->verb, call);
        return;
    }
    counters->requests_denied++;
    log_refusal("permission denied: %s", denial.text);
    call_deny(call, "%s", denial.text);
}

bool services_adopt(const struct services *services, int fd, const struct peer *origin)
{
    vec_foreach (running, &services->running) {
        if (running->service->adopt != NULL) {
            running->service->adopt(running->self, fd, origin);
            return true;
        }
    }
    return false;
}

bool services_shed(const struct services *services, size_t others)
{
    vec_foreach (running, &services->running) {
        if (running->service->shed != NULL && running->service->shed(running->self, others))
            return true;
    }
    return false;
}
