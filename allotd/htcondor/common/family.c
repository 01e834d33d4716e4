#include "allotd/htcondor/common/family.h"

#include <netdb.h>
#include <unistd.h>

#include "config/daemon_list.h"

static const char *own_session(const struct htcondor *htcondor)
{
    return config_bool(server_config(htcondor->server), KNOB_SEC_USE_FAMILY_SESSION)
               ? server_invocation(htcondor->server)->inheritance.family_session
               : NULL;
}

void family_admit(struct htcondor *htcondor)
{
    struct session session = { .identity = identity_of_nobody(), .expires_at = INT64_MAX };
    struct capability capability;
    char *id;

    if (own_session(htcondor) == NULL || !capability_parse(own_session(htcondor), &capability))
        return;
    id = span_dup(capability.id);
    capability_open(&capability, &session);
    identity_set(&session.identity, AUTH_FAMILY, "condor@family", NULL);
    sessions_add(htcondor->server_security.sessions, id, &session);
    free(id);
}

/* Only an address of this machine can be bound. */
static bool is_local(const struct address *numeric)
{
    struct addrinfo *found = address_resolve(numeric->host, 0, NULL);
    int fd = found != NULL ? socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    bool is_bound = fd >= 0 && bind(fd, found->ai_addr, found->ai_addrlen) == 0;

    if (fd >= 0)
        close(fd);
    if (found != NULL)
        freeaddrinfo(found);
    return is_bound;
}

const char *family_session_for(const struct htcondor *htcondor, const struct sinful *to)
{
    const char *session = own_session(htcondor);

    return session != NULL && daemon_is_listed(server_config(htcondor->server), "COLLECTOR") &&
                   address_is_numeric(to->address.host) && is_local(&to->address)
               ? session
               : NULL;
}
