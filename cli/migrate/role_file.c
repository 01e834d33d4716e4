#include "cli/migrate/role_file.h"

#include <inttypes.h>

struct role_lines {
    const struct condor_site *site;
    struct buf text;
    struct allot_err *err;
    int rc;
};

enum daemon_program program_of(const struct site_daemon *daemon, enum daemon_role role)
{
    if (role < DAEMON_ROLE_NEGOTIATOR)
        return PROGRAM_STOCK;
    switch (daemon->kind) {
    case SITE_COLLECTOR:
        return role == DAEMON_ROLE_MANAGER ? PROGRAM_ALLOTD : PROGRAM_STOCK;
    case SITE_NEGOTIATOR:
        return role == DAEMON_ROLE_MANAGER ? PROGRAM_NONE : PROGRAM_ALLOTD;
    case SITE_NAMED_NEGOTIATOR:
        return PROGRAM_ALLOTD;
    case SITE_DEFRAG:
        return PROGRAM_NONE;
    default:
        return PROGRAM_STOCK;
    }
}

/* `prefix` is a local name, "MASTER" or NULL. */
static void set(struct role_lines *lines, const char *prefix, const char *knob, const char *value)
{
    char *name = prefix != NULL ? xasprintf("%s.%s", prefix, knob) : xstrdup(knob);

    if (config_is_set(lines->site->config, name) && !site_has_ours(lines->site, name))
        lines->rc = config_fail(lines->site->config, name, lines->err,
                                "allot migrate would set this too; remove it first");
    buf_printf(&lines->text, "%s = %s\n", name, value);
    free(name);
}

static void set_daemon_list(struct role_lines *lines, enum daemon_role role)
{
    bool differs = role == DAEMON_ROLE_SHADOW;
    struct buf list = { 0 };

    vec_foreach (daemon, &lines->site->daemons) {
        if (program_of(daemon, role) == PROGRAM_NONE)
            differs = true;
        else
            buf_printf(&list, " %s", daemon->name);
    }
    if (role == DAEMON_ROLE_SHADOW)
        buf_puts(&list, " " SHADOW_DAEMON);
    if (differs)
        set(lines, "MASTER", KNOB_DAEMON_LIST, list.data + 1);
    buf_free(&list);
}

/* They are usually $(COLLECTOR), and known as HTCondor's daemons by having the same program. */
static void keep_child_collectors(struct role_lines *lines)
{
    const struct config *config = lines->site->config;
    const char *known = config_string(config, KNOB_DC_DAEMON_LIST);
    struct buf list = { 0 };

    vec_foreach (daemon, &lines->site->daemons) {
        if (daemon->kind != SITE_CHILD_COLLECTOR)
            continue;
        set(lines, "MASTER", daemon->name, config_string(config, daemon->name));
        buf_printf(&list, "%s %s", list.len > 0 ? "" : known != NULL ? known : "+", daemon->name);
    }
    if (list.len > 0)
        set(lines, "MASTER", KNOB_DC_DAEMON_LIST, list.data);
    buf_free(&list);
}

static void set_http_port(struct role_lines *lines, const char *local_name, int64_t port)
{
    char *text = xasprintf("%" PRId64, port);

    set(lines, local_name, KNOB_HTTP_PORT, text);
    free(text);
}

static void set_programs(struct role_lines *lines, const struct role_choices *choices)
{
    int64_t port = choices->http_port;

    if (port > 0)
        set_http_port(lines, NULL, port);
    vec_foreach (daemon, &lines->site->daemons) {
        if (daemon->kind == SITE_DEFRAG && program_of(daemon, choices->role) == PROGRAM_NONE)
            set(lines, NULL, KNOB_ALLOTD_DEFRAG, "true");
        if (program_of(daemon, choices->role) != PROGRAM_ALLOTD)
            continue;
        set(lines, "MASTER", daemon->name, choices->allotd);
        if (daemon->local_name != NULL && choices->role == DAEMON_ROLE_MANAGER)
            set(lines, daemon->local_name, KNOB_ALLOTD_ROLE,
                daemon_role_name(DAEMON_ROLE_NEGOTIATOR));
        if (daemon->local_name != NULL && port > 0)
            set_http_port(lines, daemon->local_name, ++port);
    }
}

static void set_role(struct role_lines *lines, const struct role_choices *choices)
{
    set(lines, NULL, KNOB_ALLOTD_ROLE, daemon_role_name(choices->role));
    if (choices->role == DAEMON_ROLE_SHADOW) {
        char *arguments = xasprintf("-config %s", lines->site->path);

        set(lines, NULL, SHADOW_DAEMON, choices->allotd);
        set(lines, NULL, SHADOW_DAEMON "_ARGS", arguments);
        free(arguments);
    }
    set_programs(lines, choices);
    set_daemon_list(lines, choices->role);
    if (choices->role == DAEMON_ROLE_MANAGER)
        keep_child_collectors(lines);
}

int role_file_print(struct buf *out, const struct condor_site *site,
                    const struct role_choices *choices, struct allot_err *err)
{
    struct role_lines lines = { site, .err = err };

    if (choices->role != DAEMON_ROLE_NONE)
        set_role(&lines, choices);
    if (choices->has_short_sessions)
        set(&lines, NULL, KNOB_SEC_COLLECTOR_DEFAULT_SESSION_DURATION, "60");
    if (lines.text.len > 0)
        buf_printf(out,
                   "# Written by `allot migrate`. Run it again after a change of DAEMON_LIST.\n%s",
                   lines.text.data);
    buf_free(&lines.text);
    return lines.rc;
}
