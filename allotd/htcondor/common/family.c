#include "allotd/htcondor/common/family.h"

#include <unistd.h>

#include "allotd/htcondor/common/rpc.h"
#include "config/daemon_list.h"

enum {
    SILENCE_MIN_S = 180
};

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

const char *family_session_for(const struct htcondor *htcondor, const struct sinful *to)
{
    const char *session = own_session(htcondor);

    return session != NULL && daemon_is_listed(server_config(htcondor->server), "COLLECTOR") &&
                   address_is_local(to->address.host)
               ? session
               : NULL;
}

static void send_alive(void *context, struct wire *wire)
{
    const struct htcondor *htcondor = context;
    int64_t timeout_s = config_int(server_config(htcondor->server), KNOB_NOT_RESPONDING_TIMEOUT);

    wire_put_int(wire, getpid());
    wire_send_int(wire, timeout_s > SILENCE_MIN_S ? timeout_s : SILENCE_MIN_S);
}

void family_keep_alive(struct htcondor *htcondor)
{
    static const struct rpc_handlers handlers = { .send = send_alive };
    const struct inheritance *inheritance = &server_invocation(htcondor->server)->inheritance;
    struct outgoing_command outgoing = { DC_CHILDALIVE, .capability = own_session(htcondor) };
    struct sinful master;

    if (inheritance_has_sockets(inheritance) && outgoing.capability != NULL &&
        sinful_parse(inheritance->master_address, &master, NULL) == 0)
        rpc_start(htcondor->keep_alives, &master, outgoing, &handlers, htcondor);
}
