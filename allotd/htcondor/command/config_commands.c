#include "allotd/htcondor/command/config_commands.h"

#include "base/pattern.h"
#include "config/inspect.h"

#define NULL_STRING "\xad"
#define NAMES_QUERY "?names"

static enum command_result handle_value(const struct incoming_command *in, struct allot_err *err)
{
    const char *value =
        config_string(server_config(in->htcondor->server), wire_get_string(in->wire));

    (void)err;
    wire_put_string(in->wire, value != NULL ? value : "Not defined");
    wire_end_message(in->wire);
    return COMMAND_CLOSE;
}

static void put_details(struct wire *wire, const struct config *config, const char *name)
{
    const char *raw = config_raw(config, name), *value = config_string(config, name);
    const char *initial = config_default(config, name);
    char *line;

    if (raw == NULL) {
        wire_put_string(wire, NULL_STRING);
        return;
    }
    line = xasprintf("%s = %s", name, raw);
    wire_put_string(wire, value != NULL ? value : "");
    wire_put_string(wire, line);
    wire_put_string(wire, config_setting(config, name) != NULL ? config_origin(config, name)
                                                               : "<Default>");
    wire_put_string(wire, initial != NULL ? initial : NULL_STRING);
    wire_put_string(wire, "0"); /* how often it has been read */
    free(line);
}

/* Those that the site has set. */
static void put_names(struct wire *wire, const struct config *config, const char *regex)
{
    struct pattern *pattern = pattern_create(regex, true, NULL);
    strvec names = config_names(config);
    size_t count = 0;

    vec_foreach (name, &names) {
        if (pattern != NULL && pattern_apply(pattern, *name, "", NULL)) {
            wire_put_string(wire, *name);
            count++;
        }
    }
    if (count == 0)
        wire_put_string(wire, "");
    strvec_free(&names);
    pattern_destroy(pattern);
}

static enum command_result handle_details(const struct incoming_command *in, struct allot_err *err)
{
    const struct config *config = server_config(in->htcondor->server);
    char *name = xstrdup(wire_get_string(in->wire));

    (void)err;
    if (text_starts(name, NAMES_QUERY ":"))
        put_names(in->wire, config, name + strlen(NAMES_QUERY ":"));
    else if (strcmp(name, NAMES_QUERY) == 0)
        put_names(in->wire, config, "");
    else if (name[0] == '?')
        wire_put_string(in->wire, "!error:unsup:1: allotd knows only " NAMES_QUERY);
    else
        put_details(in->wire, config, name);
    wire_end_message(in->wire);
    free(name);
    return COMMAND_CLOSE;
}

void config_commands_register(command_table *table)
{
    static const struct command_entry commands[] = {
        { RULE(CONFIG_VAL, READ), handle_value, { 0 } },
        { RULE(DC_CONFIG_VAL, READ), handle_details, { 0 } },
    };

    command_table_add(table, commands, ARRAY_SIZE(commands));
}
