#include "submit/description.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "base/spelling.h"
#include "config/inspect.h"

const struct setting *description_use(struct description *description, const char *name)
{
    struct setting *setting = settings_find(&description->settings, name);

    if (setting != NULL) {
        setting->used = true;
        description->varies |= strcasestr(buf_text(&setting->raw), "random") != NULL;
    }
    return setting;
}

static const char *counter_text(struct description *description, const char *name)
{
    static const struct {
        const char *name;
        enum counter counter;
    } names[] = {
        { "Cluster", COUNTER_CLUSTER }, { "ClusterId", COUNTER_CLUSTER },
        { "Process", COUNTER_PROCESS }, { "ProcId", COUNTER_PROCESS },
        { "ItemIndex", COUNTER_ITEM },  { "Row", COUNTER_ITEM },
        { "Step", COUNTER_STEP },
    };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        enum counter counter = names[i].counter;

        if (strcasecmp(name, names[i].name) == 0) {
            description->varies |= counter == COUNTER_PROCESS || counter == COUNTER_STEP;
            snprintf(description->counter_texts[counter], sizeof(description->counter_texts[0]),
                     "%" PRId64, description->counters[counter]);
            return description->counter_texts[counter];
        }
    }
    return NULL;
}

/* As in HTCondor, a submit file sees only these few of the configuration's macros. */
static const char *from_config(const struct config *config, const char *name)
{
    static const char *const shared[] = { "ARCH",          "OPSYS",    "OPSYSANDVER",
                                          "OPSYSMAJORVER", "OPSYSVER", "IsWindows" };

    if (text_starts_folded(name, "SUBMIT_TEMPLATE_"))
        return config_raw(config, name);
    for (size_t i = 0; i < ARRAY_SIZE(shared); i++) {
        if (strcasecmp(name, shared[i]) == 0)
            return config_string(config, name);
    }
    return NULL;
}

static const char *look_up(void *context, const char *name)
{
    struct description *description = context;
    const struct setting *setting = description_use(description, name);
    const char *counter;

    if (setting == NULL)
        setting = settings_find(&description->built_in, name);
    if (setting != NULL)
        return buf_text(&setting->raw);
    counter = counter_text(description, name);
    return counter != NULL ? counter : from_config(description->context.config, name);
}

static void define_built_ins(struct settings *settings, const char *origin, time_t now)
{
    struct tm date = { 0 };

    localtime_r(&now, &date);
    settings_put_text(settings, "SUBMIT_FILE", origin, origin);
    settings_put(settings, "IsLinux", span_of("1"), origin);
    settings_put(settings, "JobId", span_of("$(ClusterId).$(ProcId)"), origin);
    buf_printf(&settings_put(settings, "SUBMIT_TIME", span_of(""), origin)->raw, "%jd",
               (intmax_t)now);
    buf_printf(&settings_put(settings, "YEAR", span_of(""), origin)->raw, "%d",
               date.tm_year + 1900);
    buf_printf(&settings_put(settings, "MONTH", span_of(""), origin)->raw, "%02d", date.tm_mon + 1);
    buf_printf(&settings_put(settings, "DAY", span_of(""), origin)->raw, "%02d", date.tm_mday);
}

struct description *description_create(const struct submit_context *context, const char *origin,
                                       bool is_sealed)
{
    struct description *description = xmalloc(sizeof(*description));

    *description = (struct description){
        .context = *context,
        .is_sealed = is_sealed,
        .settings = SETTINGS_EMPTY,
        .built_in = SETTINGS_EMPTY,
        .scope = { .lookup = look_up, .context = description, .cwd = context->cwd },
        .counters[COUNTER_CLUSTER] = context->cluster_id,
    };
    define_built_ins(&description->built_in, origin, context->now);
    return description;
}

void description_destroy(struct description *description)
{
    settings_free(&description->settings);
    settings_free(&description->built_in);
    map_free(&description->commands, NULL);
    map_free(&description->warned, NULL);
    map_free(&description->input_bytes, free);
    free(description);
}

void description_warn(struct description *description, const char *format, ...)
{
    struct buf text = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    if (!map_has(&description->warned, buf_text(&text)) && description->context.warn != NULL)
        description->context.warn(description->context.warn_context, buf_text(&text));
    map_entry(&description->warned, buf_text(&text));
    buf_free(&text);
}

void description_warn_unused(struct description *description)
{
    map_foreach (entry, &description->settings.by_name) {
        const struct setting *setting = entry->value;
        struct spelling spelling = { .typed = setting->name };

        if (setting->used || setting->from_template)
            continue;
        map_foreach (command, &description->commands)
            spelling_consider(&spelling, command->key);
        if (spelling.nearest == NULL)
            description_warn(description,
                             "%s: %s has no effect: Allot does not carry out such a command, "
                             "and nothing refers to it",
                             setting->origin, setting->name);
        else if (spelling.edits == 0)
            description_warn(description, "%s: %s has no effect on any job that was queued",
                             setting->origin, setting->name);
        else
            description_warn(description, "%s: %s has no effect: did you mean %s?", setting->origin,
                             setting->name, spelling.nearest);
    }
}
