#include "allotd/htcondor/address_files.h"

#include "base/file.h"
#include "base/log.h"
#include "config/daemon_role.h"

#define PRIVATE_ADDRESS "PrivAddr="
#define ESCAPED_END "%3e"

/* The private address is a whole one too, escaped, which needs the name as well. */
static void add_parameter(struct buf *out, struct span parameter, const char *id)
{
    char *text = span_dup(parameter);
    const char *end = text_starts(text, PRIVATE_ADDRESS) ? strcasestr(text, ESCAPED_END) : NULL;

    if (end != NULL)
        buf_printf(out, "%.*s%ssock%%3d%s%s&", (int)(end - text), text,
                   strcasestr(text, "%3f") != NULL ? "%26" : "%3f", id, ESCAPED_END);
    else if (!text_starts(text, "sock="))
        buf_printf(out, "%s&", text);
    free(text);
}

static char *with_id(const char *address, const char *id)
{
    size_t host_len = strcspn(address, "?>");
    struct span rest = span_of(address + host_len), parameter;
    struct buf out = { 0 };

    buf_printf(&out, "%.*s?", (int)host_len, address);
    while (span_next_word(&rest, "?&>", &parameter))
        add_parameter(&out, parameter, id);
    buf_printf(&out, "sock=%s>", id);
    return buf_take(&out);
}

char *address_behind_shared_port(const struct htcondor *htcondor)
{
    const struct server *server = htcondor->server;
    const char *path = config_string(server_config(server), KNOB_SHARED_PORT_DAEMON_AD_FILE);
    const char *shared = NULL;
    struct allot_err err;
    advec ads = { 0 };
    char *address;

    if (path != NULL && ad_file_load(server_store(server), path, FORM_LONG, &ads, &err) == 0 &&
        ads.count > 0)
        shared = ad_string(ads.items[0], ATTR_MY_ADDRESS);
    address = with_id(shared != NULL ? shared : htcondor->address,
                      invocation_shared_port_id(server_invocation(server)));
    advec_free(&ads);
    return address;
}

void address_file_write(const struct htcondor *htcondor)
{
    const struct config *config = server_config(htcondor->server);
    const char *path = config_string(config, daemon_role_of(config) == DAEMON_ROLE_MANAGER
                                                 ? "COLLECTOR_ADDRESS_FILE"
                                                 : "NEGOTIATOR_ADDRESS_FILE");
    struct allot_err err;
    char *text;

    if (path == NULL || daemon_role_of(config) == DAEMON_ROLE_NONE)
        return;
    text = xasprintf("%s\n" CEDAR_VERSION "\n$CondorPlatform: %s-Allot $\n", htcondor->address,
                     config_string(config, KNOB_ARCH));
    if (file_replace(path, span_of(text), 0644, &err) < 0)
        log_error("%s", err.text);
    free(text);
}
